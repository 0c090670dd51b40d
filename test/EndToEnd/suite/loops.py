"""Loops like those of `rows`, but which a shift, a wider tile or a kept row would break.

All are on integers, and so exact.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Buffer, Case, Random, cases, ceil_div, output
from suite.ir import Value
from utils.dtypes import Array

ROWS, LENGTH, TILE = 9, 1301, 256


def _read(x: Value, column: Value, n: Value, other: int = 0) -> Value:
    return ir.load(x + ir.program_id() * n + column, column < n, other).to("i32")


def _write(y: Value, column: Value, n: Value, values: Value) -> None:
    ir.store(y + ir.program_id() * n + column, values, column < n)


def _sweep(n: Value, body: ir.Body, *initial: Value) -> list[Value]:
    return ir.loop(0, n, TILE, lambda first, *rest: body(first + ir.arange(TILE), *rest), *initial)


def _zeros() -> Value:
    return ir.full((TILE,), 0, "i32")


def _row_sum(x: Value, n: Value) -> Value:
    return ir.reduce(_sweep(n, lambda column, total: total + _read(x, column, n), _zeros())[0], 0)


def _tiles(x: Array, padding: int = 0) -> Array:
    """The rows as their loops see them: [row, iteration, position]."""
    padded = np.pad(x, [(0, 0), (0, -x.shape[1] % TILE)], constant_values=padding)
    return padded.reshape(len(x), -1, TILE)


def _on_rows(kernel: ir.Body, x: Array, dtype: str, expected: Array) -> Case:
    return Case(kernel, ROWS, Buffer("i16", x), output(dtype, expected), x.shape[1])


@cases(LENGTH, 1280, 1279, 5)
def padding_is_summed(random: Random, length: int) -> Case:
    """Masked elements count, so the number of them must not change."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _sweep(n, lambda column, total: total + _read(x, column, n, 1), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", _tiles(x, 1).sum((1, 2)))


@cases(1280, LENGTH)
def padding_is_the_maximum(random: Random, length: int) -> Case:
    """A whole number of tiles has no padding, and a shift must not add any."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def update(column: Value, best: Value) -> Value:
            return ir.maximum(best, ir.load(x + ir.program_id() + column, column < n, 0))

        (best,) = _sweep(n, update, ir.full((TILE,), -999, "i16"))
        ir.store(y + ir.program_id(), ir.reduce(best, 0, ir.maximum))

    x = random.integers(-900, -1, ROWS + length)
    rows = np.array([x[row : row + length] for row in range(ROWS)])
    return Case(kernel, ROWS, Buffer("i16", x), output("i16", _tiles(rows).max((1, 2))), length)


@cases()
def start_is_not_neutral(random: Random) -> Case:
    """Each element of the accumulator adds its initial value, so the width shows."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        start = ir.full((TILE,), 3, "i32")
        (total,) = _sweep(n, lambda column, total: total + _read(x, column, n), start)
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", x.sum(1) + 3 * TILE)


@cases()
def recurrence(random: Random) -> Case:
    """Weighs each element by its iteration."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _sweep(n, lambda column, total: total * 3 + _read(x, column, n), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", np.polyval(_tiles(x).sum(2).T, 3))


@cases()
def different_combiners(random: Random) -> Case:
    """The largest of the positions' sums depends on which columns share a position."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _sweep(n, lambda column, total: total + _read(x, column, n), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0, ir.maximum))

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", _tiles(x).sum(1).max(1))


@cases()
def accumulator_is_stored(random: Random) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _sweep(n, lambda column, total: total + _read(x, column, n), _zeros())
        ir.store(y + ir.program_id() * TILE + ir.arange(TILE), total)

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", _tiles(x).sum(1))


@cases()
def position_is_used(random: Random) -> Case:
    """Uses the range and the counter apart, not only as their sum."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(first: Value) -> None:
            column = first + ir.arange(TILE)
            _write(y, column, n, _read(x, column, n) + ir.arange(TILE) * 7 + first)

        ir.loop(0, n, TILE, write)

    x, column = random.values("i16", ROWS, LENGTH), np.arange(LENGTH)
    return _on_rows(kernel, x, "i16", x + column % TILE * 7 + column // TILE * TILE)


@cases()
def each_tile_is_reduced(random: Random) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(first: Value) -> None:
            total = ir.reduce(_read(x, first + ir.arange(TILE), n), 0)
            ir.store(y + (ir.program_id() * ceil_div(LENGTH, TILE) + first // TILE), total)

        ir.loop(0, n, TILE, write)

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", _tiles(x).sum(2))


@cases()
def running_sum(random: Random) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(column: Value, before: Value) -> Value:
            values = _read(x, column, n)
            _write(y, column, n, ir.scan([values], 0, ir.add)[0] + before)
            return before + ir.reduce(values, 0)

        _sweep(n, write, ir.full((), 0, "i32"))

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", x.cumsum(1))


@cases([0, 2 * TILE], [0, TILE // 2], [37, TILE], [-TILE - 3, TILE], [2000, TILE])
def counter(random: Random, start: int, step: int) -> Case:
    """Tiles with gaps, tiles that overlap, a late start, an early one, and no iteration."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def update(first: Value, total: Value) -> Value:
            column = first + ir.arange(TILE)
            inside = (column >= 0) & (column < n)
            return total + ir.load(x + ir.program_id() * n + column, inside, 0).to("i32")

        ir.store(y + ir.program_id(), ir.reduce(ir.loop(start, n, step, update, _zeros())[0], 0))

    x, total = random.values("i16", ROWS, LENGTH), np.zeros(ROWS, int)
    for first in range(start, LENGTH, step):
        total += x[:, max(first, 0) : max(first + TILE, 0)].sum(1)
    return _on_rows(kernel, x, "i32", total)


