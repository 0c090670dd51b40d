"""gpu.subgroup_mma ops. Subgroups of any size share out the tiles of a block of 64 threads."""

import numpy as np

from gpu_dialect.text import Cases, kernel, mlir_opt
from suite.case import Buffer, Case, Random, output

TILES = 3
BLOCK = (64, 1, 1)
# The types of the operands and of the accumulator, and m, n and k.
PRODUCTS = [
    ("f16", "f32", 16, 16, 16),
    ("f16", "f16", 16, 16, 16),
    ("f16", "f32", 32, 8, 16),
    ("f16", "f32", 8, 32, 16),
    ("f16", "f32", 32, 32, 8),
    ("si8", "i32", 16, 16, 16),
    ("si8", "i32", 16, 16, 32),
    ("ui8", "i32", 8, 8, 16),
    ("f32", "f32", 16, 16, 8),
    ("f64", "f64", 8, 8, 4),
    ("f32", "f32", 2, 2, 2),
]


def matrix(rows: int, columns: int, dtype: str, role: str) -> str:
    return f'!gpu.mma_matrix<{rows}x{columns}x{dtype}, "{role}Op">'


def for_each_tile(body: str) -> str:
    return f"""
    %subgroup = gpu.subgroup_id : index
    %subgroups = gpu.num_subgroups : index
    scf.for %tile = %subgroup to %c{TILES} step %subgroups {{{body}
    }}"""


def product(random: Random, operand: str, accumulator: str, m: int, n: int, k: int) -> Case:
    """Two steps along k. B lies transposed, and the result is stored so. All sums are exact."""
    dtype = "i8" if operand.endswith("i8") else operand
    low, high = {"si8": (-128, 128), "ui8": (0, 256)}.get(operand, (-4, 5))
    x, y = (random.integers(low, high, TILES, size, 2 * k) for size in (m, n))
    z = random.integers(-9, 9, TILES, m, n)
    a, b = matrix(m, k, operand, "A"), matrix(k, n, operand, "B")
    c = matrix(m, n, accumulator, "C")
    xs, ys = (f"memref<{TILES}x{size}x{2 * k}x{dtype}>" for size in (m, n))
    zs, outs = (f"memref<{TILES}x{shape}x{accumulator}>" for shape in (f"{m}x{n}", f"{n}x{m}"))
    body = f"""
      %start = gpu.subgroup_mma_load_matrix %z[%tile, %c0, %c0] {{leadDimension = {n} : index}}
          : {zs} -> {c}
      %total = scf.for %k = %c0 to %c{2 * k} step %c{k} iter_args(%sum = %start) -> {c} {{
        %a = gpu.subgroup_mma_load_matrix %x[%tile, %c0, %k] {{leadDimension = {2 * k} : index}}
            : {xs} -> {a}
        %b = gpu.subgroup_mma_load_matrix %y[%tile, %c0, %k]
            {{leadDimension = {2 * k} : index, transpose}} : {ys} -> {b}
        %next = gpu.subgroup_mma_compute %a, %b, %sum {{b_transpose}} : {a}, {b} -> {c}
        scf.yield %next : {c}
      }}
      gpu.subgroup_mma_store_matrix %total, %out[%tile, %c0, %c0]
          {{leadDimension = {m} : index, transpose}} : {c}, {outs}"""
    return Case(
        kernel(f"%x: {xs}, %y: {ys}, %z: {zs}, %out: {outs}", for_each_tile(body)),
        1,
        Buffer(dtype, x),
        Buffer(dtype, y),
        Buffer(accumulator, z),
        output(accumulator, (z + x @ y.transpose(0, 2, 1)).transpose(0, 2, 1)),
        block=BLOCK,
    )


def elements(random: Random) -> Case:
    """Each lane squares its own elements of an operand, which then becomes an accumulator."""
    x = random.integers(-9, 9, TILES, 16, 16)
    a, c = matrix(16, 16, "f16", "A"), matrix(16, 16, "f32", "C")
    xs, outs = (f"memref<{TILES}x16x16x{dtype}>" for dtype in ("f16", "f32"))
    body = f"""
      %a = gpu.subgroup_mma_load_matrix %x[%tile, %c0, %c0] {{leadDimension = 16 : index}}
          : {xs} -> {a}
      %lanes = gpu.subgroup_size : index
      %count = arith.divui %c256, %lanes : index
      %squares = scf.for %i = %c0 to %count step %c1 iter_args(%m = %a) -> {a} {{
        %own = gpu.subgroup_mma_extract_thread_local %m[%i] : {a} -> f16
        %square = arith.mulf %own, %own : f16
        %next = gpu.subgroup_mma_insert_thread_local %square, %m[%i] : f16, {a} -> {a}
        scf.yield %next : {a}
      }}
      %wide = gpu.subgroup_mma_elementwise extf %squares : ({a}) -> {c}
      %number = arith.constant 20.0 : f32
      %limit = gpu.subgroup_mma_constant_matrix %number : {c}
      %capped = gpu.subgroup_mma_elementwise minf %wide, %limit : ({c}, {c}) -> {c}
      %rest = gpu.subgroup_mma_elementwise subf %wide, %capped : ({c}, {c}) -> {c}
      %result = gpu.subgroup_mma_elementwise negatef %rest : ({c}) -> {c}
      gpu.subgroup_mma_store_matrix %result, %out[%tile, %c0, %c0] {{leadDimension = 16 : index}}
          : {c}, {outs}"""
    text = kernel(f"%x: {xs}, %out: {outs}", for_each_tile(body))
    return Case(text, 1, Buffer("f16", x), output("f32", np.minimum(20 - x * x, 0)), block=BLOCK)


def from_vectors(random: Random) -> Case:
    """What --convert-vector-to-gpu makes, for a block that is smaller than any subgroup."""
    x, y, z = (random.integers(-4, 5, 16, 16) for _ in range(3))
    memref, vector = "memref<16x16xf16>", "vector<16x16xf16>"
    body = "\n    %zero = arith.constant 0.0 : f16"
    for name in "xyz":
        body += f"""
    %{name}s = vector.transfer_read %{name}[%c0, %c0], %zero {{in_bounds = [true, true]}}
        : {memref}, {vector}"""
    body += f"""
    %sums = vector.contract {{
        indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                         affine_map<(m, n, k) -> (m, n)>],
        iterator_types = ["parallel", "parallel", "reduction"]}}
        %xs, %ys, %zs : {vector}, {vector} into {vector}
    vector.transfer_write %sums, %z[%c0, %c0] {{in_bounds = [true, true]}} : {vector}, {memref}"""
    text = kernel(f"%x: {memref}, %y: {memref}, %z: {memref}", body)
    text = text.replace(
        " kernel {", " kernel attributes {known_block_size = array<i32: 8, 1, 1>} {"
    )
    text = mlir_opt(text, "--convert-vector-to-gpu")
    assert "gpu.subgroup_mma_compute" in text
    return Case(text, 1, Buffer("f16", x), Buffer("f16", y), Buffer("f16", z, z + x @ y))


def cases(random: Random) -> Cases:
    for operand, accumulator, m, n, k in PRODUCTS:
        yield f"{operand}-{accumulator}-{m}x{n}x{k}", product(random, operand, accumulator, m, n, k)
    yield "elements", elements(random)
    yield "from-vectors", from_vectors(random)
