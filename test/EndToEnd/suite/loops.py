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

ROWS, TILE = 5, 256

# A length from CONSTANT_FROM up is written into the kernel. Such rows are worth keeping on chip.
SHORT, LONG, CONSTANT_FROM = 1301, 2603, 2048


def _read(x: Value, column: Value, n: Value, other: int = 0) -> Value:
    return ir.load(x + ir.program_id() * n + column, column < n, other).to("i32")


def _write(y: Value, column: Value, n: Value, values: Value) -> None:
    ir.store(y + ir.program_id() * n + column, values, column < n)


def _column_loop(n: Value, body: ir.Body, *initial: Value) -> list[Value]:
    return ir.loop(0, n, TILE, lambda first, *rest: body(first + ir.arange(TILE), *rest), *initial)


def _zeros() -> Value:
    return ir.full((TILE,), 0, "i32")


def _row_sum(x: Value, n: Value) -> Value:
    return ir.reduce(
        _column_loop(n, lambda column, total: total + _read(x, column, n), _zeros())[0], 0
    )


def _tiles(x: Array, padding: int = 0) -> Array:
    """The rows as their loops see them: [row, iteration, position]."""
    padded = np.pad(x, [(0, 0), (0, -x.shape[1] % TILE)], constant_values=padding)
    return padded.reshape(len(x), -1, TILE)


def _case(kernel: ir.Body, length: int, *buffers: Buffer) -> Case:
    if length < CONSTANT_FROM:
        return Case(kernel, ROWS, *buffers, length)
    return Case(lambda *pointers: kernel(*pointers, ir.full((), length, "i32")), ROWS, *buffers)


def _on_rows(kernel: ir.Body, x: Array, dtype: str, expected: Array) -> Case:
    return _case(kernel, x.shape[1], Buffer("i16", x), output(dtype, expected))


@cases(SHORT, LONG, 1280, 1279, 5)
def padding_is_summed(random: Random, length: int) -> Case:
    """Masked elements count, so the number of them must not change."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _column_loop(n, lambda column, total: total + _read(x, column, n, 1), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", _tiles(x, 1).sum((1, 2)))


@cases(1280, SHORT, 2560)
def padding_is_the_maximum(random: Random, length: int) -> Case:
    """A whole number of tiles has no padding, and a shift must not add any."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def update(column: Value, best: Value) -> Value:
            return ir.maximum(best, ir.load(x + ir.program_id() + column, column < n, 0))

        (best,) = _column_loop(n, update, ir.full((TILE,), -999, "i16"))
        ir.store(y + ir.program_id(), ir.reduce(best, 0, ir.maximum))

    x = random.integers(-900, -1, ROWS + length)
    rows = np.array([x[row : row + length] for row in range(ROWS)])
    return _case(kernel, length, Buffer("i16", x), output("i16", _tiles(rows).max((1, 2))))


@cases(SHORT, LONG)
def start_is_not_neutral(random: Random, length: int) -> Case:
    """Each element of the accumulator adds its initial value, so the width shows."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        start = ir.full((TILE,), 3, "i32")
        (total,) = _column_loop(n, lambda column, total: total + _read(x, column, n), start)
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", x.sum(1) + 3 * TILE)


@cases(SHORT, LONG)
def recurrence(random: Random, length: int) -> Case:
    """Weighs each element by its iteration."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _column_loop(n, lambda column, total: total * 3 + _read(x, column, n), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", np.polyval(_tiles(x).sum(2).T, 3))


