"""Addresses and masks that are nearly contiguous: divided, reversed, negative or overflowing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Alias, Buffer, Case, Random, cases, ceil_div, output
from suite.ir import Value

INT_MAX = 2**31 - 1
COUNT, TILE, MIDDLE = 1500, 512, 4096


def _rem(a: Any, b: Any) -> Any:
    return a % b if isinstance(a, Value) else np.fmod(a, b)


def _div(a: Any, b: Any) -> Any:
    return a // b if isinstance(a, Value) else (a - np.fmod(a, b)) // b


def _through_i8(a: Any) -> Any:
    return a.to("i8").to("i32") if isinstance(a, Value) else a.astype("i1").astype("i4")


# Functions of the index and of an argument k, in i32, for both a kernel and numpy.
Formula = Callable[[Any, Any], Any]

ADDRESSES: dict[str, Formula] = {
    "shifted": lambda i, k: i + k,
    "negative": lambda i, k: i - k,
    "reversed": lambda i, k: k - i,
    "strided": lambda i, k: i * 2 - k,
    "remainder": lambda i, k: _rem(i, k),
    "three_channels": lambda i, k: _rem(i, 3) * k + _div(i, 3),
    "even_remainder": lambda i, k: _rem(2 * i + k, 6),
    "remainder_by_24": lambda i, k: _rem(i + k, 24),
    "remainder_by_64": lambda i, k: _rem(i + k, 64),
    "signed_remainder": lambda i, k: _rem(i - k, 64),
    "signed_quotient": lambda i, k: _div(i - k, 16),
    "quotient": lambda i, k: _div(i, k),
    "padded_rows": lambda i, k: _div(i, k) * (k + 3) + _rem(i, k),
    "padded_rows_of_12": lambda i, k: _div(i, 12) * 16 + _rem(i, 12) + k,
    "signed_rows": lambda i, k: _div(i - k, 32) * 48 + _rem(i - k, 32),
    "transposed": lambda i, k: _rem(i, 50) * k + _div(i, 50),
    "masked_bits": lambda i, k: (i + k) & 255,
    "flipped_bits": lambda i, k: i ^ k,
    "set_bits": lambda i, k: i | k,
    "shifted_right": lambda i, k: (i - k) >> 2,
    "truncated": lambda i, k: _through_i8(i + k),
    "overflows_and_returns": lambda i, k: (i + (INT_MAX - 700)) - (INT_MAX - 700 - k),
    "remainder_of_overflow": lambda i, k: _rem(i + (INT_MAX - 700 - k), 1000),
}

MASKS: dict[str, Formula] = {
    "above": lambda i, k: i >= k,
    "at_most": lambda i, k: i <= k,
    "beyond": lambda i, k: i > k,
    "window": lambda i, k: (i > k) & (i < k + 601),
    "either_end": lambda i, k: (i < k) | (i > 1000 + k),
    "descending": lambda i, k: 1000 - i > k,
    "periodic": lambda i, k: _rem(i, 24) < 13,
    "overflowing": lambda i, k: i + (INT_MAX - 700) > k,
    "scaled_overflow": lambda i, k: i * (1 << 22) < k,
}


def _index() -> Value:
    return ir.program_id() * TILE + ir.arange(TILE)


def _reference(formula: Formula, k: int) -> Any:
    return formula(np.arange(COUNT, dtype="i4"), np.int32(k))


@cases(*([name, k] for name in ADDRESSES for k in (48, 37)))
def read(random: Random, address: str, k: int) -> Case:
    """A k of 48 carries a divisibility hint, and 37 does not."""

    def kernel(_: Value, middle: Value, y: Value, k: Value, n: Value) -> None:
        i = _index()
        ir.store(y + i, ir.load(middle + ADDRESSES[address](i, k), i < n), i < n)

    x = random.values("i16", 2 * MIDDLE)
    y = output("i16", x[MIDDLE + _reference(ADDRESSES[address], k)])
    return Case(kernel, ceil_div(COUNT, TILE), Buffer("i16", x), Alias(0, MIDDLE), y, k, COUNT)


@cases(
    ["negative", 37],
    ["reversed", 48],
    ["strided", 48],
    ["padded_rows", 48],
    ["signed_rows", 48],
    ["transposed", 37],
    ["flipped_bits", 37],
)
def write(random: Random, address: str, k: int) -> Case:
    def kernel(_: Value, middle: Value, x: Value, k: Value, n: Value) -> None:
        i = _index()
        ir.store(middle + ADDRESSES[address](i, k), ir.load(x + i, i < n), i < n)

    x, y = random.values("i16", COUNT), np.full(2 * MIDDLE, UNWRITTEN)
    y[MIDDLE + _reference(ADDRESSES[address], k)] = x
    return Case(
        kernel,
        ceil_div(COUNT, TILE),
        output("i16", y),
        Alias(0, MIDDLE),
        Buffer("i16", x),
        k,
        COUNT,
    )


@cases(*([name, 48] for name in MASKS), ["above", 37], ["window", 37])
def masked(random: Random, mask: str, k: int) -> Case:
    def kernel(x: Value, loaded: Value, stored: Value, k: Value, n: Value) -> None:
        i = _index()
        chosen = MASKS[mask](i, k) & (i < n)
        ir.store(loaded + i, ir.load(x + i, chosen, i.to("i16")), i < n)
        ir.store(stored + i, i, chosen)

    x, i, chosen = random.values("i16", COUNT), np.arange(COUNT), _reference(MASKS[mask], k)
    results = output("i16", np.where(chosen, x, i)), output("i16", np.where(chosen, i, UNWRITTEN))
    return Case(kernel, ceil_div(COUNT, TILE), Buffer("i16", x), *results, k, COUNT)


@cases(["f32", 48], ["bf16", 77])
def embedding(random: Random, dtype: str, width: int) -> Case:
    """Negative ids count from the end, as in PyTorch."""

    def kernel(table: Value, ids: Value, y: Value, width: Value) -> None:
        token, column = (ir.program_id() * 8 + ir.arange(8)).expand(1), ir.arange(128)
        row = ir.load(ids + token)
        row = ir.where(row < 0, row + 30, row)
        values = ir.load(table + (row * width.to("i64") + column.to("i64")), column < width)
        ir.store(y + (token * width + column), values, column < width)

    table, ids = random.values(dtype, 30, width), random.integers(-30, 30, 24)
    buffers = Buffer(dtype, table), Buffer("i64", ids), output(dtype, table[ids])
    return Case(kernel, 3, *buffers, width, precision="exact")


@cases()
def scatter(random: Random) -> Case:
    def kernel(places: Value, y: Value, n: Value) -> None:
        i = _index()
        ir.store(y + ir.load(places + i, i < n), i, i < n)

    places = random.permutation(COUNT)
    return Case(
        kernel, ceil_div(COUNT, TILE), Buffer("i32", places), output("i32", places.argsort()), COUNT
    )


@cases()
def neighbouring_pixels(random: Random) -> Case:
    """Channels come last, so a mask on the pixel is the same for a whole vector."""
    rows, pixels, channels = 4, 6, 64

    def kernel(x: Value, y: Value) -> None:
        at = ir.program_id() * TILE + ir.arange(TILE)
        has_left = at // channels % pixels > 0
        ir.store(y + at, ir.load(x + at) + ir.load(x + (at - channels), has_left, 0))

    x = random.values("f32", rows, pixels, channels)
    y = output("f32", x + np.pad(x, ((0, 0), (1, 0), (0, 0)))[:, :-1])
    return Case(kernel, x.size // TILE, Buffer("f32", x), y)
