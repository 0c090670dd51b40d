"""Kernels that chain shape ops, reductions, control flow and accesses with odd addresses."""

import math
from collections.abc import Callable
from random import Random

import numpy as np

from suite import case, ir
from suite.case import Alias, Buffer, Case, output
from suite.ir import Shape, Value

LARGEST = 1024  # Elements in a tile.
REACH = 1 << 15  # No load goes further from its pointer, in either direction.
PROGRAMS = 2
RESULTS = 4
DTYPES = ["i8", "i16", "i32", "i64"]


def along(shape: Shape, axis: int) -> Value:
    """The coordinates along one axis, in a tile whose other axes have size one."""
    index = ir.arange(shape[axis])
    for other in range(len(shape)):
        index = index if other == axis else index.expand(other)
    return index


def replaced(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


class Writer:
    """Each step takes a tile of i32 and returns another. It may return its operand."""

    def __init__(self, random: Random, x: Value, scratch: Value, scalars: list[Value]) -> None:
        self.random, self.x = random, x
        self.scratch = scratch + ir.program_id() * LARGEST
        self.scalars = [*scalars, ir.program_id()]  # Each between -64 and 64.
        self.tiles: list[Value] = []
        self.depth = 0

    def shape(self, count: int = 0) -> Shape:
        bits = count.bit_length() - 1 if count else self.random.choice([2, 5, 6, 8, 9, 10, 10])
        cuts = sorted(self.random.choices(range(bits + 1), k=self.random.choice([0, 1, 1, 1, 2])))
        return tuple(1 << high - low for low, high in zip([0, *cuts], [*cuts, bits], strict=True))

    def axis(self, tile: Value) -> int:
        return self.random.randrange(len(tile.shape))

    def scalar(self) -> Value:
        number = self.random.choice([-16, -3, 0, 1, 4, 7, 16, 32, 48])
        return self.random.choice([*self.scalars, ir.full((), number, "i32")])

    def coordinate(self, shape: Shape, axis: int) -> Value:
        index = along(shape, axis) + self.scalar() * self.random.choice([0, 1, 4])
        modulus = self.random.choice([2, 3, 8, 12, 16, 64])
        forms: list[Callable[[], Value]] = [
            lambda: index % modulus,
            lambda: index % (ir.maximum(self.scalar(), 1)),
            lambda: index // modulus,
            lambda: index % modulus + index // modulus * (modulus + 4),
            lambda: index & (modulus - 1),
            lambda: index ^ modulus,
            lambda: index >> 1,
            lambda: ir.minimum(index, self.scalar()),
            lambda: ir.where(index < self.scalar(), index, index + 8),
            lambda: index.to("i8").to("i32"),
            lambda: self.scalar() - index,
        ]
        return self.random.choice(forms)() if self.random.random() < 0.4 else index

    def mask(self, shape: Shape) -> Value:
        index = self.coordinate(shape, self.random.randrange(len(shape)))
        predicate = self.random.choice(["slt", "slt", "slt", "sle", "sge", "sgt", "ult", "ne"])
        mask = ir.compare(predicate, index, self.scalar() * self.random.choice([1, 8]))
        return mask & self.mask(shape) if self.random.random() < 0.3 else mask

    def pointers(self, shape: Shape) -> Value:
        pointers = self.x
        for rank, axis in enumerate(self.random.sample(range(len(shape)), len(shape))):
            stride = self.random.choice([0, 2, 7, 8, 8] if rank else [1, 1, 1, 1, 2, -1])
            index = self.coordinate(shape, axis).to(self.random.choice(["i32", "i32", "i64"]))
            pointers = pointers + index * stride
        return pointers

    def load(self, shape: Shape) -> Value:
        pointers = self.pointers(shape)
        if self.random.random() < 0.15:
            condition = self.mask(shape) if self.random.random() < 0.5 else self.scalar() > 0
            pointers = ir.where(condition, pointers, self.pointers(shape))
        return self.load_from(pointers)

    def load_from(self, pointers: Value) -> Value:
        mask = self.mask(pointers.shape) if self.random.random() < 0.5 else None
        return ir.load(pointers, mask, self.random.choice([None, 9]) if mask else None).to("i32")

    def positions(self, shape: Shape) -> Value:
        """A place of its own for each element."""
        total, stride = ir.full((), 0, "i32"), 1
        for axis in self.random.sample(range(len(shape)), len(shape)):
            total, stride = total + along(shape, axis) * stride, stride * shape[axis]
        return (total + self.scalar()) & (LARGEST - 1) if self.random.random() < 0.3 else total

    def store(self, base: Value, tile: Value) -> None:
        mask = self.mask(tile.shape) if self.random.random() < 0.3 else None
        ir.store(base + self.positions(tile.shape), tile, mask)

    def any_tile(self, shape: Shape) -> Value:
        count = math.prod(shape)
        fitting = [tile for tile in self.tiles if math.prod(tile.shape) == count]
        if not fitting or self.random.random() < 0.4:
            return self.load(shape)
        tile = self.random.choice(fitting)
        return tile if tile.shape == shape else tile.reshape(*shape)

    def narrowed(self, tile: Value) -> Value:
        return tile.to(self.random.choice(DTYPES))

    # Steps

    def combine(self, tile: Value) -> Value:
        return tile * 3 + self.any_tile(tile.shape)

    def transpose(self, tile: Value) -> Value:
        order = self.random.sample(range(len(tile.shape)), len(tile.shape))
        return self.narrowed(tile).permute(*order).to("i32")

    def reshape(self, tile: Value) -> Value:
        return tile.reshape(*self.shape(math.prod(tile.shape)))

    def reduce(self, tile: Value) -> Value:
        def first_maximum(a: Value, i: Value, b: Value, j: Value) -> list[Value]:
            wins = (a > b) | (a.equals(b) & (i < j))
            return [ir.where(wins, a, b), ir.where(wins, i, j)]

        axis, operand = self.axis(tile), self.narrowed(tile)
        if self.random.random() < 0.3:
            index = along(tile.shape, axis).broadcast_to(tile.shape)
            _, total = ir.reduce_together([operand, index], axis, first_maximum)
        else:
            combine = self.random.choice([ir.add, ir.maximum, Value.__xor__])
            total = ir.reduce(operand, axis, combine).to("i32")
        if total.shape and self.random.random() < 0.4:
            return total
        return tile + (total.expand(axis) if total.shape else total)

    def scan(self, tile: Value) -> Value:
        def compose(a: Value, b: Value, c: Value, d: Value) -> list[Value]:
            return [a * c, b * c + d]

        axis, reverse = self.axis(tile), self.random.random() < 0.4
        if self.random.random() < 0.5:
            return ir.scan([self.narrowed(tile)], axis, ir.add, reverse)[0].to("i32")
        return ir.scan([self.any_tile(tile.shape) | 1, tile], axis, compose, reverse)[1]

    def broadcast(self, tile: Value) -> Value:
        room = LARGEST // math.prod(tile.shape)
        if len(tile.shape) > 2:
            return tile
        axis = self.random.randint(0, len(tile.shape))
        thin = tile.expand(axis)
        return thin + self.any_tile(replaced(thin.shape, axis, self.random.choice([room, 1])))

    def join_or_split(self, tile: Value) -> Value:
        count = math.prod(tile.shape)
        if count < LARGEST and len(tile.shape) < 4:
            return tile.cast(
                f"tt.join {tile}, {self.any_tile(tile.shape)}", "i32", (*tile.shape, 2)
            )
        if count < 2:
            return tile
        shape = self.shape(count // 2)
        pairs, a, b = tile.reshape(*shape, 2), ir.fresh("i32", shape), ir.fresh("i32", shape)
        ir.line(f"{a}, {b} = tt.split {pairs} : {pairs.type} -> {a.type}")
        return a * 5 - b

    def gather(self, tile: Value) -> Value:
        axis = self.axis(tile)
        index = self.any_tile(tile.shape) & (tile.shape[axis] - 1)
        text = f"tt.gather {tile}[{index}] {{axis = {axis} : i32}}"
        return ir.op(f"{text} : ({ir.types([tile, index])}) -> $", "i32", tile.shape)

    def histogram(self, tile: Value) -> Value:
        bins = self.random.choice([2, 32, 256])
        values = (tile & (bins - 1)).reshape(math.prod(tile.shape))
        return values.cast(f"tt.histogram {values}", "i32", (bins,))

    def dot(self, tile: Value) -> Value:
        count = math.prod(tile.shape)
        if count < 256:
            return tile
        k = self.random.choice([size for size in (16, 32) if count // size >= 16])
        m, n = count // k, self.random.choice([16, 32] if count // k <= 32 else [16])
        # Small integers, whose products and sums every type here holds exactly.
        dtype, wide = self.random.choice([("i8", "i32"), ("f16", "f32"), ("bf16", "f32")])
        a, b = (((t & 15) - 7).to(dtype) for t in (tile.reshape(m, k), self.any_tile((k, n))))
        c = (self.any_tile((m, n)) & 255).to(wide)
        return ir.op(f"tt.dot {a}, {b}, {c} : {a.type} * {b.type} -> $", wide, (m, n)).to("i32")

    def through_memory(self, tile: Value) -> Value:
        at = self.scratch + self.positions(tile.shape)
        if self.random.random() < 0.3:
            return ir.atomic(self.random.choice(["add", "max", "exch"]), at, tile)
        if self.random.random() < 0.3:
            return tile + ir.load(at)
        self.store(self.scratch, tile)
        return ir.load(at)

    def nested(self, tile: Value, *scalars: Value) -> Value:
        """Steps in a region, whose result has the shape of `tile`."""
        outside = list(self.tiles), list(self.scalars), self.x
        self.scalars += scalars * 3
        self.depth += 1
        result = self.steps(tile, self.random.randint(1, 2))
        if math.prod(result.shape) != math.prod(tile.shape):
            result = tile + ir.reduce(result.reshape(math.prod(result.shape)), 0)
        self.depth -= 1
        self.tiles, self.scalars, self.x = outside
        return result if result.shape == tile.shape else result.reshape(*tile.shape)

    def loop(self, tile: Value) -> Value:
        def body(counter: Value, carried: Value, pointer: Value) -> list[Value]:
            outside, self.x = self.x, pointer
            result = self.nested(carried, counter)
            self.x = outside
            return [result, pointer + self.random.choice([0, 1, 16, -6])]

        step = self.random.choice([1, 4, 16])
        first = self.random.choice([0, 0, 3, -step])
        return ir.loop(first, (self.scalar() & 3) * step, step, body, tile, self.x)[0]

    def walk(self, tile: Value) -> Value:
        """A loop that carries a tile of pointers."""

        def advance(total: Value, pointers: Value) -> list[Value]:
            varying = self.coordinate(tile.shape, self.axis(tile))
            stride = self.random.choice([self.scalar(), self.scalar() * 16, varying])
            return [total * 3 + self.load_from(pointers), pointers + stride]

        count, initial = self.scalar() & 3, [tile, self.pointers(tile.shape)]
        if self.random.random() < 0.6:
            total, pointers = ir.loop(0, count, 1, lambda _, *now: advance(*now), *initial)
        else:
            _, total, pointers = ir.while_loop(
                lambda left, *_: left > 0,
                lambda left, *now: [left - 1, *advance(*now)],
                count,
                *initial,
            )
        return total + self.load_from(pointers) if self.random.random() < 0.5 else total

    def branch(self, tile: Value) -> Value:
        return ir.when(self.scalar() > 0, lambda: self.nested(tile), tile)[0]

    def steps(self, tile: Value, count: int) -> Value:
        steps = [self.combine, self.combine, self.transpose, self.reshape, self.reduce, self.reduce]
        steps += [self.scan, self.broadcast, self.join_or_split, self.gather, self.histogram]
        steps += [self.dot, self.walk, self.walk, self.through_memory, self.through_memory]
        if self.depth < 2:
            steps += [self.loop, self.loop, self.branch]
        for step in self.random.choices(steps, k=count):
            tile = step(tile)
            self.tiles.append(tile)
        return tile


def generate(random: Random, data: case.Random) -> Case:
    def kernel(_: Value, x: Value, scratch: Value, y: Value, *scalars: Value) -> None:
        writer = Writer(random, x, scratch, list(scalars))
        tile = writer.load(writer.shape())
        for number in range(RESULTS):
            if random.random() < 0.05:
                ir.return_if(writer.scalar() > 0)
            tile = writer.steps(tile, random.randint(0, 3))
            writer.store(y + (ir.program_id() * RESULTS + number) * LARGEST, tile)

    source = random.choice(DTYPES)
    return Case(
        kernel,
        PROGRAMS,
        Buffer(source, data.values(source, 2 * REACH)),
        Alias(0, REACH + random.choice([0, 0, 0, 1, 4])),
        Buffer("i32", data.values("i32", PROGRAMS * LARGEST)),
        output(random.choice(DTYPES), np.zeros(PROGRAMS * RESULTS * LARGEST)),
        *random.choices([-32, -5, 0, 2, 7, 16, 23, 48, 64], k=2),
    )
