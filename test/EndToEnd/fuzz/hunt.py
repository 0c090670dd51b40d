"""Runs random cases on the interpreter and on other devices, and shrinks those that fail."""

import argparse
import hashlib
import itertools
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from fuzz import generators
from fuzz.choices import Record
from fuzz.shrink import shrink
from utils import run_cases, tools
from utils.cases import Case
from utils.run_cases import STAGES, WARPS, tuning

CHIPS = ["sm_90a", "gfx942", "pvc", "sm_80", "gfx1100", "sm_90a", "dg2", "gfx950", "sm_52"]
CHIPS += ["gfx1201", "sm_90a", "bmg", "gfx90a", "sm_89"]
DEVICES = [*(f"sim:{chip}" for chip in CHIPS), "visa:pvc", "visa:xe3p"]
# What a run may request of the plan, beside its warps and stages.
PLAN_FIELDS = [
    ["blocks=1", "blocks=2", "blocks=3"],
    ["transfer=registers", "transfer=async", "transfer=tma"],
    ["stage_loads=true", "stage_loads=false"],
    ["prefetch_loads=true", "prefetch_loads=false"],
    ["shared_bytes=4096", "shared_bytes=16384"],
    ["scratch_bytes=1024"],
    ["strip_above=128,strip_to=64", "strip_above=1024,strip_to=256"],
    ["widen"],
    ["split=2", "split=8"],
    ["cluster=2", "cluster=4"],
    ["multicast=2", "multicast=2", "multicast=4"],
    ["widen_dots=2", "widen_dots=4"],
    ["compact"],
]

# Says what is wrong with a case, if anything.
Check = Callable[[Case], str | None]


def settings(name: str, devices: list[str], runs: int) -> Iterator[list[str]]:
    """The flags of each run of a case. They depend only on its name."""
    random = Random(f"{name} runs")
    for device in itertools.islice(itertools.cycle(random.sample(devices, len(devices))), runs):
        # With fewer warps, a large tile's vISA takes seconds to write.
        warps = WARPS[2:] if device.startswith("visa:") else WARPS
        counts = random.choice(["auto", "auto", "auto", *warps]), random.choice(STAGES)
        fields = [random.choice(values) for values in PLAN_FIELDS if random.random() < 0.2]
        fields += random.choice([[], [], [], ["coarsen=2"], ["coarsen=4"], ["coarsen=8"]])
        request = ["--request", ",".join(fields)] if fields else []
        yield ["--device", device, *tuning(*counts), *request]


def interpret(case: Case) -> str | None:
    try:
        generators.record_results(case)
    except tools.ToolError as error:
        return f"on the interpreter, {error}"
    return None


def identity(case: Case) -> bytes:
    """The same for two cases that differ only in their names and in their inputs' values."""
    text = case.kernel.read_text().partition("(")[2] + case.launch_file.read_text()
    return hashlib.sha256(text.encode()).digest()


def symptom(fault: str) -> str:
    """What stays of a fault's message while its kernel shrinks."""
    return re.sub(r"[^a-z]", "", fault.rpartition("error:")[2])[:11]


def count_lines(case: Case) -> int:
    return case.kernel.read_text().count("\n")


def write_smallest(folder: Path, record: Record, check: Check, fault: str, seconds: float) -> Case:
    """Writes the smallest case that is found in which `check` sees the same kind of fault."""
    deadline, tried = time.monotonic() + seconds, set()
    smallest: tuple[int, ...] = (sys.maxsize,)

    def attempt(candidate: Record) -> Record | None:
        nonlocal smallest
        if time.monotonic() > deadline:
            return None
        with tempfile.TemporaryDirectory() as scratch:
            case, made = generators.write(Path(scratch, folder.name), candidate)
            size = count_lines(case), sum(sum(part.numbers) for part in made.walk())
            if size >= smallest or identity(case) in tried:
                return None
            tried.add(identity(case))
            if symptom(check(case) or "") != symptom(fault):
                return None
        smallest = size
        return made

    record = shrink(attempt(record) or record, attempt)
    shutil.rmtree(folder, ignore_errors=True)
    return generators.write(folder, record)[0]


def report(
    case: Case, record: Record, flags: list[str], fault: str, options: argparse.Namespace
) -> None:
    def check(case: Case) -> str | None:
        return interpret(case) or run_cases.run(case, flags)

    print(f"FAIL {' '.join([case.name, *flags])}: {fault}", flush=True)
    small = write_smallest(options.out / case.name, record, check, fault, options.shrink_for)
    print(f"  shrunk from {count_lines(case)} lines to {count_lines(small)}: {small.kernel}")
    print(f"  {check(small)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m fuzz.hunt", description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the shrunk cases")
    generators.add_seed_options(parser)
    parser.add_argument(
        "--device", nargs="+", default=DEVICES, help="the cases take turns on these"
    )
    parser.add_argument("--runs", type=int, default=2, help="for each case")
    parser.add_argument("--shrink-for", type=float, default=60, metavar="SECONDS")
    run_cases.add_request_option(parser)
    options = parser.parse_args()

    distinct, runs, failures = set(), Counter[str](), 0
    for name in generators.names(options):
        with tempfile.TemporaryDirectory() as scratch:
            case, record = generators.write(Path(scratch, name))
            distinct.add(identity(case))
            fault = interpret(case)
            for flags in settings(name, options.device, options.runs):
                flags += options.request
                runs[flags[1]] += 1
                if fault := fault or run_cases.run(case, flags):
                    report(case, record, flags, fault, options)
                    failures += 1
                    break
    print("runs:", ", ".join(f"{count} on {device}" for device, count in sorted(runs.items())))
    print(f"{options.count - failures} passed, {failures} failed; {len(distinct)} distinct")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
