"""Kernels that walk the rows of a matrix several times, as norms and softmaxes do.

Most are ones that Kiln realigns, widens or keeps on chip. The others differ from those by one
detail that forbids it. Buffers end where the last row does, so a stray access is an error.
"""

from collections.abc import Callable
from random import Random

import numpy as np

from suite import case, ir
from suite.case import Alias, Buffer, Case, ceil_div, output
from suite.ir import Value

Combine = Callable[[Value, Value], Value]
# Each with its identity.
COMBINERS: list[tuple[Combine, int]] = [
    (ir.add, 0),
    (ir.add, 0),
    (ir.maximum, -(1 << 31)),
    (ir.minimum, (1 << 31) - 1),
    (lambda a, b: a ^ b, 0),
]


class Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.width = random.choice([32, 128, 256, 512, 1024, 2048])
        self.height = random.choice([0, 0, 0, 1, 1, 2, 4])  # Zero for tiles of one dimension.
        self.has_loops = random.random() < 0.75
        longest = random.choice([700, 3000, 9000]) if self.has_loops else self.width
        self.length = random.choice([random.randint(1, longest), longest, longest // 16 * 16])
        self.pitch = self.length + random.choice([0, 0, 0, 1, 8, 13])
        self.rows = random.randint(2, 5)
        # Reading through one argument what was stored through another would be a race.
        self.stores_early = True
        self.shape = (self.height, self.width) if self.height else (self.width,)

    def rarely(self) -> bool:
        return self.random.random() < 0.12

    def kernel(self, x: Value, y: Value, w: Value, totals: Value, n: Value, pitch: Value) -> None:
        if self.random.random() < 0.6:
            n, pitch = ir.full((), self.length, "i32"), ir.full((), self.pitch, "i32")
        self.x, self.y, self.w, self.n = x, y, w, n
        self.row = ir.program_id()
        self.columns = ir.arange(self.width)
        if self.height:
            self.row = self.row * self.height + ir.arange(self.height).expand(1)
            self.columns = self.columns.expand(0)
        self.start = self.row.to("i64") * pitch.to("i64") if self.rarely() else self.row * pitch
        self.adds_offsets_first = self.random.random() < 0.5
        self.known = [self.row]

        passes = self.random.randint(1, 3)
        for number in range(passes):
            last = number == passes - 1
            total = self.sweep(not self.rarely() if last else self.stores_early and self.rarely())
            self.known.append(total.expand(1) if self.height else total)
            ir.store(totals + (self.row * 3 + number), self.known[-1], self.row < self.rows)

    def at(self, pointer: Value, column: Value) -> Value:
        if self.adds_offsets_first:
            return pointer + (column.to(self.start.dtype) + self.start)
        return pointer + self.start + column

    def tile(self, offset: Value | int, stores: bool) -> tuple[Value, Value]:
        """Handles one tile of the row. Returns what it computed, and where that is in bounds."""
        random = self.random
        column = self.columns + offset
        mask = in_row = column < self.n
        if self.rarely():
            mask = mask & (column >= 3 if random.random() < 0.5 else (column & 1).equals(0))
        if self.height:
            mask = mask & (self.row < self.rows)
        source = self.y if self.rarely() else self.x
        value = ir.load(self.at(source, column), mask, random.choice([None, 0, 0, 7])).to("i32")
        terms: list[Callable[[], Value]] = [
            lambda: ir.load(self.w + column, in_row).to("i32"),
            lambda: ir.load(self.w + (self.n - 1 - column), in_row, 1).to("i32"),
            lambda: random.choice(self.known),
            lambda: random.choice(self.known),
            lambda: column,
        ]
        if self.rarely():
            terms = [
                lambda: self.columns,
                lambda: ir.as_value(offset, "i32"),
                lambda: ir.scan([value], len(self.shape) - 1, ir.add)[0],
            ]
        for term in random.choices(terms, k=random.randint(0, 2)):
            value = random.choice([ir.add, Value.__mul__, Value.__xor__])(value, term())
        if stores:
            ir.store(self.at(self.y, column), value, mask)
        return value, mask

    def sweep(self, stores: bool) -> Value:
        """One pass over the row, and its reduction."""
        combine, identity = self.random.choice(COMBINERS)
        axis = len(self.shape) - 1
        reduces_each_tile = self.rarely()

        def step(offset: Value | int, so_far: Value) -> Value:
            value, mask = self.tile(offset, stores)
            if reduces_each_tile:
                return combine(so_far, ir.reduce(ir.where(mask, value, identity), axis, combine))
            if self.rarely():
                return combine(so_far, value)
            if self.random.random() < 0.5:
                return ir.where(mask, combine(so_far, value), so_far)
            return combine(so_far, ir.where(mask, value, 5 if self.rarely() else identity))

        shape = self.shape[:axis] if reduces_each_tile else self.shape
        total = ir.full(shape, 3 if self.rarely() else identity, "i32")
        if not self.has_loops:
            total = step(0, total)
        elif self.rarely():
            count = (self.n + (self.width - 1)) // self.width
            (total,) = ir.loop(0, count, 1, lambda i, so_far: step(i * self.width, so_far), total)
        else:
            first = self.random.choice([1, 16, self.width]) if self.rarely() else 0
            end = self.n // 2 if self.rarely() else self.n
            (total,) = ir.loop(first, end, self.width * (2 if self.rarely() else 1), step, total)
        if self.rarely():
            combine, _ = self.random.choice(COMBINERS)
        return total if reduces_each_tile else ir.reduce(total, axis, combine)


def generate(random: Random, data: case.Random) -> Case:
    writer = Writer(random)
    source, target, weights = random.choices(["i8", "i16", "i16", "i32", "i64"], k=3)
    overlap = random.choice(["none", "none", "none", "same pointer", "same buffer"])
    writer.stores_early = overlap != "same buffer"
    size = (writer.rows - 1) * writer.pitch + writer.length
    skipped = random.choice([0, 0, 0, 1, 3])

    def kernel(_: Value, x: Value, y: Value, *rest: Value) -> None:
        writer.kernel(x, x if overlap == "same pointer" else y, *rest)

    return Case(
        kernel,
        ceil_div(writer.rows, writer.height or 1),
        Buffer(source, data.values(source, skipped + size)),
        Alias(0, skipped),
        Alias(0, skipped)
        if overlap == "same buffer"
        else Buffer(target, data.values(target, size)),
        Buffer(weights, data.values(weights, writer.length)),
        output("i32", np.zeros(writer.rows * 3)),
        writer.length,
        writer.pitch,
    )
