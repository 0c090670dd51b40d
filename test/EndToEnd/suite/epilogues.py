"""How the accumulators of dots reach memory."""

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Buffer, Case, Random, cases, ceil_div, output
from suite.ir import Value
from suite.matrix import Matrix, small, strided_output

ROWS, DEPTH = 128, 32


def _halves(tile: Value) -> list[Value]:
    rows, columns = tile.shape[0], tile.shape[1] // 2
    pairs = tile.reshape(rows, 2, columns).permute(0, 2, 1)
    left, right = (ir.fresh(tile.dtype, (rows, columns)) for _ in range(2))
    ir.line(f"{left}, {right} = tt.split {pairs} : {pairs.type} -> {left.type}")
    return [left, right]


def _persistent_matmul(width: int, store: ir.Body) -> ir.Body:
    """The programs deal out a column of tiles. `store` takes C, its sizes, a row and a tile."""

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value, pitch: Value) -> None:
        left, right = Matrix(a, (m, k), k, (ROWS, DEPTH)), Matrix(b, (k, n), n, (DEPTH, width))

        def multiply(tile: Value) -> None:
            def step(at: Value, total: Value) -> Value:
                return ir.dot(left.load(tile * ROWS, at), right.load(at, 0), total)

            (total,) = ir.loop(0, k, DEPTH, step, ir.full((ROWS, width), 0, "f32"))
            store(c, (m, n), pitch, tile * ROWS, total)

        ir.loop(ir.program_id(), (m + (ROWS - 1)) // ROWS, 2, multiply)

    return kernel


@cases(
    [1, "masks", 128, 128],
    [2, "masks", 128, 112],
    [2, "descriptors", 256, 256],
    [4, "descriptors", 256, 240],
    [2, "masks", 128, 80],
)
def parts(random: Random, count: int, style: str, width: int, n: int) -> Case:
    """TMA stores them side by side, unless the rows are closer than a tile is wide."""

    def store(c: Value, shape: tuple[Value, Value], pitch: Value, row: Value, tile: Value) -> None:
        pieces = [tile]
        while len(pieces) < count:
            pieces = [half for piece in pieces for half in _halves(piece)]
        result = Matrix(c, shape, pitch, pieces[0].shape, style)
        for number, piece in enumerate(pieces):
            result.store(row, number * width // count, piece)

    m, k, pitch = 4 * ROWS + 5, 2 * DEPTH, 16 * ceil_div(n + 1, 16)
    a, b = small(random, m, k), small(random, k, n)
    buffers = Buffer("f16", a), Buffer("f16", b), strided_output("f16", a @ b, pitch)
    kernel = _persistent_matmul(width, store)
    return Case(kernel, 2, *buffers, m, n, k, pitch, tensor_maps=pitch >= width)


@cases(32, 3 * ROWS * 128)
def shifted_halves(random: Random, shift: int) -> Case:
    """The second half covers a part of the first and must land after it, or has its own plane."""
    width = 128

    def store(c: Value, shape: tuple[Value, Value], pitch: Value, row: Value, tile: Value) -> None:
        for number, half in enumerate(_halves(tile)):
            Matrix(c + number * shift, shape, pitch, half.shape).store(row, 0, half)

    m, k = 3 * ROWS, 2 * DEPTH
    a, b = small(random, m, k), small(random, k, width)
    c = np.full(2 * m * width, UNWRITTEN)
    places = np.arange(m)[:, None] * width + np.arange(width // 2)
    c[places], c[places + shift] = np.hsplit(a @ b, 2)
    buffers = Buffer("f16", a), Buffer("f16", b), output("f16", c)
    kernel = _persistent_matmul(width, store)
    return Case(kernel, 2, *buffers, m, width, k, width, tensor_maps=True)


@cases()
def halves_walking_back(random: Random) -> Case:
    """Each tile's second half covers the first half of the tile before."""
    count, width, pitch, k = 4, 128, 1024, 2 * DEPTH

    def kernel(a: Value, b: Value, c: Value, depth: Value) -> None:
        def multiply(tile: Value) -> None:
            def step(at: Value, total: Value) -> Value:
                left = Matrix(a, (count * ROWS, depth), depth, (ROWS, DEPTH)).load(tile * ROWS, at)
                return ir.dot(left, ir.load(b + at * width + ir.offsets(DEPTH, width)), total)

            (total,) = ir.loop(0, depth, DEPTH, step, ir.full((ROWS, width), 0, "f32"))
            places = ir.arange(ROWS).expand(1) * pitch + ir.arange(width // 2)
            for number, half in enumerate(_halves(total)):
                ir.store(
                    c + (tile * -1 + (count - 1 + number)) * (width // 2) + places, half.to("f16")
                )

        ir.loop(0, count, 1, multiply)

    a, b = small(random, count, ROWS, k), small(random, k, width)
    c = np.full((ROWS, pitch), UNWRITTEN)
    for tile, product in enumerate(a @ b):
        c[:, (count - 1 - tile) * width // 2 :][:, :width] = product
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), output("f16", c), k)


@cases([64, "f32", "keys"], [32, "f32", "keys"], [64, "f16", "values"])
def states(random: Random, rows: int, dtype: str, scaled: str) -> Case:
    """A recurrence stores its state before each step, as chunked linear attention does."""
    programs, steps, chunk, columns = 2, 5, 64, 64

    def kernel(k: Value, v: Value, h: Value, count: Value) -> None:
        def step(at: Value, state: Value) -> Value:
            number = ir.program_id() * count + at
            ir.store(h + number * (rows * columns) + ir.offsets(rows, columns), state.to(dtype))
            keys = ir.load(k + number * (chunk * rows) + ir.offsets(chunk, rows))
            values = ir.load(v + number * (chunk * columns) + ir.offsets(chunk, columns))
            keys, values = (keys * 2, values) if scaled == "keys" else (keys, values * 2)
            return ir.dot(keys.permute(1, 0), values, state)

        ir.loop(0, count, 1, step, ir.full((rows, columns), 0, "f32"))

    k, v = (small(random, programs, steps, chunk, size) for size in (rows, columns))
    added = 2 * k.swapaxes(-1, -2) @ v
    h = output(dtype, added.cumsum(1) - added)
    return Case(kernel, programs, Buffer("f16", k), Buffer("f16", v), h, steps)
