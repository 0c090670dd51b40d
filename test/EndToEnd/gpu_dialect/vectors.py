"""The vector ops that vectorising linalg leaves."""

import numpy as np

from gpu_dialect.text import Cases, kernel
from suite.case import Buffer, Case, Descriptor, Random, output


def contraction(random: Random) -> Case:
    """Each thread has a 2x4 tile of a product whose edges cut the tiles. B lies transposed."""
    x, y, z = random.values("f32", 5, 7), random.values("f32", 6, 7), random.values("f32", 5, 6)
    memref = "memref<?x?xf32>"
    body = f"""
    %zero = arith.constant 0.0 : f32
    %row = arith.muli %block, %c2 : index
    %column = arith.muli %thread, %c4 : index
    %depth = memref.dim %x, %c1 : {memref}
    %start = vector.transfer_read %z[%row, %column], %zero : {memref}, vector<2x4xf32>
    %total = scf.for %k = %c0 to %depth step %c3 iter_args(%sum = %start) -> vector<2x4xf32> {{
      %a = vector.transfer_read %x[%row, %k], %zero : {memref}, vector<2x3xf32>
      %b = vector.transfer_read %y[%column, %k], %zero
          {{permutation_map = affine_map<(n, k) -> (k, n)>}} : {memref}, vector<3x4xf32>
      %next = vector.contract {{
          indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                           affine_map<(m, n, k) -> (m, n)>],
          iterator_types = ["parallel", "parallel", "reduction"]}}
          %a, %b, %sum : vector<2x3xf32>, vector<3x4xf32> into vector<2x4xf32>
      scf.yield %next : vector<2x4xf32>
    }}
    vector.transfer_write %total, %z[%row, %column] : vector<2x4xf32>, {memref}"""
    arguments = [
        Descriptor("f32", array, after, shape=array.shape, strides=(array.shape[1], 1))
        for array, after in [(x, None), (y, None), (z, z + x @ y.T)]
    ]
    text = kernel(f"%x: {memref}, %y: {memref}, %z: {memref}", body)
    return Case(text, 3, *arguments, block=(2, 1, 1))


def reduction(random: Random) -> Case:
    """A softmax of the first `%count` elements of each row of a tile."""
    x, memref = random.values("f32", 6, 4), "memref<6x4xf32>"
    tile = "vector<2x4xf32>"
    body = f"""
    %row = arith.muli %thread, %c2 : index
    %zero = arith.constant 0.0 : f32
    %zeros = arith.constant dense<0.0> : vector<2xf32>
    %mask = vector.create_mask %c2, %count : vector<2x4xi1>
    %tile = vector.mask %mask {{
      vector.transfer_read %x[%row, %c0], %zero {{in_bounds = [true, true]}} : {memref}, {tile}
    }} : vector<2x4xi1> -> {tile}
    %powers = math.exp %tile : {tile}
    %sums = vector.mask %mask {{
      vector.multi_reduction <add>, %powers, %zeros [1] : {tile} to vector<2xf32>
    }} : vector<2x4xi1> -> vector<2xf32>
    %spread = vector.broadcast %sums : vector<2xf32> to vector<4x2xf32>
    %divisors = vector.transpose %spread, [1, 0] : vector<4x2xf32> to {tile}
    %shares = arith.divf %powers, %divisors : {tile}
    vector.mask %mask {{
      vector.transfer_write %shares, %x[%row, %c0] {{in_bounds = [true, true]}} : {tile}, {memref}
    }} : vector<2x4xi1>"""
    after = x.copy()
    after[:, :3] = np.exp(x[:, :3]) / np.exp(x[:, :3]).sum(1, keepdims=True)
    text = kernel(f"%x: {memref}, %count: index", body)
    return Case(text, 1, Buffer("f32", x, after), 3, block=(3, 1, 1))


