"""Loops that take a short row, a column or a scalar at a time, as recurrences do."""

from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.ir import Value

# Each program has so many rows of each matrix, and the loop starts in the middle of them.
ROWS = 512


class Matrix:
    """A program's part of a buffer, which the loop walks down or across."""

    def __init__(self, writer: "Recurrence", shape: ir.Shape) -> None:
        pick, draft = writer.pick, writer.draft
        self.dtype = pick(["i32", "i32", "i16", "i8", "i64"])
        length = shape[0] if shape else 1
        # Columns that are short of a whole walk overlap those of later iterations.
        across = pick([8, 16, 32, ROWS, ROWS]) if shape and writer.chance(0.3) else 1
        self.advance = 1 if across > 1 else length + pick([0, 0, 1, 16])
        count = ROWS * max(self.advance, length)
        self.buffer = draft.buffer(self.dtype, count * draft.programs)
        self.start = self.buffer + (ir.program_id() * count + ROWS // 2 * self.advance)
        self.advance *= pick([1, 1, -1])
        if shape:
            self.start = self.start + ir.arange(length) * (min(across, ROWS // 4))
        # What the loop carries for it: nothing, the pointers, or a row number that wraps around.
        self.carries = pick([None, None, None, "pointers", "pointers", "row"])
        self.jump = pick([1, 16, 48, 64, 128])

    def at(self, counter: Value) -> Value:
        return self.start + counter * self.advance

    def begin(self, first: Value) -> Value:
        return first.to("i8") if self.carries == "row" else self.at(first)

    def locate(self, carried: Value) -> Value:
        return self.at(carried.to("i32")) if self.carries == "row" else carried

    def proceed(self, carried: Value, step: int) -> Value:
        return carried + (-self.jump if self.carries == "row" else self.advance * step)


class Recurrence(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.choose_sizes()
        shapes = [(), (self.width,), (self.width,), (self.height,)]
        self.inputs = [Matrix(self, self.pick(shapes)) for _ in range(self.pick([1, 2, 3]))]
        self.output = Matrix(self, (self.width,))

    @part
    def choose_sizes(self) -> None:
        self.height, self.width = self.pick([2, 8, 16]), self.pick([4, 16, 32, 64])
        self.first, self.step = self.pick([0, 0, 0, 3, -2]), self.pick([1, 1, 1, 2, 3])
        self.length = min(self.pick([0, 1, 7, 8, 9, 16, 17, 33, 70]) * self.step, 70)
        self.draft.case.grid = (self.pick([1, 2, 3]), 1, 1)

    @part
    def end(self) -> Value:
        end = self.draft.size(self.first + self.length)
        end = ir.minimum(end, self.first + self.pick([8, 14, 16, 32])) if self.chance(0.5) else end
        return end.to(self.pick(["i32", "i64"]))

    @part
    def read(self, pointers: Value, counter: Value) -> Value:
        """What an iteration loads, as an operand of the state."""
        mask = None
        if self.chance(0.4):
            indices = counter.to("i32")
            indices = indices + ir.arange(pointers.shape[0]) if pointers.shape else indices
            mask = indices < self.draft.size(self.pick([0, 5, 16, 40]))
        values = ir.load(pointers, mask, self.pick([None, 0, 7]) if mask else None).to("i32")
        if not values.shape:
            return values
        return values.expand(0 if values.shape == (self.width,) else 1)

    @part
    def write(self, state: Value, counter: Value, places: dict[Matrix, Value]) -> None:
        """Stores nothing, a row of results, or one that this or a later iteration loads."""
        targets = [matrix for matrix in self.inputs if matrix.start.shape == (self.width,)]
        row = ir.reduce(state, 0)
        if targets and self.chance(0.3):
            ir.store(self.pick(targets).at(counter + self.pick([0, 0, 1, 9, 40])), row)
        elif targets and self.chance(0.3):
            ir.store(places[self.pick(targets)], row)
        elif self.chance(0.7):
            ir.store(self.output.at(counter), row)

    def run(self) -> Value:
        end = self.end()
        first = ir.full((), self.first, end.dtype)
        carried = [matrix for matrix in self.inputs if matrix.carries]

        def body(counter: Value, state: Value, *values: Value) -> list[Value]:
            own = dict(zip(carried, values, strict=True))
            places = {m: m.locate(own[m]) if m in own else m.at(counter) for m in self.inputs}
            for place in places.values():
                state = state * 3 + self.read(place, counter)
            self.write(state, counter, places)
            return [state, *(matrix.proceed(own[matrix], self.step) for matrix in carried)]

        state = ir.offsets(self.height, self.width)
        return ir.loop(first, end, self.step, body, state, *(m.begin(first) for m in carried))[0]


def generate(draft: Draft) -> None:
    writer = Recurrence(draft)
    state, count = writer.run(), writer.height * writer.width
    y = draft.buffer("i32", count * draft.programs)
    ir.store(y + ir.program_id() * count + ir.offsets(writer.height, writer.width), state)
