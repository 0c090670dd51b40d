"""The contents of a random buffer, drawn only once its size is known."""

from dataclasses import dataclass

import numpy as np

from utils.dtypes import STORAGE, Array, decode, is_float

SPECIALS = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -0.5, 2.5])


@dataclass
class Seeded:
    """`kind` is one of these:

    small   whole numbers from -2 to 2
    tailed  whole numbers from -2 to 10, each half as likely as the one before, so maxima differ
    plain   integers of the type's whole range, or floats of moderate size
    wild    the same, but some floats have any exponent, or are zeros, infinities or NaN
    """

    dtype: str
    kind: str
    count: int
    seed: int

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        # numpy promises the same raw bits in every release, but not the same distributions.
        bits: Array = np.asarray(np.random.PCG64(self.seed).random_raw(self.count)).view("i8")
        if self.dtype == "i1":
            return np.asarray(bits & 1)
        if self.kind == "small":
            return np.asarray(bits % 5 - 2)
        if self.kind == "tailed":
            bits = bits | 1 << 12
            return np.asarray(np.log2(bits & -bits) - 2, "i8")
        if not is_float(self.dtype):
            return bits
        plain = np.ldexp(bits.astype("f8"), (bits & 7).astype("i4") - 66)
        if self.kind == "plain":
            return np.asarray(plain)
        storage = np.dtype(STORAGE[self.dtype])
        patterns = decode(bits.byteswap().astype(f"u{storage.itemsize}"), self.dtype)
        patterns[np.isnan(patterns)] = np.nan  # Chips treat signalling ones differently.
        lot = bits >> 8 & 31
        wild = np.where(lot == 0, SPECIALS[bits >> 16 & 7], patterns)
        return np.where(lot < 8, wild, plain)
