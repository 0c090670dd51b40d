"""A matrix of rows, and the loops in which a kernel walks along them."""

from dataclasses import dataclass

from suite import ir
from suite.case import (
    Random,
    Scalar,
    ceil_div,
    rounded,
)
from suite.ir import Value
from utils.dtypes import Array


@dataclass(frozen=True)
class Matrix:
    """A matrix, and how a kernel walks it."""

    dtype: str
    rows: int
    columns: int
    tile: tuple[int, ...]  # With two axes, a program takes several rows, as Inductor's do.
    constant: bool = False  # The row length is in the kernel's text.
    index: str = "i32"

    def __str__(self) -> str:
        tile = "x".join(map(str, self.tile))
        suffix = "-constant" * self.constant + "-i64" * (self.index == "i64")
        return f"{self.dtype}-{self.rows}x{self.columns}-by-{tile}{suffix}"

    @property
    def grid(self) -> int:
        return ceil_div(self.rows, self.tile[0]) if len(self.tile) == 2 else self.rows

    @property
    def length(self) -> Scalar:
        return Scalar(self.index, self.columns)

    def floats(self, random: Random) -> Array:
        """Rows whose ends are large, so that to lose one, or take in a neighbour's, shows."""
        x = random.values(self.dtype, self.rows, self.columns)
        x[:, [0, -1]] = random.integers(6, 10, self.rows, 2)
        return rounded(x, self.dtype)


class Walk:
    """One program's view of its rows."""

    def __init__(self, matrix: Matrix, length: Value) -> None:
        self.matrix = matrix
        self.axis = len(matrix.tile) - 1
        self.length = ir.full((), matrix.columns, matrix.index) if matrix.constant else length
        self.row = ir.program_id().to(matrix.index)
        self.row_exists = None
        if self.axis:
            self.row = self.row * matrix.tile[0] + self._range(0).expand(1)
            self.row_exists = self.row < matrix.rows if matrix.tile[0] > 1 else None

    def _range(self, axis: int) -> Value:
        return ir.arange(self.matrix.tile[axis]).to(self.matrix.index)

    def full(self, number: float, dtype: str = "f32") -> Value:
        return ir.full(self.matrix.tile, number, dtype)

    def at(self, base: Value, column: Value, padding: int = 0) -> Value:
        start = self.row * (self.length + padding if padding else self.length)
        return base + (column + start) if self.axis else base + start + column

    def column_loop(self, body: ir.Body, *initial: Value) -> list[Value]:
        """Calls `body` on each tile's columns and mask, and on what it last returned."""

        def step(first: Value, *carried: Value) -> ir.Results:
            column = first + (self._range(1).expand(0) if self.axis else self._range(0))
            inside = column < self.length
            return body(column, inside & self.row_exists if self.row_exists else inside, *carried)

        return ir.loop(0, self.length, self.matrix.tile[-1], step, *initial)

    def reduce_together(self, tiles: list[Value], combine: ir.Body) -> list[Value]:
        results = ir.reduce_together(tiles, self.axis, combine)
        return [result.expand(1) if self.axis else result for result in results]

    def reduce(self, tile: Value, combine: ir.Body = ir.add) -> Value:
        return self.reduce_together([tile], combine)[0]

    def store_per_row(self, base: Value, value: Value) -> None:
        ir.store(base + self.row, value, self.row_exists)
