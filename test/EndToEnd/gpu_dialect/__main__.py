"""Writes cases in the gpu dialect, a folder for each family."""

import argparse
from pathlib import Path

from gpu_dialect import indices, linalg, matrices, memrefs, subgroups, vectors
from suite.case import Random, write_family

FAMILIES = {
    "indices": indices.cases,
    "linalg": linalg.cases,
    "matrices": matrices.cases,
    "memrefs": memrefs.cases,
    "subgroups": subgroups.cases,
    "vectors": vectors.cases,
}

parser = argparse.ArgumentParser(prog="gpu_dialect", description=__doc__)
parser.add_argument("out", type=Path)
out = parser.parse_args().out
for name, cases in FAMILIES.items():
    write_family(out / name, dict(cases(Random(name))))
