"""Softmaxes of rows at every alignment: in one tile, in three passes, and online."""

from collections.abc import Callable

import numpy as np

from suite import ir
from suite.case import (
    Alias,
    Buffer,
    Case,
    Random,
    cases,
    output,
    rounded,
)
from suite.ir import Value
from suite.walk import Matrix, Walk
from utils.dtypes import Array


def _max_and_sum(x: Array) -> tuple[Array, Array]:
    largest = x.max(1, keepdims=True)
    return largest, np.exp(x - largest).sum(1, keepdims=True)


@cases(
    Matrix("bf16", 9, 781, (1024,)),
    Matrix("f16", 9, 781, (1024,), constant=True),
    Matrix("f32", 5, 1000, (1024,)),
    Matrix("bf16", 3, 2048, (2048,)),
    Matrix("f32", 7, 3, (4,)),
    Matrix("bf16", 19, 77, (8, 128), constant=True),
    Matrix("bf16", 65, 1023, (1024,)),
)
def softmax_in_one_tile(random: Random, m: Matrix) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)
        column = ir.arange(m.tile[-1])
        inside = column < walk.length
        inside = inside & walk.row_exists if walk.row_exists else inside
        values = ir.load(walk.at(x, column), inside, -np.inf).to("f32")
        exps = ir.exp(values - walk.reduce(values, ir.maximum))
        ir.store(walk.at(y, column), exps / walk.reduce(exps), inside)

    x = m.floats(random)
    largest, total = _max_and_sum(x)
    y = np.exp(x - largest) / total
    return Case(kernel, m.grid, Buffer(m.dtype, x), output(m.dtype, y), m.length)


def _online_max_and_sum(walk: Walk, read: Callable[[Value, Value], Value]) -> list[Value]:
    """Reduces inside the loop, and carries scalars."""

    def update(column: Value, inside: Value, old: Value, total: Value) -> list[Value]:
        values = read(column, inside)
        new = ir.maximum(old, walk.reduce(values, ir.maximum))
        return [new, total * ir.exp(old - new) + walk.reduce(ir.exp(values - new))]

    return walk.column_loop(update, ir.full((), -np.inf, "f32"), ir.full((), 0, "f32"))


@cases(
    Matrix("bf16", 8, 5003, (1, 1024), constant=True, index="i64"),
    Matrix("bf16", 3, 12289, (1, 2048), constant=True),
    Matrix("bf16", 2, 120001, (1, 2048), constant=True, index="i64"),
    Matrix("f16", 9, 781, (256,)),
    Matrix("f32", 4, 5003, (512,)),
    Matrix("f32", 10, 781, (4, 128)),
    Matrix("bf16", 2, 4096, (1024,)),
    Matrix("bf16", 9, 5, (1024,)),
    Matrix("f16", 9, 781, (1024,)),
    Matrix("bf16", 3, 1024, (1024,)),
    Matrix("bf16", 3, 1025, (1024,)),
)
def log_softmax(random: Random, m: Matrix) -> Case:
    def kernel(x: Value, maxima: Value, sums: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)

        def read(column: Value, inside: Value) -> Value:
            return ir.load(walk.at(x, column), inside, 0).to("f32")

        def take_max(column: Value, inside: Value, best: Value) -> Value:
            return ir.where(inside, ir.maximum(best, read(column, inside)), best)

        def add_exp(column: Value, inside: Value, total: Value) -> Value:
            return ir.where(inside, total + ir.exp(read(column, inside) - largest), total)

        def write(column: Value, inside: Value) -> None:
            result = read(column, inside) - largest - ir.elementwise("math.log", total)
            ir.store(walk.at(y, column), result, inside)

        largest = walk.reduce(walk.column_loop(take_max, walk.full(-np.inf))[0], ir.maximum)
        walk.store_per_row(maxima, largest)
        total = walk.reduce(walk.column_loop(add_exp, walk.full(0))[0])
        walk.store_per_row(sums, total)
        walk.column_loop(write)

    x = m.floats(random)
    largest, total = _max_and_sum(x)
    results = (
        output("f32", largest),
        output("f32", total),
        output(m.dtype, x - largest - np.log(total)),
    )
    return Case(kernel, m.grid, Buffer(m.dtype, x), *results, m.length)


@cases(
    [Matrix("bf16", 8, 5003, (1024,)), "apart"],
    [Matrix("bf16", 3, 30011, (4096,)), "apart"],
    [Matrix("f32", 5, 781, (128,), constant=True), "apart"],
    [Matrix("f16", 2, 12289, (4096,), index="i64"), "in_place"],
    [Matrix("bf16", 9, 781, (256,)), "in_place"],
    [Matrix("f32", 2, 30011, (4096,)), "in_place"],
    [Matrix("bf16", 9, 3001, (4096,)), "in_place"],
    [Matrix("bf16", 2, 40961, (32768,)), "in_place"],
    [Matrix("f16", 2, 131075, (16384,)), "apart"],
)
def online_softmax(random: Random, m: Matrix, placement: str) -> Case:
    def kernel(x: Value, y: Value, sums: Value, n: Value) -> None:
        walk = Walk(m, n)

        def read(column: Value, inside: Value) -> Value:
            return ir.load(walk.at(x, column), inside, -np.inf).to("f32")

        def write(column: Value, inside: Value) -> None:
            ir.store(walk.at(y, column), ir.exp(read(column, inside) - largest) / total, inside)

        largest, total = _online_max_and_sum(walk, read)
        walk.store_per_row(sums, total)
        walk.column_loop(write)

    x = m.floats(random)
    largest, total = _max_and_sum(x)
    y = np.exp(x - largest) / total
    if placement == "in_place":
        return Case(kernel, m.grid, Buffer(m.dtype, x, y), Alias(0), output("f32", total), m.length)
    return Case(
        kernel, m.grid, Buffer(m.dtype, x), output(m.dtype, y), output("f32", total), m.length
    )


@cases(Matrix("bf16", 3, 5003, (1024,)), Matrix("f16", 2, 20001, (16384,)))
def softmax_padded_with_zeros(random: Random, m: Matrix) -> Case:
    """The places past a row's end add to its sum, whatever tiles the compiler takes."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)

        def read(column: Value, inside: Value) -> Value:
            return ir.load(walk.at(x, column), inside, 0).to("f32")

        def write(column: Value, inside: Value) -> None:
            ir.store(walk.at(y, column), read(column, inside) - normalizer, inside)

        largest, total = _online_max_and_sum(walk, read)
        normalizer = largest + ir.elementwise("math.log", total)
        walk.column_loop(write)

    x = rounded(random.values(m.dtype, m.rows, m.columns) - 8, m.dtype)
    largest, total = _max_and_sum(np.pad(x, ((0, 0), (0, -m.columns % m.tile[-1]))))
    y = output("f32", x - largest - np.log(total))
    return Case(kernel, m.grid, Buffer(m.dtype, x), y, m.length)
