"""Compares the planner's estimates of registers and shared memory with the compiled code's."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from utils import tools

ESTIMATE = re.compile(r"estimate: (\d+) registers, (\d+) bytes")


@dataclass
class Row:
    name: str
    estimated_registers: int
    registers: int
    """Those that the vendor's compiler gave a thread, and one for each word that it spilled."""
    estimated_bytes: int
    shared_bytes: int


def measure(source: Path, target: str) -> Row | None:
    """Takes the last variant, whose registers no producer warp shares."""
    with tempfile.NamedTemporaryFile(suffix=".kiln") as bundle:
        command = [tools.find("kiln"), "compile", str(source), "--target", target, "--remarks"]
        remarks = subprocess.run(
            [*command, "-o", bundle.name], capture_output=True, text=True, check=True
        ).stderr
        (kernel,) = json.loads(tools.run("kiln", "inspect", "--json", bundle.name))["kernels"]
    variant = kernel["targets"][0]["variants"][-1]
    # A row whose length an argument gives has no fixed size.
    if not variant["shared_bytes"].isdigit():
        return None
    registers, shared_bytes = map(int, ESTIMATE.findall(remarks)[-1])
    used = variant["registers"] + variant["spill_bytes"] // 4
    return Row(source.stem, registers, used, shared_bytes, int(variant["shared_bytes"]))


def describe(ratios: list[float]) -> str:
    low, *_, high = statistics.quantiles(ratios, n=10)
    return f"median {statistics.median(ratios):.2f}, and four in five from {low:.2f} to {high:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", help="two or more files of Triton IR")
    parser.add_argument("--target", default="sm_90a")
    options = parser.parse_args()
    print("| estimate / code | registers | shared bytes |\n| --- | ---: | ---: |")
    rows = []
    for source in options.sources:
        if row := measure(source, options.target):
            rows.append(row)
            print(
                f"| {row.name} | {row.estimated_registers} / {row.registers}"
                f" | {row.estimated_bytes} / {row.shared_bytes} |",
                flush=True,
            )
    print(f"Registers: {describe([row.estimated_registers / row.registers for row in rows])}.")
    # A few small buffers would make any ratio.
    sized = [row.estimated_bytes / row.shared_bytes for row in rows if row.shared_bytes >= 8192]
    if len(sized) > 1:
        print(f"Shared memory, from 8 KiB on: {describe(sized)}.")


if __name__ == "__main__":
    main()
