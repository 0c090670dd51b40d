"""Runs a folder of cases with `kiln run` on the interpreter and on simulators, and judges them."""

import argparse
import sys
import tempfile
import zlib
from pathlib import Path

from utils import tools
from utils.cases import Case, find_cases, judge, report

DEVICES = ["cpu", "sim:sm_90a", "sim:gfx942", "sim:pvc", "visa:pvc"]
WARPS = ["1", "2", "4", "8", "16"]


def settings(case: Case, devices: list[str], warps: list[str] | None) -> list[list[str]]:
    """The flags of each run of a case.

    Unless `warps` lists them, the first simulator runs with the count that Kiln chooses, and every
    simulator with one of WARPS. That one turns with the case's name, so a family covers them all.
    """
    runs = [["--device", device] for device in devices if device == "cpu"]
    for index, device in enumerate(device for device in devices if device != "cpu"):
        turn = WARPS[(zlib.crc32(case.folder.name.encode()) + 2 * index) % len(WARPS)]
        for count in warps or (["auto", turn] if index == 0 else [turn]):
            runs.append(["--device", device, *(["--num-warps", count] if count != "auto" else [])])
    return runs


def run(case: Case, flags: list[str]) -> str | None:
    command = ["run", case.kernel, "--launch", case.launch_file, *flags]
    # A launch that falls back on the general variant is right too, but tests something else.
    wants_maps = case.facts.get("tensor_maps") if flags == ["--device", "sim:sm_90a"] else None
    if wants_maps is not None:
        command.append("--remarks")
    with tempfile.TemporaryDirectory() as out:
        try:
            printed = tools.run("kiln", *command, "--out", out)
        except tools.ToolError as error:
            return str(error)
        if wants_maps is not None and wants_maps == ("with 0 tensor maps" in printed):
            return f"the wrong variant ran: {printed.strip()}"
        return judge(case, Path(out))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    parser.add_argument("--device", nargs="+", default=DEVICES)
    parser.add_argument("--num-warps", nargs="+", help="counts, or 'auto' for Kiln's choice")
    options = parser.parse_args()

    jobs = {
        " ".join([case.name, *flags]): (case, flags)
        for case in find_cases(options.cases, options.only)
        for flags in settings(case, options.device, options.num_warps)
    }
    faults = tools.in_parallel(lambda job: run(*job), jobs.values())
    return report(dict(zip(jobs, faults, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
