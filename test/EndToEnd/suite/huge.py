"""Tiles that no block has the registers for. The compiler walks them in loops."""

import numpy as np

from suite import ir
from suite.case import Alias, Buffer, Case, Random, cases, output
from suite.ir import Value

SIZE = 1 << 17


@cases()
def softmax(random: Random) -> Case:
    """Each reduction ends a loop, and the values wait for the next."""
    rows, width = 2, SIZE // 2

    def kernel(x: Value, y: Value, n: Value) -> None:
        column = ir.arange(width)
        at, inside = ir.arange(rows).expand(1) * n + column, column < n
        values = ir.load(x + at, inside, -np.inf).to("f32")
        exps = ir.exp(values - ir.reduce(values, 1, ir.maximum).expand(1))
        ir.store(y + at, exps / ir.reduce(exps, 1).expand(1), inside)

    x = random.values("bf16", rows, 50257)
    y = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    return Case(kernel, 1, Buffer("bf16", x), output("f32", y), x.shape[1])


@cases()
def argmax(random: Random) -> Case:
    """There are many ties, and the first must win."""

    def better(a: Value, a_at: Value, b: Value, b_at: Value) -> list[Value]:
        first = (a > b) | (a.equals(b) & (a_at < b_at))
        return [ir.where(first, a, b), ir.where(first, a_at, b_at)]

    def kernel(x: Value, y: Value) -> None:
        at = ir.arange(SIZE)
        ir.store(y, ir.reduce_together([ir.load(x + at), at], 0, better)[1])

    x = random.integers(0, 100, SIZE)
    x[[70001, 70002, 99999]] = 100
    return Case(kernel, 1, Buffer("i8", x), output("i32", [70001]))


@cases()
def shift_in_place(random: Random) -> Case:
    """A piece must not be stored before the next one is loaded."""

    def kernel(x: Value) -> None:
        at = ir.arange(SIZE)
        ir.store(x + (at + 1), ir.load(x + at))

    x = random.values("i16", SIZE + 1)
    return Case(kernel, 1, Buffer("i16", x, np.append(x[0], x[:-1])))


@cases()
def square_sums(random: Random) -> Case:
    """One range indexes both axes, and both are reduced. The output is the input."""
    side = 512

    def kernel(x: Value, y: Value, across: Value, down: Value) -> None:
        line = ir.arange(side)
        at = line.expand(1) * side + line
        values = ir.load(x + at).to("i32")
        ir.store(y + at, values ^ 5)
        ir.store(across + line, ir.reduce(values, 1))
        ir.store(down + line, ir.reduce(values, 0))

    x = random.values("i8", side, side)
    sums = output("i32", x.sum(1)), output("i32", x.sum(0))
    return Case(kernel, 1, Buffer("i8", x, x ^ 5), Alias(0), *sums)


@cases([1, False], [1, True], [0, False], [0, True])
def running_sums(random: Random, axis: int, reverse: bool) -> Case:
    """The loop runs along the scan, with a carry, or across it."""
    rows, width = 4, SIZE // 4

    def kernel(x: Value, y: Value, n: Value) -> None:
        column = ir.arange(width)
        at, inside = ir.arange(rows).expand(1) * n + column, column < n
        values = ir.load(x + at, inside, 0).to("i32")
        ir.store(y + at, ir.scan([values], axis, lambda a, b: [a + b], reverse)[0], inside)

    x = random.values("i8", rows, 30011)
    y = np.flip(np.flip(x, axis).cumsum(axis), axis) if reverse else x.cumsum(axis)
    return Case(kernel, 1, Buffer("i8", x), output("i32", y), x.shape[1])


@cases()
def scans_both_ways(random: Random) -> Case:
    """The first scan keeps the latest marked value, so its order matters. It feeds the second."""

    def latest(a: Value, a_marked: Value, b: Value, b_marked: Value) -> list[Value]:
        return [ir.where(b_marked, b, a), a_marked | b_marked]

    def kernel(x: Value, y: Value) -> None:
        at = ir.arange(SIZE)
        values = ir.load(x + at)
        kept = ir.scan([values, values < 3], 0, latest)[0]
        ir.store(y + at, ir.scan([kept], 0, lambda a, b: [a + b], reverse=True)[0])

    x = random.integers(0, 30000, SIZE)
    kept = x[np.maximum.accumulate(np.where(x < 3, np.arange(SIZE), 0))]
    return Case(kernel, 1, Buffer("i32", x), output("i32", kept[::-1].cumsum()[::-1]))


@cases()
def summed_tiles(random: Random) -> Case:
    """These would fit a block's registers, but leave no room for a second block."""
    rows, width, length = 2, 1 << 14, 20000

    def kernel(x: Value, sums: Value, n: Value) -> None:
        def step(first: Value, total: Value) -> Value:
            column = first + ir.arange(width)
            return total + ir.reduce(ir.load(x + ir.program_id() * n + column, column < n, 0), 0)

        ir.store(sums + ir.program_id(), ir.loop(0, n, width, step, ir.full((), 0, "f32"))[0])

    x = random.integers(-9, 9, rows, length)
    return Case(kernel, rows, Buffer("f32", x), output("f32", x.sum(1)), length)
