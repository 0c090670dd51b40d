"""Kernels that pass over each row of a matrix several times.

The compiler shifts, widens and stages their loops. An odd row length starts the rows at every
alignment.
"""

import numpy as np

from suite import ir
from suite.case import (
    UNWRITTEN,
    Alias,
    Buffer,
    Case,
    Random,
    Scalar,
    cases,
    output,
)
from suite.ir import Value
from suite.walk import Matrix, Walk


@cases(
    [Matrix("i16", 65, 781, (1024,)), 781, "apart"],
    [Matrix("i16", 65, 511, (512,), constant=True), 511, "in_place"],
    [Matrix("i8", 33, 1025, (1, 1024), index="i64"), 1024, "apart"],
    [Matrix("i16", 17, 781, (512,)), 700, "apart"],
    [Matrix("i16", 17, 781, (512,)), 3, "in_place"],
    [Matrix("i16", 9, 781, (512,)), 0, "apart"],
    [Matrix("i16", 9, 781, (512,)), -5, "apart"],
)
def checksum_in_one_tile(random: Random, m: Matrix, bound: int, placement: str) -> Case:
    """Exact, so an element that a row's ends lose or repeat shows, wherever `bound` ends it."""

    def kernel(x: Value, y: Value, sums: Value, n: Value, end: Value) -> None:
        walk = Walk(m, n)
        column = ir.arange(m.tile[-1]).to(m.index)
        inside = column < (bound if m.constant else end)
        values = ir.load(walk.at(x, column), inside, 1).to("i32")
        total = walk.reduce(values * (column.to("i32") * 2 + 1))
        walk.store_per_row(sums, total)
        ir.store(walk.at(y, column), values + (total ^ walk.reduce(values, ir.maximum)), inside)

    x, done = random.values(m.dtype, m.rows, m.columns), np.clip(bound, 0, m.tile[-1])
    tile = np.ones((m.rows, m.tile[-1]), np.int64)
    tile[:, :done] = x[:, :done]
    total = (tile * (2 * np.arange(m.tile[-1]) + 1)).sum(1).astype("i4")
    y = x.copy() if placement == "in_place" else np.full(x.shape, UNWRITTEN)
    y[:, :done] = (tile + (total ^ tile.max(1))[:, None])[:, :done].astype("i4")
    buffers = (
        (Buffer(m.dtype, x, y), Alias(0))
        if placement == "in_place"
        else (Buffer(m.dtype, x), output(m.dtype, y))
    )
    return Case(kernel, m.grid, *buffers, output("i32", total), m.length, Scalar(m.index, bound))


@cases(*([Matrix("i16", 9, 499, (512,)), twist] for twist in ("columns", "early", "late")))
def twisted_sum(random: Random, m: Matrix, twist: str) -> Case:
    """Sums the columns' own numbers, loads before the row is known, or learns its end last."""

    def kernel(x: Value, factor: Value, y: Value, sums: Value, n: Value) -> None:
        scale = ir.load(factor.broadcast_to(m.tile)) if twist == "early" else 3
        walk, column = Walk(m, n), ir.arange(m.tile[-1])
        values = ir.load(walk.at(x, column), column <= n - 1 if twist == "late" else column < n, 0)
        total = walk.reduce(column if twist == "columns" else values.to("i32") * scale)
        walk.store_per_row(sums, total)
        ir.store(walk.at(y, column), values, column < (total & 255 if twist == "late" else n))

    x = random.values(m.dtype, m.rows, m.columns)
    total = np.full(m.rows, sum(range(m.tile[-1]))) if twist == "columns" else 3 * x.sum(1)
    ends = total[:, None] & 255 if twist == "late" else m.columns
    y = output(m.dtype, np.where(np.arange(m.columns) < ends, x, UNWRITTEN))
    factor = Buffer("i32", np.array([3]))
    return Case(kernel, m.grid, Buffer(m.dtype, x), factor, y, output("i32", total), m.length)


@cases(Matrix("f8E4M3FN", 9, 499, (512,)))
def maximum_without_infinity(random: Random, m: Matrix) -> Case:
    def kernel(x: Value, y: Value, n: Value) -> None:
        walk, column = Walk(m, n), ir.arange(m.tile[-1])
        values = ir.load(walk.at(x, column), column < n, 0)
        largest = walk.reduce(values, lambda a, b: ir.elementwise("arith.maximumf", a, b))
        walk.store_per_row(y, largest)

    x = m.floats(random)
    return Case(kernel, m.grid, Buffer(m.dtype, x), output(m.dtype, x.max(1)), m.length)


