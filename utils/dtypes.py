"""MLIR's element types in numpy. Those that numpy lacks are stored as unsigned integers."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# The bits of each one's mantissa, and its exponent's bias.
FLOAT8 = {
    "f8E4M3FN": (3, 7),
    "f8E5M2": (2, 15),
    "f8E4M3FNUZ": (3, 8),
    "f8E5M2FNUZ": (2, 16),
}

STORAGE = {
    "i1": "u1",
    "i8": "i1",
    "i16": "i2",
    "i32": "i4",
    "i64": "i8",
    **{f"ui{8 * size}": f"u{size}" for size in (1, 2, 4, 8)},
    **dict.fromkeys(FLOAT8, "u1"),
    "bf16": "u2",
    "f16": "f2",
    "f32": "f4",
    "f64": "f8",
}


def is_float(dtype: str) -> bool:
    return "f" in dtype


def bit_width(dtype: str) -> int:
    return 1 if dtype == "i1" else 8 * np.dtype(STORAGE[dtype]).itemsize


@functools.cache
def _float8_values(dtype: str) -> Array:
    """The value of each of the 256 bit patterns."""
    mantissa_bits, bias = FLOAT8[dtype]
    exponent, mantissa = np.divmod(np.arange(128), 1 << mantissa_bits)
    significand = (exponent > 0) + mantissa / (1 << mantissa_bits)
    positive = np.ldexp(significand, np.maximum(exponent, 1) - bias)
    if dtype.endswith("UZ"):  # NaN is where the negative zero would be.
        return np.concatenate([positive, [np.nan], -positive[1:]])
    specials = [np.nan] if dtype == "f8E4M3FN" else [np.inf, np.nan, np.nan, np.nan]
    positive[-len(specials) :] = specials
    return np.concatenate([positive, -positive])


def decode(stored: Array, dtype: str) -> Array:
    """The flat values of a buffer. Floats become float64."""
    bits = stored.ravel().view(STORAGE[dtype])
    if dtype.startswith("f8"):
        return np.asarray(_float8_values(dtype)[bits])
    if dtype == "bf16":
        bits = (bits.astype("u4") << 16).view("f4")
    with np.errstate(invalid="ignore"):  # Signalling NaNs.
        return bits.astype("f8") if is_float(dtype) else bits


def encode(values: ArrayLike, dtype: str) -> Array:
    """A flat buffer of `values`, rounded to nearest even. 8-bit floats saturate; integers wrap."""
    flat = np.ravel(values)
    if dtype.startswith("f8"):
        positive = _float8_values(dtype)[:128]
        finite = positive[np.isfinite(positive)]
        midpoints = (finite[:-1] + finite[1:]) / 2
        below = np.searchsorted(midpoints, np.abs(flat), side="left")
        above = np.searchsorted(midpoints, np.abs(flat), side="right")
        code = np.where(below % 2, above, below) | np.signbit(flat) << 7
        if dtype.endswith("UZ"):
            return np.asarray(np.where(np.isnan(flat), 0x80, code * (code != 0x80)), "u1")
        return np.asarray(np.where(np.isnan(flat), code | 0x7F, code), "u1")
    if dtype == "bf16":
        bits = flat.astype("f4").view("u4")
        return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, "u2")
    with np.errstate(over="ignore"):
        return flat.astype(STORAGE[dtype])
