"""Compiles a case's IR with Triton in every likely configuration, and finds the fastest."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import CudaLauncher
from triton.runtime.cache import triton_key

from benchmarks import gpu
from utils.cases import Case

# Triton's launcher knows these scalar types by other names than its IR parser gives them.
LAUNCHER_TYPES = {"f16": "fp16", "f64": "fp64"}


@dataclass(frozen=True)
class Config:
    num_warps: int
    num_stages: int

    def __str__(self) -> str:
        return f"{self.num_warps} warps, {self.num_stages} stages"


def configs(case: Case) -> list[Config]:
    """Triton pipelines only loops with a dot or a descriptor, so others get one stage count."""
    if captured := case.facts.get("options"):
        return [Config(captured["num_warps"], captured["num_stages"])]
    text = case.kernel.read_text()
    has_dot = "tt.dot" in text
    pipelined = "scf.for" in text and (has_dot or "tt.descriptor_" in text)
    warps = (4, 8, 16) if has_dot else (1, 2, 4, 8, 16, 32)
    stages = (1, 2, 3, 4, 5) if pipelined else (1,)
    return [Config(*pair) for pair in itertools.product(warps, stages)]


def _compile(case: Case, config: Config, capability: int) -> Any:
    target = GPUTarget("cuda", capability, 32)
    options = case.facts.get("options", {}) | vars(config)
    kernel = triton.compile(str(case.kernel), target=target, options=options)
    signature = kernel.src.signature
    kernel.src.signature = {i: LAUNCHER_TYPES.get(t, t) for i, t in signature.items()}
    return kernel


def prepare_to_fork() -> None:
    """Triton hashes its own library once in each process. Children inherit the result."""
    triton_key()


def fill_cache(case: Case, config: Config, capability: int, with_launcher: bool) -> None:
    """Leaves the kernel in Triton's cache on disk. Does not touch the GPU."""
    kernel = _compile(case, config, capability)
    if with_launcher:
        CudaLauncher(kernel.src, kernel.metadata)


def launcher(case: Case, config: Config, capability: int) -> Callable[..., None]:
    """A function that launches the kernel on the arguments it is given."""
    # Descriptors made in a kernel live in memory that the caller provides.
    triton.set_allocator(
        lambda size, _alignment, _stream: torch.empty(size, dtype=torch.uint8, device=gpu.DEVICE)
    )
    grid = (*case.launch["grid"], 1, 1)[:3]
    launch: Callable[..., None] = _compile(case, config, capability)[grid]
    return launch


def fastest(
    case: Case, candidates: Sequence[Config], capability: int, arguments: Sequence[object]
) -> Config:
    times = {}
    for config in candidates:
        with contextlib.suppress(triton.OutOfResources):
            launch = launcher(case, config, capability)
            times[config] = gpu.median_ms(partial(launch, *arguments), budget_ms=5)
    if not times:
        raise RuntimeError("Triton has no configuration that compiles and fits the GPU")
    return min(times, key=times.__getitem__)
