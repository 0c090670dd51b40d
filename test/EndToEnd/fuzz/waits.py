"""Kernels whose programs wait for each other: barriers, hand-overs, look-back scans and locks.

None can hang a GPU that starts its blocks in order and holds REACH of them, since no program
waits for one that is further ahead. Every chip that the cases run on does, with any block size.
"""

from collections.abc import Callable

import numpy as np

from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.case import Buffer
from suite.ir import Operand, Value

REACH = 48
VOLATILE = " {isVolatile = true}"


def number(value: int) -> Value:
    return ir.full((), value, "i32")


class Waits(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.choose_sizes()
        self.scope = self.pick(["gpu", "gpu", "sys"])
        self.id = self.identify()
        self.lanes = ir.arange(self.width)

    @part
    def choose_sizes(self) -> None:
        # The large grids fill a GPU, or pass what it holds, and so take the dense variants.
        self.is_large = self.chance(0.15)
        counts = [150, 300, 600, 1100, 2200] if self.is_large else [2, 3, 6, 12, 22, 34, REACH]
        self.count = self.pick(counts)
        self.width = self.pick([16, 32] if self.is_large else [16, 32, 64, 256, 1024])
        rows = 2 if self.count % 2 == 0 and self.chance(0.2) else 1
        self.draft.case.grid = (self.count // rows, rows, 1)

    @part
    def identify(self) -> Value:
        """The program's place in the order in which they start."""
        if self.chance(0.25):
            return ir.atomic("add", self.zeros(1), 1, how=f"relaxed, {self.scope}")
        return ir.program_id() + ir.program_id("y") * ir.num_programs()

    def zeros(self, count: int) -> Value:
        return self.draft.case.add(Buffer("i32", np.broadcast_to(0, count)), 16)

    def slots(self) -> Callable[[Value], Value]:
        """Gives the addresses of each program's tile in a new buffer."""
        base = self.draft.buffer("i32", self.count * self.width)
        return lambda owner: base + owner * self.width + self.lanes

    # What programs do between their waits, each of which tempts the compiler to take more room.

    def row_statistic(self) -> Value:
        """Reads a row twice."""
        tile = self.pick([256, 512, 1024])
        length = self.pick([1100, 2048, 5000])
        x, end = self.draft.buffer("i32", length + self.count, "small"), self.draft.size(length)

        def reduction_loop(term: Callable[[Value], Value]) -> Value:
            def step(start: Value, total: Value) -> Value:
                i = start + ir.arange(tile)
                return total + ir.where(i < end, term(ir.load(x + self.id + i, i < end, 0)), 0)

            return ir.reduce(ir.loop(0, end, tile, step, ir.full((tile,), 0, "i32"))[0], 0)

        total = reduction_loop(lambda values: values)
        return reduction_loop(lambda values: values ^ total) + self.lanes

    def matmul(self) -> Value:
        """Sums the columns of a matmul, whose operands a loop streams."""
        rows, columns, depth = self.pick([16, 64]), min(self.width, 64), self.pick([16, 32])
        steps = self.pick([1, 2, 4])
        a = self.draft.buffer("f16", (steps + self.count) * rows * depth, "small")
        b = self.draft.buffer("f16", steps * depth * columns, "small")

        def step(k: Value, acc: Value) -> Value:
            left = ir.load(a + (self.id + k) * (rows * depth) + ir.offsets(rows, depth))
            right = ir.load(b + k * (depth * columns) + ir.offsets(depth, columns))
            return ir.dot(left, right, acc)

        acc = ir.loop(0, self.draft.size(steps), 1, step, ir.full((rows, columns), 0, "f32"))[0]
        line = ir.reduce(acc, 0).to("i32")
        return line.broadcast_to((self.width // columns, columns)).reshape(self.width)

    @part
    def work(self) -> Value:
        if self.is_large or not self.chance(0.5):
            return ir.load(self.slots()(self.id))
        return self.pick([self.row_statistic, self.matmul])()

    # The ways to signal and to wait. A flag only ever rises.

    @part
    def signal(self, kind: str, flag: Value, value: Operand) -> None:
        if self.chance(0.3):
            ir.line("gpu.barrier")
        ir.atomic(kind, flag, value, how=f"{self.pick(['acq_rel', 'release'])}, {self.scope}")

    @part
    def wait(self, flags: Value, least: Operand) -> Value:
        """Spins until all `flags` have reached `least`. Returns the lowest that it acquired."""
        kind = self.pick(["add", "or", "max", "cas"])

        def read(ordering: str) -> Value:
            how = f"{ordering}, {self.scope}"
            if ordering == "volatile":
                seen = ir.load(flags, hints=VOLATILE)
            elif kind == "cas":
                seen = ir.compare_and_swap(flags, number(-1), number(-1), how)
            else:
                seen = ir.atomic(kind, flags, 0, how=how)
            return ir.reduce(seen, 0, ir.minimum) if seen.shape else seen

        ordering = self.pick(["acq_rel", "acquire", "acquire", "relaxed", "volatile"])
        first = read(ordering) if self.chance(0.5) else number(0)
        seen = ir.while_loop(lambda seen: seen < least, lambda _: read(ordering), first)[0]
        return seen if ordering.startswith("acq") else read("acquire")

    # The protocols. Each takes the program's tile, and returns another.

    def barrier(self, tile: Value) -> Value:
        """Groups of neighbours meet, and exchange tiles."""
        sizes = [size for size in range(2, REACH + 1) if self.count % size == 0]
        size = self.pick(sizes[::-1])
        first, slots = self.id // size * size, self.slots()
        flags, has_counter = self.zeros(self.count), not self.chance(0.3)

        def meet(number: Operand) -> None:
            if has_counter:
                self.signal("add", flags + first, 1)
                self.wait(flags + first, number * size)
            else:
                self.signal("exch", flags + self.id, number)
                members = ir.arange(1 << (size - 1).bit_length())
                self.wait(flags + first + ir.minimum(members, size - 1), number)

        def exchange(turn: Value, tile: Value) -> Value:
            ir.store(slots(self.id), tile)
            meet(turn * 2 + 1)
            tile = tile * 3 + ir.load(slots(first + (self.id + turn + 1) % size))
            meet(turn * 2 + 2)
            return tile

        if self.chance(0.3):
            return ir.loop(0, self.draft.size(2), 1, exchange, tile)[0]
        ir.store(slots(self.id), tile)
        meet(1)
        return tile * 3 + ir.load(slots(first + (size - 1) - self.id % size))

    def hand_over(self, tile: Value) -> Value:
        """As in stream-K, a program adds the partial result of a neighbour to its own."""
        slots, flags = self.slots(), self.zeros(self.count)
        other = self.id + self.pick([1, -1, 3])
        ir.store(slots(self.id), tile)
        self.signal("exch", flags + self.id, 1)

        def collect() -> Value:
            self.wait(flags + other, 1)
            return tile + ir.load(slots(other))

        return ir.when((other >= 0) & (other < self.count), collect, tile)[0]

    def look_back(self, tile: Value) -> Value:
        """A running sum over programs. Each offers its own tile, and then the sum so far."""
        own, so_far, flags = self.slots(), self.slots(), self.zeros(self.count)
        ir.store(own(self.id), tile)
        self.signal("exch", flags + self.id, 1)

        def step(other: Value, total: Value) -> list[Value]:
            is_whole = self.wait(flags + other, 1) > 1
            term = ir.branch(
                is_whole, lambda: ir.load(so_far(other)), lambda: ir.load(own(other)), tile
            )[0]
            return [ir.where(is_whole, number(-1), other - 1), total + term]

        total = ir.while_loop(lambda other, _: other >= 0, step, self.id - 1, tile)[1]
        ir.store(so_far(self.id), total)
        self.signal("exch", flags + self.id, 2)
        return total

    def lock(self, tile: Value) -> Value:
        """Programs add their tiles to a few totals, each under its lock."""
        count = self.pick([1, 2, 5]) * (8 if self.is_large else 1)
        lock, total = self.zeros(count) + self.id % count, self.slots()(self.id % count)
        how = f"{self.pick(['acq_rel', 'acquire'])}, {self.scope}"
        swaps = self.chance(0.5)

        def is_held(_: Value) -> Value:
            if swaps:
                return ir.atomic("exch", lock, 1, how=how) > 0
            return ir.compare_and_swap(lock, number(0), number(1), how) > 0

        ir.while_loop(is_held, lambda unused: unused, number(0))
        ir.store(total, ir.load(total) + tile)
        self.signal("exch", lock, 0)
        return tile


def generate(draft: Draft) -> None:
    writer = Waits(draft)
    tile = writer.work()
    for _ in draft.choices.repeat(1, 1 if writer.is_large else 3):
        tile = writer.pick([writer.hand_over, writer.barrier, writer.look_back, writer.lock])(tile)
        if writer.chance(0.3):
            tile = tile ^ writer.work()
    ir.store(writer.slots()(writer.id), tile)
