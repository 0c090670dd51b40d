"""Shrinks a failing case by simplifying the choices that made it, so that it stays valid."""

import copy
import itertools
from collections.abc import Callable, Iterator

from fuzz.choices import Record

# Plays a record back. If that gives a case which still fails, and is smaller than all before it,
# returns the choices that it really made.
Attempt = Callable[[Record], Record | None]
# Yields simpler versions of one part, the boldest first.
Simplifier = Callable[[Record], Iterator[Record]]


def _with_fewer_parts(part: Record) -> Iterator[Record]:
    yield Record()
    for index in reversed(range(len(part.parts))):
        yield Record(part.numbers, part.parts[:index] + part.parts[index + 1 :])


def _inner_parts(part: Record) -> Iterator[Record]:
    """A step within a loop may do in place of the loop."""
    parts = part.parts
    for _ in range(3):
        yield from (inner for inner in parts if inner.numbers and inner.parts)
        parts = [inner for outer in parts for inner in outer.parts]


def _with_lower_numbers(part: Record) -> Iterator[Record]:
    for index, number in enumerate(part.numbers):
        for lower in sorted({0, number // 2, number - 1} if number else ()):
            yield Record([*part.numbers[:index], lower, *part.numbers[index + 1 :]], part.parts)


def _replaced(record: Record, position: int, part: Record) -> Record:
    result = copy.deepcopy(record)
    target = next(itertools.islice(result.walk(), position, None))
    target.numbers, target.parts = part.numbers, part.parts
    return result


def _sweep(record: Record, simplify: Simplifier, attempt: Attempt) -> Record:
    position = 0
    while part := next(itertools.islice(record.walk(), position, None), None):
        attempts = (attempt(_replaced(record, position, simpler)) for simpler in simplify(part))
        if smaller := next(filter(None, attempts), None):
            record = smaller
        else:
            position += 1
    return record


def shrink(record: Record, attempt: Attempt) -> Record:
    """Goes on until no single change to the record helps."""
    while True:
        before = record
        for simplify in (_with_fewer_parts, _with_lower_numbers, _inner_parts):
            record = _sweep(record, simplify, attempt)
        if record is before:
            return record
