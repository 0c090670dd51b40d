"""Kernels whose loops feed tensor cores: plain, chained and conditional dots of small integers."""

from collections.abc import Callable

from fuzz import exact
from fuzz.combining import ANY_IMPRECISE_ACC, COMMON_OPERAND_TYPES
from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.ir import Operand, Shape, Value
from suite.matrix import Matrix, sum_type
from utils.dtypes import bit_width

SIDE = 256  # No tile of the input goes past this row or column.
ROWS, COLUMNS = 192, 64  # Of the room for one result.

# Takes the number of a trip.
DotOperand = Callable[[Operand], Value]


def dot(a: Value, b: Value, acc: Value) -> Value:
    return ir.dot(a, b, acc, "tf32", ANY_IMPRECISE_ACC)


class DotLoops(Writer):
    """One odd detail costs a kernel its tensor maps, so `oddness` keeps them rare in some."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.dtype = self.pick(COMMON_OPERAND_TYPES)
        self.oddness = self.pick([0, 0, 0.05, 0.2])
        self.height = self.pick([16, 32, 64, 64, 64, 64, 128, 128, 128])
        draft.case.grid = (self.pick([1, 1, 2, 3, 5]), 1, 1)
        pitch = self.pick([SIDE] * 6 + [SIDE + 8, SIDE + 1])
        self.x = draft.buffer(self.dtype, SIDE * pitch, "small", self.oddness)
        self.scratch = self.own(self.dtype)
        self.pitch = draft.scalar(pitch)
        self.size = draft.scalar(self.pick([SIDE, 112, 80, 75, 27]))
        self.trips = draft.scalar(self.pick([1, 0, 2, 3, 4, 6]))
        self.places = [ir.program_id()]  # Each between 0 and 4.

    def own(self, dtype: str) -> Value:
        """This program's share of a new buffer."""
        base = self.draft.buffer(dtype, self.draft.programs * ROWS * COLUMNS, "small", self.oddness)
        return base + ir.program_id() * (ROWS * COLUMNS)

    def any_of(self, *operands: Operand) -> Operand:
        return self.pick(operands)

    def extent(self) -> int:
        return self.pick([32, 32, 64] if bit_width(self.dtype) == 8 else [16, 16, 16, 32, 32, 64])

    def zeros(self, *shape: int) -> Value:
        return ir.full(shape, 0, sum_type(self.dtype))

    def shrunk(self, acc: Value) -> Value:
        return exact.small(acc.to("i32"), self.dtype, 2)

    # Operands

    @part
    def origin(self) -> Operand:
        if self.chance(self.oddness):
            loaded = ir.load(self.x + self.pick(self.places)).to("i32")
            return self.any_of(3, (loaded + 2) * 8, 32 - self.places[-1] * 8)
        return self.any_of(0, 16, self.pick(self.places) * 16)

    def index(self, offsets: Operand) -> Value:
        """Loaded numbers from 0 to 3."""
        return ir.load(self.x + offsets).to("i32") & 3

    @part
    def gather(self, shape: Shape, trip: Operand) -> Value:
        """Rows that loaded indices pick: one by one, or a page at a time."""
        rows = ir.arange(shape[0])
        if self.chance(0.5):
            rows = rows + self.index(self.any_of(trip, 0) + ir.arange(shape[0])) * 16
        else:
            rows = rows + self.index(self.any_of(trip, self.index(trip))) * 16
        return ir.load(self.x + rows.expand(1) * self.pitch + (ir.arange(shape[1]) + trip * 16))

    @part
    def load_block(self, shape: Shape, trip: Operand) -> Value:
        """A tile of the input. Each trip moves it along its shorter axis."""
        if self.chance(0.12):
            return self.gather(shape, trip)
        corner = [self.origin(), self.origin()]
        axis = min(self.choices.order(2), key=lambda axis: shape[axis])
        corner[axis] = corner[axis] + trip * min(shape[axis], 16)
        style = self.pick(["masks", "masks", "blocks", "descriptors"])
        matrix = Matrix(self.x, (self.size, self.size), self.pitch, shape, style)
        if not self.chance(0.4):
            return matrix.load(*corner)
        if self.chance(0.3):  # The other axis wraps around, in place of a mask.
            indices = [ir.arange(size) + start for size, start in zip(shape, corner, strict=True)]
            indices[1 - axis] = indices[1 - axis] % self.size
            return ir.load(self.x + indices[0].expand(1) * self.pitch + indices[1])
        pointers, mask = matrix.pointers(*corner)
        return ir.load(pointers, mask, 1) if self.chance(self.oddness) else ir.load(pointers)

    @part
    def read(self, shape: Shape, trip: Operand, depth_axis: int) -> Value:
        runs_along_depth = self.chance(0.5 if self.dtype in ("f16", "bf16") else 1 - self.oddness)
        is_transposed = runs_along_depth == (depth_axis == 0)
        tile = self.load_block(shape[::-1] if is_transposed else shape, trip)
        if self.chance(0.2):
            tile = 0 - tile
        return tile.permute(1, 0) if is_transposed else tile

    @part
    def dot_operand(self, shape: Shape, depth_axis: int) -> DotOperand:
        if not self.chance(0.2):
            return lambda trip: self.read(shape, trip, depth_axis)
        if self.chance(0.5):
            kept = self.read(shape, 0, depth_axis)
        else:
            kept = ir.load(self.scratch + ir.offsets(*shape))
        return lambda _: kept

    def dot_step(self, rows: int, columns: int) -> Callable[[Operand, Value], Value]:
        """Returns a function that adds one iteration's dot to an accumulator."""
        depth = self.extent()
        left, right = self.dot_operand((rows, depth), 1), self.dot_operand((depth, columns), 0)
        return lambda trip, acc: dot(left(trip), right(trip), acc)

    # Loops

    def body(self, columns: int) -> Callable[[Value, Value], Value]:
        rows, width = self.height, self.extent()
        kind = self.pick(
            ["plain"] * 4
            + ["left"] * 4
            + ["right", "added", "twice", "sometimes", "beside", "scaled", "biased", "copied"]
        )
        if kind == "left":
            scores, values = self.dot_step(rows, width), self.dot_operand((width, columns), 0)

            def attend(trip: Value, acc: Value) -> Value:
                weights = scores(trip, self.zeros(rows, width))
                if self.chance(0.5):
                    signs = (ir.reduce(weights, 1, ir.maximum).to("i32") & 2) - 1
                    acc = acc * signs.to(acc.dtype).expand(1)
                return dot(self.shrunk(weights), values(trip), acc)

            return attend
        if kind == "right":
            left, right = self.dot_operand((rows, 64), 1), self.dot_step(64, columns)
            zeros = self.zeros(64, columns)
            return lambda trip, acc: dot(left(trip), self.shrunk(right(trip, zeros)), acc)
        add = self.dot_step(rows, columns)
        if kind == "added":
            return lambda trip, acc: add(trip, self.zeros(rows, columns)) - acc
        if kind == "scaled":

            def scale(trip: Value, acc: Value) -> Value:
                scales = ir.load(self.x + trip * self.pitch + ir.arange(rows)).to(acc.dtype)
                return add(trip, self.zeros(rows, columns)) * scales.expand(1) + acc

            return scale
        if kind == "biased":
            return lambda trip, acc: add(trip, acc + self.bias(acc, trip))
        if kind == "copied":

            def store_beside(trip: Value, acc: Value) -> Value:
                ir.store(self.scratch + ir.offsets(rows, columns), self.load_block(acc.shape, trip))
                return add(trip, acc)

            return store_beside
        if kind == "twice":
            again = self.dot_step(rows, columns)
            return lambda trip, acc: again(trip, add(trip, acc))
        if kind == "sometimes":
            return lambda trip, acc: ir.when((trip & 1) < 1, lambda: add(trip, acc), acc)[0]
        if kind == "beside":
            return lambda trip, acc: add(self.counted(trip), acc)
        return add

    def bias(self, acc: Value, trip: Value) -> Value:
        return self.load_block(acc.shape, trip).to("i32").to(acc.dtype)

    def counted(self, number: Value) -> Value:
        """`number`, by way of a loop that stores each count."""
        last = self.scratch + (ROWS * COLUMNS - 1)
        ir.loop(0, number, 1, lambda count: ir.store(last, count))
        return number

    @part
    def k_loop(self, acc: Value) -> Value:
        body = self.body(acc.shape[1])
        if self.chance(0.1):
            return body(self.pick(self.places), acc)
        stop = self.any_of(self.trips, self.trips, 3, self.pick(self.places))
        return ir.loop(self.pick([0, 0, 0, 1]), stop, 1, body, acc)[0]

    @part
    def store(self, base: Value, row: Operand, acc: Value) -> None:
        style = self.pick(["masks", "masks", "descriptors"])
        shapes: list[tuple[Operand, Operand]] = [
            (ROWS, COLUMNS),
            (self.size, COLUMNS),
            (ROWS, self.size),
        ]
        shape = self.pick(shapes)
        Matrix(base, shape, COLUMNS, acc.shape, style).store(row, 0, acc.to("i32"))

    def result(self, base: Value) -> None:
        zeros = self.zeros(self.height, self.pick([8, 16, 32, 32, 64]))

        def finish(row: Operand, acc: Value) -> Value:
            acc = self.k_loop(acc)
            if self.chance(0.2):
                ir.store(self.scratch + ir.offsets(*acc.shape), self.shrunk(acc))
            self.store(base, row, acc)
            return acc

        def repeat(count: Value, acc: Value) -> Value:
            self.places.append(count)
            acc = finish(count * 16, self.pick([acc, zeros]))
            self.places.pop()
            return acc

        if self.chance(0.25):
            ir.loop(0, ir.minimum(self.trips, 2), 1, repeat, zeros)
        elif self.chance(0.15):
            ir.when((ir.program_id() & 1) < 1, lambda: finish(0, zeros), zeros)
        else:
            finish(0, zeros)


def generate(draft: Draft) -> None:
    writer = DotLoops(draft)
    for _ in draft.choices.repeat(1, 2 if writer.chance(0.4) else 1):
        writer.result(writer.own(writer.pick(["i32", "i8", "i16", "f16", "f32"])))
