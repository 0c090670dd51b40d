"""The affine and index dialects, and parallel loops within a thread."""

from collections.abc import Callable

import numpy as np

from gpu_dialect.text import Cases, kernel
from suite.case import Buffer, Case, Random, output
from utils.dtypes import Array

THREADS = 24


def unsigned(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda x, y: function(x.astype(np.uint64), y.astype(np.uint64)).astype(np.int64)


BINARY: dict[str, Callable[[Array, Array], Array]] = {
    "index.add %x, %y": np.add,
    "index.sub %x, %y": np.subtract,
    "index.mul %x, %y": np.multiply,
    "index.divs %x, %y": lambda x, y: (x - np.fmod(x, y)) // y,
    "index.divu %x, %y": unsigned(np.floor_divide),
    "index.ceildivs %x, %y": lambda x, y: -(-x // y),
    "index.ceildivu %x, %y": unsigned(lambda x, y: x // y + (x % y != 0)),
    "index.floordivs %x, %y": np.floor_divide,
    "index.rems %x, %y": np.fmod,
    "index.remu %x, %y": unsigned(np.remainder),
    "index.maxs %x, %y": np.maximum,
    "index.maxu %x, %y": unsigned(np.maximum),
    "index.mins %x, %y": np.minimum,
    "index.minu %x, %y": unsigned(np.minimum),
    "index.shl %x, %y": np.left_shift,
    "index.shrs %x, %y": np.right_shift,
    "index.shru %x, %y": unsigned(np.right_shift),
    "index.and %x, %y": np.bitwise_and,
    "index.or %x, %y": np.bitwise_or,
    "index.xor %x, %y": np.bitwise_xor,
    "index.castu %narrow : i32 to index": lambda x, _: x % 2**32,
    "index.castu %below : i1 to index": unsigned(np.less),
    "index.casts %less : i1 to index": lambda x, y: -1 * (x < y),
    "index.sizeof": lambda x, _: np.full_like(x, 64),
    "affine.apply affine_map<(x)[y] -> (x floordiv 3 + (x mod 5) * y)>(%x)[%y]": lambda x, y: (
        x // 3 + x % 5 * y
    ),
    "affine.min affine_map<(x, y) -> (x ceildiv 4, y, 9)>(%x, %y)": lambda x, y: np.minimum(
        -(-x // 4), np.minimum(y, 9)
    ),
    "affine.linearize_index [%x, %y] by (32) : index": lambda x, y: x * 32 + y,
}


def arithmetic(random: Random) -> Case:
    x, y = random.integers(-99, 99, THREADS), random.integers(1, 20, THREADS)
    inputs, results = f"memref<{THREADS}xi32>", f"memref<{len(BINARY)}x{THREADS}xindex>"
    body = f"""
    %narrow = affine.load %xs[%thread] : {inputs}
    %other = affine.load %ys[%thread] : {inputs}
    %x = index.casts %narrow : i32 to index
    %y = index.castu %other : i32 to index
    %below = index.cmp ult(%x, %y)
    %less = index.cmp slt(%x, %y)"""
    for i, op in enumerate(BINARY):
        body += f"\n    %r{i} = {op}\n    affine.store %r{i}, %out[{i}, %thread] : {results}"
    return Case(
        kernel(f"%xs: {inputs}, %ys: {inputs}, %out: {results}", body),
        1,
        Buffer("i32", x),
        Buffer("i32", y),
        output("i64", [function(x, y) for function in BINARY.values()]),
        block=(THREADS, 1, 1),
    )


def loops(random: Random) -> Case:
    """Thread 6r + c adds up the start of row r, in three ways, if r + c is at least 2."""
    x = random.integers(-99, 99, 4, 6)
    body = """
    %r, %c = affine.delinearize_index %thread into (4, 6) : index, index
    %zero = arith.constant 0 : i32
    affine.if affine_set<(r, c) : (r + c - 2 >= 0, c <= 5)>(%r, %c) {
      %first = affine.for %i = 0 to %c iter_args(%sum = %zero) -> i32 {
        %value = affine.load %x[%r, %i] : memref<4x6xi32>
        %next = arith.addi %sum, %value : i32
        affine.yield %next : i32
      }
      %second = affine.parallel (%i) = (0) to (symbol(%c)) reduce ("addi") -> i32 {
        %value = affine.load %x[%r, %i] : memref<4x6xi32>
        affine.yield %value : i32
      }
      %both = arith.addi %first, %second : i32
      affine.store %both, %out[%r, %c] : memref<4x6xi32>
      scf.forall (%i) in (%c) {
        %value = memref.load %x[%r, %i] : memref<4x6xi32>
        %old = memref.atomic_rmw addi %value, %out[%r, %c] : (i32, memref<4x6xi32>) -> i32
      }
    } else {
      affine.store %zero, %out[%r, %c] : memref<4x6xi32>
    }"""
    sums = np.where(np.indices(x.shape).sum(0) >= 2, 3 * (x.cumsum(1) - x), 0)
    text = kernel("%x: memref<4x6xi32>, %out: memref<4x6xi32>", body)
    return Case(text, 1, Buffer("i32", x), output("i32", sums), block=(THREADS, 1, 1))


def cases(random: Random) -> Cases:
    yield "arithmetic", arithmetic(random)
    yield "loops", loops(random)
