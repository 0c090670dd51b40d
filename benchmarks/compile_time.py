"""Compares how long Kiln and Triton take to compile a folder of cases. It needs no GPU.

Kiln starts afresh for each kernel. Triton stays in one warm process, with an empty cache.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend

from utils import tools
from utils.cases import Case, find_cases
from utils.dtypes import Array

CLOCKS = "wall", "processor"


def read_clocks() -> Array:
    """Processor time counts child processes too. Other work on the machine disturbs it less."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return np.array([time.perf_counter(), sum(each.ru_utime + each.ru_stime for each in usages)])


def time_kiln(case: Case, kind: str) -> Array:
    start = read_clocks()
    tools.run("kiln", "compile", case.kernel, "--target=sm_90a", "--emit", kind, "-o", os.devnull)
    return read_clocks() - start


def time_triton(case: Case) -> dict[str, Array]:
    """The time to a cubin, and the same without the last stage, which runs ptxas."""
    assemble, assembling = CUDABackend.make_cubin, []

    def timed_assemble(*arguments: Any) -> Any:
        start = read_clocks()
        cubin = assemble(*arguments)
        assembling.append(read_clocks() - start)
        return cubin

    target, captured = GPUTarget("cuda", 90, 32), case.facts.get("options", case.facts)
    options = {name: captured[name] for name in ("num_warps", "num_stages") if name in captured}
    CUDABackend.make_cubin = timed_assemble
    with tempfile.TemporaryDirectory() as os.environ["TRITON_CACHE_DIR"]:
        start = read_clocks()
        triton.compile(str(case.kernel), target, options)
        total = read_clocks() - start
    CUDABackend.make_cubin = assemble
    return {"cubin": total, "ptx": total - assembling[0]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=Path(__file__).with_name("cases"))
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    options = parser.parse_args()
    cases = find_cases(options.cases, options.only)

    time_triton(cases[0])
    pairs = defaultdict(list)
    for case in cases:
        for kind, theirs in time_triton(case).items():
            pairs[kind].append((time_kiln(case, kind), theirs))

    print(f"{f'{len(cases)} kernels':<20}{'Kiln':>24}{'Triton':>24}{'ratio':>8}")
    for kind, times in pairs.items():
        for clock, (ours, theirs) in zip(CLOCKS, np.transpose(times), strict=True):
            cells = (
                f"{t.sum():.2f} s, median {1000 * np.median(t):.0f} ms" for t in (ours, theirs)
            )
            print(
                f"{f'to {kind}, {clock}':<20}", *(f"{cell:>24}" for cell in cells), sep="", end=""
            )
            print(f"{ours.sum() / theirs.sum():8.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
