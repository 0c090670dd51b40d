"""Memrefs of every layout as arguments, views of them, and buffers that a kernel allocates."""

import numpy as np

from gpu_dialect.text import SHARED, Cases, constants, kernel
from suite.case import Buffer, Case, Descriptor, Random, output

# The type, then the view's offset and strides in a buffer. Its shape is 3x4.
LAYOUTS = {
    "dense": ("?x?xi32", 0, (4, 1)),
    "rows": ("?x4xi32", 0, (4, 1)),
    "columns": ("3x?xi32", 0, (4, 1)),
    "padded": ("?x?xi32, strided<[?, 1], offset: ?>", 5, (7, 1)),
    "transposed": ("?x?xi32, strided<[?, ?], offset: ?>", 1, (2, 9)),
    "repeated": ("3x4xi32, strided<[?, ?]>", 0, (0, 1)),
    "shifted": ("?x4xi32, strided<[8, 2], offset: 3>", 3, (8, 2)),
    "static": ("3x4xi32, strided<[1, 5], offset: 6>", 6, (1, 5)),
    "static-map": ("3x4xi32, affine_map<(i, j)[s] -> (i * 6 + j + s)>", 2, (6, 1)),
}


def argument(random: Random, layout: str, offset: int, strides: tuple[int, int]) -> Case:
    """Each element comes out with the view's sizes added."""
    x, memref = random.integers(-99, 99, 40), f"memref<{layout}>"
    body = f"""
    %value = memref.load %x[%block, %thread] : {memref}
    %rows = memref.dim %x, %c0 : {memref}
    %which = arith.remui %thread, %c2 : index
    %either = memref.dim %x, %which : {memref}
    %sizes = arith.muli %rows, %either : index
    %extra = arith.index_cast %sizes : index to i32
    %sum = arith.addi %value, %extra : i32
    memref.store %sum, %out[%block, %thread] : memref<3x4xi32>"""
    view = x[offset + np.tensordot(strides, np.indices((3, 4)), 1)]
    given = Buffer("i32", x, offset=offset)
    if "?" in layout:
        given = Descriptor("i32", x, offset=offset, shape=(3, 4), strides=strides)
    text = kernel(f"%out: memref<3x4xi32>, %x: {memref}", body)
    return Case(text, 3, output("i32", view + 3 * np.array([3, 4, 3, 4])), given, block=(4, 1, 1))


def views(random: Random) -> Case:
    x = random.integers(-99, 99, 3, 12)
    row, grid = "strided<[1], offset: ?>", "strided<[?, 1], offset: ?>"
    turned, column = "strided<[1, ?], offset: ?>", "strided<[?], offset: ?>"
    body = f"""
    %flat = memref.collapse_shape %x [[0, 1]] : memref<?x?xi32> into memref<?xi32>
    %start = arith.muli %block, %c12 : index
    %row = memref.subview %flat[%start] [%c12] [1] : memref<?xi32> to memref<?xi32, {row}>
    %grid = memref.expand_shape %row [[0, 1]] output_shape [%c3, %c4]
        : memref<?xi32, {row}> into memref<?x?xi32, {grid}>
    %turned = memref.transpose %grid (i, j) -> (j, i)
        : memref<?x?xi32, {grid}> to memref<?x?xi32, {turned}>
    %from = memref.subview %turned[%thread, 0] [1, 3] [1, 1]
        : memref<?x?xi32, {turned}> to memref<3xi32, {column}>
    %to = memref.subview %out[%block, %thread, 0] [1, 1, 3] [1, 1, 1]
        : memref<3x4x3xi32> to memref<3xi32, {row}>
    memref.copy %from, %to : memref<3xi32, {column}> to memref<3xi32, {row}>"""
    return Case(
        kernel("%x: memref<?x?xi32>, %out: memref<3x4x3xi32>", body),
        3,
        Descriptor("i32", x, shape=x.shape, strides=(12, 1)),
        output("i32", x.reshape(3, 3, 4).transpose(0, 2, 1)),
        block=(4, 1, 1),
    )


