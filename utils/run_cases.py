"""Runs a folder of cases with `kiln run` on the interpreter and on simulators, and judges them."""

import argparse
import itertools
import re
import sys
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from utils import tools
from utils.cases import Case, find_cases, judge, report

DEVICES = ["cpu", "sim:sm_90a", "sim:gfx942", "sim:pvc", "visa:pvc"]
WARPS = ["1", "2", "4", "8", "16"]
STAGES = ["auto", "1", "2", "3", "4", "7"]


def in_turn(case: Case, options: Sequence[str], step: int = 0) -> str:
    """One of `options`. It turns with the case's name, so a family covers them all."""
    return options[(zlib.crc32(f"{case.folder.name}{options}".encode()) + step) % len(options)]


def tuning(warps: str, stages: str) -> list[str]:
    counts = {"--num-warps": warps, "--num-stages": stages}
    return [word for flag, count in counts.items() if count != "auto" for word in (flag, count)]


def add_request_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--request",
        type=lambda fields: ["--request", fields],
        default=[],
        metavar="FIELDS",
        help="fields of every plan, such as mma=tcgen05",
    )


def settings(
    case: Case, devices: list[str], warps: list[str] | None, stages: list[str] | None
) -> list[list[str]]:
    """The flags of each run of a case.

    If neither `warps` nor `stages` lists counts, the first simulator runs with those that Kiln
    chooses, and every simulator with one of WARPS and one of STAGES.
    """
    runs = [["--device", device] for device in devices if device == "cpu"]
    for index, device in enumerate(device for device in devices if device != "cpu"):
        if warps or stages:
            counts = list(itertools.product(warps or ["auto"], stages or ["auto"]))
        else:
            counts = [("auto", "auto")] if index == 0 else []
            counts.append((in_turn(case, WARPS, 2 * index), in_turn(case, STAGES, index)))
        runs += [["--device", device, *tuning(*pair)] for pair in counts]
    return runs


def is_wanted_variant(case: Case, printed: str) -> bool:
    cluster = re.search(r"in clusters of (\d+)", printed)
    found = {
        "tensor_maps": "with 0 tensor maps" not in printed,
        "cluster": int(cluster[1]) if cluster else 1,
    }
    return all(case.facts.get(fact, value) == value for fact, value in found.items())


def run(case: Case, flags: list[str]) -> str | None:
    command = ["run", case.kernel, "--launch", case.launch_file, *case.flags, *flags]
    # A launch that falls back on the general variant is right too, but tests something else.
    names_variant = case.facts.get("tensor_maps") is not None
    checks_variant = names_variant and flags == ["--device", "sim:sm_90a"]
    if checks_variant:
        command.append("--remarks")
    with tempfile.TemporaryDirectory() as out:
        try:
            printed = tools.run("kiln", *command, "--out", out)
        except tools.ToolError as error:
            return str(error)
        if checks_variant and not is_wanted_variant(case, printed):
            return f"the wrong variant ran: {printed.strip()}"
        return judge(case, Path(out))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    parser.add_argument("--device", nargs="+", default=DEVICES)
    for flag in ("--num-warps", "--num-stages"):
        parser.add_argument(flag, nargs="+", help="counts, or 'auto' for Kiln's choice")
    add_request_option(parser)
    options = parser.parse_args()

    jobs = {
        " ".join([case.name, *flags]): (case, flags + options.request)
        for case in find_cases(options.cases, options.only)
        for flags in settings(case, options.device, options.num_warps, options.num_stages)
    }
    faults = tools.in_parallel(lambda job: run(*job), jobs.values())
    return report(dict(zip(jobs, faults, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
