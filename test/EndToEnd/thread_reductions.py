"""Writes cases in which each thread of a gpu-dialect kernel brings its own value to reductions."""

import argparse
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from suite.case import Buffer, Case, Random, write_family
from utils.dtypes import Array, is_float

BLOCKS = [(20, 1, 1), (96, 1, 1), (100, 1, 1), (5, 7, 3), (16, 4, 4), (1024, 1, 1)]

COMBINERS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "minui": lambda a, b: np.where((a < b) == ((a < 0) == (b < 0)), a, b),
    "maxui": lambda a, b: np.where((a < b) == ((a < 0) == (b < 0)), b, a),
    "minimumf": np.minimum,
    "maximumf": np.maximum,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
}

# Composes maps x -> a * x + b, each with `a` in the upper half. That does not commute.
COMPOSE = """{
    ^bb0(%f: i32, %g: i32):
      %c16 = arith.constant 16 : i32
      %low = arith.constant 65535 : i32
      %fa = arith.shrui %f, %c16 : i32
      %ga = arith.shrui %g, %c16 : i32
      %a = arith.muli %fa, %ga : i32
      %scaled = arith.muli %f, %ga : i32
      %b = arith.addi %scaled, %g : i32
      %upper = arith.shli %a, %c16 : i32
      %lower = arith.andi %b, %low : i32
      %both = arith.ori %upper, %lower : i32
      gpu.yield %both : i32
    }"""


def compose(f: Array, g: Array) -> Array:
    fa, ga = f >> 16 & 0xFFFF, g >> 16 & 0xFFFF
    return np.asarray((fa * ga & 0xFFFF) << 16 | f * ga + g & 0xFFFF)


@dataclass
class Reduction:
    """Over the block, or over `size` lanes that lie `stride` apart. A subgroup has at least 16."""

    kind: str
    dtype: str
    size: int | None = None
    stride: int = 1
    length: int = 1
    has_nan: bool = False

    @property
    def type(self) -> str:
        return self.dtype if self.length == 1 else f"vector<{self.length}x{self.dtype}>"

    def operation(self, value: str) -> str:
        if self.kind == "compose":
            return f"gpu.all_reduce {value} uniform {COMPOSE}"
        if self.size is None:
            return f"gpu.all_reduce {self.kind} {value} uniform {{}}"
        cluster = f"cluster(size = {self.size}, stride = {self.stride})"
        return f"gpu.subgroup_reduce {self.kind} {value} {cluster}"

    def draw(self, random: Random, threads: int) -> Array:
        """Values whose reduction is exact in any order, and that a missing thread changes."""
        if self.dtype == "i1":
            return random.integers(0, 2, threads, 1)
        if not is_float(self.dtype):
            odd = {"mul": 1, "compose": 1 << 16}.get(self.kind, 0)
            return random.values(self.dtype, threads, self.length) | odd
        if self.kind == "add":
            return random.integers(1, 100, threads, self.length).astype(float)
        values = random.values(self.dtype, threads, self.length)
        if self.has_nan:
            values[-1] = np.nan
        return values

    def expect(self, values: Array) -> Array:
        threads = np.arange(len(values))
        group = threads & ~((self.size - 1) * self.stride) if self.size else threads * 0
        combine = compose if self.kind == "compose" else COMBINERS[self.kind]
        results = np.empty_like(values)
        for first in np.unique(group):
            results[group == first] = functools.reduce(combine, values[group == first])
        return results


REDUCTIONS = [
    *(Reduction(kind, "i32") for kind in ["add", "mul", "xor", "minsi", "maxui", "compose"]),
    Reduction("xor", "i1"),
    Reduction("maxsi", "i8"),
    Reduction("minui", "i16"),
    Reduction("add", "i64"),
    Reduction("add", "f32"),
    Reduction("add", "f64"),
    Reduction("maximumf", "bf16"),
    *(
        Reduction(kind, "f32", has_nan=has_nan)
        for kind in ["minimumf", "maximumf", "minnumf", "maxnumf"]
        for has_nan in [False, True]
    ),
    Reduction("and", "i32", size=2, stride=8),
    Reduction("or", "i64", size=4),
    Reduction("add", "f32", size=4, stride=4),
    Reduction("add", "i8", size=16, length=8),
    Reduction("minimumf", "f16", size=16, length=2, has_nan=True),
    Reduction("maximumf", "f16", size=8, stride=2, length=4),
]

THREAD_INDEX = """
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %z = gpu.thread_id z
    %width = gpu.block_dim x
    %height = gpu.block_dim y
    %plane = arith.muli %z, %height : index
    %row = arith.addi %plane, %y : index
    %start = arith.muli %row, %width : index
    %thread = arith.addi %start, %x : index"""


def kernel(block: tuple[int, int, int], known: bool) -> str:
    """Each reduction has a buffer, in which a thread replaces its value with the result."""
    parameters, body = [], THREAD_INDEX
    for i, reduction in enumerate(REDUCTIONS):
        memref = f"memref<{math.prod(block)}x{reduction.type}>"
        parameters.append(f"%buffer{i}: {memref}")
        body += f"""
    %own{i} = memref.load %buffer{i}[%thread] : {memref}
    %all{i} = {reduction.operation(f"%own{i}")} : ({reduction.type}) -> {reduction.type}
    memref.store %all{i}, %buffer{i}[%thread] : {memref}"""
    size = "attributes {{known_block_size = array<i32: {}, {}, {}>}}".format(*block) * known
    return f"""gpu.module @kernels {{
  gpu.func @reduce({", ".join(parameters)}) kernel {size} {{{body}
    gpu.return
  }}
}}
"""


def make_case(random: Random, block: tuple[int, int, int], known: bool) -> Case:
    buffers = []
    for reduction in REDUCTIONS:
        values = reduction.draw(random, math.prod(block))
        buffers.append(Buffer(reduction.dtype, values, reduction.expect(values)))
    return Case(kernel(block, known), 1, *buffers, block=block, precision="exact")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the cases replace its folder `threads`")
    family = {}
    for block in BLOCKS:
        for known in [True, False]:
            name = "x".join(map(str, block)) + ("-known" if known else "-unknown")
            family[name] = make_case(Random(name), block, known)
    write_family(parser.parse_args().out / "threads", family)


if __name__ == "__main__":
    main()
