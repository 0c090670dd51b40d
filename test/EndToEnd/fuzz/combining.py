"""Random reductions, scans and dots, whose results do not depend on the order of their sums."""

import functools
from collections.abc import Callable

from fuzz import exact
from fuzz.addresses import along
from fuzz.draft import Writer, part
from suite import ir
from suite.ir import Shape, Value
from suite.matrix import sum_type

Combine = Callable[[Value, Value], Value]
# Gives some tile of numbers of a shape.
Source = Callable[[Shape], Value]

COMMON_OPERAND_TYPES = ["f16", "f16", "f16", "bf16", "f32", "i8", "f8E4M3FN", "f8E5M2"]
OPERAND_TYPES = [
    *COMMON_OPERAND_TYPES,
    "bf16",
    "f32",
    "i8",
    "f64",
    "f64",
    "f8E4M3FNUZ",
    "f8E5M2FNUZ",
]
ANY_IMPRECISE_ACC = 1 << 30  # As maxNumImpreciseAcc. Accumulators this small are exact even so.
F32_PRECISIONS = ["tf32", "tf32", "tf32", "ieee", "tf32x3", "bf16x3"]
SCALED_FORMATS = {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "e2m1": "i8", "bf16": "bf16", "fp16": "f16"}


def named(name: str) -> Combine:
    return functools.partial(ir.elementwise, f"arith.{name}")


def selected_maximum(a: Value, b: Value) -> Value:
    return ir.where((a > b) | exact.is_nan(a), a, b)


def selected_minimum(a: Value, b: Value) -> Value:
    return ir.where((a < b) | exact.is_nan(a), a, b)


class Combining(Writer):
    @part
    def combiner(self, tile: Value, axis: int) -> tuple[Value, Combine]:
        """A function that commutes and associates, and a tile on which it does so exactly."""
        if not tile.is_float:
            name = self.pick(["addi", "addi", "xori", "maxsi", "minsi", "maxui", "minui", "muli"])
            name = self.pick(["andi", "ori"]) if self.chance(0.1) else name
            return tile | 1 if name == "muli" else tile, named(name)
        if self.chance(0.5):
            extremes = [named(name) for name in ("maxnumf", "minnumf", "maximumf", "minimumf")]
            return tile, self.pick([*extremes, selected_maximum, selected_minimum])
        size, largest = tile.shape[axis], exact.largest_whole(tile.dtype)
        terms = exact.small(tile, tile.dtype, min(max(largest // size, 1), 64))
        if size > largest:
            terms = ir.where((along(tile.shape, axis) & (size // largest - 1)).equals(0), terms, 0)
        return terms, ir.add

    def reduce(self, tile: Value, axis: int) -> Value:
        tile, combine = self.combiner(tile, axis)
        return exact.unsigned_zeros(ir.reduce(tile, axis, combine))

    def scan(self, tile: Value, axis: int) -> Value:
        tile, combine = self.combiner(tile, axis)
        return exact.unsigned_zeros(ir.scan([tile], axis, combine, self.chance(0.4))[0])

    def at_maximum(self, keys: Value, payload: Value, axis: int) -> Value:
        """The payload of the first of the largest keys, or its position."""

        def first(a: Value, i: Value, x: Value, b: Value, j: Value, y: Value) -> list[Value]:
            wins = (a > b) | (a.equals(b) & (i < j))
            return [ir.where(wins, a, b), ir.where(wins, i, j), ir.where(wins, x, y)]

        keys = ir.where(exact.is_nan(keys), 0, keys) if keys.is_float else keys
        index = along(keys.shape, axis).broadcast_to(keys.shape)
        return self.pick(ir.reduce_together([keys, index, payload], axis, first)[:0:-1])

    def ordered_scan(self, tile: Value, other: Value, axis: int) -> Value:
        """One whose combiner does not commute. `tile` may have any type, and `other` numbers."""

        def compose(a: Value, b: Value, c: Value, d: Value) -> list[Value]:
            return [a * c, b * c + d]

        def latest(has_a: Value, a: Value, has_b: Value, b: Value) -> list[Value]:
            return [has_a | has_b, ir.where(has_b, b, a)]

        reverse, other = self.chance(0.4), exact.hashed(other)
        if tile.dtype in exact.INTEGERS and self.chance(0.6):
            return ir.scan([other.to(tile.dtype) | 1, tile], axis, compose, reverse)[1]
        return ir.scan([(other & self.pick([1, 7, 63])).equals(0), tile], axis, latest, reverse)[1]

    @part
    def dot(self, tile: Value, columns: int, source: Source) -> Value:
        """Multiplies a matrix, or a batch of them, whose rows have at most 64 elements."""
        *batch, rows, depth = tile.shape
        left = self.pick(OPERAND_TYPES)
        right = self.pick(exact.FLOAT8S) if left in exact.FLOAT8S and self.chance(0.3) else left
        wide = "f16" if left == "f16" and self.chance(0.3) else sum_type(left)
        limit = 128 if left == "i8" else 4
        a = exact.small(tile, left, limit)
        b = exact.small(source((*batch, depth, columns)), right, limit)
        shape = (*batch, rows, columns)
        c = exact.small(source(shape), wide, 128) if self.chance(0.5) else ir.full(shape, 0, wide)
        precision = self.pick(F32_PRECISIONS) if left == "f32" else "ieee"
        return exact.unsigned_zeros(ir.dot(a, b, c, precision, self.pick([0, ANY_IMPRECISE_ACC])))

    @part
    def scaled_dot(self, source: Source) -> Value:
        rows, columns, depth = self.pick([16, 32]), self.pick([16, 8, 32]), self.pick([32, 64])

        def scaled_operand(lines: int, is_right: bool) -> tuple[str, list[Value]]:
            form = self.pick(list(SCALED_FORMATS))
            shape = (lines, depth // 2 if form == "e2m1" else depth)
            tile = source(shape[::-1] if is_right else shape)
            operands = [exact.small(tile, SCALED_FORMATS[form], 128 if form == "e2m1" else 4)]
            if form not in ("bf16", "fp16"):
                operands.append(exact.small(source((lines, depth // 32)), "i8", 1) + 127)
            return form, operands

        (left, a), (right, b) = scaled_operand(rows, False), scaled_operand(columns, True)
        inputs = ", ".join(" scale ".join(map(str, operands)) for operands in (a, b))
        text = f"tt.dot_scaled {inputs}, {ir.full((rows, columns), 0, 'f32')}"
        text += f" lhs = {left} rhs = {right} : {ir.types(a)} * {ir.types(b)} -> $"
        return exact.unsigned_zeros(ir.op(text, "f32", (rows, columns)))