@cases()
def mask_outlasts_the_loop(random: Random) -> Case:
    """The loop's end, not the mask, says where the sum stops."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _sweep(n - 600, lambda column, total: total + _read(x, column, n), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", x[:, : ceil_div(LENGTH - 600, TILE) * TILE].sum(1))


@cases()
def pointers_are_carried(random: Random) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(first: Value, source: Value, target: Value) -> list[Value]:
            inside = ir.arange(TILE) < n - first
            ir.store(target, ir.load(source, inside).to("i32") + total, inside)
            return [source + TILE, target + TILE]

        total, start = _row_sum(x, n), ir.program_id() * n + ir.arange(TILE)
        ir.loop(0, n, TILE, write, x + start, y + start)

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i16", x + x.sum(1, keepdims=True))


SECOND_READS: dict[str, Callable[[Any, Any], Any]] = {
    "same": lambda column, n: column,
    "reversed": lambda column, n: n - 1 - column,
    "rotated": lambda column, n: (column + 5) % n,
    "halved": lambda column, n: column // 2,
}


@cases(*SECOND_READS)
def second_read(random: Random, order: str) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(column: Value) -> None:
            values = ir.load(x + ir.program_id() * n + SECOND_READS[order](column, n), column < n)
            _write(y, column, n, values.to("i32") + total)

        total = _row_sum(x, n)
        _sweep(n, write)

    x = random.values("i16", ROWS, LENGTH)
    moved = x[:, SECOND_READS[order](np.arange(LENGTH), LENGTH)]
    return _on_rows(kernel, x, "i16", moved + x.sum(1, keepdims=True))


@cases()
def second_read_is_longer(random: Random) -> Case:
    """The first pass masks off columns that the second needs, and pads differently."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def add_head(column: Value, total: Value) -> Value:
            return total + ir.load(x + ir.program_id() * n + column, column < n - 99, 0).to("i32")

        (total,) = _sweep(n, add_head, _zeros())
        head = ir.reduce(total, 0)
        (total,) = _sweep(n, lambda column, t: t + (_read(x, column, n, 5) ^ head), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, LENGTH)
    return _on_rows(kernel, x, "i32", (_tiles(x, 5).T ^ x[:, :-99].sum(1)).sum((0, 1)))


@cases("whole", "one_element")
def row_is_rewritten(random: Random, extent: str) -> Case:
    """The last pass must see what was stored since the first."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        total = _row_sum(x, n)
        if extent == "whole":
            _sweep(n, lambda column: _write(x, column, n, _read(x, column, n) ^ total))
        else:
            ir.store(x + ir.program_id() * n + 700, total)
        ir.store(y + ir.program_id(), _row_sum(x, n))

    x = random.values("i16", ROWS, LENGTH)
    total = x.sum(1, keepdims=True)
    new = x ^ total if extent == "whole" else np.where(np.arange(LENGTH) == 700, total, x)
    sums = new.astype("i2").sum(1)
    return Case(kernel, ROWS, Buffer("i16", x, new), output("i32", sums), LENGTH)


@cases()
def loop_reads_its_last_tile(random: Random) -> Case:
    """Each iteration needs the stores of the one before."""

    def kernel(x: Value, n: Value) -> None:
        def accumulate(first: Value) -> None:
            column = first + ir.arange(TILE)
            _write(x, column, n, _read(x, column, n) + _read(x, column - TILE, n))

        ir.loop(TILE, n, TILE, accumulate)

    x = random.values("i16", ROWS, LENGTH)
    sums = _tiles(x).cumsum(1).reshape(ROWS, -1)[:, :LENGTH]
    return Case(kernel, ROWS, Buffer("i16", x, sums), LENGTH)


@cases()
def ragged_rows(random: Random) -> Case:
    """Row lengths come from memory, some are zero, and a program takes several rows."""

    def kernel(x: Value, starts: Value, y: Value, rows: Value) -> None:
        def do_row(row: Value) -> None:
            start = ir.load(starts + row)
            n = ir.load(starts + row + 1) - start

            def read(column: Value) -> Value:
                return ir.load(x + start + column, column < n, 0).to("i32")

            total = ir.reduce(_sweep(n, lambda column, t: t + read(column), _zeros())[0], 0)
            _sweep(n, lambda column: ir.store(y + start + column, read(column) + total, column < n))

        ir.loop(ir.program_id(), rows, ir.num_programs(), do_row)

    starts = np.cumsum([3, 700, 0, 1, 256, 255, 0, 2049, 7, 513, 9])
    x, y = random.values("i16", starts[-1]), np.full(starts[-1], UNWRITTEN)
    for start, end in itertools.pairwise(starts):
        y[start:end] = x[start:end] + x[start:end].sum()
    return Case(
        kernel, 3, Buffer("i16", x), Buffer("i32", starts), output("i16", y), len(starts) - 1
    )
