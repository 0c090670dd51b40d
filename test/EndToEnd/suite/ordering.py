"""Orders that prefetching and widening must keep, and some that they need not."""

import numpy as np

from suite import ir
from suite.case import Alias, Buffer, Case, Random, cases, output
from suite.ir import Value
from suite.matrix import Matrix, small

SIDE = 64


def _block(base: Value, at: ir.Operand, pitch: ir.Operand) -> Value:
    return base + (ir.arange(SIDE).expand(1) * pitch + (ir.arange(SIDE) + at))


def _zeros() -> Value:
    return ir.full((SIDE, SIDE), 0, "f32")


@cases(128, 256)
def overlapping_move(random: Random, distance: int) -> Case:
    """A later iteration overwrites what this one reads, at the same index of its tile."""
    count, width = 4096, 128

    def kernel(to: Value, source: Value, n: Value) -> None:
        def step(at: Value) -> None:
            i = ir.arange(width) + at
            ir.store(to + i, ir.load(source + i, i < n), i < n)

        ir.loop(0, n, width, step)

    x = random.values("f32", count + distance)
    moved = np.concatenate([x[distance:], x[count:]])
    return Case(kernel, 1, Buffer("f32", x, moved), Alias(0, distance), count)


@cases()
def load_then_overwrite(random: Random) -> Case:
    """Each operand is cleared through another argument before the dot reads it."""
    depth = 4 * SIDE

    def kernel(a: Value, same: Value, b: Value, c: Value, n: Value) -> None:
        def step(at: Value, acc: Value) -> Value:
            left, right = ir.load(_block(a, at, n)), ir.load(_block(b, at, n))
            ir.store(_block(same, at, n), ir.full((SIDE, SIDE), 0, "f16"))
            return ir.dot(left, right.permute(1, 0), acc)

        ir.store(_block(c, 0, SIDE), ir.loop(0, n, SIDE, step, _zeros())[0])

    a, b = small(random, 2, SIDE, depth)
    arguments = Buffer("f16", a, 0 * a), Alias(0), Buffer("f16", b), output("f32", a @ b.T), depth
    return Case(kernel, 1, *arguments, tensor_maps=True)


@cases(0, 3)
def length_then_overwrite(random: Random, trips: int) -> Case:
    """The result replaces the loop's own bound, which the thread that issues TMA reads too."""
    depth = 3 * SIDE

    def kernel(c: Value, bound: Value, a: Value, b: Value, n: Value) -> None:
        def step(at: Value, acc: Value) -> Value:
            left, right = (Matrix(x, (SIDE, n), n, (SIDE, SIDE)).load(0, at) for x in (a, b))
            return ir.dot(left, right.permute(1, 0), acc)

        (acc,) = ir.loop(0, ir.load(bound), SIDE, step, _zeros())
        ir.store(_block(c, 0, SIDE), acc + 100.0)

    a, b = small(random, 2, SIDE, depth)
    used = slice(trips * SIDE)
    c = Buffer("i32", np.full((SIDE, SIDE), trips * SIDE), a[:, used] @ b[:, used].T + 100)
    return Case(kernel, 1, c, Alias(0), Buffer("f16", a), Buffer("f16", b), depth, tensor_maps=True)


@cases(1, 2, 3)
def recurrence(random: Random, distance: int) -> Case:
    """An iteration stores the operand of a later one, which limits how early that is loaded."""
    trips = 7

    def kernel(a: Value, b: Value, c: Value, n: Value) -> None:
        right = ir.load(_block(b, 0, SIDE))

        def step(at: Value, acc: Value) -> Value:
            acc = ir.dot(ir.load(_block(a, at * SIDE**2, SIDE)), right, acc)
            ir.store(_block(a, (at + distance) * SIDE**2, SIDE), acc.to("i32") & 3)
            return acc

        ir.store(_block(c, 0, SIDE), ir.loop(0, n, 1, step, _zeros())[0])

    a, b = small(random, trips + distance, SIDE, SIDE), small(random, SIDE, SIDE)
    final, acc = a.copy(), np.zeros((SIDE, SIDE), int)
    for trip in range(trips):
        acc += (final[trip] @ b).astype(int)
        final[trip + distance] = acc & 3
    return Case(kernel, 1, Buffer("f16", a, final), Buffer("f16", b), output("f32", acc), trips)


@cases("relaxed", "acq_rel")
def atomic_in_the_loop(random: Random, ordering: str) -> Case:
    """An atomic whose result is unused does not keep TMA from running ahead."""
    depth = 4 * SIDE

    def kernel(a: Value, b: Value, c: Value, n: Value) -> None:
        def step(at: Value) -> None:
            left, right = ir.load(_block(a, at, n)), ir.load(_block(b, at, n))
            product = ir.dot(left, right.permute(1, 0), _zeros())
            ir.atomic("fadd", _block(c, 0, SIDE), product, how=f"{ordering}, gpu")

        ir.loop(0, n, SIDE, step)

    a, b = small(random, 2, SIDE, depth)
    c = Buffer("f32", np.zeros((SIDE, SIDE)), 2 * a @ b.T)
    return Case(kernel, 2, Buffer("f16", a), Buffer("f16", b), c, depth, tensor_maps=True)


@cases(32, 33, 48)
def walk_across(random: Random, steps: int) -> Case:
    """The loop updates a column at a time. After a row's length, it meets its own stores."""
    rows, pitch = 32, 32

    def kernel(x: Value) -> None:
        def step(at: Value, state: Value) -> Value:
            column = x + ir.arange(rows) * pitch + at
            old = ir.load(column)
            ir.store(column, old * 3 + ir.reduce(state, 1))
            return state + old.expand(1) * old

        ir.loop(0, steps, 1, step, ir.full((rows, rows), 0, "i32"))

    before = random.integers(-9, 9, (rows + 1) * pitch).astype(np.int32)
    after, state = before.copy(), np.zeros((rows, rows), np.int32)
    for at in range(steps):
        column = np.arange(rows) * pitch + at
        old = after[column]
        after[column] = old * 3 + state.sum(1, dtype=np.int32)
        state += np.outer(old, old)
    return Case(kernel, 1, Buffer("i32", before, after))


@cases(["i8", 64], ["i16", 16384])
def wrapping_offset(_: Random, dtype: str, stride: int) -> Case:
    """A narrow offset comes back to each of its four values, where the loop has written."""
    trips = 32

    def kernel(x: Value, count: Value) -> None:
        def step(_: Value, offset: Value) -> Value:
            counter = x + 2 * stride + offset.to("i32")
            ir.store(counter, ir.load(counter) + 1)
            return offset + stride

        ir.loop(0, count, 1, step, ir.full((), 0, dtype))

    after = np.zeros(4 * stride)
    after[::stride] = trips // 4
    return Case(kernel, 1, Buffer("i32", np.zeros(4 * stride), after), trips)
