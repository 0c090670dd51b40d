"""Writes random cases, whose expected results are the interpreter's.

The kernels compute on integers, so every device must give the same bits.
"""

import argparse
import shutil
from pathlib import Path
from random import Random

from fuzz import products, rows, tiles
from suite import case
from utils import tools

GENERATORS = {"products": products.generate, "rows": rows.generate, "tiles": tiles.generate}


def record_results(folder: Path) -> None:
    launch = ["--launch", folder / "launch.json", "--device", "cpu", "--out", folder]
    tools.run("kiln", "run", folder / "kernel.ttir", *launch)
    for result in list(folder.glob("arg*.npy")):
        result.rename(folder / result.name.replace("arg", "expected"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fuzz", description=__doc__)
    parser.add_argument("out", type=Path, help="each generator replaces its folder in this one")
    parser.add_argument("--generator", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20, help="cases of each generator")
    options = parser.parse_args()

    folders = []
    for name in options.generator:
        shutil.rmtree(options.out / name, ignore_errors=True)
        for seed in range(options.first, options.first + options.count):
            folders.append(options.out / name / f"{name}-{seed}")
            GENERATORS[name](Random(seed), case.Random(f"{name}-{seed}")).write(folders[-1])
    tools.in_parallel(record_results, folders)


if __name__ == "__main__":
    main()
