"""Compares the code that Kiln and Triton make for an AMD chip. It needs no GPU.

The exit status is 1 if Kiln spills more than Triton must, or has narrower accesses in a main loop.
"""

import argparse
import sys
from pathlib import Path

from benchmarks import offline
from benchmarks.amdgcn import Costs, read_costs
from utils import tools
from utils.cases import Case, find_cases

LANES = 64
TRITON_WARPS = (1, 2, 4, 8, 16)
# With fewer, a matrix kernel takes Triton minutes to compile.
TRITON_MATRIX_WARPS = (4, 8)


def compile_with_kiln(case: Case, chip: str) -> tuple[int, Costs]:
    """The subgroups and the costs of the first variant, which is the most specialised."""
    variant = offline.list_variants(case.kernel, chip)[0]
    command = ("kiln", "compile", case.kernel, "--target", chip)
    assembly = tools.run(*command, "--emit", "amdgcn", "-o", "-")
    return variant["block"][0] // LANES, read_costs(assembly, variant["entry"])


def compile_with_triton(case: Case, chip: str, warps: int) -> Costs:
    kernel = offline.compile_with_triton(case.kernel, chip, warps)
    return read_costs(kernel.asm["amdgcn"], kernel.metadata.name)


def is_narrower(ours: Costs, theirs: Costs) -> bool:
    """Loops do not correspond one to one, so our narrowest must match their widest."""
    return min(ours.load_bytes) < max(theirs.load_bytes) or min(ours.store_bytes) < max(
        theirs.store_bytes
    )


def compare(case: Case, chip: str) -> bool:
    """Prints the case's row, and returns whether Kiln's code is good enough."""
    warps, ours = compile_with_kiln(case, chip)
    counts = {warps, *(TRITON_MATRIX_WARPS if case.facts["flops"] else TRITON_WARPS)}
    theirs = {count: compile_with_triton(case, chip, count) for count in sorted(counts)}
    narrower = [count for count, costs in theirs.items() if is_narrower(ours, costs)]

    def describe(costs: Costs) -> list[object]:
        widths = (" ".join(map(str, w)) for w in (costs.load_bytes, costs.store_bytes))
        return [costs.registers, costs.spilled_registers, *widths]

    pairs = (f"{a} / {b}" for a, b in zip(describe(ours), describe(theirs[warps]), strict=True))
    print(f"| {case.name} | {warps} | {' | '.join(pairs)} |", flush=True)
    if narrower:
        print(f"{case.name}: Triton's accesses are wider with {narrower} warps", file=sys.stderr)
    fewest_spills = min(costs.spilled_registers for costs in theirs.values())
    return not narrower and ours.spilled_registers <= fewest_spills


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, default=tools.ROOT / "benchmarks" / "cases")
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB")
    parser.add_argument("--target", default="gfx942", choices=["gfx90a", "gfx942", "gfx950"])
    options = parser.parse_args()

    print("| Kiln / Triton | subgroups | registers | spills | load bytes | store bytes |")
    print("| --- | --- | --- | --- | --- | --- |")
    cases = find_cases(options.cases, options.only)
    verdicts = [compare(case, options.target) for case in cases]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