@cases(SHORT, LONG)
def different_combiners(random: Random, length: int) -> Case:
    """The largest of the positions' sums depends on which columns share a position."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _column_loop(n, lambda column, total: total + _read(x, column, n), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0, ir.maximum))

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", _tiles(x).sum(1).max(1))


@cases(SHORT)
def accumulator_is_stored(random: Random, length: int) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _column_loop(n, lambda column, total: total + _read(x, column, n), _zeros())
        ir.store(y + ir.program_id() * TILE + ir.arange(TILE), total)

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", _tiles(x).sum(1))


@cases(SHORT, LONG)
def position_is_used(random: Random, length: int) -> Case:
    """Uses the range and the counter apart, not only as their sum."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(first: Value) -> None:
            column = first + ir.arange(TILE)
            _write(y, column, n, _read(x, column, n) + ir.arange(TILE) * 7 + first)

        ir.loop(0, n, TILE, write)

    x, column = random.values("i16", ROWS, length), np.arange(length)
    return _on_rows(kernel, x, "i16", x + column % TILE * 7 + column // TILE * TILE)


@cases(SHORT)
def each_tile_is_reduced(random: Random, length: int) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(first: Value) -> None:
            total = ir.reduce(_read(x, first + ir.arange(TILE), n), 0)
            ir.store(y + (ir.program_id() * ceil_div(length, TILE) + first // TILE), total)

        ir.loop(0, n, TILE, write)

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", _tiles(x).sum(2))


@cases(SHORT)
def running_sum(random: Random, length: int) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(column: Value, before: Value) -> Value:
            values = _read(x, column, n)
            _write(y, column, n, ir.scan([values], 0, ir.add)[0] + before)
            return before + ir.reduce(values, 0)

        _column_loop(n, write, ir.full((), 0, "i32"))

    x = random.values("i16", ROWS, length)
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

    x, total = random.values("i16", ROWS, SHORT), np.zeros(ROWS, int)
    for first in range(start, SHORT, step):
        total += x[:, max(first, 0) : max(first + TILE, 0)].sum(1)
    return _on_rows(kernel, x, "i32", total)


@cases(SHORT, LONG)
def mask_outlasts_the_loop(random: Random, length: int) -> Case:
    """The loop's end, not the mask, says where the sum stops."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        (total,) = _column_loop(
            n - 600, lambda column, total: total + _read(x, column, n), _zeros()
        )
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", x[:, : ceil_div(length - 600, TILE) * TILE].sum(1))


@cases(SHORT, LONG)
def pointers_are_carried(random: Random, length: int) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(first: Value, source: Value, target: Value) -> list[Value]:
            inside = ir.arange(TILE) < n - first
            ir.store(target, ir.load(source, inside).to("i32") + total, inside)
            return [source + TILE, target + TILE]

        total, start = _row_sum(x, n), ir.program_id() * n + ir.arange(TILE)
        ir.loop(0, n, TILE, write, x + start, y + start)

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i16", x + x.sum(1, keepdims=True))


SECOND_READS: dict[str, Callable[[Any, Any], Any]] = {
    "same": lambda column, n: column,
    "reversed": lambda column, n: n - 1 - column,
    "rotated": lambda column, n: (column + 5) % n,
    "halved": lambda column, n: column // 2,
}


@cases(["same", SHORT], *([order, LONG] for order in SECOND_READS))
def second_read(random: Random, order: str, length: int) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(column: Value) -> None:
            values = ir.load(x + ir.program_id() * n + SECOND_READS[order](column, n), column < n)
            _write(y, column, n, values.to("i32") + total)

        total = _row_sum(x, n)
        _column_loop(n, write)

    x = random.values("i16", ROWS, length)
    moved = x[:, SECOND_READS[order](np.arange(length), length)]
    return _on_rows(kernel, x, "i16", moved + x.sum(1, keepdims=True))


@cases(SHORT, LONG)
def second_read_is_longer(random: Random, length: int) -> Case:
    """The first pass masks off columns that the second needs, and pads differently."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def add_head(column: Value, total: Value) -> Value:
            return total + ir.load(x + ir.program_id() * n + column, column < n - 99, 0).to("i32")

        (total,) = _column_loop(n, add_head, _zeros())
        head = ir.reduce(total, 0)
        (total,) = _column_loop(n, lambda column, t: t + (_read(x, column, n, 5) ^ head), _zeros())
        ir.store(y + ir.program_id(), ir.reduce(total, 0))

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i32", (_tiles(x, 5).T ^ x[:, :-99].sum(1)).sum((0, 1)))


@cases(["whole", SHORT], ["whole", LONG], ["one_element", LONG])
def row_is_rewritten(random: Random, extent: str, length: int) -> Case:
    """The last pass must see what was stored since the first."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        total = _row_sum(x, n)
        if extent == "whole":
            _column_loop(n, lambda column: _write(x, column, n, _read(x, column, n) ^ total))
        else:
            ir.store(x + ir.program_id() * n + 700, total)
        ir.store(y + ir.program_id(), _row_sum(x, n))

    x = random.values("i16", ROWS, length)
    total = x.sum(1, keepdims=True)
    new = x ^ total if extent == "whole" else np.where(np.arange(length) == 700, total, x)
    sums = new.astype("i2").sum(1)
    return _case(kernel, length, Buffer("i16", x, new), output("i32", sums))


@cases(SHORT)
def loop_reads_its_last_tile(random: Random, length: int) -> Case:
    """Each iteration needs the stores of the one before."""

    def kernel(x: Value, n: Value) -> None:
        def accumulate(first: Value) -> None:
            column = first + ir.arange(TILE)
            _write(x, column, n, _read(x, column, n) + _read(x, column - TILE, n))

        ir.loop(TILE, n, TILE, accumulate)

    x = random.values("i16", ROWS, length)
    sums = _tiles(x).cumsum(1).reshape(ROWS, -1)[:, :length]
    return _case(kernel, length, Buffer("i16", x, sums))


@cases(*([trap, LONG] for trap in ("start", "padding", "recurrence", "combiner")))
def reread_by_a_fragile_sum(random: Random, trap: str, length: int) -> Case:
    """Reading the row twice invites a wider tile, which the second sum must survive."""
    start, padding = 3 * (trap == "start"), int(trap == "padding")
    factor = 3 if trap == "recurrence" else 1

    def kernel(x: Value, y: Value, n: Value) -> None:
        def update(column: Value, total: Value) -> Value:
            return (total * factor if factor > 1 else total) + _read(x, column, n, padding)

        first = _row_sum(x, n)
        (total,) = _column_loop(n, update, ir.full((TILE,), start, "i32"))
        second = ir.reduce(total, 0, ir.maximum if trap == "combiner" else ir.add)
        ir.store(y + ir.program_id(), first ^ second)

    x = random.values("i16", ROWS, length)
    totals = np.polyval(_tiles(x, padding).swapaxes(0, 1), factor) + start
    return _on_rows(
        kernel, x, "i32", x.sum(1) ^ (np.max if trap == "combiner" else np.sum)(totals, 1)
    )


@cases(1280, 2560)
def unmasked_divisor(random: Random, length: int) -> Case:
    """There is no element beyond the row to divide by."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(column: Value) -> None:
            at = ir.program_id() * (n + 1) + column
            ir.store(y + at, ir.full((), 30000, "i16") // ir.load(x + at))

        _column_loop(n, write)

    x = random.integers(1, 999, ROWS, length + 1)
    y = np.where(np.arange(length + 1) < length, 30000 // x, UNWRITTEN)
    return _case(kernel, length, Buffer("i16", x), output("i16", y))


@cases(SHORT)
def last_store_wins(random: Random, length: int) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        def write(column: Value) -> None:
            at = y + ir.program_id() * TILE + (column & TILE - 1)
            ir.store(at, _read(x, column, n), column < n)

        _column_loop(n, write)

    x = random.values("i16", ROWS, length)
    return _on_rows(kernel, x, "i16", np.roll(x[:, -TILE:], length, 1))


@cases()
def empty_loop_reads_nothing(random: Random) -> Case:
    """Only the first row has elements, and only it has a scale."""

    def kernel(x: Value, scales: Value, y: Value, lengths: Value) -> None:
        row = ir.program_id()
        n = ir.load(lengths + row)

        def write(column: Value) -> None:
            values = ir.load(x + row + column, column < n) * ir.load(scales + row)
            ir.store(y + row + column, values, column < n)

        _column_loop(n, write)

    x, lengths = random.values("i16", SHORT), Buffer("i32", [SHORT] + [0] * (ROWS - 1))
    return Case(kernel, ROWS, Buffer("i16", x), Buffer("i16", [3]), output("i16", x * 3), lengths)


@cases()
def ragged_rows(random: Random) -> Case:
    """Row lengths come from memory, some are zero, and a program takes several rows."""

    def kernel(x: Value, starts: Value, y: Value, rows: Value) -> None:
        def do_row(row: Value) -> None:
            start = ir.load(starts + row)
            n = ir.load(starts + row + 1) - start

            def read(column: Value) -> Value:
                return ir.load(x + start + column, column < n, 0).to("i32")

            total = ir.reduce(_column_loop(n, lambda column, t: t + read(column), _zeros())[0], 0)
            _column_loop(
                n, lambda column: ir.store(y + start + column, read(column) + total, column < n)
            )

        ir.loop(ir.program_id(), rows, ir.num_programs(), do_row)

    starts = np.cumsum([3, 700, 0, 1, 256, 255, 0, 2049, 7, 513, 9])
    x, y = random.values("i16", starts[-1]), np.full(starts[-1], UNWRITTEN)
    for start, end in itertools.pairwise(starts):
        y[start:end] = x[start:end] + x[start:end].sum()
    return Case(
        kernel, 3, Buffer("i16", x), Buffer("i32", starts), output("i16", y), len(starts) - 1
    )
