"""Softmaxes, norms and cross-entropies as people write them, on rows of odd lengths and strides."""

import math
from collections.abc import Callable

from fuzz import exact
from fuzz.combining import Combine
from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.case import ceil_div
from suite.ir import Operand, Value

STORED = ["f32", "f16", "bf16"]


class Norms(Writer):
    """Most cases have exact stand-ins for e^x and for division, so that one stray element shows."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.rounds = self.chance(0.2)
        if self.rounds:
            draft.case.facts["precision"] = None
        self.choose_sizes()
        draft.case.grid = (ceil_div(self.rows, self.height or 1), 1, 1)
        self.n = draft.size(self.length)
        self.row, self.columns = ir.program_id(), ir.arange(self.width)
        self.in_matrix: Value | None = None
        if self.height:
            self.row = self.row * self.height + ir.arange(self.height).expand(1)
            self.columns = self.columns.expand(0)
            if self.rows % self.height or self.chance(0.5):
                self.in_matrix = self.row < draft.size(self.rows)
        self.index_type = self.pick(["i32", "i32", "i32", "i64"])
        self.adds_offsets_first = self.chance(0.5)
        self.dtype = self.pick(STORED)
        self.x = self.matrix(self.dtype)
        self.y = self.x if self.chance(0.15) else self.matrix(self.pick([self.dtype] * 4 + STORED))
        self.loaded: Value | None = None

    @part
    def choose_sizes(self) -> None:
        self.has_loops = self.chance(0.4)
        self.height = self.pick([0, 0, 0, 0, 1, 2, 4, 8, 16])  # Zero for tiles of one dimension.
        widths = [64, 128, 256, 256, 512, 1024, 2048, 4096]
        self.width = min(self.pick(widths), 4096 // (self.height or 1))
        longest = self.width * (self.pick([1, 2, 3, 5]) if self.has_loops else 1)
        half = longest // 2
        lengths = [longest - 3, half + 1, longest - 1, longest, half + 16, half + half // 2 - 2]
        self.length = self.pick(lengths) if self.chance(0.4) else self.choices.between(17, longest)
        if not self.has_loops and self.length <= half and not self.chance(0.3):
            self.length += half
        # Eight rows of an odd stride start at every misalignment.
        self.rows = self.choices.between(1, max(min(9, 12000 // longest), 2 * self.height, 1))

    @part
    def matrix(self, dtype: str) -> Callable[[Value], Value]:
        """Gives the addresses of some columns in a new buffer, which ends with its last row."""
        gap = self.pick([1, 2, 3, 16 - self.length % 16]) if self.chance(0.2) else 0
        count = self.rows * (self.length + gap) - gap
        base = self.draft.buffer(dtype, count, "tailed", oddness=0.1)
        pitch = self.draft.size(self.length + gap) if gap else self.n
        start = self.row.to(self.index_type) * pitch.to(self.index_type)
        if self.adds_offsets_first:
            return lambda column: base + (start + column.to(self.index_type))
        return lambda column: base + start + column

    def exp(self, power: Value) -> Value:
        return ir.exp(power) if self.rounds else ir.elementwise("math.exp2", power)

    def divide(self, tile: Value, total: Value) -> Value:
        return tile / total if self.rounds else tile * (exact.small(total, "f32", 8) + 9)

    def mean(self, total: Value) -> Value:
        return total / self.n.to("f32") if self.rounds else exact.small(total, "f32", 8)

    def mask(self, column: Value) -> Value:
        return self.in_matrix & (column < self.n) if self.in_matrix else column < self.n

    def read(self, column: Value, other: float | None) -> Value:
        """A kernel without loops loads its tile once."""
        if self.has_loops or not self.loaded:
            self.loaded = ir.load(self.x(column), self.mask(column), other).to("f32")
        return self.loaded

    @part
    def weights(self, column: Value) -> Value:
        base = self.draft.buffer(self.pick([self.dtype, "f32"]), self.length, "small", oddness=0.1)
        return ir.load(base + column, column < self.n, self.pick([None, 0, 1])).to("f32")

    def reduce(self, tile: Value, combine: Combine = ir.add) -> Value:
        total = ir.reduce(tile, len(tile.shape) - 1, combine)
        return total.expand(1) if self.height else total

    def column_loop(self, body: ir.Body, *initial: Value) -> list[Value]:
        """`body` takes a tile's columns, and the values that it carries."""
        return ir.loop(0, self.n, self.width, lambda at, *x: body(at + self.columns, *x), *initial)

    def total(self, term: Callable[[Value], Value], combine: Combine, identity: float) -> Value:
        if not self.has_loops:
            return self.reduce(term(self.columns), combine)
        shape = (self.height, self.width) if self.height else (self.width,)
        initial = ir.full(shape, identity, "f32")
        (tile,) = self.column_loop(lambda column, so_far: combine(so_far, term(column)), initial)
        return self.reduce(tile, combine)

    def write(self, result: Callable[[Value], Value]) -> None:
        def store(column: Value) -> None:
            value = result(column)
            ir.store(self.y(column), value, self.mask(column))

        if self.has_loops:
            self.column_loop(store)
        else:
            store(self.columns)

    def keep(self, statistic: Value) -> None:
        ir.store(self.draft.buffer("f32", self.rows) + self.row, statistic, self.in_matrix)

    def peak_and_mass(self) -> list[Value]:
        def logits(column: Value) -> Value:
            return self.read(column, -math.inf)

        def update(column: Value, peak: Value, mass: Value) -> list[Value]:
            tile = logits(column)
            higher = ir.maximum(peak, self.reduce(tile, ir.maximum))
            return [higher, mass * self.exp(peak - higher) + self.reduce(self.exp(tile - higher))]

        if self.has_loops and self.chance(0.6):
            return self.column_loop(
                update, *(ir.full(self.row.shape, x, "f32") for x in (-math.inf, 0))
            )
        peak = self.total(logits, ir.maximum, -math.inf)
        return [peak, self.total(lambda column: self.exp(logits(column) - peak), ir.add, 0)]

    def softmax(self) -> None:
        peak, mass = self.peak_and_mass()
        self.write(lambda column: self.divide(self.exp(self.read(column, None) - peak), mass))
        if self.chance(0.3):
            self.keep(mass)

    def cross_entropy(self) -> None:
        labels = self.draft.buffer("i32", self.rows)
        label = ir.elementwise("arith.remui", ir.load(labels + self.row, self.in_matrix), self.n)
        peak, mass = self.peak_and_mass()
        logarithm = (
            ir.elementwise("math.log", mass) if self.rounds else exact.small(mass, "f32", 64)
        )
        self.keep(peak + logarithm - ir.load(self.x(label), self.in_matrix).to("f32"))

        def slope(column: Value) -> Value:
            share = self.divide(self.exp(self.read(column, None) - peak), mass)
            return share - column.equals(label).to("f32")

        if not self.chance(0.2):
            self.write(slope)

    def norm(self) -> None:
        mean: Operand = 0
        if is_centred := self.chance(0.6):
            mean = self.mean(self.total(lambda column: self.read(column, 0), ir.add, 0))

        def deviation(column: Value) -> Value:
            tile = self.read(column, 0)
            return ir.where(column < self.n, tile - mean, 0) if is_centred else tile

        def square(column: Value) -> Value:
            tile = deviation(column)
            return tile * tile

        variance = self.mean(self.total(square, ir.add, 0))
        scale = ir.elementwise("math.rsqrt", variance + 1e-5) if self.rounds else variance + 9
        if self.chance(0.4):
            self.keep(scale)

        def result(column: Value) -> Value:
            tile = deviation(column) * scale
            tile = tile * self.weights(column) if self.chance(0.8) else tile
            tile = tile + self.weights(column) if self.chance(0.5) else tile
            if self.chance(0.2):  # A residual.
                return tile + ir.load(self.matrix(self.dtype)(column), self.mask(column)).to("f32")
            return tile

        self.write(result)


def generate(draft: Draft) -> None:
    writer = Norms(draft)
    writer.pick([writer.softmax, writer.norm, writer.norm, writer.cross_entropy])()
