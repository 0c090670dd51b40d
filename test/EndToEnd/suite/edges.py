"""Launches at the edges of what is allowed."""

import numpy as np

from suite import ir
from suite.case import (
    UNWRITTEN,
    Alias,
    Argument,
    Buffer,
    Case,
    Random,
    Scalar,
    cases,
    ceil_div,
    output,
)
from suite.ir import Value


def _triple(x: Value, y: Value, n: Value) -> None:
    i = ir.program_id() * 1024 + ir.arange(1024)
    ir.store(y + i, ir.load(x + i, i < n) * 3, i < n)


@cases(4096, 3001)
def in_place(random: Random, count: int) -> Case:
    x = random.values("i16", count)
    return Case(_triple, ceil_div(count, 1024), Buffer("i16", x, x * 3), Alias(0), count)


@cases()
def in_place_with_a_reduction(random: Random) -> Case:
    """The tile is stored in another order than it was loaded in."""

    def kernel(x: Value, y: Value) -> None:
        tile = ir.load(x + ir.offsets(32, 64))
        ir.store(y + ir.offsets(32, 64).permute(1, 0), tile.permute(1, 0) + ir.reduce(tile, 1))

    x = random.values("i32", 32, 64)
    return Case(kernel, 1, Buffer("i32", x, x + x.sum(1, keepdims=True)), Alias(0))


@cases()
def in_place_with_a_broadcast(random: Random) -> Case:
    """Every thread reads the element that one of them overwrites."""

    def kernel(x: Value, y: Value) -> None:
        i = ir.arange(2048)
        ir.store(y + i, ir.load(x + i) - ir.load(x))

    x = random.values("i32", 2048)
    return Case(kernel, 1, Buffer("i32", x, x - x[0]), Alias(0))


@cases()
def in_place_with_sums(random: Random) -> Case:
    """A row's sum replaces its last element."""

    def kernel(x: Value, y: Value) -> None:
        ir.store(y + (ir.arange(64) * 16 + 15), ir.reduce(ir.load(x + ir.offsets(64, 16)), 1))

    x = random.values("i32", 64, 16)
    return Case(kernel, 1, Buffer("i32", x, np.column_stack([x[:, :-1], x.sum(1)])), Alias(0))


@cases(["i8", 1, 1], ["i16", 3, 0], ["i16", 0, 5], ["i32", 1, 2], ["i64", 1, 1])
def misaligned(random: Random, dtype: str, source: int, target: int) -> Case:
    """Both pointers start some elements into their buffers."""
    count = 2048
    x, y = random.values(dtype, source + count), np.full(target + count + 9, UNWRITTEN)
    y[target : target + count] = x[source:] * 3
    pointers = Alias(0, source), Alias(1, target)
    return Case(
        lambda _x, _y, *rest: _triple(*rest),
        2,
        Buffer(dtype, x),
        output(dtype, y),
        *pointers,
        count,
    )


@cases("contiguity", "divisibility", "constancy")
def false_hint(random: Random, hint: str) -> Case:
    def kernel(x: Value, indices: Value, y: Value) -> None:
        i = ir.arange(1024)
        hints = f"tt.{hint} = dense<16> : tensor<1xi32>"
        if hint == "contiguity":
            hints += ", tt.divisibility = dense<16> : tensor<1xi32>"
        index = ir.op(f"arith.addi {ir.load(indices + i)}, {i} {{{hints}}} : $", "i32", (1024,))
        ir.store(y + i, ir.load(x + index))

    x, indices = random.values("i16", 1024 + 7), random.integers(0, 8, 1024)
    y = output("i16", x[indices + np.arange(1024)])
    return Case(kernel, 1, Buffer("i16", x), Buffer("i32", indices), y)


@cases()
def many_programs_along_y(random: Random) -> Case:
    """More than an NVIDIA GPU's 65,535."""

    def kernel(y: Value) -> None:
        ir.store(y + ir.program_id("y"), ir.program_id("y") ^ ir.num_programs("y"))

    return Case(kernel, (1, 100_000, 1), output("i32", np.arange(100_000) ^ 100_000))


@cases()
def empty_grid(random: Random) -> Case:
    return Case(_triple, (4, 0, 1), Buffer("i32", [1, 2]), output("i32", [UNWRITTEN] * 2), 2)


@cases()
def many_arguments(random: Random) -> Case:
    """256 of them, of mixed sizes so that they need padding."""

    def kernel(y: Value, *arguments: Value) -> None:
        for i, argument in enumerate(arguments):
            ir.store(y + i, ir.load(argument) if argument.pointee != argument.dtype else argument)

    kinds, values = (
        ["i8", "i64", "i16", "pointer", "f32", "i32", "f64"],
        random.integers(-99, 99, 255),
    )
    arguments: list[Argument] = []
    for i, value in enumerate(values.tolist()):
        kind = kinds[i % len(kinds)]
        arguments.append(Buffer("i32", value) if kind == "pointer" else Scalar(kind, value))
    return Case(kernel, 1, output("i32", values), *arguments)


def far_rows(pitch: int) -> Case:
    """Writes rows that lie `pitch` bytes apart, reads them by another path, and restores them."""

    def kernel(x: Value, y: Value, pitch: Value) -> None:
        def copy_row(row: Value, source: Value) -> Value:
            ir.store(y + row * 128 + ir.arange(128), ir.load(source + ir.arange(128)))
            return source + pitch

        row = ir.arange(8).expand(1)
        at = x + (row.to("i64") * pitch.to("i64") + ir.arange(128).to("i64"))
        ir.store(at, ir.load(at, row < 5).to("i32") + row * 37 + ir.arange(128), row < 5)
        ir.loop(0, 5, 1, copy_row, x)
        ir.store(at, 3, row < 5)

    x = Buffer("i8", np.broadcast_to(3, 4 * pitch + 128))
    return Case(kernel, 1, x, output("i8", 3 + np.arange(5)[:, None] * 37 + np.arange(128)), pitch)


@cases()
def i64_offsets(random: Random) -> Case:
    return far_rows(1 << 9)


@cases(["i64", 16, 271, 271], ["i32", 32, 600, 610], ["i16", 64, 1086, 1086])
def merged_transpose(random: Random, dtype: str, side: int, rows: int, stride: int) -> Case:
    """A block takes several programs. The grid may end before the matrix does."""
    columns, programs, width = 103, 17, 2

    def kernel(x: Value, y: Value, m: Value, n: Value, step: Value) -> None:
        row = (ir.program_id() * side + ir.arange(side)).expand(1)
        column = ir.program_id("y") * width + ir.arange(width)
        inside = (row < m) & (column < n)
        ir.store(y + (column * step + row), ir.load(x + (row * n + column), inside), inside)

    x = random.values(dtype, rows, columns)
    y = np.full((columns, stride), UNWRITTEN)
    done = min(rows, programs * side)
    y[:, :done] = x[:done].T
    grid = programs, -(-columns // width), 1
    return Case(kernel, grid, Buffer(dtype, x), output(dtype, y), rows, columns, stride)
