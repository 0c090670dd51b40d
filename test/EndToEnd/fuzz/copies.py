"""Kernels that combine and transpose strided matrices, with a program for each tile."""

from fuzz import exact
from fuzz.arithmetic import Arithmetic
from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.case import ceil_div
from suite.ir import Value
from utils.dtypes import bit_width


class Copies(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.dtype = self.pick(exact.NUMBERS)
        self.tile = [self.pick([2, 8, 16, 32, 64]), self.pick([2, 8, 32, 32, 64])]
        counts = [self.choices.between(1, 3), self.choices.between(1, 3)]
        # In a grid of a thousand programs, neighbours along x share a block.
        self.is_large = bit_width(self.dtype) > 8 and self.chance(0.25)
        if self.is_large:
            factor = self.pick([2, 2, 4])
            self.tile = [512 * 8 // bit_width(self.dtype) // factor, self.pick([2, 2, 4])]
            blocks = self.pick([4, 5, 7])
            counts = [blocks * factor + self.pick([0, 1]), ceil_div(256, blocks)]
        elif self.chance(0.15):  # A tile that changes its layout in several rounds.
            self.tile, counts = [self.pick([128, 256]), self.pick([64, 128])], [1, 1]
        self.sizes = [
            max(count * side - self.pick([0, 1, 2, 4, side // 2 + 1]), 1)
            for count, side in zip(counts, self.tile, strict=True)
        ]
        self.bounds = [draft.size(size) for size in self.sizes]
        self.starts = [at * side for at, side in zip(self.corner(*counts), self.tile, strict=True)]
        self.expands_first = self.chance(0.5)

    def index(self, axis: int, position: int) -> Value:
        """The coordinates along one of the matrix's axes, which a tile has at `position`."""
        start, steps = self.starts[axis], ir.arange(self.tile[axis])
        if self.expands_first:
            return start + steps.expand(1 - position)
        return (start + steps).expand(1 - position)

    def corner(self, rows: int, columns: int) -> list[Value]:
        grids = [(rows, columns, 1), (columns, rows, 1), (1, rows, columns), (rows * columns, 1, 1)]
        kind = 0 if self.is_large else self.choices.below(len(grids))
        self.draft.case.grid = grids[kind]
        if kind < 3:
            return [ir.program_id(axis) for axis in ["xy", "yx", "yz"][kind]]
        width = (self.bounds[1] + (self.tile[1] - 1)) // self.tile[1]
        return [ir.program_id() // width, ir.program_id() % width]

    @part
    def matrix(self, dtype: str, inner: int, order: list[int]) -> tuple[Value, Value]:
        """The addresses and the mask of a tile with its axes in `order`, in a new buffer."""
        index = {axis: self.index(axis, order.index(axis)) for axis in order}
        outer, gap = 1 - inner, self.pick([0, 0, 0, 1, 2, 16 - self.sizes[inner] % 16])
        pitch = self.draft.size(self.sizes[inner] + gap) if gap else self.bounds[inner]
        count = self.sizes[outer] * (self.sizes[inner] + gap) - gap
        base = self.draft.buffer(dtype, count, self.pick(["plain", "wild"]))
        mask = (index[0] < self.bounds[0]) & (index[1] < self.bounds[1])
        if self.chance(0.15):
            return base + index[outer].to("i64") * pitch.to("i64") + index[inner], mask
        if self.chance(0.5):
            return base + (index[outer] * pitch + index[inner]), mask
        return base + index[outer] * pitch + index[inner], mask

    def operand(self, dtype: str) -> Value:
        if not self.chance(0.5):
            return ir.load(*self.matrix(dtype, self.pick([1, 0]), [0, 1]))
        axis = self.choices.below(2)
        index = self.index(axis, axis)
        return ir.load(
            self.draft.buffer(dtype, self.sizes[axis]) + index, index < self.bounds[axis]
        )


def generate(draft: Draft) -> None:
    writer, arithmetic = Copies(draft), Arithmetic(draft)
    tile = ir.load(*writer.matrix(writer.dtype, writer.pick([1, 1, 0]), [0, 1]))
    for _ in draft.choices.repeat(0, 1 if writer.is_large else 2):
        tile = arithmetic.combine(tile, writer.operand(tile.dtype))
    dtype = writer.pick(exact.NUMBERS) if writer.chance(0.3) else writer.dtype
    tile = arithmetic.convert(tile, dtype)
    order = writer.pick([[0, 1], [1, 0]])
    pointers, mask = writer.matrix(dtype, 0 if writer.is_large else writer.pick([0, 1]), order)
    ir.store(pointers, tile.permute(1, 0) if order[0] else tile, mask)
