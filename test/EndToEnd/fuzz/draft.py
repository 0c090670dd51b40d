"""A random case while it is being written. It gets each argument when its kernel first needs it."""

import math
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from fuzz.choices import Choices
from fuzz.seeded import Seeded
from suite import ir
from suite.case import Alias, Buffer, Case, Scalar
from suite.ir import Value
from utils.dtypes import STORAGE


class Draft:
    def __init__(self, choices: Choices, generate: Callable[["Draft"], object]) -> None:
        self.choices = choices
        self.flags: set[str] = set()
        self.case = Case(lambda: self._trace(generate), 1, precision="exact")
        self._positions: dict[Value, int] = {}

    def _trace(self, generate: Callable[["Draft"], object]) -> None:
        generate(self)
        self.case.facts["flags"] = ["--e4m3=fnuz", *sorted(self.flags)]

    @property
    def programs(self) -> int:
        return math.prod(self.case.grid)

    def program(self) -> Value:
        """A number below `programs` that no other program has."""
        number = ir.program_id()
        for axis, (name, size) in enumerate(zip("xyz", self.case.grid, strict=True)):
            if axis and size > 1:
                number = number * ir.num_programs(name) + ir.program_id(name)
        return number

    def _hint(self, multiple: int) -> int:
        """A true tt.divisibility: mostly Triton's, else none or another."""
        hint = math.gcd(multiple, self.choices.pick([16, 16, 16, 16, 16, 1, 4, 8, 64]))
        return hint if hint >= 16 or self.choices.chance(0.3) else 1

    def scalar(self, number: float, dtype: str = "i32") -> Value:
        with self.choices.part():
            hint = self._hint(number) if isinstance(number, int) else 1
            return self.case.add(Scalar(dtype, number), hint)

    def size(self, number: int) -> Value:
        """An argument or a constant."""
        return self.scalar(number) if self.choices.chance(0.6) else ir.full((), number, "i32")

    def buffer(self, dtype: str, count: int, kind: str = "plain", oddness: float = 0.2) -> Value:
        """Points to the last `count` elements of a new buffer. `kind` is as for Seeded."""
        with self.choices.part():
            skipped = self.choices.pick([1, 2, 3, 4, 8]) if self.choices.chance(oddness) else 0
            values = Seeded(dtype, kind, skipped + count, self.choices.below(1 << 16))
            hint = self._hint(skipped * np.dtype(STORAGE[dtype]).itemsize)
        pointer = self.case.add(Buffer(dtype, values, offset=skipped), hint)
        self._positions[pointer] = len(self.case.arguments) - 1
        return pointer

    def alias(self, pointer: Value, offset: int = 0, is_hinted: bool = False) -> Value:
        """Another argument, `offset` elements after one that `buffer` gave.

        It can be hinted if that one is the start of a buffer of bytes.
        """
        hint = self._hint(offset) if is_hinted else 1
        return self.case.add(Alias(self._positions[pointer], offset), hint)

    def surround(self, pointer: Value, reach: int) -> None:
        """Makes a buffer extend at least so far on both sides of its argument."""
        buffer = self.case.arguments[self._positions[pointer]]
        assert isinstance(buffer, Buffer) and isinstance(buffer.initial, Seeded)
        while buffer.offset < reach:
            buffer.offset += 256  # That keeps the hint true.
        buffer.initial.count = max(buffer.initial.count, buffer.offset + reach + 1)


class Writer:
    """Writes some of a draft's kernel."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.choices = draft, draft.choices
        self.pick, self.chance = draft.choices.pick, draft.choices.chance


W = TypeVar("W", bound=Writer)
P = ParamSpec("P")
R = TypeVar("R")


def part(method: Callable[Concatenate[W, P], R]) -> Callable[Concatenate[W, P], R]:
    """Makes each call of a writer's method a part of the record."""

    def call(writer: W, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        with writer.choices.part():
            return method(writer, *arguments, **keywords)

    return call