def swapped(random: Random) -> Case:
    """A loop carries two memrefs, and exchanges them in each iteration."""
    x, y, memref = (
        random.integers(0, 99, 8),
        random.integers(0, 99, 16),
        "memref<?xi32, strided<[?]>>",
    )
    body = f"""
    %last:2 = scf.for %i = %c0 to %count step %c1 iter_args(%from = %x, %to = %y)
        -> ({memref}, {memref}) {{
      %value = memref.load %from[%thread] : {memref}
      %twice = arith.addi %value, %value : i32
      memref.store %twice, %to[%thread] : {memref}
      scf.yield %to, %from : {memref}, {memref}
    }}"""
    after = y.copy()
    after[::2] = 8 * x
    return Case(
        kernel(f"%x: {memref}, %y: {memref}, %count: index", body),
        1,
        Descriptor("i32", x, 4 * x, shape=(8,), strides=(1,)),
        Descriptor("i32", y, after, shape=(8,), strides=(2,)),
        3,
        block=(8, 1, 1),
    )


def buffers(random: Random) -> Case:
    """Pairs pass through each kind of buffer. Their order is reversed, and a table scales them."""
    x = random.integers(-99, 99, 8, 2)
    pair, shared = "strided<[1], offset: ?>", f"memref<8x2xi32, {SHARED}>"
    symbols = f"""
  memref.global "private" constant @table : memref<2xi32> = dense<[3, 5]>
  memref.global "private" @named : {shared}"""
    body = f"""
    %allocated = memref.alloc() : {shared}
    %named = memref.get_global @named : {shared}
    %table = memref.get_global @table : memref<2xi32>
    %mirror = arith.subi %c7, %thread : index
    %given = vector.load %x[%thread, %c0] : memref<8x2xi32>, vector<2xi32>
    vector.store %given, %allocated[%mirror, %c0] : {shared}, vector<2xi32>
    gpu.barrier
    scf.for %i = %c0 to %c2 step %c1 {{
      %own = memref.alloc() : memref<2x2xi32>
      %half = memref.subview %own[%i, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, {pair}>
      %both = vector.load %allocated[%thread, %c0] : {shared}, vector<2xi32>
      vector.store %both, %half[%c0] : memref<2xi32, {pair}>, vector<2xi32>
      %value = memref.load %own[%i, %i] : memref<2x2xi32>
      %factor = memref.load %table[%i] : memref<2xi32>
      %scaled = arith.muli %value, %factor : i32
      memref.store %scaled, %named[%thread, %i] : {shared}
      memref.dealloc %own : memref<2x2xi32>
    }}
    %result = vector.load %named[%thread, %c0] : {shared}, vector<2xi32>
    vector.store %result, %x[%thread, %c0] : memref<8x2xi32>, vector<2xi32>"""
    text = kernel("%x: memref<8x2xi32>", body, symbols=symbols)
    return Case(text, 1, Buffer("i32", x, x[::-1] * [3, 5]), block=(8, 1, 1))


def dynamic_shared(random: Random) -> Case:
    """The reduction has a buffer of its own, which must not lie in the launch's memory."""
    x = random.integers(-99, 99, 128)
    raw, words = f"memref<?xi8, {SHARED}>", f"memref<?x64xi32, {SHARED}>"
    body = f"""
    %raw = gpu.dynamic_shared_memory : {raw}
    %words = memref.view %raw[%c8][%c2] : {raw} to {words}
    %row, %column = affine.delinearize_index %tx into (2, 64) : index, index
    %own = memref.load %x[%tx] : memref<128xi32>
    memref.store %own, %words[%row, %column] : {words}
    %total = gpu.all_reduce add %own uniform {{}} : (i32) -> i32
    gpu.barrier
    %other = arith.subi %c1, %row : index
    %swapped = memref.load %words[%other, %column] : {words}
    %sum = arith.addi %swapped, %total : i32
    memref.store %sum, %x[%tx] : memref<128xi32>"""
    text = f"""func.func @main(%x: memref<128xi32>) {{
  %one = arith.constant 1 : index
  %threads = arith.constant 128 : index
  %bytes = arith.constant 520 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%tx, %ty, %tz) in (%nx = %threads, %ny = %one, %nz = %one)
      dynamic_shared_memory_size %bytes {{{constants(body)}{body}
    gpu.terminator
  }}
  return
}}"""
    return Case(text, 1, Buffer("i32", x, np.roll(x, 64) + x.sum()))


def cases(random: Random) -> Cases:
    for name, layout in LAYOUTS.items():
        yield name, argument(random, *layout)
    yield "views", views(random)
    yield "swapped", swapped(random)
    yield "buffers", buffers(random)
    yield "dynamic-shared", dynamic_shared(random)
