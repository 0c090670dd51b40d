"""Times examples/softmax against a CUDA softmax of a whole array, given as nvcc's PTX.

The PTX has four kernels of one element a thread. Its host combines the blocks' maxima and sums,
which is not timed.
"""

import argparse
import ctypes
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import torch

from benchmarks import gpu
from utils import tools
from utils.cases import Json

TILE = 4096  # As in examples/softmax/softmax.ttir.
BLOCK_SIZES = (64, 128, 256, 512, 1024)

FIND_MAX = "_Z7findMaxPKfPfi"
COMPUTE_EXP = "_Z10computeExpPKffPfi"
COMPUTE_SUM = "_Z10computeSumPKfPfi"
DIVIDE = "_Z14computeSoftmaxPffi"

Argument: TypeAlias = torch.Tensor | int | float
Times = dict[str, float]


class PtxModule:
    """Loads PTX through the CUDA driver, into the context that PyTorch has made current."""

    def __init__(self, path: Path) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._module = ctypes.c_void_p()
        self._call("cuModuleLoadData", ctypes.byref(self._module), path.read_bytes())

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._driver, function)(*arguments):
            raise RuntimeError(f"{function} failed with CUDA error {status}")

    def bind(
        self, name: str, grid: int, block: int, shared_bytes: int, arguments: Sequence[Argument]
    ) -> Callable[[], None]:
        """A function that launches the kernel on the default stream."""
        kernel = ctypes.c_void_p()
        self._call("cuModuleGetFunction", ctypes.byref(kernel), self._module, name.encode())
        values = [self._to_c(argument) for argument in arguments]
        shape = (grid, 1, 1, block, 1, 1, shared_bytes)

        def launch() -> None:
            addresses = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
            self._call("cuLaunchKernel", kernel, *shape, None, addresses, None)

        return launch

    @staticmethod
    def _to_c(argument: Argument) -> ctypes.c_int | ctypes.c_float | ctypes.c_void_p:
        if isinstance(argument, int):
            return ctypes.c_int(argument)
        if isinstance(argument, float):
            return ctypes.c_float(argument)
        return ctypes.c_void_p(argument.data_ptr())


def run_ptx(module: PtxModule, x: torch.Tensor, block: int) -> tuple[torch.Tensor, Times]:
    n = x.numel()
    grid = -(-n // block)
    partials, y = x.new_empty(grid), torch.empty_like(x)
    times = {}

    def step(label: str, name: str, shared_bytes: int, *arguments: Argument) -> None:
        times[label] = gpu.median_ms(module.bind(name, grid, block, shared_bytes, (*arguments, n)))

    step("max", FIND_MAX, 4 * block, x, partials)
    step("exp", COMPUTE_EXP, 0, x, float(partials.max()), y)
    step("sum", COMPUTE_SUM, 4 * block, y, partials)
    total = float(partials.double().sum())
    # The division is in place. To be timed on the same values each time, it divides by one.
    step("divide", DIVIDE, 0, y, 1.0)
    module.bind(DIVIDE, grid, block, 0, (y, total, n))()
    return y, times


def run_kiln(bundle: Path, folder: Path, n: int) -> tuple[torch.Tensor, Times]:
    """Chains the example's kernels on `folder`/x.npy."""
    tiles = -(-n // TILE)
    times = {}

    def file(path: str) -> Json:
        return {"dtype": "f32", "file": path}

    def new(count: int) -> Json:
        return {"dtype": "f32", "count": count, "fill": "nan"}

    def step(kernel: str, grid: int, *arguments: object) -> None:
        launch_file = folder / f"{kernel}.json"
        launch_file.write_text(
            json.dumps({"kernel": kernel, "grid": [grid, 1, 1], "args": arguments})
        )
        tools.run("kiln-launch", bundle, "--launch", launch_file, "--out", folder / kernel)
        times[kernel] = gpu.kiln_ms(bundle, launch_file)

    step("summarize", tiles, file("x.npy"), new(tiles), new(tiles), n)
    step(
        "combine", 1, file("summarize/arg1.npy"), file("summarize/arg2.npy"), new(1), new(1), tiles
    )
    totals = file("combine/arg2.npy"), file("combine/arg3.npy")
    step("normalize", tiles, file("x.npy"), *totals, new(n), n)
    return gpu.load(folder / "normalize" / "arg3.npy", "f32"), times


def describe(times: Times) -> str:
    steps = " + ".join(f"{name} {ms:.4f}" for name, ms in times.items())
    return f"{sum(times.values()):.4f} ms = {steps}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptx", type=Path)
    parser.add_argument("bundles", type=Path, nargs="+", help="bundles of examples/softmax")
    parser.add_argument("--count", type=int, default=1 << 26)
    options = parser.parse_args()

    torch.manual_seed(0)
    x = torch.randn(options.count, device=gpu.DEVICE)
    module = PtxModule(options.ptx)
    runs = {block: run_ptx(module, x, block) for block in BLOCK_SIZES}
    print(f"{torch.cuda.get_device_name()}, {options.count} floats")
    for block, (_, times) in runs.items():
        print(f"nvcc, blocks of {block}: {describe(times)}", flush=True)
    expected, best = min(runs.values(), key=lambda run: sum(run[1].values()))

    failed = False
    with gpu.scratch_folder() as scratch:
        gpu.save(Path(scratch, "x.npy"), x, "f32")
        for bundle in options.bundles:
            try:
                y, times = run_kiln(bundle, Path(scratch), options.count)
            except tools.ToolError as fault:
                print(f"{bundle.name}: FAILED: {fault}")
                failed = True
                continue
            error = float((y / expected - 1).abs().max())
            agrees = error < 1e-5
            failed |= not agrees
            print(f"{bundle.name}: {describe(times)}")
            print(
                f"  {'agrees' if agrees else 'DISAGREES'} (relative difference {error:.1e}),"
                f" {sum(times.values()) / sum(best.values()):.3f} of nvcc's best time",
                flush=True,
            )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