@cases(Matrix("f16", 9, 511, (512,)))
def sum_of_negative_zeros(random: Random, m: Matrix) -> Case:
    """It is negative, which a reciprocal shows."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)
        column = ir.arange(m.tile[-1])
        total = walk.reduce(ir.load(walk.at(x, column), column < walk.length, -0.0).to("f32"))
        walk.store_per_row(y, ir.full((), 1, "f32") / total)

    x = Buffer(m.dtype, np.full((m.rows, m.columns), -0.0))
    return Case(kernel, m.grid, x, output("f32", np.full(m.rows, -np.inf)), m.length)


@cases(
    Matrix("bf16", 9, 2501, (4096,)),
    Matrix("f16", 17, 769, (1024,), constant=True),
    Matrix("f32", 5, 1023, (1024,)),
)
def layer_norm_in_one_tile(random: Random, m: Matrix) -> Case:
    """To align the row is to misalign the weights."""

    def kernel(x: Value, weights: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)
        column, count = ir.arange(m.tile[-1]), walk.length.to("f32")
        inside = column < walk.length
        values = ir.load(walk.at(x, column), inside, 0).to("f32")
        centred = ir.where(inside, values - walk.reduce(values) / count, 0)
        scale = ir.elementwise("math.rsqrt", walk.reduce(centred * centred) / count)
        weight = ir.load(weights + column, inside).to("f32")
        ir.store(walk.at(y, column), centred * scale * weight, inside)

    x, weights = m.floats(random), random.values(m.dtype, m.columns)
    y = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) * weights
    return Case(
        kernel, m.grid, Buffer(m.dtype, x), Buffer(m.dtype, weights), output(m.dtype, y), m.length
    )


@cases(
    [Matrix("bf16", 8, 5003, (1024,)), "bf16"],
    [Matrix("bf16", 3, 12289, (1024,)), "bf16"],
    [Matrix("bf16", 9, 781, (256,), constant=True), "f32"],
    [Matrix("f32", 2, 12289, (1, 2048)), "f16"],
    [Matrix("f16", 3, 3072, (1024,)), "f16"],
    [Matrix("f32", 6, 781, (2, 512), constant=True), "f8E4M3FN"],
)
def rms_norm(random: Random, m: Matrix, result: str) -> Case:
    """The weights are aligned however the row is, and the result may have another width."""

    def kernel(x: Value, weights: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)

        def read(column: Value, inside: Value) -> Value:
            return ir.load(walk.at(x, column), inside).to("f32")

        def add_squares(column: Value, inside: Value, total: Value) -> Value:
            values = read(column, inside)
            return total + values * values

        def write(column: Value, inside: Value) -> None:
            weight = ir.load(weights + column, column < walk.length).to("f32")
            ir.store(walk.at(y, column), read(column, inside) * scale * weight, inside)

        mean = walk.reduce(walk.column_loop(add_squares, walk.full(0))[0]) / walk.length.to("f32")
        scale = ir.elementwise("math.rsqrt", mean + 1e-5)
        walk.column_loop(write)

    x, weights = m.floats(random), random.values(m.dtype, m.columns)
    y = x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5) * weights
    return Case(
        kernel, m.grid, Buffer(m.dtype, x), Buffer(m.dtype, weights), output(result, y), m.length
    )


@cases(Matrix("bf16", 3, 2051, (2048,)))
def scaled_sum_with_wide_bias(random: Random, m: Matrix) -> Case:
    """The bias wants its own layout, so a variant for long rows must leave room to change it."""

    def kernel(x: Value, z: Value, bias: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)

        def read(base: Value, column: Value, inside: Value) -> Value:
            return ir.load(walk.at(base, column), inside, 0).to("f32")

        def add(column: Value, inside: Value, total: Value) -> Value:
            return total + read(x, column, inside)

        def write(column: Value, inside: Value) -> None:
            result = read(x, column, inside) / total + read(z, column, inside)
            ir.store(walk.at(y, column), result + ir.load(bias + column, inside), inside)

        total = walk.reduce(walk.column_loop(add, walk.full(0))[0])
        walk.column_loop(write)

    x, z, bias = abs(m.floats(random)), m.floats(random), random.values("f32", m.columns)
    y = output(m.dtype, x / x.sum(1, keepdims=True) + z + bias)
    return Case(
        kernel, m.grid, Buffer(m.dtype, x), Buffer(m.dtype, z), Buffer("f32", bias), y, m.length
    )


@cases(
    Matrix("bf16", 8, 5003, (1, 1024), constant=True),
    Matrix("f32", 5, 781, (256,)),
    Matrix("f16", 11, 781, (4, 64)),
)
def welford(random: Random, m: Matrix) -> Case:
    def merge(*pair: Value) -> list[Value]:
        mean_a, m2_a, count_a, mean_b, m2_b, count_b = pair
        delta, count = mean_b - mean_a, count_a + count_b
        share = ir.where(count.equals(0), 0, count_b / count)
        return [mean_a + delta * share, m2_a + m2_b + delta * delta * count_a * share, count]

    def kernel(x: Value, variances: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)

        def read(column: Value, inside: Value) -> Value:
            return ir.load(walk.at(x, column), inside, 0).to("f32")

        def update(column: Value, inside: Value, *old: Value) -> list[Value]:
            new = merge(*old, read(column, inside), walk.full(0), walk.full(1))
            return [ir.where(inside, a, b) for a, b in zip(new, old, strict=True)]

        def write(column: Value, inside: Value) -> None:
            scale = ir.elementwise("math.rsqrt", m2 / count)
            ir.store(walk.at(y, column), (read(column, inside) - mean) * scale, inside)

        mean, m2, count = walk.reduce_together(walk.column_loop(update, *[walk.full(0)] * 3), merge)
        walk.store_per_row(variances, m2 / count)
        walk.column_loop(write)

    x = m.floats(random)
    y = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
    return Case(
        kernel, m.grid, Buffer(m.dtype, x), output("f32", x.var(1)), output(m.dtype, y), m.length
    )


@cases(
    [Matrix("i8", 17, 781, (256,)), 0, 0],
    [Matrix("i16", 8, 5003, (1024,), constant=True), 0, 0],
    [Matrix("i16", 9, 781, (1, 128), index="i64"), 3, 2],
    [Matrix("i32", 2, 12289, (2048,)), 1, 0],
    [Matrix("i64", 3, 781, (256,)), 0, 1],
    [Matrix("i16", 9, 1023, (512,)), 0, 0],
    [Matrix("i16", 9, 1025, (512,), constant=True), 0, 0],
    [Matrix("i16", 4, 1024, (512,)), 7, 0],
    [Matrix("i8", 17, 1, (64,)), 0, 0],
    [Matrix("i64", 3, 15001, (1024,)), 0, 0],
    [Matrix("i32", 3, 57345, (2048,)), 0, 0],
    [Matrix("i32", 2, 60003, (1024,), constant=True), 4, 1],
)
def checksum(random: Random, m: Matrix, skipped: int, padding: int) -> Case:
    """Exact, so one element in a wrong column shows.

    The input starts `skipped` elements into its buffer, and the output's rows are padded.
    """

    def kernel(_: Value, x: Value, y: Value, n: Value) -> None:
        walk = Walk(m, n)

        def read(column: Value, inside: Value) -> Value:
            return ir.load(walk.at(x, column), inside, 0).to("i32")

        def weigh(column: Value, inside: Value, total: Value) -> Value:
            return total + read(column, inside) * (column.to("i32") * 2 + 1)

        def write(column: Value, inside: Value) -> None:
            result = (read(column, inside) + total) ^ column.to("i32")
            ir.store(walk.at(y, column, padding), result, inside)

        total = walk.reduce(walk.column_loop(weigh, walk.full(0, "i32"))[0])
        walk.column_loop(write)

    whole = random.values(m.dtype, skipped + m.rows * m.columns)
    x, column = whole[skipped:].reshape(m.rows, m.columns), np.arange(m.columns)
    y = np.full((m.rows, m.columns + padding), UNWRITTEN)
    y[:, : m.columns] = ((x + (x * (2 * column + 1)).sum(1, keepdims=True)) ^ column).astype("i4")
    return Case(
        kernel, m.grid, Buffer(m.dtype, whole), Alias(0, skipped), output(m.dtype, y), m.length
    )


@cases(Matrix("i16", 9, 781, (256,)), Matrix("i8", 5, 5003, (1, 1024), constant=True))
def argmax(random: Random, m: Matrix) -> Case:
    """There are many ties, and the first must win."""

    def better(a: Value, a_at: Value, b: Value, b_at: Value) -> list[Value]:
        first = (a > b) | (a.equals(b) & (a_at < b_at))
        return [ir.where(first, a, b), ir.where(first, a_at, b_at)]

    def kernel(x: Value, places: Value, n: Value) -> None:
        walk = Walk(m, n)

        def update(column: Value, inside: Value, best: Value, place: Value) -> list[Value]:
            # Sound only because each element of the tile meets its columns in rising order.
            values = ir.load(walk.at(x, column), inside, -1)
            return [ir.maximum(values, best), ir.where(values > best, column, place)]

        partial = walk.column_loop(update, walk.full(-1, m.dtype), walk.full(0, "i32"))
        walk.store_per_row(places, walk.reduce_together(partial, better)[1])

    x = random.integers(0, 100, m.rows, m.columns)
    return Case(kernel, m.grid, Buffer(m.dtype, x), output("i32", x.argmax(1)), m.length)


@cases([781, 781, 781], [781, 783, 781], [784, 784, 784])
def strided_rows(random: Random, *strides: int) -> Case:
    """Each array has an argument for its stride."""
    rows, columns = 9, 779

    def kernel(x: Value, z: Value, y: Value, n: Value, *pitches: Value) -> None:
        column = ir.arange(1024)
        at_x, at_z, at_y = (ir.program_id() * pitch + column for pitch in pitches)
        product = ir.load(x + at_x, column < n, 0) * ir.load(z + at_z, column < n, 0)
        ir.store(y + at_y, product - ir.reduce(product, 0), column < n)

    x, z = (random.integers(-3, 4, rows, stride) for stride in strides[:2])
    product = x[:, :columns] * z[:, :columns]
    y = np.full((rows, strides[2]), UNWRITTEN)
    y[:, :columns] = product - product.sum(1, keepdims=True)
    return Case(
        kernel, rows, Buffer("i16", x), Buffer("i16", z), output("i16", y), columns, *strides
    )


@cases("apart", "chained")
def two_centred_rows(random: Random, placement: str) -> Case:
    """Two pairs of loops each read a row twice."""
    m = Matrix("i32", 3, 1500, (256,), constant=True)

    def kernel(x: Value, first: Value, z: Value, second: Value, n: Value) -> None:
        walk = Walk(m, n)

        def centre(source: Value, destination: Value) -> None:
            def read(column: Value, inside: Value) -> Value:
                return ir.load(walk.at(source, column), inside, 0)

            def write(column: Value, inside: Value) -> None:
                ir.store(walk.at(destination, column), read(column, inside) - total, inside)

            (sums,) = walk.column_loop(
                lambda column, inside, so_far: so_far + read(column, inside), walk.full(0, "i32")
            )
            total = walk.reduce(sums)
            walk.column_loop(write)

        centre(x, first)
        centre(z if placement == "apart" else first, second)

    x, z = (random.integers(-9, 10, m.rows, m.columns) for _ in "xz")
    first = x - x.sum(1, keepdims=True)
    source = z if placement == "apart" else first
    second = source - source.sum(1, keepdims=True)
    buffers = Buffer("i32", x), output("i32", first), Buffer("i32", z), output("i32", second)
    return Case(kernel, m.grid, *buffers, m.length)


@cases("all", "last")
def skipped_rows(random: Random, loops: str) -> Case:
    """Odd programs give some loops no iteration, though the row is one tile."""
    rows, columns = 4, 100

    def kernel(x: Value, y: Value, marks: Value, n: Value) -> None:
        row = ir.program_id()
        own = ir.where(ir.compare("eq", row % 2, 0), n, 0)
        length = own if loops == "all" else n

        def read(first: Value) -> Value:
            column = first + ir.arange(128)
            return ir.load(x + (row * n + column), column < n, 0)

        def write(to: Value, first: Value, value: Value) -> None:
            column = first + ir.arange(128)
            ir.store(to + (row * n + column), value, column < n)

        zeros = ir.full((128,), 0, "i32")
        (sums,) = ir.loop(0, length, 128, lambda first, so_far: so_far + read(first), zeros)
        total = ir.reduce(sums, 0)
        ir.loop(0, length, 128, lambda first: write(y, first, read(first) - total))
        ir.loop(0, own, 128, lambda first: write(marks, first, zeros))

    x = random.integers(-9, 10, rows, columns)
    y, marks = x - x.sum(1, keepdims=True), np.zeros_like(x)
    marks[1::2] = UNWRITTEN
    if loops == "all":
        y[1::2] = UNWRITTEN
    return Case(kernel, rows, Buffer("i32", x), output("i32", y), output("i32", marks), columns)
