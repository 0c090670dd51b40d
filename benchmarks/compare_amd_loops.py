"""Compares the main loops of matrix kernels, by Kiln and by Triton, for an AMD chip.

It needs no GPU. The exit status is 1 if Kiln's loops have more instructions for the same
multiplications, as a geometric mean.
"""

import argparse
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import offline
from benchmarks.amdgcn import MatrixLoop, read_costs, read_matrix_loop
from utils import tools

LANES = 64
# The compilers choose different MFMAs, so instructions are counted for each one of this size.
UNIT = 32 * 32 * 8
# What a compute unit has. A lane of each of its SIMDs has so many registers.
SHARED_BYTES = {"gfx942": 64 << 10, "gfx950": 160 << 10}
SIMDS, REGISTERS, REGISTER_STEP, MOST_WAVES = 4, 512, 8, 8


@dataclass(frozen=True)
class Kernel:
    loop: MatrixLoop | None
    warps: int
    # On a compute unit.
    waves: int
    spilled_bytes: int

    @property
    def cost(self) -> float | None:
        return self.loop.instructions * UNIT / self.loop.multiplications if self.loop else None


def describe(assembly: str, entry: str, chip: str, warps: int, shared_bytes: int) -> Kernel:
    costs = read_costs(assembly, entry)
    per_simd = min(MOST_WAVES, REGISTERS // (-(-costs.registers // REGISTER_STEP) * REGISTER_STEP))
    blocks = min(per_simd * SIMDS // warps, SHARED_BYTES[chip] // max(shared_bytes, 1))
    loop = read_matrix_loop(assembly, entry)
    return Kernel(loop, warps, blocks * warps, 4 * costs.spilled_registers)


def compile_with_kiln(file: Path, chip: str) -> Kernel:
    """The first variant, which is the most specialised."""
    variant = offline.list_variants(file, chip, "--no-line-info")[0]
    command = ("kiln", "compile", file, "--target", chip, "--no-line-info")
    assembly = tools.run(*command, "--emit", "amdgcn", "-o", "-")
    warps = variant["block"][0] // LANES
    return describe(assembly, variant["entry"], chip, warps, int(variant["shared_bytes"]))


def compile_with_triton(file: Path, chip: str, warps: int) -> Kernel:
    kernel = offline.compile_with_triton(file, chip, warps)
    facts = kernel.metadata
    return describe(kernel.asm["amdgcn"], facts.name, chip, warps, facts.shared)


def get_cells(kernel: Kernel) -> list[object]:
    assert kernel.loop
    widths = kernel.loop.global_load_bytes, kernel.loop.lds_read_bytes
    return [f"{kernel.cost:.1f}", *widths, kernel.waves, kernel.spilled_bytes]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="TTIR")
    parser.add_argument("--target", default="gfx942", choices=SHARED_BYTES)
    parser.add_argument("--warps", nargs="+", type=int, help="Triton's to try; by default Kiln's")
    options = parser.parse_args()

    print("| Kiln / Triton | instructions | load bytes | LDS read bytes | waves | spilled bytes |")
    print("| --- | --- | --- | --- | --- | --- |")
    ratios = []
    for file in options.files:
        ours = compile_with_kiln(file, options.target)
        counts = options.warps or [ours.warps]
        tried = (compile_with_triton(file, options.target, warps) for warps in counts)
        theirs = min(tried, key=lambda kernel: kernel.cost or float("inf"))
        if not ours.cost or not theirs.cost:
            print(f"{file}: one of the two has no loop with an MFMA", file=sys.stderr)
            continue
        ratios.append(ours.cost / theirs.cost)
        pairs = (f"{a} / {b}" for a, b in zip(get_cells(ours), get_cells(theirs), strict=True))
        print(f"| {file.stem} | {' | '.join(pairs)} |", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"| geometric mean of the ratios | {mean:.2f} | | | | |")
    return 0 if mean <= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
