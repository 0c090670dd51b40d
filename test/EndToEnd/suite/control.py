"""Branches, while loops, early returns, and the order of a program's own accesses."""

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Buffer, Case, Random, Scalar, cases, output
from suite.ir import Value


@cases(8, 512)
def collatz(random: Random, tile: int) -> Case:
    """The loop's condition is a reduction."""

    def kernel(x: Value, y: Value) -> None:
        def step(n: Value, steps: Value) -> list[Value]:
            following = ir.where((n & 1).equals(0), n >> 1, n * 3 + 1)
            return [ir.where(n > 1, following, n), steps + (n > 1).to("i32")]

        def unfinished(n: Value, _: Value) -> Value:
            return ir.reduce(n, 0, ir.maximum) > 1

        i = ir.program_id() * tile + ir.arange(tile)
        _, steps = ir.while_loop(unfinished, step, ir.load(x + i), ir.full((tile,), 0, "i32"))
        ir.store(y + i, steps)

    n = x = random.integers(1, 27, 2 * tile)
    steps = np.zeros_like(x)
    while n.max() > 1:
        steps += n > 1
        n = np.where(n > 1, np.where(n % 2, 3 * n + 1, n // 2), n)
    return Case(kernel, 2, Buffer("i32", x), output("i32", steps))


@cases()
def early_returns(random: Random) -> Case:
    def kernel(x: Value, y: Value, rows: Value) -> None:
        ir.return_if(ir.program_id() >= rows)
        i = ir.program_id() * 256 + ir.arange(256)
        values = ir.load(x + i)
        total = ir.reduce(values, 0)
        ir.return_if(total < 0)
        ir.store(y + i, values + total + ir.reduce(values, 0, ir.maximum))

    x = random.integers(-99, 100, 9, 256)
    total = x.sum(1, keepdims=True)
    y = np.where(total < 0, UNWRITTEN, x + total + x.max(1, keepdims=True))
    return Case(kernel, 12, Buffer("i32", x), output("i32", y), 9)


@cases()
def branch_yields_pointers(random: Random) -> Case:
    """One side is aligned and contiguous, and the other is neither."""

    def kernel(a: Value, b: Value, y: Value) -> None:
        i, is_odd = ir.arange(512), (ir.program_id() & 1).equals(1)
        (source,) = ir.when(is_odd, lambda: b + (i * 2 + 1), a + i)
        ir.store(y + ir.program_id() * 512 + i, ir.load(source))

    a, b = random.values("i16", 512), random.values("i16", 1024)
    return Case(kernel, 3, Buffer("i16", a), Buffer("i16", b), output("i16", [a, b[1::2], a]))


@cases()
def transpose_on_some_iterations(random: Random) -> Case:
    def kernel(x: Value, y: Value, count: Value) -> None:
        def step(i: Value, tile: Value) -> Value:
            (tile,) = ir.when((i % 3).equals(0), lambda: tile.permute(1, 0), tile)
            return tile + ir.reduce(tile, 0, ir.maximum) + i.to("i32")

        at = ir.offsets(32, 32)
        ir.store(y + at, ir.loop(0, count, 1, step, ir.load(x + at))[0])

    y = x = random.integers(-99, 99, 32, 32)
    for i in range(5):
        y = y if i % 3 else y.T
        y = y + y.max(0) + i
    return Case(kernel, 1, Buffer("i32", x), output("i32", y), Scalar("i64", 5))


@cases()
def pointer_steps_out_of_alignment(random: Random) -> Case:
    def kernel(x: Value, y: Value, count: Value) -> None:
        def step(_: Value, source: Value, total: Value) -> list[Value]:
            return [source + 3, total * 5 + ir.load(source)]

        i = ir.arange(1024)
        ir.store(y + i, ir.loop(0, count, 1, step, x + i, ir.full((1024,), 0, "i16"))[1])

    x = random.values("i16", 1024 + 9)
    y = np.polyval([x[start : start + 1024] for start in (0, 3, 6, 9)], 5)
    return Case(kernel, 1, Buffer("i16", x), output("i16", y), 4)


@cases(32, 1024)
def reverse_in_memory(random: Random, size: int) -> Case:
    """Each access needs the one before it, which other threads made."""

    def kernel(x: Value, rounds: Value) -> None:
        i = ir.arange(size)
        ir.loop(0, rounds, 1, lambda _: ir.store(x + (size - 1 - i), ir.load(x + i) * 3 + i))

    y = x = random.values("i32", size)
    for _ in range(3):
        y = (y * 3 + np.arange(size))[::-1]
    return Case(kernel, 1, Buffer("i32", x, y), 3)


@cases()
def scalar_read_modify_write(random: Random) -> Case:
    """Every thread reads the scalar that one of them then overwrites."""

    def kernel(x: Value, y: Value) -> None:
        ir.store(x, ir.load(x) + 1)
        ir.store(y + ir.arange(512), ir.load(x) + ir.arange(512))
        ir.store(x, ir.load(x) * 2)

    return Case(kernel, 1, Buffer("i32", [20], [42]), output("i32", 21 + np.arange(512)))


@cases()
def three_axes(random: Random) -> Case:
    def kernel(y: Value) -> None:
        i, j, k = (ir.program_id(axis) for axis in "xyz")
        place = (k * ir.num_programs("y") + j) * ir.num_programs("x") + i
        ir.store(y + place, i * 1000 + j * 100 + k * 10 + ir.num_programs("z"))

    k, j, i = np.indices((2, 5, 3))
    return Case(kernel, (3, 5, 2), output("i32", i * 1000 + j * 100 + k * 10 + 2))
