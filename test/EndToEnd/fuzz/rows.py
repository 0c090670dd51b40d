"""Kernels that walk the rows of a matrix several times, as norms and softmaxes do.

Most are ones that Kiln realigns, widens, cuts into pieces or keeps on chip. The others differ from
those by one detail that forbids it. Buffers end where the last row does, so a stray access is an
error.
"""

import math
from collections.abc import Callable

from fuzz import exact
from fuzz.combining import Combine, selected_maximum
from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.case import ceil_div
from suite.ir import Value
from utils.dtypes import is_float

PASSES = 3
STORED = ["i32", "i8", "i16", "i64", "f32", "f16", "bf16", "f64"] * 2 + ["f8E4M3FN", "f8E5M2"]

# Each with its identity.
INTEGER_COMBINERS: list[tuple[Combine, float]] = [
    (ir.add, 0),
    (ir.add, 0),
    (ir.maximum, -(1 << 31)),
    (ir.minimum, (1 << 31) - 1),
    (Value.__xor__, 0),
]
FLOAT_COMBINERS: list[tuple[Combine, float]] = [
    (ir.add, 0),
    (ir.add, 0),
    (ir.maximum, -math.inf),
    (ir.minimum, math.inf),
    (selected_maximum, -math.inf),
]


class Rows(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.choose_sizes()
        self.choose_buffers()
        draft.case.grid = (ceil_div(self.rows, self.height or 1), 1, 1)
        self.n, pitch = draft.size(self.length), draft.size(self.pitch)
        self.row, self.columns = ir.program_id(), ir.arange(self.width)
        if self.height:
            self.row = self.row * self.height + ir.arange(self.height).expand(1)
            self.columns = self.columns.expand(0)
        self.start = self.row.to("i64") * pitch.to("i64") if self.rarely() else self.row * pitch
        self.adds_offsets_first = self.chance(0.5)
        self.known = [self.row]

    def rarely(self) -> bool:
        return self.chance(0.1)

    @part
    def choose_sizes(self) -> None:
        self.width = self.pick([32, 128, 256, 512, 1024, 2048])
        self.height = self.pick([0, 0, 0, 1, 1, 2, 4])  # Zero for tiles of one dimension.
        self.has_loops, self.is_huge = self.chance(0.65), False
        self.rows = self.choices.between(1, 4)
        longest = self.pick([700, 3000, 9000]) if self.has_loops else self.width
        if not self.has_loops and self.chance(0.25):
            self.is_huge, self.height, self.rows = True, min(self.height, 2), min(self.rows, 2)
            self.width = longest = self.pick([8192] * 6 + [16384] * 3 + [1 << 17])
        self.length = self.pick([longest, self.choices.between(1, longest), longest - 3])
        self.length = max(self.length // 16 * 16, 16) if self.chance(0.2) else self.length
        self.pitch = self.length + self.pick([0, 0, 0, 1, 8, 13])
        self.shape = (self.height, self.width) if self.height else (self.width,)

    @part
    def choose_buffers(self) -> None:
        self.dtype = self.pick(["i32", "i32", "i64", "f32", "f32", "f32", "f64"])
        self.combiners = FLOAT_COMBINERS if is_float(self.dtype) else INTEGER_COMBINERS
        size = (self.rows - 1) * self.pitch + self.length
        self.x = self.y = self.buffer(size)
        overlap = self.pick(["none", "none", "none", "same pointer", "same buffer"])
        if overlap != "same pointer":
            self.y = self.buffer(size) if overlap == "none" else self.draft.alias(self.x)
        # Reading through one argument what was stored through another would be a race.
        self.stores_once = overlap == "same buffer"
        self.weights: Value | None = None

    def buffer(self, count: int) -> Value:
        # A float must not get more from an integer than it can sum, nor the reverse.
        dtypes = STORED if is_float(self.dtype) else exact.INTEGERS
        return self.draft.buffer(
            self.pick(dtypes), count, "small" if is_float(self.dtype) else "plain"
        )

    def at(self, pointer: Value, column: Value) -> Value:
        if self.adds_offsets_first:
            return pointer + (column.to(self.start.dtype) + self.start)
        return pointer + self.start + column

    def weight(self, column: Value, mask: Value, other: int | None) -> Value:
        self.weights = self.weights or self.buffer(self.length)
        return ir.load(self.weights + column, mask, other).to(self.dtype)

    def term(self, tile: Value) -> Value:
        return exact.small(tile, self.dtype, 2) if is_float(self.dtype) else tile.to(self.dtype)

    @part
    def tile(self, offset: Value | int, stores: bool) -> tuple[Value, Value]:
        """Handles one tile of the row. Returns what it computed, and where that is in bounds."""
        column = self.columns + offset
        mask = in_row = column < self.n
        if self.rarely():
            mask = mask & (column >= 3 if self.chance(0.5) else (column & 1).equals(0))
        if self.height:
            mask = mask & (self.row < self.rows)
        source = self.y if self.rarely() else self.x
        value = ir.load(self.at(source, column), mask, self.pick([None, 0, 0, 2])).to(self.dtype)
        terms: list[Callable[[], Value]] = [
            lambda: self.term(column),
            lambda: self.weight(column, in_row, None),
            lambda: self.weight(self.n - 1 - column, in_row, 1),
            lambda: self.term(self.pick(self.known)),
            lambda: self.term(self.known[-1]),
        ]
        if self.rarely():
            terms = [lambda: self.term(self.columns), lambda: self.term(ir.as_value(offset, "i32"))]
            if not self.is_huge:
                terms.append(lambda: self.term(ir.scan([value], len(self.shape) - 1, ir.add)[0]))
        for _ in self.choices.repeat(0, 2):
            value = self.pick([ir.add, Value.__mul__, Value.__sub__])(value, self.pick(terms)())
        if stores:
            ir.store(self.at(self.y, column), exact.whole_to(value, self.y.pointee), mask)
        return value, mask

    def column_loop(self, stores: bool) -> Value:
        """One pass over the row, and its reduction."""
        combine, identity = self.pick(self.combiners)
        axis = len(self.shape) - 1
        reduces_each_tile = self.rarely()

        def step(offset: Value | int, so_far: Value) -> Value:
            value, mask = self.tile(offset, stores)
            if reduces_each_tile:
                return combine(so_far, ir.reduce(ir.where(mask, value, identity), axis, combine))
            if self.rarely():
                return combine(so_far, value)
            if self.chance(0.5):
                return ir.where(mask, combine(so_far, value), so_far)
            return combine(so_far, ir.where(mask, value, 5 if self.rarely() else identity))

        shape = self.shape[:axis] if reduces_each_tile else self.shape
        total = ir.full(shape, 3 if self.rarely() else identity, self.dtype)
        if not self.has_loops:
            total = step(0, total)
        elif self.rarely():
            count = (self.n + (self.width - 1)) // self.width
            (total,) = ir.loop(0, count, 1, lambda i, so_far: step(i * self.width, so_far), total)
        else:
            # Between two arguments, only the same index keeps a load before a store.
            starts = [self.width] if self.stores_once else [1, 16, self.width]
            first = self.pick(starts) if self.rarely() else 0
            end = self.n // 2 if self.rarely() else self.n
            (total,) = ir.loop(first, end, self.width * (2 if self.rarely() else 1), step, total)
        if self.rarely():
            combine, _ = self.pick(self.combiners)
        if not reduces_each_tile:
            total = ir.reduce(total * 2 if self.rarely() else total, axis, combine)
        return exact.unsigned_zeros(total)


def generate(draft: Draft) -> None:
    writer = Rows(draft)
    totals = draft.buffer(writer.dtype, writer.rows * PASSES)

    def column_loop(number: int, stores: bool) -> None:
        total = writer.column_loop(stores)
        writer.known.append(total.expand(1) if writer.height else total)
        ir.store(
            totals + (writer.row * PASSES + number), writer.known[-1], writer.row < writer.rows
        )

    for number in draft.choices.repeat(0, PASSES - 1):
        column_loop(number, not writer.stores_once and writer.rarely())
    column_loop(PASSES - 1, draft.choices.chance(0.9))
