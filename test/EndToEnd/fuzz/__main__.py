"""Writes random cases, with the interpreter's results as the expected ones."""

import argparse
import shutil
from pathlib import Path

from fuzz import generators
from utils import tools


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fuzz", description=__doc__)
    parser.add_argument("out", type=Path, help="each case replaces its folder in this one")
    generators.add_seed_options(parser)
    options = parser.parse_args()

    cases = []
    for name in generators.names(options):
        shutil.rmtree(options.out / name, ignore_errors=True)
        cases.append(generators.write(options.out / name)[0])
    tools.in_parallel(generators.record_results, cases)


if __name__ == "__main__":
    main()
