"""Ops that move elements: within a tile, and through block pointers and descriptors."""

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Buffer, Case, Descriptor, Random, cases, ceil_div, output
from suite.ir import Shape, Value
from utils.dtypes import Array


def _rearrange(dtype: str, x: Array, move: ir.Body, y: Array) -> Case:
    def kernel(source: Value, target: Value) -> None:
        tile = move(ir.load(source + ir.offsets(*x.shape)))
        assert isinstance(tile, Value)
        ir.store(target + ir.offsets(*tile.shape), tile)

    return Case(kernel, 1, Buffer(dtype, x), output(dtype, y), precision="exact")


@cases(
    ["f32", (32, 32), (1, 0)],
    ["i8", (64, 128), (1, 0)],
    ["f16", (2, 256), (1, 0)],
    ["f64", (16, 4), (1, 0)],
    ["bf16", (8, 4, 32), (2, 0, 1)],
    ["i32", (2, 8, 4, 16), (3, 1, 0, 2)],
)
def permute(random: Random, dtype: str, shape: Shape, order: Shape) -> Case:
    x = random.values(dtype, *shape)
    return _rearrange(dtype, x, lambda tile: tile.permute(*order), x.transpose(order))


@cases(["bf16", 70, 131], ["f32", 96, 48])
def transpose_matrix(random: Random, dtype: str, rows: int, columns: int) -> Case:
    """Only the addresses say that it is a transpose."""

    def kernel(x: Value, y: Value, m: Value, n: Value) -> None:
        row = (ir.program_id("x") * 32 + ir.arange(32)).expand(1)
        column = ir.program_id("y") * 64 + ir.arange(64)
        inside = (row < m) & (column < n)
        ir.store(y + (column * m + row), ir.load(x + (row * n + column), inside), inside)

    x, grid = random.values(dtype, rows, columns), (ceil_div(rows, 32), ceil_div(columns, 64), 1)
    return Case(
        kernel, grid, Buffer(dtype, x), output(dtype, x.T), rows, columns, precision="exact"
    )


@cases([(16, 64), (128, 8)], [(4, 8), (2, 16)], [(64, 32), (4, 512)])
def reshape_between_transposes(random: Random, shape: Shape, middle: Shape) -> Case:
    x = random.values("i16", *shape)
    return _rearrange(
        "i16", x, lambda t: t.permute(1, 0).reshape(*middle).permute(1, 0), x.T.reshape(middle).T
    )


@cases()
def transpose_booleans(random: Random) -> Case:
    x = random.values("i8", 32, 32)
    return _rearrange(
        "i8", x, lambda t: ir.where((t > 0).permute(1, 0), t, 0), np.where(x.T > 0, x, 0)
    )


@cases(["i32", (256, 2)], ["i8", (8, 32, 2)], ["i64", (4, 2)])
def split_and_join(random: Random, dtype: str, shape: Shape) -> Case:
    def butterfly(tile: Value) -> Value:
        a, b = ir.fresh(dtype, shape[:-1]), ir.fresh(dtype, shape[:-1])
        ir.line(f"{a}, {b} = tt.split {tile} : {tile.type} -> {a.type}")
        return a.cast(f"tt.join {a + b}, {a - b}", dtype, shape)

    x = random.values(dtype, *shape)
    return _rearrange(
        dtype, x, butterfly, np.stack([x[..., 0] + x[..., 1], x[..., 0] - x[..., 1]], -1)
    )


