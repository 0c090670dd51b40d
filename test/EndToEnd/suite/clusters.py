"""Kernels whose programs each run as a cluster of blocks, on request."""

import numpy as np

from suite import ir
from suite.case import Alias, Buffer, Case, Random, cases, output, requesting
from suite.ir import Value
from suite.matrix import Matrix, small


@cases([2, 200], [8, 200], [4, 9000], [4, 0])
def two_passes(random: Random, blocks: int, length: int) -> Case:
    """Each tile is reduced, then overwritten. One element is read first and written last."""
    size = 256 if length < 1000 else 2048

    def kernel(x: Value, sums: Value, n: Value) -> None:
        row = x + ir.program_id() * (n + 8)
        special = ir.load(row + 130 % (length + 1))

        def read(at: Value) -> Value:
            return ir.load(row + (at + ir.arange(size)), at + ir.arange(size) < n, 0)

        def gather(at: Value, top: Value, total: Value) -> list[Value]:
            top = ir.maximum(top, ir.reduce(read(at), 0, ir.maximum))
            return [top, total + ir.reduce(read(at) * top, 0)]

        def write(at: Value) -> None:
            ir.store(row + (at + ir.arange(size)), read(at) + total, at + ir.arange(size) < n)

        zero = ir.full((), 0, "i32")
        total = ir.loop(0, n, size, gather, zero, zero)[1]
        ir.loop(0, n, size, write)
        ir.store(row + 130 % (length + 1), special - 7)
        ir.atomic("add", sums + ir.program_id(), total + ir.num_programs())

    x = random.integers(-50, 50, 3, length + 8)
    tiles = [x[:, at : min(at + size, length)] for at in range(0, length, size)]
    tops = np.maximum.accumulate([np.zeros(3, int), *(tile.max(1) for tile in tiles)])[1:]
    totals = sum(
        (tile.sum(1) * top for tile, top in zip(tiles, tops, strict=True)), np.zeros(3, int)
    )
    y = x.copy()
    y[:, :length] += totals[:, None]
    y[:, 130 % (length + 1)] = x[:, 130 % (length + 1)] - 7
    buffers = Buffer("i32", x, y), Buffer("i32", np.zeros(3), totals + 3)
    return requesting(f"cluster={blocks}", Case(kernel, 3, *buffers, length))


@cases(2, 4)
def first_largest(random: Random, blocks: int) -> Case:
    """The only reduction of a loop has two values, and a combiner that minds their order."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def pick(a: Value, i: Value, b: Value, j: Value) -> list[Value]:
            return [ir.where(b > a, b, a), ir.where(b > a, j, i)]

        def step(at: Value) -> None:
            tile = ir.load(x + (ir.program_id() * n + at) * 256 + ir.offsets(4, 64))
            places = ir.arange(64).expand(0).broadcast_to((4, 64))
            found = ir.reduce_together([tile, places], 1, pick)[1]
            ir.store(y + (ir.program_id() * n + at) * 4 + ir.arange(4), found)

        ir.loop(0, n, 1, step)

    x = random.integers(0, 40, 6, 4, 64)
    case = Case(kernel, 2, Buffer("f32", x), output("i32", x.argmax(2)), 3)
    return requesting(f"cluster={blocks}", case)


@cases()
def ragged_row(random: Random) -> Case:
    """The first blocks take the code without masks, and the last ones the other."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        places = ir.arange(2048)
        values = ir.load(x + places, places < n, 0)
        ir.store(y + places, values * ir.reduce(values, 0), places < n)

    x = small(random, 1001)
    case = Case(kernel, 1, Buffer("i32", x), output("i32", x * x.sum()), len(x))
    return requesting("cluster=4", case)


@cases("load", "store")
def crossing(random: Random, first: str) -> Case:
    """One block writes what another reads, before or after."""

    def kernel(x: Value, y: Value, alias: Value) -> None:
        places = ir.arange(128)
        if first == "store":
            ir.store(x + places, places)
        values = ir.load(x + (places * -1 + 127))
        if first == "load":
            ir.store(x + places, values)
        ir.store(y, ir.reduce(values * places, 0))

    x = small(random, 128)
    seen = (np.arange(128) if first == "store" else x)[::-1]
    after = np.arange(128) if first == "store" else seen
    buffers = Buffer("i32", x, after), output("i32", seen @ np.arange(128)[:, None]), Alias(0)
    return requesting("cluster=4", Case(kernel, 1, *buffers))


@cases([2, 200], [4, 72], [8, 40])
def split_depth(random: Random, blocks: int, depth: int) -> Case:
    """The sum starts from the result's old value. Some blocks may get no iteration."""

    def kernel(a: Value, b: Value, c: Value, m: Value, k: Value) -> None:
        row = ir.program_id() * 16
        left, right = Matrix(a, (m, k), k, (16, 16)), Matrix(b, (k, 32), 32, (16, 32))
        result = Matrix(c, (m, 32), 32, (16, 32))

        def step(at: Value, total: Value) -> Value:
            return ir.dot(left.load(row, at), right.load(at, 0), total)

        result.store(row, 0, ir.loop(0, k, 16, step, result.load(row, 0))[0])

    a, b, c = small(random, 24, depth), small(random, depth, 32), small(random, 24, 32)
    buffers = Buffer("f16", a), Buffer("f16", b), Buffer("f32", c, c + a @ b)
    return requesting(f"cluster={blocks}", Case(kernel, 2, *buffers, 24, depth))


@cases([64, 4100], [64, 2048], [128, 2600], [16, 6000])
def small_grid(random: Random, rows: int, depth: int) -> Case:
    """With no request, a pair of blocks shares the one program's long loop."""

    def kernel(a: Value, b: Value, c: Value, m: Value, k: Value) -> None:
        left, right = Matrix(a, (m, k), 6016, (rows, 64)), Matrix(b, (k, 64), 64, (64, 64))

        def step(at: Value, total: Value) -> Value:
            return ir.dot(left.load(0, at), right.load(at, 0), total)

        total = ir.loop(0, k, 64, step, ir.full((rows, 64), 0, "f32"))[0]
        Matrix(c, (m, 64), 64, (rows, 64)).store(0, 0, total)

    a, b = small(random, rows - 3, 6016), small(random, depth, 64)
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", a[:, :depth] @ b)
    return Case(kernel, 1, *buffers, rows - 3, depth)


@cases([32, 512], [16, 256], [64, 1024], [32, 2048])
def constant_depth(random: Random, step: int, depth: int) -> Case:
    """Widening leaves some of these loops too short to share."""

    def kernel(a: Value, b: Value, c: Value) -> None:
        left, right = (
            Matrix(a, (64, depth), depth, (64, step)),
            Matrix(b, (depth, 64), 64, (step, 64)),
        )

        def add(at: Value, total: Value) -> Value:
            return ir.dot(left.load(0, at), right.load(at, 0), total)

        total = ir.loop(0, depth, step, add, ir.full((64, 64), 0, "f32"))[0]
        ir.store(c + ir.offsets(64, 64), total)

    a, b = small(random, 64, depth), small(random, depth, 64)
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), output("f32", a @ b))
