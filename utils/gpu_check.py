"""Checks folders of cases on a GPU, in one process. The GPU's machine needs no compiler.

`pack` copies the cases into one folder and compiles each to a bundle there. `run`, on the other
machine, launches them all and judges the results.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from utils import tools
from utils.bundles import compile_bundles, find_bundles
from utils.cases import Case, find_cases, judge, report
from utils.run_cases import add_request_option


def pack(options: argparse.Namespace) -> int:
    packed = []
    for root in options.cases:
        for case in find_cases(root, options.only):
            name = f"{root.resolve().name}/{case.name}"
            packed.append(Case(name, options.out / name))
            packed[-1].folder.mkdir(parents=True, exist_ok=True)
            for file in case.folder.iterdir():
                shutil.copyfile(file, packed[-1].folder / file.name)
    variants = {f"w{warps}": ["--num-warps", str(warps)] for warps in options.num_warps}
    faults = compile_bundles(packed, options.target, variants, options.out, options.request)
    return report(faults)


def launch(command: Sequence[object], timeout: float) -> str | None:
    """Leaves the command's messages on the terminal: they say why a case has no results."""
    try:
        status = subprocess.call([*map(str, command)], timeout=timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return f"exited with {status}" if status else None


def run(options: argparse.Namespace) -> int:
    packed = options.packed.resolve()
    verdicts: dict[str, str | None] = {}
    jobs: dict[str, tuple[Case, Path]] = {}
    for case in find_cases(packed, options.only):
        bundles = find_bundles(case, packed)
        if "" not in bundles:
            verdicts[case.name] = "has no bundle"
        jobs |= {f"{case.name} {label}".strip(): (case, path) for label, path in bundles.items()}

    with tempfile.TemporaryDirectory() as scratch:
        batch = Path(scratch, "batch.json")
        entries = [
            {"bundle": str(bundle), "launch": str(case.launch_file), "out": f"{scratch}/{name}"}
            for name, (case, bundle) in jobs.items()
        ]
        batch.write_text(json.dumps(entries))
        command = [tools.find("kiln-launch"), "--batch", batch]
        if fault := launch(command, options.timeout):
            verdicts["kiln-launch"] = fault
        verdicts |= {name: judge(case, Path(scratch, name)) for name, (case, _) in jobs.items()}
        status = report(verdicts)

        for tool in options.sanitize:
            sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 1]
            fault = launch([*sanitizer, "--print-limit", 10, *command], options.timeout)
            print(f"{tool}: {fault or 'clean'}", flush=True)
            status |= bool(fault)
    return status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    packer, runner = steps.add_parser("pack"), steps.add_parser("run")
    packer.set_defaults(step=pack)
    packer.add_argument("cases", type=Path, nargs="+")
    packer.add_argument("--out", type=Path, required=True)
    packer.add_argument("--target", default="sm_90a")
    packer.add_argument(
        "--num-warps", type=int, nargs="+", default=[], help="compile with each of these as well"
    )
    add_request_option(packer)
    runner.set_defaults(step=run)
    runner.add_argument("packed", type=Path)
    runner.add_argument(
        "--sanitize",
        nargs="+",
        default=[],
        choices=["memcheck", "racecheck", "initcheck", "synccheck"],
        help="run everything again under each of these compute-sanitizer tools",
    )
    runner.add_argument("--timeout", type=float, default=300, help="seconds for each whole run")
    for step in (packer, runner):
        step.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    options = parser.parse_args()
    try:
        return int(options.step(options))
    except tools.ToolError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    sys.exit(main())
