"""Accesses of mixed widths through arguments that share one buffer.

Most of these kernels race. Those that the interpreter accepts test the dependence analysis: every
order that the interpreter counts on must survive widening, promotion to shared memory,
strip-mining and prefetching.
"""

from dataclasses import dataclass

from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.ir import Operand, Value
from utils.dtypes import bit_width

WIDTHS = ["i32", "i16", "i8", "i64"]
SHAPES = [(128,), (64, 64), (512,), (1024,), (4, 64), (16, 16), (32,), (64, 64), (8192,)]


@dataclass
class Stream:
    """A way to walk an argument."""

    argument: Value
    dtype: str
    slot: int  # The bytes from one element to the next.
    shift: int = 0
    is_reversed: bool = False

    def base(self) -> Value:
        pointer = f"!tt.ptr<{self.dtype}>"
        return (
            self.argument if self.dtype == "i8" else self.argument.bitcast(pointer)
        ) + self.shift


class Overlaps(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.shape: ir.Shape = self.pick(SHAPES)
        self.width, self.height = self.shape[-1], (1, *self.shape)[-2]
        self.has_dots = self.shape == (64, 64)
        self.dtype = "i8" if self.has_dots else self.pick(WIDTHS)
        trips = 1 if self.width > 1024 else self.choices.between(2, 6)
        self.extent = trips * self.width
        self.n = draft.size(self.extent - self.pick([0, 0, 16, 5]))
        # Rows, and the parts of the buffer that arguments may keep to, do not meet.
        self.pitch = (self.extent + 4 * self.width) * (4 if self.has_dots else 8)
        self.region = self.height * self.pitch
        self.buffer = draft.buffer("i8", 4 * self.region, oddness=0)
        self.arguments = [self.argument(number) for number in range(self.choices.between(2, 4))]
        self.flag = draft.buffer("i32", 1)
        self.streams: list[Stream] = []
        self.salt = 0

    @part
    def argument(self, number: int) -> Value:
        """Arguments start together, a few tiles or elements apart, or far from each other."""
        size = bit_width(self.dtype) // 8
        shift = self.pick([0, 0, 0, self.width, self.width, -self.width, 2 * self.width, 8, 24])
        start = number * self.region if self.chance(0.3) else 0
        return self.draft.alias(self.buffer, start + (self.width + shift) * size, is_hinted=True)

    @part
    def stream(self) -> Stream:
        if self.streams and self.chance(0.25):
            return self.pick(self.streams)
        dtype = self.pick(WIDTHS[: 3 if self.has_dots else 4]) if self.chance(0.25) else self.dtype
        sizes = [bit_width(dtype) // 8, bit_width(self.dtype) // 8]
        slot = max(sizes) if self.chance(0.7) else sizes[0]
        shift = self.pick([1, self.width, 3]) if self.chance(0.2) else 0
        self.streams.append(
            Stream(self.pick(self.arguments), dtype, slot, shift, self.chance(0.08))
        )
        return self.streams[-1]

    def place(self, stream: Stream, at: Operand, is_row: bool = False) -> tuple[Value, Value]:
        """The pointers and the mask of a tile, or of only its first row."""
        size = bit_width(stream.dtype) // 8
        steps = ir.arange(self.width)
        columns = (self.width - 1 - steps if stream.is_reversed else steps) + at
        offsets = columns * (stream.slot // size)
        if len(self.shape) > 1 and not is_row:
            offsets = ir.arange(self.height).expand(1) * (self.pitch // size) + offsets
        return stream.base() + offsets, columns < self.n

    @part
    def load(self, at: Operand) -> Value:
        stream = self.stream()
        if self.chance(0.08):
            return ir.load(stream.base()).to("i32").broadcast_to(self.shape)
        tile = ir.load(*self.place(stream, at, self.chance(0.1)))
        return tile.to("i32").broadcast_to(self.shape)

    @part
    def dot(self, at: Operand, acc: Value) -> Value:
        streams = [Stream(self.pick(self.arguments), "i8", 1) for _ in "ab"]
        a, b = (ir.load(*self.place(stream, at)) for stream in streams)
        if self.chance(0.3):
            self.write(at, [])
        return ir.dot(a, b.permute(1, 0), acc)

    @part
    def write(self, at: Operand, tiles: list[Value]) -> None:
        """What is written differs from what was there, so that no race goes unseen."""
        self.salt += 37
        value = ir.offsets(*self.shape) * 3 + at + self.salt
        if tiles and not self.chance(0.3):
            tile = self.pick(tiles)
            if self.chance(0.25):
                axis = self.choices.below(len(self.shape))
                total = ir.reduce(tile, axis)
                tile = tile + (total.expand(axis) if total.shape else total)
            elif self.height == self.width and self.chance(0.2):
                tile = tile.permute(1, 0)
            value = value + tile * 5
        stream = self.stream()
        pointers, mask = self.place(stream, at)
        if stream.dtype == "i32" and self.chance(0.3):
            ir.atomic("add", pointers, value, mask, self.pick(["relaxed, gpu", "acq_rel, gpu"]))
        else:
            ir.store(pointers, value, mask)

    @part
    def fence(self, total: Value) -> Value:
        if self.chance(0.3):
            ir.line("gpu.barrier")
            return total
        ordering = self.pick(["acq_rel", "release", "acquire", "relaxed"])
        old = ir.atomic("add", self.flag, 1, how=f"{ordering}, gpu")
        return total + old if self.chance(0.3) else total

    def steps(self, at: Operand, total: Value) -> Value:
        """`total` takes in all that is loaded."""
        tiles: list[Value] = []
        for step in self.choices.repeat(1, 4):
            if self.has_dots and self.chance(0.2 if step else 0.8):
                total = self.dot(at, total)
            elif self.chance(0.12):
                total = self.fence(total)
            elif self.chance(0.6 if step else 0.15):
                self.write(at, [*tiles, total] if self.chance(0.2) else tiles)
            else:
                tiles.append(self.load(at))
        return total + sum(tiles[1:], tiles[0]) if tiles else total

    def phase(self) -> None:
        total = ir.full(self.shape, 0, "i32")
        if self.extent == self.width or self.chance(0.25):
            total = self.steps(0, total)
        else:
            (total,) = ir.loop(0, self.n, self.width, self.steps, total)
        if self.chance(0.3):
            self.write(0, [total])
        sums = ir.reduce(total, len(self.shape) - 1)
        kept = self.draft.buffer("i32", self.height)
        ir.store(kept + ir.arange(self.height) if sums.shape else kept, sums)
        if self.chance(0.2):
            self.fence(total)


def generate(draft: Draft) -> None:
    writer = Overlaps(draft)
    for _ in draft.choices.repeat(1, 3):
        writer.phase()
