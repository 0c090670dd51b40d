"""Whole matmuls of odd sizes, in the ways that people write them."""

from fuzz import exact
from fuzz.combining import ANY_IMPRECISE_ACC, COMMON_OPERAND_TYPES, F32_PRECISIONS, OPERAND_TYPES
from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.ir import Operand, Value
from suite.matrix import Matrix, in_bands, pitch_of, sum_type
from utils.dtypes import bit_width, is_float


class DotOperand(Writer):
    """A or B. Its lines are the result's rows or columns, and its other axis is K."""

    def __init__(self, matmul: "Matmul", side: int) -> None:
        super().__init__(matmul.draft)
        self.matmul, self.side = matmul, side
        dtype = matmul.dtypes[side]
        self.runs_along_depth = not self.chance(0.4 if bit_width(dtype) == 16 else matmul.oddness)
        lines, depth = matmul.sizes[side], matmul.sizes[2]
        self.base, self.pitch = matmul.matrix(dtype, *self.as_stored(lines, depth))
        self.style = self.pick(["carried", "carried", "masks", "blocks", "descriptors"])
        self.wrap = self.pick(["", "", "remainder", "select"]) if self.style == "carried" else ""

    def as_stored(self, line: int, depth: int) -> tuple[int, int]:
        return (line, depth) if self.runs_along_depth else (depth, line)

    def lines(self) -> Value:
        return self.matmul.corner[self.side] + ir.arange(self.matmul.tile[self.side])

    def depths(self, first: Operand) -> Value:
        return (ir.arange(self.matmul.tile[2]) + first).expand(self.side)

    def start(self) -> Value:
        """What the loop carries."""
        if self.style != "carried":
            return self.base
        lines, bound = self.lines(), self.matmul.bounds[self.side]
        if self.wrap:
            lines = lines % bound if self.wrap == "remainder" else ir.where(lines < bound, lines, 0)
        lines, depths = lines.expand(1 - self.side), self.depths(self.matmul.first)
        if self.runs_along_depth:
            return self.base + (lines * self.pitch + depths)
        return self.base + (depths * self.pitch + lines)

    def advance(self, carried: Value, step: int) -> Value:
        if self.style != "carried":
            return carried
        return carried + (step if self.runs_along_depth else self.pitch * step)

    def load(self, carried: Value, depth: Value) -> Value:
        matmul, side = self.matmul, self.side
        if self.style == "carried":
            mask = self.depths(0) < matmul.bounds[2] - depth
            if not self.wrap:
                mask = mask & (self.lines().expand(1 - side) < matmul.bounds[side])
            return ir.load(carried, mask, 0)
        first, second = self.as_stored(side, 2)
        corner = [*matmul.corner, depth]
        shape = matmul.bounds[first], matmul.bounds[second]
        tile = matmul.tile[first], matmul.tile[second]
        matrix = Matrix(self.base, shape, self.pitch, tile, self.style)
        loaded = matrix.load(corner[first], corner[second])
        return loaded if self.runs_along_depth == (side == 0) else loaded.permute(1, 0)


