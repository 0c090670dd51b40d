"""The random choices that make a kernel, recorded so that an altered copy can be played back."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

T = TypeVar("T")


@dataclass
class Record:
    """The choices of one part of a kernel, and the records of the parts within it."""

    numbers: list[int] = field(default_factory=list)
    parts: list[Record] = field(default_factory=list)

    def walk(self) -> Iterator[Record]:
        yield self
        for part in self.parts:
            yield from part.walk()


class Choices:
    """Draws from a generator of random numbers, or from a record.

    Every record gives a valid kernel: a number that is missing or too large counts as zero. So the
    first of several options should be the simplest, and what has a chance should add something.
    """

    def __init__(self, source: Random | Record) -> None:
        self._random = source if isinstance(source, Random) else None
        self._given = source if isinstance(source, Record) else Record()
        self.record = Record()

    def _note(self, drawn: int, limit: int) -> int:
        position = len(self.record.numbers)
        if position < len(self._given.numbers) and self._given.numbers[position] < limit:
            drawn = self._given.numbers[position]
        self.record.numbers.append(drawn)
        return drawn

    def below(self, limit: int) -> int:
        return self._note(self._random.randrange(limit) if self._random else 0, limit)

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def chance(self, probability: float) -> bool:
        return bool(self._note(int(self._random.random() < probability) if self._random else 0, 2))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def order(self, count: int) -> list[int]:
        left = list(range(count))
        return [left.pop(self.below(len(left))) for _ in range(count)]

    @contextlib.contextmanager
    def part(self) -> Iterator[None]:
        """Keeps some choices apart, so that a change to them does not shift those that follow."""
        given, record = self._given, self.record
        position = len(record.parts)
        self._given = given.parts[position] if position < len(given.parts) else Record()
        self.record = Record()
        record.parts.append(self.record)
        yield
        self._given, self.record = given, record

    def repeat(self, fewest: int, most: int) -> Iterator[int]:
        """Makes each round a part. A record that lacks one loses it, even below `fewest`."""
        with self.part():
            count = self._random.randint(fewest, most) if self._random else len(self._given.parts)
            for number in range(min(count, most)):
                with self.part():
                    yield number