def accesses(random: Random) -> Case:
    """A column, a gather, a repeated element and a vector without dimensions, added up."""
    x, memref = random.integers(-99, 99, 4, 8), "memref<4x8xi32>"
    body = f"""
    %zero = arith.constant 0 : i32
    %column = vector.transfer_read %x[%c0, %thread], %zero
        {{permutation_map = affine_map<(i, j) -> (i)>}} : {memref}, vector<4xi32>
    %places = arith.constant dense<[7, 0, 3, 99]> : vector<4xindex>
    %mask = vector.constant_mask [3] : vector<4xi1>
    %gathered = vector.gather %x[%c1, %c0] [%places], %mask, %column
        : {memref}, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %repeated = vector.transfer_read %x[%c2, %thread], %zero
        {{in_bounds = [true], permutation_map = affine_map<(i, j) -> (0)>}}
        : {memref}, vector<4xi32>
    %single = vector.transfer_read %bias[], %zero : memref<i32>, vector<i32>
    %spread = vector.broadcast %single : vector<i32> to vector<4xi32>
    %first = arith.addi %column, %gathered : vector<4xi32>
    %second = arith.addi %repeated, %spread : vector<4xi32>
    %sum = arith.addi %first, %second : vector<4xi32>
    vector.store %sum, %out[%thread, %c0] : memref<8x4xi32>, vector<4xi32>"""
    gathered = x.T.copy()
    gathered[:, :3] = x[1, [7, 0, 3]]
    return Case(
        kernel(f"%x: {memref}, %bias: memref<i32>, %out: memref<8x4xi32>", body),
        1,
        Buffer("i32", x),
        Buffer("i32", np.array([11])),
        output("i32", x.T + gathered + x[2, :, None] + 11),
        block=(8, 1, 1),
    )


def edits(random: Random) -> Case:
    """A function edits a tile as it is loaded. Part of the result is stored, and part reduced."""
    x, memref, tile = random.integers(-99, 99, 3, 2, 8), "memref<3x2x8xi32>", "vector<2x2x4xi32>"
    symbols = f"""
  func.func @edit(%tile: {tile}, %value: i32) -> {tile} {{
    %edited = vector.insert %value, %tile[1, 0, 2] : i32 into {tile}
    return %edited : {tile}
  }}"""
    body = f"""
    %value = arith.constant 500 : i32
    %tile = vector.load %x[%c1, %c0, %c3] : {memref}, {tile}
    %edited = func.call @edit(%tile, %value) : ({tile}, i32) -> {tile}
    %half = vector.extract %edited[1] : vector<2x4xi32> from {tile}
    vector.store %half, %x[%c0, %c0, %c0] : {memref}, vector<2x4xi32>
    %row = vector.extract %half[0] : vector<4xi32> from vector<2x4xi32>
    %mask = vector.create_mask %count : vector<4xi1>
    %most = vector.mask %mask {{
      vector.reduction <maxsi>, %row : vector<4xi32> into i32
    }} : vector<4xi1> -> i32
    memref.store %most, %x[%c0, %c0, %c7] : {memref}"""
    after = x.copy()
    after[0, :, :4] = x[2, :, 3:7]
    after[0, 0, 2], after[0, 0, 7] = 500, x[2, 0, 3:5].max()
    text = kernel(f"%x: {memref}, %count: index", body, symbols=symbols)
    return Case(text, 1, Buffer("i32", x, after), 2, block=(1, 1, 1))


def scatter(random: Random) -> Case:
    """Vectors of a length that SPIR-V lacks. Only the positive elements are scattered."""
    x, places = random.integers(-99, 99, 2, 20), random.permutation(20)
    memref, vector = "memref<2x20xi32>", "vector<20xi32>"
    body = f"""
    %row = vector.load %x[%thread, %c0] : {memref}, {vector}
    %order = vector.load %places[%c0] : memref<20xi32>, {vector}
    %zeros = arith.constant dense<0> : {vector}
    %positive = arith.cmpi sgt, %row, %zeros : {vector}
    vector.store %order, %x[%thread, %c0] : {memref}, {vector}
    vector.scatter %x[%thread, %c0] [%order], %positive, %row
        : {memref}, {vector}, vector<20xi1>, {vector}"""
    moved = x[:, np.argsort(places)]
    text = kernel(f"%x: {memref}, %places: memref<20xi32>", body)
    arguments = Buffer("i32", x, np.where(moved > 0, moved, places)), Buffer("i32", places)
    return Case(text, 1, *arguments, block=(2, 1, 1))


def cases(random: Random) -> Cases:
    yield "contraction", contraction(random)
    yield "reduction", reduction(random)
    yield "accesses", accesses(random)
    yield "edits", edits(random)
    yield "scatter", scatter(random)
