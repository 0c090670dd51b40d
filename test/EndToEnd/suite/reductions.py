"""Reductions and scans along every axis, of one value and of several."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, output
from suite.ir import Shape, Value

COMBINERS: dict[str, tuple[ir.Body, Callable[..., Any]]] = {
    "sum": (ir.add, np.sum),
    "max": (ir.maximum, np.max),
    "min": (ir.minimum, np.min),
    "xor": (lambda a, b: a ^ b, np.bitwise_xor.reduce),
    "product": (lambda a, b: a * b, np.prod),
    # Associative and commutative, but no single op: (a + 1)(b + 1) - 1.
    "custom": (lambda a, b: a * b + a + b, lambda x, axis: np.prod(x + 1, axis) - 1),
}


def _store_whole(pointer: Value, tile: Value) -> None:
    ir.store(pointer + ir.offsets(*tile.shape) if tile.shape else pointer, tile)


@cases(
    ["sum", "f32", (4096,)],
    ["sum", "f32", (4, 512)],
    ["sum", "f64", (256, 2)],
    ["sum", "i8", (32, 64)],
    ["sum", "i32", (1, 1)],
    ["sum", "i64", (8, 4, 32)],
    ["max", "bf16", (64, 16)],
    ["max", "f16", (2,)],
    ["max", "i32", (2, 8, 2, 16)],
    ["min", "f32", (128, 1)],
    ["min", "i16", (16, 128)],
    ["xor", "i32", (32, 32)],
    ["product", "i32", (8, 64)],
    ["custom", "i32", (16, 2, 64)],
    ["custom", "i16", (1024,)],
)
def reduce(random: Random, combiner: str, dtype: str, shape: Shape) -> Case:
    """One output for each axis."""
    combine, reference = COMBINERS[combiner]

    def kernel(x: Value, *results: Value) -> None:
        tile = ir.load(x + ir.offsets(*shape))
        for axis, y in enumerate(results):
            _store_whole(y, ir.reduce(tile, axis, combine))

    x = random.values(dtype, *shape)
    if combiner in ("product", "custom"):
        x = x | 1 if combiner == "product" else x & ~1  # Even factors would soon give zero.
    results = (output(dtype, reference(x, axis=axis)) for axis in range(len(shape)))
    return Case(kernel, 1, Buffer(dtype, x), *results)


@cases(["maximumf", (8, 256)], ["maxnumf", (8, 256)], ["minimumf", (64, 8)])
def reduce_with_nan(random: Random, name: str, shape: Shape) -> Case:
    def kernel(x: Value, y: Value) -> None:
        tile = ir.load(x + ir.offsets(*shape))
        _store_whole(y, ir.reduce(tile, 1, lambda a, b: ir.elementwise(f"arith.{name}", a, b)))

    x = random.values("f32", *shape)
    x[1, 0] = x[2, -1] = x[3, 5] = x[4] = np.nan
    reference = {"maximumf": np.maximum, "maxnumf": np.fmax, "minimumf": np.minimum}[name]
    return Case(
        kernel, 1, Buffer("f32", x), output("f32", reference.reduce(x, 1)), precision="exact"
    )


@cases(["f32", (8, 256), 1], ["i8", (128, 8), 0], ["f64", (4, 32, 4), 1], ["f16", (2048,), 0])
def argmin(random: Random, dtype: str, shape: Shape, axis: int) -> Case:
    def better(a: Value, a_at: Value, b: Value, b_at: Value) -> list[Value]:
        first = (a < b) | (a.equals(b) & (a_at < b_at))
        return [ir.where(first, a, b), ir.where(first, a_at, b_at)]

    def kernel(x: Value, values: Value, places: Value) -> None:
        position = ir.offsets(*shape)
        index = position // int(np.prod(shape[axis + 1 :])) % shape[axis]
        value, place = ir.reduce_together([ir.load(x + position), index], axis, better)
        _store_whole(values, value)
        _store_whole(places, place)

    x = random.integers(-20, 20, *shape)
    return Case(
        kernel, 1, Buffer(dtype, x), output(dtype, x.min(axis)), output("i32", x.argmin(axis))
    )


@cases((16, 64), (256, 4))
def any_and_all(random: Random, shape: Shape) -> Case:
    def kernel(x: Value, some: Value, every: Value) -> None:
        tile = ir.load(x + ir.offsets(*shape))
        _store_whole(some, ir.reduce(tile < 1, 1, lambda a, b: a | b))
        _store_whole(every, ir.reduce(tile > 0, 0, lambda a, b: a & b))

    x = random.integers(0, 80, *shape)
    return Case(
        kernel, 1, Buffer("i32", x), output("i8", (x < 1).any(1)), output("i8", (x > 0).all(0))
    )


@cases((32, 32), (4, 256), (128, 2))
def center_both_ways(random: Random, shape: Shape) -> Case:
    """Results are broadcast back, and reduced again."""

    def kernel(x: Value, y: Value) -> None:
        tile = ir.load(x + ir.offsets(*shape))
        rows, columns = ir.reduce(tile, 1), ir.reduce(tile, 0, ir.maximum)
        _store_whole(y, tile - rows.expand(1) - columns + ir.reduce(rows, 0, ir.minimum))

    x = random.integers(-999, 999, *shape)
    y = x - x.sum(1, keepdims=True) - x.max(0) + x.sum(1).min()
    return Case(kernel, 1, Buffer("i32", x), output("i32", y))


@cases(["i32", (2048,)], ["f32", (4, 256)], ["i64", (64, 8)], ["i8", (2, 16, 32)], ["i32", (2, 1)])
def cumsum(random: Random, dtype: str, shape: Shape) -> Case:
    """One output for each axis."""

    def kernel(x: Value, *results: Value) -> None:
        tile = ir.load(x + ir.offsets(*shape))
        for axis, y in enumerate(results):
            _store_whole(y, ir.scan([tile], axis, ir.add)[0])

    x = random.values(dtype, *shape)
    return Case(kernel, 1, Buffer(dtype, x), *(output(dtype, x.cumsum(a)) for a in range(x.ndim)))


@cases(
    [(1024,), 0, "forward"],
    [(1024,), 0, "reverse"],
    [(8, 64), 1, "reverse"],
    [(64, 16), 0, "forward"],
    [(4, 32, 4), 1, "reverse"],
)
def recurrence(random: Random, shape: Shape, axis: int, direction: str) -> Case:
    """h = a * h + b, whose combiner does not commute."""
    reverse = direction == "reverse"

    def compose(a1: Value, b1: Value, a2: Value, b2: Value) -> list[Value]:
        return [a1 * a2, b1 * a2 + b2]

    def kernel(a: Value, b: Value, y: Value) -> None:
        tiles = [ir.load(pointer + ir.offsets(*shape)) for pointer in (a, b)]
        _store_whole(y, ir.scan(tiles, axis, compose, reverse)[1])

    a, b = random.values("i32", *shape) | 1, random.values("i32", *shape)
    y, state = np.empty_like(b), np.zeros((), int)
    for step in range(shape[axis])[:: -1 if reverse else 1]:
        at = (slice(None),) * axis + (step,)
        y[at] = state = a[at] * state + b[at]
    return Case(kernel, 1, Buffer("i32", a), Buffer("i32", b), output("i32", y))


@cases()
def looping_combiner(random: Random) -> Case:
    """It adds by counting from one operand."""

    def count(a: Value, b: Value) -> Value:
        return ir.loop(a, a + b, 1, lambda _, total: total + 1, a)[0]

    def kernel(x: Value, y: Value) -> None:
        ir.store(y, ir.reduce(ir.load(x + ir.arange(64)), 0, count))

    x = random.integers(0, 4, 64)
    return Case(kernel, 1, Buffer("i32", x), output("i32", [x.sum()]))