@cases(["f32", 1, 256], ["i16", 8, 32], ["i64", 2, 8])
def sort(random: Random, dtype: str, rows: int, length: int) -> Case:
    """A bitonic network, in which each exchange is a reduction over an axis of two."""

    def network(tile: Value) -> Value:
        position = ir.offsets(rows, length) % length
        for stage in range(1, length.bit_length()):
            for distance in (1 << bit for bit in reversed(range(stage))):
                pairs = tile.reshape(rows * length // (2 * distance), 2, distance)
                low, high = (
                    ir.reduce(pairs, 1, pick)
                    .expand(1)
                    .broadcast_to(pairs.shape)
                    .reshape(rows, length)
                    for pick in (ir.minimum, ir.maximum)
                )
                is_first, rising = (
                    (position & distance).equals(0),
                    (position & 1 << stage).equals(0),
                )
                tile = ir.where(is_first ^ rising, high, low)
        return tile

    x = random.values(dtype, rows, length)
    return _rearrange(dtype, x, network, np.sort(x))


@cases(["f32", (8, 64), (8, 16), 1], ["i8", (32, 16), (128, 16), 0], ["f64", (512,), (32,), 0])
def gather(random: Random, dtype: str, shape: Shape, picked: Shape, axis: int) -> Case:
    def kernel(x: Value, indices: Value, y: Value) -> None:
        tile, index = ir.load(x + ir.offsets(*shape)), ir.load(indices + ir.offsets(*picked))
        text = (
            f"tt.gather {tile}[{index}] {{axis = {axis} : i32}} : ({ir.types([tile, index])}) -> $"
        )
        ir.store(y + ir.offsets(*picked), ir.op(text, dtype, picked))

    x, indices = random.values(dtype, *shape), random.integers(0, shape[axis], *picked)
    y = output(dtype, np.take_along_axis(x, indices, axis))
    return Case(kernel, 1, Buffer(dtype, x), Buffer("i32", indices), y, precision="exact")


@cases([1024, 1000, 32], [16, 16, 256], [256, 77, 2])
def histogram(random: Random, tile: int, count: int, bins: int) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        inside = ir.arange(tile) < n
        values = ir.load(x + ir.arange(tile), inside)
        ir.store(
            y + ir.arange(bins), values.cast(f"tt.histogram {values}, {inside}", "i32", (bins,))
        )

    x = random.integers(0, bins, count)
    return Case(kernel, 1, Buffer("i32", x), output("i32", np.bincount(x, minlength=bins)), count)


@cases()
def byte_indices(random: Random) -> Case:
    """Bytes pick and count as unsigned numbers."""

    def kernel(x: Value, indices: Value, y: Value, counts: Value) -> None:
        tile, index = ir.load(x + ir.arange(512)), ir.load(indices + ir.arange(64))
        text = f"tt.gather {tile}[{index}] {{axis = 0 : i32}} : ({ir.types([tile, index])}) -> $"
        ir.store(y + ir.arange(64), ir.op(text, "i32", (64,)))
        ir.store(counts + ir.arange(256), index.cast(f"tt.histogram {index}", "i32", (256,)))

    x, indices = random.values("i32", 512), random.values("i8", 64)
    picked, counts = x[indices % 256], np.bincount(indices % 256, minlength=256)
    inputs = Buffer("i32", x), Buffer("i8", indices)
    return Case(kernel, 1, *inputs, output("i32", picked), output("i32", counts))


ROWS, COLUMNS, PITCH = 37, 72, 80
BLOCK_SHAPE = (16, 32)


def _block_case(kernel: ir.Body, dtype: str, x: Array) -> Case:
    """The kernel adds to each element its right neighbour 8 away, or zero beyond the matrix."""
    y = np.full((ROWS, PITCH), float(UNWRITTEN))
    y[:, :COLUMNS] = x[:, :COLUMNS] + np.pad(x[:, 8:COLUMNS], [(0, 0), (0, 8)])
    grid = (ceil_div(ROWS, BLOCK_SHAPE[0]), ceil_div(COLUMNS, BLOCK_SHAPE[1]), 1)
    return Case(kernel, grid, Buffer(dtype, x), output(dtype, y), ROWS, COLUMNS, PITCH)


@cases("f32", "f16")
def block_pointers(random: Random, dtype: str) -> Case:
    tile, checked = ir.type_of(dtype, BLOCK_SHAPE), "boundaryCheck = array<i32: 0, 1>"

    def kernel(x: Value, y: Value, m: Value, n: Value, pitch: Value) -> None:
        corner = [ir.program_id("x") * BLOCK_SHAPE[0], ir.program_id("y") * BLOCK_SHAPE[1]]
        layout = f"[{m.to('i64')}, {n.to('i64')}], [{pitch.to('i64')}, {ir.full((), 1, 'i64')}]"
        place = f"{layout}, [{ir.names(corner)}] {{order = array<i32: 1, 0>}} : <{tile}>"
        source, target = (
            ir.op(f"tt.make_tensor_ptr {p}, {place}", f"!tt.ptr<{tile}>") for p in (x, y)
        )
        step = ir.names([ir.full((), 0, "i32"), ir.full((), 8, "i32")])
        right = ir.op(f"tt.advance {source}, [{step}] : <{tile}>", source.dtype)
        a, b = (
            ir.op(f"tt.load {p} {{{checked}, padding = 1 : i32}} : {p.type}", dtype, BLOCK_SHAPE)
            for p in (source, right)
        )
        ir.line(f"tt.store {target}, {a + b} {{{checked}}} : {target.type}")

    return _block_case(kernel, dtype, random.values(dtype, ROWS, PITCH))


def _round_to_tf32(values: Array) -> Array:
    """To 11 significant bits, in the range of f32."""
    unit = np.ldexp(1.0, np.maximum(np.frexp(values)[1], -125) - 11)
    with np.errstate(over="ignore"):
        return np.asarray(np.round(values / unit) * unit, np.float32)


@cases(
    ["f32", "zero", False],
    ["f32", "zero", True],
    ["f32", "nan", False],
    ["f32", "nan", True],
    ["f16", "nan", False],
    ["f8E4M3FN", "nan", False],
)
def descriptor_options(random: Random, dtype: str, padding: str, rounds: bool) -> Case:
    """Program 0 picks the descriptor that has the options, and program 1 the other."""
    tile = (8, 32)

    def kernel(special: Value, plain: Value, y: Value) -> None:
        program, zero = ir.program_id("x"), ir.full((), 0, "i32")
        source = ir.op(f"arith.select {program < 1}, {special}, {plain} : {plain.type}", plain.type)
        block = source.cast(f"tt.descriptor_load {source}[{zero}, {zero}]", dtype, tile)
        ir.store(y + (ir.arange(8) + program * 8).expand(1) * 32 + ir.arange(32), block)

    x = random.values(dtype, 5, 16)
    if dtype == "f32":
        ties = [1 + 2**-11, 1 + 3 * 2**-11, -1 - 2**-11, 2**-137, 3 * 2**-137]
        x[0, :11] = *ties, 2 - 2**-23, np.finfo(np.float32).max, np.inf, -np.inf, np.nan, -0.0
    margins = [(0, 3), (0, 16)]
    loaded = _round_to_tf32(x) if rounds else x
    y = [np.pad(loaded, margins, constant_values=np.nan if padding == "nan" else 0)]
    y.append(np.pad(x, margins))
    options = {"padding": padding, "round_f32_to_tf32": rounds}
    sources = [Descriptor(dtype, x, None, tile, x.shape, (16, 1), given) for given in (options, {})]
    return Case(kernel, 2, *sources, output(dtype, np.stack(y)), precision="exact")


@cases("f32", "bf16")
def descriptors(random: Random, dtype: str) -> Case:
    tile = ir.type_of(dtype, BLOCK_SHAPE)

    def kernel(x: Value, y: Value, m: Value, n: Value, pitch: Value) -> None:
        row, column = ir.program_id("x") * BLOCK_SHAPE[0], ir.program_id("y") * BLOCK_SHAPE[1]
        layout = f"[{m}, {n}], [{pitch.to('i64')}, {ir.full((), 1, 'i64')}] : <{dtype}>, <{tile}>"
        source, target = (
            ir.op(f"tt.make_tensor_descriptor {p}, {layout}", f"!tt.tensordesc<{tile}>")
            for p in (x, y)
        )
        a, b = (
            source.cast(f"tt.descriptor_load {source}[{row}, {first}]", dtype, BLOCK_SHAPE)
            for first in (column, column + 8)
        )
        ir.line(f"tt.descriptor_store {target}[{row}, {column}], {a + b} : {target.type}, {tile}")

    return _block_case(kernel, dtype, random.values(dtype, ROWS, PITCH))
