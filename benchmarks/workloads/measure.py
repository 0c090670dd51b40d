"""Runs one workload under KILN_COMPARE's method, and adds a floor to each launch."""

import contextlib
import dataclasses
import fcntl
import functools
import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
import triton
from torch._inductor.runtime.benchmarking import benchmarker

import kiln
from benchmarks.workloads import catalog, operations
from kiln._compare import Buffers, Comparison, Launch, Row, bind, time_launches
from kiln._intercept import Call, find_tensors, intercept
from kiln._options import compile_for_triton


def measure_rates() -> dict[str, Any]:
    """Bytes and bf16 operations in a microsecond, as a copy and cuBLAS reach them."""
    size = 8192
    a, b, c = (catalog.normal(size, size) for _ in range(3))
    source, destination = (catalog.normal(1 << 28) for _ in range(2))
    launches = [lambda: destination.copy_(source), lambda: torch.mm(a, b, out=c)]
    copy_us, matmul_us = time_launches(launches, lambda: None)
    return {
        "gpu": torch.cuda.get_device_name(),
        "triton": triton.__version__,
        "bytes": 2 * source.nbytes / copy_us,
        "operations": 2 * size**3 / matmul_us,
    }


class Turns:
    """Processes compile side by side, and take turns to time."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_ours = path, False

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        if self.is_ours:
            yield
            return
        with self.path.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.is_ours = True
            try:
                yield
            finally:
                self.is_ours = False


def _share_the_gpu(turns: Turns) -> None:
    """Autotuners compile all configurations at once, and time each for 10 ms in their turn."""
    tuner_class, benchmark = triton.runtime.Autotuner, triton.testing.do_bench
    prune = tuner_class.prune_configs

    def prune_and_compile(tuner: Any, named: dict[str, Any]) -> Any:
        configs = prune(tuner, named)
        with ThreadPoolExecutor() as pool, triton.AsyncCompileMode(pool, ignore_errors=True):
            for config in configs:
                tuner.fn.run(
                    *tuner.nargs.values(), **named | config.all_kwargs() | {"warmup": True}
                )
        return configs

    def benchmark_in_turn(launch: Callable[[], object], **options: Any) -> Any:
        launch()  # Builds Triton's launcher.
        with turns.take():
            return benchmark(launch, **options | {"warmup": 1, "rep": 10})

    tuner_class.prune_configs, triton.testing.do_bench = prune_and_compile, benchmark_in_turn
    benchmarker.benchmark_gpu = turns.take()(benchmarker.benchmark_gpu)


@functools.cache
def _compile_counter(ir: str, options: str) -> kiln.Kernel | None:
    if counting := operations.add_counter(ir):
        bundle: Mapping[str, kiln.Kernel] = kiln.load(
            compile_for_triton(counting, json.loads(options))
        )
        (code,) = bundle.values()
        return code
    return None


def count_operations(call: Call) -> int:
    code = _compile_counter(call.ir, json.dumps(call.options, default=str))
    if not code:
        return 0
    buffers = Buffers(find_tensors(tuple(call.values)))
    work = torch.zeros(1, dtype=torch.int64, device=catalog.DEVICE)
    bind(code, call, work)()
    buffers.restore(buffers.tensors)
    return int(work) // 2


@dataclasses.dataclass
class _RowWithOperations(Row):
    operations: int = 0


class _Comparison(Comparison):
    def __init__(self, path: Path, turns: Turns) -> None:
        super().__init__(path)
        self.turns = turns

    def describe(self, call: Call) -> Row:
        count = 0
        # The floor then comes from the bytes alone.
        with contextlib.suppress(kiln.CompileError):
            count = count_operations(call)
        return _RowWithOperations(**vars(super().describe(call)), operations=count)

    def measure(self, call: Call, launch: Launch, row: Row, key: Any) -> None:
        with self.turns.take():
            super().measure(call, launch, row, key)


def run(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    turns = Turns(folder / "turn")
    _share_the_gpu(turns)
    step = catalog.WORKLOADS[name]()
    with intercept(_Comparison(folder / f"{name}.jsonl", turns)):
        step()
