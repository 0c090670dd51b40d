"""Keeps floats exactly comparable.

A float in a random kernel is the same on every device, but for the bits of a NaN. Where the order
of a sum is open, its terms are whole numbers so small that no order rounds.
"""

from suite import ir
from suite.ir import Value
from utils.dtypes import FLOAT8, bit_width, is_float

INTEGERS = ["i32", "i8", "i16", "i64"]
FLOATS = ["f32", "f16", "bf16", "f64"]
# The common ones are listed more than once.
FLOAT8S = ["f8E4M3FN", "f8E5M2", *FLOAT8]
NUMBERS = [*INTEGERS * 3, *FLOATS * 3, "i1", "i1", *FLOAT8S]


def largest_whole(dtype: str) -> int:
    """A float type holds every whole number up to this one."""
    mantissas = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
    return 2 << (FLOAT8[dtype][0] if dtype in FLOAT8 else mantissas[dtype])


def is_nan(tile: Value) -> Value:
    return ir.compare("une", tile, tile)


def bits(tile: Value) -> Value:
    """The integers with the bits of some floats, and zero for NaN."""
    return ir.where(is_nan(tile), 0, tile.bitcast(f"i{bit_width(tile.dtype)}"))


def hashed(tile: Value) -> Value:
    """An i32 for each number, whose low bits tell it from most others."""
    if not tile.is_float:
        return tile.to("i32")
    word = bits(tile)
    word = (word ^ (word >> 32)).to("i32") if word.dtype == "i64" else word.to("i32")
    return ((word ^ (word >> 15)) * 0x2C1B3C6D) >> 20


def small(tile: Value, dtype: str, limit: int) -> Value:
    """Whole numbers from -limit up to `limit`, a power of two, that depend on `tile`."""
    return ((hashed(tile) & (2 * limit - 1)) - limit).to(dtype)


def unsigned_zeros(tile: Value) -> Value:
    """A minimum or maximum may give either zero. This makes it the positive one."""
    return tile + 0.0 if tile.is_float else tile


def whole_to(tile: Value, dtype: str) -> Value:
    """Converts whole numbers that i32 holds. A narrower integer wraps around."""
    return tile.to("i32").to(dtype) if tile.is_float and not is_float(dtype) else tile.to(dtype)
