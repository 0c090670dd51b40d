"""Lists the kernels whose registers spill, beside what Triton's code spills. It needs no GPU.

The exit status is 1 if one of Kiln's variants spills more than Triton's best block does.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.amdgcn import read_costs
from benchmarks.offline import compile_with_triton, list_variants
from utils import tools


def measure_kiln(file: Path, chip: str, flags: list[str]) -> int:
    """The bytes that a thread spills, in the variant that spills most."""
    return max(int(variant["spill_bytes"]) for variant in list_variants(file, chip, *flags))


def measure_triton(file: Path, chip: str, warps: int) -> int:
    kernel = compile_with_triton(file, chip, warps)
    if chip.startswith("gfx"):
        return 4 * read_costs(kernel.asm["amdgcn"], kernel.metadata.name).spilled_registers
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "kernel.ptx"
        source.write_text(kernel.asm["ptx"])
        command = [tools.find("ptxas"), "--verbose", "--gpu-name", chip, source.name]
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    return max(map(int, re.findall(r"(\d+) bytes spill stores", log)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="TTIR")
    parser.add_argument("--target", required=True)
    parser.add_argument("--warps", nargs="+", type=int, default=[4, 8], help="Triton's to try")
    options, flags = parser.parse_known_args()
    chip = options.target

    print("| spilled bytes | Kiln | Triton |\n| --- | ---: | ---: |")
    spills = tools.in_parallel(lambda file: measure_kiln(file, chip, flags), options.files)
    worse = 0
    for file, ours in zip(options.files, spills, strict=True):
        if not ours:
            continue
        theirs = None
        if chip.startswith(("sm_", "gfx")):
            theirs = min(measure_triton(file, chip, warps) for warps in options.warps)
            worse += ours > theirs
        print(f"| {file.stem} | {ours} | {'' if theirs is None else theirs} |", flush=True)
    print(f"{sum(map(bool, spills))} of {len(spills)} spill, and {worse} more than with Triton.")
    return 1 if worse else 0


if __name__ == "__main__":
    sys.exit(main())
