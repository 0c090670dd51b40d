"""Strided matrices, and the ways in which kernels reach their tiles."""

from dataclasses import dataclass

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Buffer, Descriptor, Random, ceil_div
from suite.ir import Operand, Value
from utils.dtypes import Array

CHECKED = "boundaryCheck = array<i32: 0, 1>"


def small(random: Random, *shape: int) -> Array:
    """Values whose products sum exactly in every type, so that one stray element shows."""
    return random.integers(-2, 3, *shape)


def sum_type(dtype: str) -> str:
    return {"i8": "i32", "f64": "f64"}.get(dtype, "f32")


def pitch_of(columns: int) -> int:
    """An aligned distance between rows that leaves a gap."""
    return 16 * ceil_div(columns + 1, 16)


def strided(values: Array, pitch: int) -> Array:
    """The rows of `values`, `pitch` apart. Nothing follows the last one."""
    rows = values.reshape(-1, values.shape[-1])
    memory = np.full((len(rows), pitch), UNWRITTEN, values.dtype)
    memory[:, : rows.shape[1]] = rows
    return memory.ravel()[: memory.size - pitch + rows.shape[1]]


def strided_output(dtype: str, values: Array, pitch: int) -> Buffer:
    expected = strided(values, pitch)
    return Buffer(dtype, np.broadcast_to(UNWRITTEN, expected.shape), expected)


def described(buffer: Buffer, shape: ir.Shape, pitch: int, tile: ir.Shape) -> Descriptor:
    return Descriptor(buffer.dtype, buffer.initial, buffer.expected, tile, shape, (pitch, 1))


def in_bands(
    rows: Value, columns: Value, band: int, turned: bool = False, program: Value | None = None
) -> tuple[Value, Value]:
    """The row and the column of a program's tile, if programs go down bands of rows."""
    program, width = program or ir.program_id(), columns * band
    top, rest = program // width * band, program % width
    height = ir.minimum(rows - top, band)
    return top + (program if turned else rest) % height, rest // height


@dataclass
class Matrix:
    """A row-major matrix in a kernel. It reads as zero outside its shape.

    `style` is "masks", "blocks" (block pointers), "descriptors", or "arguments", for which `base`
    is a descriptor already.
    """

    base: Value
    shape: tuple[Operand, Operand]
    pitch: Operand
    tile: ir.Shape
    style: str = "masks"

    @property
    def dtype(self) -> str:
        return self.base.dtype.rstrip(">").rpartition("x" if self.style == "arguments" else "<")[2]

    def pointers(self, row: Operand, column: Operand) -> tuple[Value, Value]:
        """A tile's addresses and its mask, for a corner that is not negative."""
        rows = (ir.arange(self.tile[0]) + row).expand(1)
        columns = ir.arange(self.tile[1]) + column
        mask = (rows < self.shape[0]) & (columns < self.shape[1])
        return self.base + rows * self.pitch + columns, mask

    def _block(self, *corner: Operand) -> tuple[Value, str]:
        """A block pointer or a descriptor, and the corner as text."""
        at = f"[{ir.names([ir.as_value(index, 'i32') for index in corner])}]"
        if self.style == "arguments":
            return self.base, at
        tile = ir.type_of(self.dtype, self.tile)
        sizes = [ir.as_value(size, "i32") for size in self.shape]
        strides = ir.names([ir.as_value(self.pitch, "i32").to("i64"), ir.full((), 1, "i64")])
        if self.style == "blocks":
            layout = f"[{ir.names([size.to('i64') for size in sizes])}], [{strides}], {at}"
            text = f"tt.make_tensor_ptr {self.base}, {layout} {{order = array<i32: 1, 0>}}"
            return ir.op(f"{text} : <{tile}>", f"!tt.ptr<{tile}>"), at
        text = f"tt.make_tensor_descriptor {self.base}, [{ir.names(sizes)}], [{strides}]"
        return ir.op(f"{text} : <{self.dtype}>, <{tile}>", f"!tt.tensordesc<{tile}>"), at

    def load(self, row: Operand, column: Operand) -> Value:
        if self.style == "masks":
            return ir.load(*self.pointers(row, column), 0)
        block, at = self._block(row, column)
        if self.style == "blocks":
            text = f"tt.load {block} {{{CHECKED}, padding = 1 : i32}} : {block.type}"
            return ir.op(text, self.dtype, self.tile)
        return block.cast(f"tt.descriptor_load {block}{at}", self.dtype, self.tile)

    def store(self, row: Operand, column: Operand, value: Value) -> None:
        value = value.to(self.dtype)
        if self.style == "masks":
            pointers, mask = self.pointers(row, column)
            ir.store(pointers, value, mask)
            return
        block, at = self._block(row, column)
        if self.style == "blocks":
            ir.line(f"tt.store {block}, {value} {{{CHECKED}}} : {block.type}")
        else:
            ir.line(f"tt.descriptor_store {block}{at}, {value} : {block.type}, {value.type}")
