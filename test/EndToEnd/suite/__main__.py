"""Writes the end-to-end suite as a folder of cases."""

import argparse
import importlib
import shutil
from pathlib import Path

import numpy as np

from suite.case import MAKERS, Random

FAMILIES = [
    "atomics",
    "clusters",
    "columns",
    "control",
    "dots",
    "edges",
    "elementwise",
    "indexing",
    "loops",
    "ordering",
    "reductions",
    "retiling",
    "rewrites",
    "rows",
    "schedules",
    "shapes",
    "softmaxes",
    "spellings",
    "surfaces",
]
# These take gigabytes, or minutes in the vendors' compilers.
GPU_FAMILIES = ["attention", "epilogues", "huge", "large", "matmuls", "multicast", "tensor_memory"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m suite", description=__doc__)
    parser.add_argument("out", type=Path, help="each family replaces its folder in this one")
    parser.add_argument("--family", nargs="+", choices=FAMILIES + GPU_FAMILIES, default=FAMILIES)
    parser.add_argument("--gpu", action="store_true", help="add the costly families")
    options = parser.parse_args()

    np.seterr(over="ignore")  # Integers wrap, as in a kernel.
    for family in dict.fromkeys(options.family + GPU_FAMILIES * options.gpu):
        importlib.import_module(f"suite.{family}")
        shutil.rmtree(options.out / family, ignore_errors=True)
        for name, make in MAKERS.items():
            if name.startswith(f"{family}/"):
                make(Random(name)).write(options.out / name)


if __name__ == "__main__":
    main()
