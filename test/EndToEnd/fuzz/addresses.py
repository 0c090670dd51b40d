"""Random addresses and masks: strided, divided, reversed, negative and wrapping."""

import math
from collections.abc import Callable

from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.ir import Shape, Value

SCALARS = 64  # No scalar is further from zero.
DRIFT = 1024  # Loops move the inputs' pointers no further.
INT_MAX = (1 << 31) - 1


def along(shape: Shape, axis: int) -> Value:
    """The coordinates along one axis, in a tile whose other axes have size one."""
    index = ir.arange(shape[axis])
    for other in range(len(shape)):
        index = index if other == axis else index.expand(other)
    return index


class Addresses(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.arguments: list[Value] = []
        self.computed: list[Value] = []  # The scalars in scope, such as loops' counters.
        self.inputs: dict[str, Value] = {}
        self.moved: dict[str, Value] = {}  # What the enclosing loops carry in place of inputs.

    @part
    def scalar(self) -> Value:
        source = self.pick(["constant", "argument", "argument", "program"] + ["computed"] * 3)
        if source == "computed" and self.computed:
            return self.pick(self.computed[::-1])
        if source == "program":
            return ir.program_id(self.pick("xxyz"))
        number = self.pick([1, 0, 2, 4, 7, 16, 23, 32, 48, 64, -3, -16, -32])
        if source != "argument":
            return ir.full((), number, "i32")
        if not self.arguments or self.chance(0.3):
            self.arguments.append(self.draft.scalar(number, self.pick(["i32"] * 5 + ["i64", "i8"])))
        return self.pick(self.arguments[::-1]).to("i32")

    def input(self, dtype: str, reach: int) -> Value:
        """A pointer that nothing writes through, with `reach` elements on both sides."""
        if dtype not in self.inputs:
            with self.choices.part():
                self.inputs[dtype] = self.draft.buffer(dtype, 1, self.pick(["plain", "wild"]))
        self.draft.surround(self.inputs[dtype], reach + DRIFT)
        return self.moved.get(dtype, self.inputs[dtype])

    @part
    def coordinate(self, shape: Shape, axis: int) -> tuple[Value, int]:
        """A function of the position along an axis, and a bound of its magnitude."""
        index, bound = along(shape, axis), shape[axis]
        if self.chance(0.6):
            factor = self.pick([1, 4])
            index, bound = index + self.scalar() * factor, bound + SCALARS * factor
        if not self.chance(0.35):
            return index, bound
        modulus = self.pick([2, 3, 8, 12, 16, 64])
        near_end = INT_MAX - self.pick([0, 2, 15, 31, 100])
        forms: list[tuple[Callable[[], Value], int]] = [
            (lambda: index % modulus, modulus),
            (lambda: index % ir.maximum(self.scalar(), 1), SCALARS),
            (lambda: ir.elementwise("arith.remui", index, modulus), modulus),
            (lambda: index // modulus, bound),
            (lambda: index % modulus + index // modulus * (modulus + 4), 3 * bound + modulus),
            (lambda: index & (modulus - 1), modulus),
            (lambda: index ^ modulus, bound + modulus),
            (lambda: index | modulus, bound + modulus),
            (lambda: index >> 1, bound),
            (lambda: ir.minimum(index, self.scalar()), bound + SCALARS),
            (lambda: ir.where(index < self.scalar(), index, index + 8), bound + 8),
            (lambda: ir.where(index < 0, index + modulus, index), bound + modulus),
            (lambda: self.scalar() - index, bound + SCALARS),
            (lambda: (index.to("i8") + 100).to("i32"), 128),
            (lambda: (index + near_end) % modulus, modulus),
            (lambda: index + ((index + near_end).to("i64") >> 28).to("i32"), bound + 8),
        ]
        form, bound = self.pick(forms)
        return form(), bound

    @part
    def mask(self, shape: Shape) -> Value:
        if self.chance(0.1):  # A gap that may lie inside a vector, whose ends do not show it.
            period = self.pick([3, 8, 12])
            phase = (along(shape, len(shape) - 1) + self.scalar()) % period
            return phase < self.pick([1, period - 1])
        index, _ = self.coordinate(shape, self.choices.below(len(shape)))
        bound = self.scalar() * 8 if self.chance(0.4) else self.scalar()
        if self.chance(0.08):  # Both sides may overflow.
            index, bound = index + (INT_MAX - 20), bound + (INT_MAX - 20)
        if self.chance(0.15):
            index, bound = index.to("i64"), bound.to("i64")
        predicate = self.pick(["slt"] * 4 + ["sle", "sge", "sgt", "ult", "uge", "ne", "eq"])
        mask = ir.compare(predicate, index, bound)
        if self.chance(0.3):
            return ir.elementwise(
                "arith.ori" if self.chance(0.3) else "arith.andi", mask, self.mask(shape)
            )
        return mask

    def maybe_mask(self, shape: Shape, probability: float) -> Value | None:
        return self.mask(shape) if self.chance(probability) else None

    @part
    def pointers(self, dtype: str, shape: Shape, slack: int = 0) -> Value:
        """Into an input. They may be moved by `slack` elements."""
        offsets, reach, dense = [], slack, 1
        for rank, axis in enumerate(self.choices.order(len(shape))):
            axis = len(shape) - 1 - axis
            index, bound = self.coordinate(shape, axis)
            strides = [dense, dense, dense + 1, dense + 2, -dense, 0, 7, 8]
            stride = self.pick(strides if rank else [1, 1, 1, 1, 1, 2, -1])
            stride = stride if abs(stride) * bound <= 1 << 13 else 3
            index = index.to(self.pick(["i32", "i32", "i64"]))
            if self.chance(0.2):
                index = index * self.draft.scalar(stride, index.dtype)
            elif stride != 1:
                index = index * stride
            offsets.append(index.to("i16") if self.chance(0.05) else index)
            reach, dense = reach + bound * abs(stride), dense * shape[axis]
        pointers = self.input(dtype, reach)
        if self.chance(0.3):
            widest = "i64" if any(offset.dtype == "i64" for offset in offsets) else "i32"
            first, *others = (offset.to(widest) for offset in offsets)
            offsets = [sum(others, first)]
        return sum(offsets, pointers)

    @part
    def places(self, shape: Shape, has_gaps: bool) -> tuple[Value, int]:
        """An offset of its own for each element, and a number that they are all below."""
        terms, stride = [], 2 if has_gaps and self.chance(0.1) else 1
        for axis in self.choices.order(len(shape)):
            axis = len(shape) - 1 - axis
            if has_gaps and stride >= 8 and self.chance(0.4):
                stride += self.pick([1, 2, 3, 8])
            index = along(shape, axis)
            index = (shape[axis] - 1) - index if self.chance(0.1) else index
            terms.append(index * stride if stride > 1 else index)
            stride *= shape[axis]
        total = sum(terms[1:], terms[0])
        if stride == math.prod(shape) and self.chance(0.2):
            return (total + self.scalar()) & (stride - 1), stride
        if self.chance(0.2):
            return total + (self.scalar() & 15), stride + 15
        return total, stride
