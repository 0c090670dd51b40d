"""Turns choices into a case, whose expected results are the interpreter's."""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random

from fuzz import (
    columns,
    copies,
    masks,
    matmuls,
    norms,
    overlaps,
    products,
    recurrences,
    rows,
    tiles,
    waits,
)
from fuzz.choices import Choices, Record
from fuzz.draft import Draft
from utils import tools
from utils.cases import Case

GENERATORS = {
    "columns": columns.generate,
    "copies": copies.generate,
    "masks": masks.generate,
    "matmuls": matmuls.generate,
    "norms": norms.generate,
    "overlaps": overlaps.generate,
    "products": products.generate,
    "recurrences": recurrences.generate,
    "rows": rows.generate,
    "tiles": tiles.generate,
    "waits": waits.generate,
}
# The generators take the seeds in turn. That of tiles has the most to combine.
TURNS = [*GENERATORS, "tiles", "tiles", "tiles"]


def add_seed_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--generator", nargs="+", choices=GENERATORS, default=TURNS)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)


def names(options: argparse.Namespace) -> Iterator[str]:
    for seed in range(options.first, options.first + options.count):
        yield f"{options.generator[seed % len(options.generator)]}-{seed}"


def write(folder: Path, record: Record | None = None) -> tuple[Case, Record]:
    """Writes the case that the folder is named for, or the one that `record` makes instead."""
    generate = GENERATORS[folder.name.partition("-")[0]]
    random, case = Random(folder.name), Case(folder.name, folder)
    while True:
        choices = Choices(record or random)
        Draft(choices, generate).case.write(folder)
        if record or generate is not overlaps.generate or not _has_race(case):
            return case, choices.record
        shutil.rmtree(folder)


def _has_race(case: Case) -> bool:
    try:
        tools.run("kiln", "run", case.kernel, "--launch", case.launch_file, "--device", "cpu")
    except tools.ToolError as error:
        return "error: race:" in str(error)
    return False


def record_results(case: Case) -> None:
    launch = ["--launch", case.launch_file, "--device", "cpu", "--out", case.folder]
    tools.run("kiln", "run", case.kernel, *case.flags, *launch)
    for result in list(case.folder.glob("arg*.npy")):
        result.rename(case.folder / result.name.replace("arg", "expected"))
