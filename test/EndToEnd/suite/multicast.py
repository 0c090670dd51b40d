"""Neighbouring programs that load their common tiles once, on request."""

import numpy as np

from suite import attention, ir
from suite.case import UNWRITTEN, Buffer, Case, Random, cases, output, requesting
from suite.ir import Value
from suite.matmuls import matmul
from suite.matrix import Matrix, in_bands, small

TILE = M, N, K = 64, 32, 32


def _request(blocks: int, case: Case, is_followed: bool = True) -> Case:
    case.facts |= {"tensor_maps": True, "cluster": blocks if is_followed else 1}
    return requesting(f"multicast={blocks},coarsen=1", case)


def _numbered(random: Random, ids: str, rows: int, columns: int) -> Case:
    """A matmul of so many tiles, which one id numbers. A band has four rows, or else three."""
    sizes = rows * M - 5, columns * N - 8, 5 * K + 8

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value) -> None:
        height, width = (m + (M - 1)) // M, (n + (N - 1)) // N
        if ids == "divided":
            row, column = ir.program_id() // width, ir.program_id() % width
        else:
            row, column = in_bands(height, width, 3 if ids == "odd" else 4, ids == "turned")
        left, right = Matrix(a, (m, k), k, (M, K)), Matrix(b, (k, n), n, (K, N))

        def step(at: Value, total: Value) -> Value:
            return ir.dot(left.load(row * M, at), right.load(at, column * N), total)

        total = ir.loop(0, k, K, step, ir.full((M, N), 0, "f32"))[0]
        Matrix(c, (m, n), n, (M, N)).store(row * M, column * N, total)

    a, b = small(random, sizes[0], sizes[2]), small(random, sizes[2], sizes[1])
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", a @ b)
    return Case(kernel, rows * columns, *buffers, *sizes)


@cases(
    ["divided", 3, 6, 2],
    ["divided", 5, 4, 4],
    ["bands", 6, 5, 2],
    ["bands", 8, 3, 4],
    ["turned", 10, 3, 2],
)
def numberings(random: Random, ids: str, rows: int, columns: int, blocks: int) -> Case:
    return _request(blocks, _numbered(random, ids, rows, columns))


@cases(["divided", 2, 3, 2], ["bands", 5, 2, 2], ["bands", 6, 2, 4], ["odd", 6, 2, 2])
def straddling(random: Random, ids: str, rows: int, columns: int, blocks: int) -> Case:
    """The programs fill whole clusters, but some cluster would span two rows or columns."""
    return _request(blocks, _numbered(random, ids, rows, columns), is_followed=False)


@cases(
    ["f16", "nt", "masks", (64, 16, 128), 2],
    ["f16", "nn", "blocks", (128, 128, 32), 2],
    ["bf16", "tt", "descriptors", (64, 64, 16), 8],
    ["f32", "nt", "arguments", (64, 32, 32), 4],
    ["i8", "nt", "masks", (64, 32, 32), 2],
)
def layouts(
    random: Random, dtype: str, order: str, style: str, tile: ir.Shape, blocks: int
) -> Case:
    """Some blocks' parts of the last tiles lie outside the array."""
    sizes = (blocks * tile[0] - 3, tile[1] + 16, 2 * tile[2] + 7)
    case = matmul(random, dtypes=(dtype, dtype), order=order, tile=tile, sizes=sizes, style=style)
    return _request(blocks, case)


@cases(["masks", (64, 32, 16), 250, 4], ["descriptors", (128, 32, 64), 200, 2])
def keys(random: Random, style: str, tile: ir.Shape, length: int, blocks: int) -> Case:
    return _request(blocks, attention.forward(random, "full", style, tile, length))


@cases(2)
def causal(random: Random, blocks: int) -> Case:
    """Neighbours read the same keys, but not as many."""
    case = attention.forward(random, "causal", "masks", (64, 32, 16), 256)
    return _request(blocks, case, is_followed=False)


@cases(2)
def two_loops(random: Random, blocks: int) -> Case:
    """The first loop's B is common, but shares its stages with the second's, which is not."""
    rows, depth = 4, 16 * K

    def kernel(a: Value, b: Value, c: Value) -> None:
        left = Matrix(a, (rows * M, depth), depth, (M, K))
        right = Matrix(b, (depth, rows * N), rows * N, (K, N))
        row = ir.program_id() * M

        def add_products(total: Value, column: Value | int) -> Value:
            def step(at: Value, total: Value) -> Value:
                return ir.dot(left.load(row, at), right.load(at, column), total)

            return ir.loop(0, depth, K, step, total)[0]

        total = add_products(add_products(ir.full((M, N), 0, "f32"), 0), ir.program_id() * N)
        Matrix(c, (rows * M, N), N, (M, N)).store(row, 0, total)

    a, b = small(random, rows * M, depth), small(random, depth, rows * N)
    parts = zip(np.vsplit(a, rows), np.hsplit(b, rows), strict=True)
    c = a @ b[:, :N] + np.vstack([left @ right for left, right in parts])
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c)
    return _request(blocks, Case(kernel, rows, *buffers), is_followed=False)


@cases(*([looked_up, axis] for looked_up in ("weights", "depth", "idle") for axis in "xy"))
def experts(random: Random, looked_up: str, axis: str) -> Case:
    """A table gives the programs along `axis` their weights, their depth, or nothing to do."""
    rows, columns, depth = 4, 4, 16 * K
    table = np.array([1, 0, 2, 1])

    def kernel(a: Value, b: Value, c: Value, entries: Value) -> None:
        entry = ir.load(entries + ir.program_id(axis))
        row, column = ir.program_id("x") * M, ir.program_id("y") * N
        weights = b + entry.to("i64") * (depth * columns * N) if looked_up == "weights" else b
        left = Matrix(a, (rows * M, depth), depth, (M, K))
        right = Matrix(weights, (depth, columns * N), columns * N, (K, N))

        def step(at: Value, total: Value) -> Value:
            return ir.dot(left.load(row, at), right.load(at, column), total)

        def multiply() -> None:
            stop = entry * (8 * K) if looked_up == "depth" else depth
            total = ir.loop(0, stop, K, step, ir.full((M, N), 0, "f32"))[0]
            Matrix(c, (rows * M, columns * N), columns * N, (M, N)).store(row, column, total)

        if looked_up == "idle":
            ir.when(entry > 0, multiply)
        else:
            multiply()

    a, b = small(random, rows * M, depth), small(random, len(table), depth, columns * N)
    c = np.full((rows * M, columns * N), UNWRITTEN)
    for x, y in np.ndindex(rows, columns):
        entry = table[x if axis == "x" else y]
        stop = entry * 8 * K if looked_up == "depth" else depth
        own = np.s_[x * M : (x + 1) * M], np.s_[y * N : (y + 1) * N]
        if looked_up != "idle" or entry:
            c[own] = a[own[0], :stop] @ b[entry if looked_up == "weights" else 0, :stop, own[1]]
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c), Buffer("i32", table)
    return _request(2, Case(kernel, (rows, columns, 1), *buffers), is_followed=axis == "y")
