"""Compares how long Kiln and Triton take to compile a folder of cases. It needs no GPU.

Kiln starts afresh for each kernel. Triton stays in one warm process, with an empty cache.
"""

import argparse
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend

from utils import tools
from utils.cases import Case, find_cases


@dataclass
class Times:
    """Seconds for each case: to PTX, and to a cubin."""

    ptx: list[float]
    cubin: list[float]


def processor_time() -> float:
    """Of this process and its children. Other work on the machine disturbs it little."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def seconds(clock: Callable[[], float], call: Callable[[], object]) -> float:
    start = clock()
    call()
    return clock() - start


def time_kiln(case: Case, kind: str, clock: Callable[[], float]) -> float:
    command = ("compile", case.kernel, "--target", "sm_90a", "--emit", kind, "-o", os.devnull)
    return seconds(clock, partial(tools.run, "kiln", *command))


def time_triton(case: Case, clock: Callable[[], float]) -> tuple[float, float]:
    """The time in all, and that of its last stage, which runs ptxas."""
    assemble, assembling = CUDABackend.make_cubin, []

    def timed_assemble(*arguments: Any) -> Any:
        start = clock()
        cubin = assemble(*arguments)
        assembling.append(clock() - start)
        return cubin

    target, options = GPUTarget("cuda", 90, 32), {"num_warps": case.facts.get("num_warps", 4)}
    CUDABackend.make_cubin = timed_assemble
    with tempfile.TemporaryDirectory() as os.environ["TRITON_CACHE_DIR"]:
        total = seconds(clock, partial(triton.compile, str(case.kernel), target, options))
    CUDABackend.make_cubin = assemble
    return total, assembling[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=Path(__file__).with_name("cases"))
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    parser.add_argument("--busy", action="store_true", help="count processor time, not wall time")
    options = parser.parse_args()
    cases = find_cases(options.cases, options.only)
    clock = processor_time if options.busy else time.perf_counter

    time_triton(cases[0], clock)
    ours, theirs = Times([], []), Times([], [])
    for case in cases:
        ours.ptx.append(time_kiln(case, "ptx", clock))
        ours.cubin.append(time_kiln(case, "cubin", clock))
        total, assembling = time_triton(case, clock)
        theirs.ptx.append(total - assembling)
        theirs.cubin.append(total)

    print(f"{len(cases)} kernels{'Kiln':>22}{'Triton':>22}{'ratio':>8}")
    for kind in "cubin", "ptx":
        sides = getattr(ours, kind), getattr(theirs, kind)
        cells = (f"{sum(t):.2f} s, median {1000 * statistics.median(t):.0f} ms" for t in sides)
        print(f"to {kind:<8}", *(f"{cell:>21}" for cell in cells), end="")
        print(f"{sum(sides[0]) / sum(sides[1]):8.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