class Matmul(Writer):
    """`sizes`, `bounds` and `tile` give M, N and K."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        # One odd detail costs a kernel its tensor maps, so half of them have none.
        self.oddness = self.pick([0, 0.4])
        left = self.pick(OPERAND_TYPES if self.oddness else COMMON_OPERAND_TYPES)
        is_mixed = left in exact.FLOAT8S and self.chance(self.oddness)
        self.dtypes = left, self.pick(exact.FLOAT8S) if is_mixed else left
        depths = {8: [32, 64, 128], 16: [16, 32, 64], 32: [16, 32], 64: [16]}[bit_width(left)]
        heights = [16, 32, 64] if self.oddness else [64, 64, 128]
        self.tile = [self.pick(heights), self.pick([16, 32, 64]), self.pick(depths)]
        counts = [self.pick([1, 1, 2, 3]), self.pick([1, 1, 2, 3]), self.pick([1, 2, 3, 5, 9])]
        counts[2] = min(counts[2], 3) if self.tile[2] > 32 else counts[2]
        self.sizes = [
            count * side - self.pick([0, 0, 8, 1, 13])
            for count, side in zip(counts, self.tile, strict=True)
        ]
        self.bounds = [draft.size(size) for size in self.sizes]
        # The programs along z take turns along K, and add their results with atomics.
        self.splits = 2 if self.chance(0.15) else 1
        if self.chance(0.5):
            draft.case.grid = (counts[0] * counts[1], 1, self.splits)
            width = (self.bounds[1] + (self.tile[1] - 1)) // self.tile[1]
            programs = [ir.program_id() // width, ir.program_id() % width]
            if self.chance(0.5):
                height = (self.bounds[0] + (self.tile[0] - 1)) // self.tile[0]
                programs = list(in_bands(height, width, self.pick([2, 8]), self.chance(0.5)))
        else:
            draft.case.grid = (counts[0], counts[1], self.splits)
            programs = [ir.program_id("x"), ir.program_id("y")]
        self.corner = [program * side for program, side in zip(programs, self.tile, strict=False)]
        self.first: Operand = ir.program_id("z") * self.tile[2] if self.splits > 1 else 0

    @part
    def matrix(self, dtype: str, rows: int, columns: int) -> tuple[Value, Value]:
        """A buffer that ends with its last row, and its pitch."""
        pitch = pitch_of(columns - 1)
        if self.chance(self.oddness):
            pitch = columns + self.pick([0, 1, 2, 4])
        count = (rows - 1) * pitch + columns
        return self.draft.buffer(dtype, count, "small", self.oddness / 4), self.draft.size(pitch)

    @part
    def operand(self, side: int) -> DotOperand:
        return DotOperand(self, side)

    def accumulate(self) -> Value:
        a, b = self.operand(0), self.operand(1)
        dtype, step = self.dtypes[0], self.tile[2] * self.splits
        precision = self.pick(F32_PRECISIONS) if dtype == "f32" and self.oddness else "tf32"
        wide = "f16" if dtype == "f16" and self.chance(0.15) else sum_type(dtype)
        counts_trips = self.splits == 1 and self.chance(0.5)

        def body(counter: Value, acc: Value, left: Value, right: Value) -> list[Value]:
            depth = counter * step if counts_trips else counter
            operands = a.load(left, depth), b.load(right, depth)
            acc = ir.dot(
                *operands, acc, precision, 0 if self.chance(self.oddness) else ANY_IMPRECISE_ACC
            )
            return [acc, a.advance(left, step), b.advance(right, step)]

        initial = ir.full(tuple(self.tile[:2]), 0, wide), a.start(), b.start()
        if counts_trips:
            return ir.loop(0, (self.bounds[2] + (step - 1)) // step, 1, body, *initial)[0]
        return ir.loop(self.first, self.bounds[2], step, body, *initial)[0]

    @part
    def finish(self, acc: Value) -> None:
        dtype = "i32" if acc.dtype == "i32" else "f32"
        if self.splits == 1:
            dtype = self.pick([dtype, dtype, "f16", "bf16", "i8", "f8E4M3FN"])
        base, pitch = self.matrix(dtype, *self.sizes[:2])
        style = self.pick(["masks", "masks", "masks", "blocks", "descriptors"])
        c = Matrix(base, (self.bounds[0], self.bounds[1]), pitch, acc.shape, style)
        if self.chance(0.3):
            columns = self.corner[1] + ir.arange(self.tile[1])
            bias = self.draft.buffer(acc.dtype, self.sizes[1], "small")
            acc = acc + ir.load(bias + columns, columns < self.bounds[1])
        if self.splits > 1:
            pointers, mask = c.pointers(*self.corner)
            ir.atomic("fadd" if is_float(dtype) else "add", pointers, acc, mask)
            return
        if self.chance(0.2):
            acc = acc + exact.whole_to(c.load(*self.corner), acc.dtype)
        c.store(self.corner[0], self.corner[1], exact.whole_to(acc, dtype))


def generate(draft: Draft) -> None:
    matmul = Matmul(draft)
    matmul.finish(matmul.accumulate())
