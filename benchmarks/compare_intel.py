"""Compares the machine code of Intel's two routes: Kiln's own vISA, and SPIR-V. It needs no GPU.

The exit status is 1 if the geometric mean of the ratios of instruction counts is above --limit.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from utils import tools
from utils.cases import Case, find_cases
from utils.intel import Finalized, finalize


def measure(case: Case) -> tuple[Finalized, Finalized]:
    """The first variant, which is the most specialised, by each route."""
    with tempfile.TemporaryDirectory() as folder:
        ours = finalize(case.kernel, Path(folder) / "visa", "--via-visa")[0]
        return ours, finalize(case.kernel, Path(folder) / "spirv")[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, default=tools.ROOT / "benchmarks" / "cases")
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB")
    parser.add_argument("--limit", type=float, default=1.25)
    options = parser.parse_args()

    print("| vISA / SPIR-V | instructions | ratio | spilled bytes |")
    print("| --- | --- | --- | --- |")
    cases = find_cases(options.cases, options.only)
    ratios = []
    for case, (ours, theirs) in zip(cases, tools.in_parallel(measure, cases), strict=True):
        ratios.append(ours.instructions / theirs.instructions)
        print(
            f"| {case.name} | {ours.instructions} / {theirs.instructions} | {ratios[-1]:.2f} "
            f"| {ours.spilled_bytes} / {theirs.spilled_bytes} |"
        )
    mean = statistics.geometric_mean(ratios)
    print(f"| geometric mean | | {mean:.2f} | |")
    return 0 if mean <= options.limit else 1


if __name__ == "__main__":
    sys.exit(main())
