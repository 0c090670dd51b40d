"""Kernels that take tiles of every type and rank through chains of unrelated steps."""

import math
from collections.abc import Callable

from fuzz import exact
from fuzz.addresses import SCALARS, Addresses
from fuzz.arithmetic import Arithmetic
from fuzz.combining import Combining
from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.ir import Shape, Value
from utils.dtypes import bit_width

LARGEST = 2048  # Elements in a tile.
SCRATCH = LARGEST + 16  # Elements for each program.
TRIPS = 4  # No loop makes more.
GRIDS = [(1, 1, 1), (2, 1, 1), (2, 1, 1), (3, 1, 1), (1, 2, 1), (2, 2, 1), (1, 1, 2), (2, 1, 3)]

LOAD_HINTS = [" cacheModifier = cg", " evictionPolicy = evict_last", " {isVolatile = true}"]
STORE_HINTS = [" cacheModifier = cs", " cacheModifier = wt", " evictionPolicy = evict_first"]
ORDERINGS = ["relaxed, gpu", "relaxed, gpu", "acq_rel, gpu", "release, sys", "acquire, gpu"]


def replaced(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def size_of(tile: Value) -> int:
    return math.prod(tile.shape)


def is_pointer(tile: Value) -> bool:
    return tile.pointee != tile.dtype


class Tiles(Writer):
    """Each step takes a tile and returns one. A tile of pointers points into an input."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.addresses, self.combining = Addresses(draft), Combining(draft)
        self.arithmetic = Arithmetic(draft)
        self.scalar = self.addresses.scalar
        self.scratches: dict[str, Value] = {}
        self.tiles: list[Value] = []  # Those in scope.
        self.depth = 0

    @part
    def shape(self, count: int = 0) -> Shape:
        bits = count.bit_length() - 1 if count else self.pick([0, 2, 5, 6, 7, 8, 8, 9, 10, 10, 11])
        cuts = sorted(self.choices.below(bits + 1) for _ in range(self.pick([0, 1, 1, 1, 2, 2, 3])))
        return tuple(1 << high - low for low, high in zip([0, *cuts], [*cuts, bits], strict=True))

    def axis(self, tile: Value) -> int:
        return self.choices.below(len(tile.shape))

    def dtype(self) -> str:
        return self.pick(exact.NUMBERS)

    # Sources of tiles

    @part
    def load(self, pointers: Value) -> Value:
        mask = self.addresses.maybe_mask(pointers.shape, 0.4)
        other = self.pick([None, 0, 1]) if mask else None
        return ir.load(pointers, mask, other, self.pick(LOAD_HINTS) if self.chance(0.1) else "")

    def numbers(self, tile: Value) -> Value:
        return self.load(tile) if is_pointer(tile) else tile

    def converted(self, tile: Value, dtype: str) -> Value:
        if tile.dtype == dtype:
            return tile
        if not dtype.startswith("!"):
            return self.arithmetic.convert(self.numbers(tile), dtype)
        pointee = dtype.removeprefix("!tt.ptr<").removesuffix(">")
        return self.addresses.input(pointee, 256) + exact.small(self.numbers(tile), "i32", 256)

    @part
    def any_tile(self, shape: Shape, dtype: str = "") -> Value:
        """One that an earlier step made, or a new one."""
        fitting = [tile for tile in self.tiles if size_of(tile) == math.prod(shape)]
        if fitting and self.chance(0.5):
            tile = self.pick(fitting)
            tile = tile if tile.shape == shape else tile.reshape(*shape)
            return self.converted(tile, dtype) if dtype else self.numbers(tile)
        pointee = dtype.removeprefix("!tt.ptr<").removesuffix(">") or self.dtype()
        pointers = self.addresses.pointers(pointee, shape)
        return pointers if pointers.dtype == dtype else self.load(pointers)

    # Elementwise steps

    def convert(self, tile: Value) -> Value:
        return self.converted(tile, self.dtype())

    def combine(self, tile: Value) -> Value:
        tile = self.numbers(tile)
        return self.arithmetic.combine(tile, self.any_tile(tile.shape, tile.dtype))

    def select(self, tile: Value) -> Value:
        condition = self.addresses.mask(tile.shape) if self.chance(0.7) else self.scalar() > 0
        return ir.where(condition, tile, self.any_tile(tile.shape, tile.dtype))

    def point(self, tile: Value) -> Value:
        """Gives pointers, which may have been integers or pointed to another type on the way."""
        dtype = f"!tt.ptr<{self.dtype()}>"
        if not is_pointer(tile) and self.chance(0.5):
            self.output(tile)
            return self.any_tile(tile.shape, dtype)
        tile = tile if is_pointer(tile) else self.converted(tile, dtype)
        if self.chance(0.3):
            address = tile.cast(f"tt.ptr_to_int {tile}", "i64", tile.shape)
            base = self.addresses.input(tile.pointee, 0)
            self.output(address - base.cast(f"tt.ptr_to_int {base}", "i64", ()))
            return address.cast(f"tt.int_to_ptr {address}", tile.dtype, tile.shape)
        if tile.pointee != "i1" and self.chance(0.3):
            return ir.load(tile.bitcast("!tt.ptr<i8>") + (bit_width(tile.pointee) // 8 - 1))
        return tile

    # Steps that move elements

    def transpose(self, tile: Value) -> Value:
        return tile.permute(*self.choices.order(len(tile.shape))[::-1])

    def reshape(self, tile: Value) -> Value:
        return tile.reshape(*self.shape(size_of(tile)))

    def broadcast(self, tile: Value) -> Value:
        if len(tile.shape) == 4:
            return tile
        axis = self.choices.between(0, len(tile.shape))
        size = min(self.pick([1, 2, 8, 32, 256]), max(LARGEST // 2 // size_of(tile), 1))
        thin = tile.expand(axis)
        return self.combine(thin.broadcast_to(replaced(thin.shape, axis, size)))

    def join(self, tile: Value) -> Value:
        if size_of(tile) == LARGEST or len(tile.shape) == 4:
            return tile
        other = self.any_tile(tile.shape, tile.dtype)
        return tile.cast(f"tt.join {tile}, {other}", tile.dtype, (*tile.shape, 2))

    def split(self, tile: Value) -> Value:
        if size_of(tile) < 2:
            return tile
        shape = self.shape(size_of(tile) // 2)
        shape = shape if len(shape) < 4 else (shape[0] * shape[1], *shape[2:])
        pairs, a, b = tile.reshape(*shape, 2), *(ir.fresh(tile.dtype, shape) for _ in range(2))
        ir.line(f"{a}, {b} = tt.split {pairs} : {pairs.type} -> {a.type}")
        return self.arithmetic.combine(self.numbers(a), self.numbers(b))

    def gather(self, tile: Value) -> Value:
        axis = self.axis(tile)
        size = max(tile.shape[axis] // self.pick([1, 1, 4]), 1)
        index = exact.hashed(self.any_tile(replaced(tile.shape, axis, size)))
        index = index & (tile.shape[axis] - 1)
        text = f"tt.gather {tile}[{index}] {{axis = {axis} : i32}}"
        return ir.op(f"{text} : ({ir.types([tile, index])}) -> $", tile.dtype, index.shape)

    # Steps that combine elements

    def reduce(self, tile: Value) -> Value:
        axis = self.axis(tile)
        if is_pointer(tile) or self.chance(0.2):
            total = self.combining.at_maximum(self.any_tile(tile.shape), tile, axis)
        else:
            total = self.combining.reduce(tile, axis)
        if total.shape and self.chance(0.4):
            return total
        if not total.shape and not is_pointer(total):
            self.addresses.computed.append(exact.small(total, "i32", SCALARS))
        total = (total.expand(axis) if total.shape else total).broadcast_to(tile.shape)
        total = self.numbers(total)
        return self.arithmetic.combine(self.converted(tile, total.dtype), total)

    def scan(self, tile: Value) -> Value:
        axis = self.axis(tile)
        if is_pointer(tile) or self.chance(0.4):
            return self.combining.ordered_scan(tile, self.any_tile(tile.shape), axis)
        return self.combining.scan(tile, axis)

    def histogram(self, tile: Value) -> Value:
        bins = self.pick([2, 32, 256])
        values = (exact.hashed(self.numbers(tile)) & (bins - 1)).reshape(size_of(tile))
        return values.cast(f"tt.histogram {values}", "i32", (bins,))

    def dot(self, tile: Value) -> Value:
        tile = self.numbers(tile)
        if self.chance(0.12):
            self.output(tile)
            return self.combining.scaled_dot(self.any_tile)
        for _ in self.choices.repeat(1, 2):
            depth = min(self.pick([16, 16, 32, 32, 64, 4]), size_of(tile))
            lines = size_of(tile) // depth
            batch = (2,) if lines > 1 and self.chance(0.2) else ()
            columns = min(self.pick([16, 16, 32, 8, 2]), LARGEST // max(lines, 2 * depth))
            shape = (*batch, lines // math.prod(batch), depth)
            matrix = tile if tile.shape == shape else tile.reshape(*shape)
            tile = self.combining.dot(matrix, columns, self.any_tile)
        return tile

    # Steps that write

    def own(self, base: Value, room: int) -> Value:
        """This program's share of a buffer."""
        return base + self.draft.program() * room if self.draft.programs > 1 else base

    @part
    def store(self, pointers: Value, tile: Value) -> None:
        mask = self.addresses.maybe_mask(tile.shape, 0.25)
        ir.store(pointers, tile, mask, self.pick(STORE_HINTS) if self.chance(0.1) else "")

    @part
    def output(self, tile: Value) -> Value:
        values = self.numbers(tile)
        places, room = self.addresses.places(tile.shape, has_gaps=True)
        y = self.draft.buffer(values.dtype, room * self.draft.programs)
        self.store(self.own(y, room) + places, values)
        return tile

    def scratch(self, tile: Value) -> Value:
        """Places for a tile in memory that other steps use too."""
        if tile.dtype not in self.scratches:
            count = SCRATCH * self.draft.programs
            self.scratches[tile.dtype] = self.draft.buffer(tile.dtype, count, oddness=0)
        places, _ = self.addresses.places(tile.shape, has_gaps=False)
        return self.own(self.scratches[tile.dtype], SCRATCH) + places

    def through_memory(self, tile: Value) -> Value:
        if is_pointer(tile):
            return self.through_table(tile)
        before = ir.load(self.scratch(tile)) if self.chance(0.4) else None
        self.store(self.scratch(tile), tile)
        after = ir.load(self.scratch(tile))
        return self.arithmetic.combine(before, after) if before else after

    def through_table(self, pointers: Value) -> Value:
        """Stores pointers, loads them in another order, and wipes the addresses out."""
        count = size_of(pointers)
        table = self.own(self.draft.buffer("i64", count * self.draft.programs), count)
        slots, places = table.bitcast(f"!tt.ptr<{pointers.dtype}>"), ir.offsets(*pointers.shape)
        ir.store(slots + places, pointers)
        loaded = ir.load(slots + (places ^ self.choices.below(count)))
        ir.store(table + places, 0)
        return loaded

    def in_place(self, tile: Value) -> Value:
        """Loads through one argument, and stores to the same places through another."""
        tile = self.numbers(tile)
        places, room = self.addresses.places(tile.shape, has_gaps=True)
        x = self.draft.buffer(tile.dtype, room * self.draft.programs)
        old = ir.load(self.own(x, room) + places)
        new = self.converted(self.arithmetic.combine(old, tile), tile.dtype)
        self.store(self.own(self.draft.alias(x), room) + places, new)
        if self.depth:  # Only this orders the store before the next trip's load.
            ir.line("gpu.barrier")
        return old

    def commuting_atomic(self, dtype: str) -> str:
        kinds = ["or", "and", "xor", "umax", "umin"]
        return self.pick(kinds if dtype == "i1" else ["add", "add", "max", "min", *kinds])

    def exchange(self, tile: Value) -> Value:
        """An atomic on this program's own memory, for the old values."""
        tile, how = self.numbers(tile), self.pick(ORDERINGS)
        at = self.scratch(tile)
        if self.chance(0.25):
            # The bits of a NaN are open, so none may match.
            expected = ir.where(self.addresses.mask(tile.shape), ir.load(at), 1)
            expected = ir.where(exact.is_nan(expected), 1, expected) if tile.is_float else expected
            return ir.compare_and_swap(at, expected, tile, how)
        kind = "exch" if tile.is_float or self.chance(0.2) else self.commuting_atomic(tile.dtype)
        return ir.atomic(kind, at, tile, self.addresses.maybe_mask(tile.shape, 0.3), how)

    def contend(self, tile: Value) -> Value:
        """Atomics of one kind from all programs, on one buffer, with the old values unused."""
        values, slots = self.numbers(tile), self.pick([1, 4, 32, 256])
        if bit_width(values.dtype) == 8 and values.is_float:
            values = values.to("f16")
        updates = self.draft.programs * TRIPS**self.depth
        if values.is_float and updates + 2 > exact.largest_whole(values.dtype):
            values = values.to("f32")
        if self.chance(0.5) and not (values.is_float and bit_width(values.dtype) == 16):
            places = exact.hashed(self.any_tile(tile.shape)) & (slots - 1)
        else:
            places, slots = self.addresses.places(tile.shape, has_gaps=True)
        kind = "fadd" if values.is_float else self.commuting_atomic(values.dtype)
        # Chips update a narrow number through the whole word around it.
        y = self.draft.buffer(values.dtype, slots + 3, "small" if values.is_float else "plain")
        values = exact.small(values, values.dtype, 1) if values.is_float else values
        mask = self.addresses.maybe_mask(tile.shape, 0.3)
        ir.atomic(kind, y + places, values, mask, self.pick(ORDERINGS))
        return tile

    # Control flow

    @part
    def nested(self, tile: Value, *scalars: Value) -> Value:
        """Steps in a region, whose result has the type of `tile`."""
        outside = list(self.tiles), list(self.addresses.computed)
        self.addresses.computed += scalars
        self.depth += 1
        result = self.steps(tile, 1, 2)
        if size_of(result) != size_of(tile):
            total = ir.reduce(exact.hashed(self.numbers(result)).reshape(size_of(result)), 0)
            result = exact.hashed(self.numbers(tile)) + total
        result = result if result.shape == tile.shape else result.reshape(*tile.shape)
        result = self.converted(result, tile.dtype)
        self.depth -= 1
        self.tiles, self.addresses.computed = outside
        return result

    def trips(self) -> Value:
        return self.scalar() & 3 if self.chance(0.7) else ir.full((), self.pick([2, 3]), "i32")

    def loop(self, tile: Value) -> Value:
        """It also moves the pointer to one input."""
        dtype, stride = self.pick([*self.addresses.inputs]), self.pick([0, 1, 16, -6])

        def body(counter: Value, carried: Value, pointer: Value) -> list[Value]:
            outside = self.addresses.moved
            self.addresses.moved = outside | {dtype: pointer}
            result = self.nested(carried, counter.to("i32"))
            self.addresses.moved = outside
            return [result, pointer + stride]

        step = self.pick([1, 4, 16])
        first, stop = self.pick([0, 0, step // 2, -step]), self.trips() * step
        stop = stop.to(self.pick(["i32", "i32", "i32", "i64"]))
        return ir.loop(first, stop, step, body, tile, self.addresses.input(dtype, 0))[0]

    def while_loop(self, tile: Value) -> Value:
        def body(left: Value, carried: Value) -> list[Value]:
            return [left - 1, self.nested(carried, left)]

        return ir.while_loop(lambda left, _: left > 0, body, self.trips(), tile)[1]

    def walk(self, tile: Value) -> Value:
        """A loop that carries a tile of pointers."""
        tile = self.numbers(tile)
        varying, bound = self.addresses.coordinate(tile.shape, self.axis(tile))
        strides: list[Callable[[], Value]] = [self.scalar, lambda: self.scalar() * 16]
        stride: Callable[[], Value] = self.pick([*strides, lambda: varying])

        def advance(total: Value, pointers: Value) -> list[Value]:
            total = self.arithmetic.combine(total, self.load(pointers))
            return [self.converted(total, tile.dtype), pointers + stride()]

        start = self.addresses.pointers(tile.dtype, tile.shape, 3 * max(bound, 16 * SCALARS))
        if self.chance(0.4):
            _, total, pointers = ir.while_loop(
                lambda left, *_: left > 0,
                lambda left, *now: [left - 1, *advance(*now)],
                *(self.trips(), tile, start),
            )
        else:
            total, pointers = ir.loop(0, self.trips(), 1, lambda _, *x: advance(*x), tile, start)
        return self.arithmetic.combine(total, self.load(pointers)) if self.chance(0.5) else total

    def branch(self, tile: Value) -> Value:
        def otherwise() -> Value:
            return self.nested(tile) if self.chance(0.4) else tile

        return ir.branch(self.scalar() > 0, lambda: self.nested(tile), otherwise, tile)[0]

    def leave(self, tile: Value) -> Value:
        if not self.depth:
            self.output(tile)
            ir.return_if(self.scalar() > 1)
        return tile

    def steps(self, tile: Value, fewest: int, most: int) -> Value:
        steps: list[Callable[[Value], Value]] = [lambda tile: tile, self.select, self.gather]
        steps += [self.combine, self.convert, self.output, self.reduce, self.transpose] * 3
        steps += [self.reshape, self.scan, self.dot, self.point, self.through_memory] * 2
        steps += [self.broadcast, self.broadcast, self.join, self.split, self.histogram]
        steps += [self.in_place, self.exchange, self.contend, self.walk, self.leave]
        if self.depth < 3:
            steps += [self.loop, self.loop, self.loop, self.while_loop, self.branch, self.branch]
        for _ in self.choices.repeat(fewest, most):
            tile = self.pick(steps)(tile)
            self.tiles.append(tile)
        return tile


def generate(draft: Draft) -> None:
    draft.case.grid = draft.choices.pick(GRIDS)
    writer = Tiles(draft)
    tile = writer.any_tile(writer.shape())
    writer.output(writer.steps(tile, 2, 8))
