"""Kernels that reduce the columns of a strided matrix, with a program for each strip of them."""

from fuzz import exact
from fuzz.draft import Draft, Writer, part
from fuzz.rows import FLOAT_COMBINERS, INTEGER_COMBINERS
from suite import ir
from suite.ir import Operand, Value
from utils.dtypes import is_float


class Columns(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.stored = self.pick(["f32", "f32", "f16", "f16", "bf16", "f64", *exact.INTEGERS])
        self.dtype = "f32" if self.stored in ("f16", "bf16") else self.stored
        self.dtype = "i32" if self.stored in ("i8", "i16") else self.dtype
        combiners = FLOAT_COMBINERS if is_float(self.dtype) else INTEGER_COMBINERS
        self.combine, self.identity = self.pick(combiners) if self.chance(0.4) else combiners[0]
        self.choose_sizes()
        self.m, self.n = draft.size(self.rows), draft.size(self.columns)
        start, steps = ir.program_id() * self.width, ir.arange(self.width)
        self.column = start + steps
        self.across = start + steps.expand(0) if self.chance(0.2) else self.column.expand(0)
        self.index_type = self.pick(["i32", "i32", "i32", "i64"])

    @part
    def choose_sizes(self) -> None:
        self.height = self.pick([2, 4, 8, 16, 32, 32, 64])
        self.width = min(self.pick([8, 16, 32, 32, 64, 64, 128, 256]), 4096 // self.height)
        strips, self.trips = self.pick([1, 2, 3, 5, 9]), self.pick([1, 2, 3, 5])
        if self.chance(0.1):  # Enough programs to fill a GPU.
            self.height, self.width = self.pick([2, 4]), self.pick([8, 16, 32])
            strips, self.trips = self.pick([257, 515, 1030]), self.pick([1, 2])
        elif self.height * self.width > 1024:
            strips, self.trips = min(strips, 3), min(self.trips, 3)
        self.rows = self.trips * self.height - self.choices.below(self.height)
        self.columns = strips * self.width - self.pick([3, 1, 0, 2, 4, self.width // 2 + 1])
        # The programs along y take turns at the tiles, and each leaves a row of results.
        self.splits = 2 if self.trips > 1 and self.chance(0.15) else 1
        self.draft.case.grid = (strips, self.splits, 1)

    @part
    def matrix(self) -> tuple[Value, Value]:
        """A buffer that ends with its last row, and its pitch."""
        gap = self.pick([1, 2, 3, 16 - self.columns % 16]) if self.chance(0.3) else 0
        count = self.rows * (self.columns + gap) - gap
        base = self.draft.buffer(self.stored, count, "tailed" if is_float(self.dtype) else "plain")
        return base, (self.draft.size(self.columns + gap) if gap else self.n).to(self.index_type)

    def down(self, first: Operand) -> Value:
        if self.chance(0.5):
            return ir.arange(self.height).expand(1) + first
        return (ir.arange(self.height) + first).expand(1)

    def at(self, matrix: tuple[Value, Value], row: Value) -> Value:
        base, start = matrix[0], row.to(self.index_type) * matrix[1]
        if self.chance(0.5):
            return base + (start + self.across.to(self.index_type))
        return base + start + self.across

    @part
    def terms(self, pointers: Value, row: Value) -> Value:
        mask = (row < self.m) & (self.across < self.n)
        pads_with_identity = is_float(self.dtype) or self.identity == 0
        tile = ir.load(pointers, mask, self.identity if pads_with_identity else 0).to(self.dtype)
        form = self.pick(["plain"] * 5 + ["product", "by row", "by column", "copied", "cleared"])
        if form == "copied":
            ir.store(self.at(self.matrix(), row), tile, mask)
        elif form == "cleared":
            ir.store(pointers, 0, mask)
        elif form == "product":
            tile = tile * ir.load(self.at(self.matrix(), row), mask).to(self.dtype)
        elif form == "by row":
            weights = self.draft.buffer(self.dtype, self.rows, "small")
            tile = tile * ir.load(weights + row, row < self.m)
        elif form == "by column":
            means = self.draft.buffer(self.dtype, self.columns, "small")
            tile = tile - ir.load(means + self.across, self.across < self.n)
        if form in ("plain", "copied", "cleared") and pads_with_identity:
            return tile
        return ir.where(mask, tile, self.identity)

    def totals(self) -> Value:
        x = self.matrix()
        if self.trips == 1 and self.chance(0.5):
            row = self.down(0)
            return ir.reduce(self.terms(self.at(x, row), row), 0, self.combine)
        reduces_each_tile, step = self.chance(0.25), self.height * self.splits

        def body(counter: Value, so_far: Value, *carried: Value) -> list[Value]:
            row = self.down(counter)
            tile = self.terms(carried[0] if carried else self.at(x, row), row)
            tile = ir.reduce(tile, 0, self.combine) if reduces_each_tile else tile
            return [self.combine(so_far, tile), *(pointers + x[1] * step for pointers in carried)]

        first = ir.program_id("y") * self.height if self.splits > 1 else 0
        shape = (self.width,) if reduces_each_tile else (self.height, self.width)
        carried = [self.at(x, self.down(first))] if self.chance(0.3) else []
        initial = ir.full(shape, self.identity, self.dtype)
        total = ir.loop(first, self.m, step, body, initial, *carried)[0]
        return total if reduces_each_tile else ir.reduce(total, 0, self.combine)


def generate(draft: Draft) -> None:
    writer = Columns(draft)
    totals, column = exact.unsigned_zeros(writer.totals()), writer.column
    y = draft.buffer(writer.dtype, writer.columns * writer.splits, "small")
    if writer.combine is ir.add and writer.chance(0.2):
        ir.atomic("fadd" if totals.is_float else "add", y + column, totals, column < writer.n)
    else:
        y = y + ir.program_id("y") * writer.n if writer.splits > 1 else y
        ir.store(y + column, totals, column < writer.n)
