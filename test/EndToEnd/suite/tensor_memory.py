"""Dots whose shapes reach each layout of Blackwell's tensor memory. Tiles are M, N and K."""

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, output
from suite.dots import scaled_operand
from suite.ir import Value
from suite.matmuls import matmul
from suite.matrix import small


@cases(
    ["f16", "nn", (128, 256, 16)],
    ["bf16", "tt", (256, 32, 32)],
    ["f32", "nt", (128, 32, 16)],
    ["f8E4M3FN", "tn", (128, 256, 32)],
    ["f8E5M2", "tn", (64, 32, 64)],
    ["i8", "nn", (128, 64, 32)],
)
def layouts(random: Random, dtype: str, order: str, tile: ir.Shape) -> Case:
    sizes = tile[0] - 16, tile[1], 2 * tile[2] + 16
    return matmul(
        random, dtypes=(dtype, dtype), order=order, tile=tile, sizes=sizes, tensor_maps=None
    )


@cases()
def many_tiles(random: Random) -> Case:
    """One block goes through more tiles than it has accumulators, and some have no trips."""
    m, n, k, tiles = 128, 32, 16, 7

    def kernel(a: Value, b: Value, c: Value, count: Value) -> None:
        def one_tile(number: Value) -> None:
            def step(trip: Value, total: Value) -> Value:
                left = ir.load(a + (number + trip) * (m * k) + ir.offsets(m, k))
                return ir.dot(left, ir.load(b + trip * (k * n) + ir.offsets(k, n)), total)

            (total,) = ir.loop(0, number % 3, 1, step, ir.full((m, n), 0, "f32"))
            ir.store(c + number * (m * n) + ir.offsets(m, n), total)

        ir.loop(0, count, 1, one_tile)

    a, b = small(random, tiles + 2, m, k), small(random, 2, k, n)
    c = [(a[number:][: number % 3] @ b[: number % 3]).sum(0) for number in range(tiles)]
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), output("f32", c), tiles)


@cases(["f16", 64], ["f16", 128], ["f32", 128], ["f8E4M3FN", 256])
def chain(random: Random, dtype: str, m: int) -> Case:
    """The second dot's left operand passes through tensor memory, and its sums stay there."""
    k, trips = 32, 3

    def kernel(a: Value, b: Value, c: Value, count: Value) -> None:
        def step(trip: Value, total: Value) -> Value:
            first, second = (ir.load(b + (trip + i) * (k * k) + ir.offsets(k, k)) for i in (0, 1))
            between = ir.dot(ir.load(a + ir.offsets(m, k)), first, ir.full((m, k), 0, "f32"))
            return ir.dot(ir.minimum(between, 3).to(dtype), second, total)

        (total,) = ir.loop(0, count, 1, step, ir.load(c + ir.offsets(m, k)))
        ir.store(c + ir.offsets(m, k), total)

    a, b = abs(small(random, m, k)) // 2, abs(small(random, trips + 1, k, k)) // 2
    c = small(random, m, k)
    result = Buffer("f32", c, c + (np.minimum(a @ b[:-1], 3) @ b[1:]).sum(0))
    return Case(kernel, 1, Buffer(dtype, a), Buffer(dtype, b), result, trips)


@cases(["kept", 0], ["kept", 3], ["doubled", 3])
def narrow(random: Random, sums: str, trips: int) -> Case:
    """With 16 warps, two hold each part of the accumulator."""
    m, n, factor = 64, 16, 2 if sums == "doubled" else 1

    def kernel(a: Value, b: Value, c: Value, count: Value) -> None:
        left, right = ir.load(a + ir.offsets(m, n)), ir.load(b + ir.offsets(n, n))

        def step(_: Value, total: Value) -> Value:
            return ir.dot(0 - left, right, total + total if sums == "doubled" else total)

        (total,) = ir.loop(0, count, 1, step, ir.full((m, n), 1, "f32"))
        ir.store(c + ir.offsets(m, n), total)

    a, b, c = small(random, m, n), small(random, n, n), np.ones((m, n))
    for _ in range(trips):
        c = c * factor - a @ b
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), output("f32", c), trips)


@cases()
def too_many_columns(random: Random) -> Case:
    """Tensor memory cannot keep all of a loop's accumulators."""
    m, n, k, dots, trips = 64, 128, 16, 5, 2

    def kernel(a: Value, b: Value, c: Value, count: Value) -> None:
        def step(trip: Value, *totals: Value) -> list[Value]:
            right = ir.load(b + trip * (k * n) + ir.offsets(k, n))
            return [
                ir.dot(ir.load(a + (trip + i) * (m * k) + ir.offsets(m, k)), right, total)
                for i, total in enumerate(totals)
            ]

        totals = ir.loop(0, count, 1, step, *[ir.full((m, n), 0, "f32")] * dots)
        for i, total in enumerate(totals):
            ir.store(c + i * (m * n) + ir.offsets(m, n), total)

    a, b = small(random, dots + trips, m, k), small(random, trips, k, n)
    c = output("f32", [(a[i:][:trips] @ b).sum(0) for i in range(dots)])
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), c, trips)


@cases(
    ["e4m3", "e5m2", (128, 256, 128)],
    ["e2m1", "e4m3", (256, 128, 128)],
    ["e2m1", "e2m1", (128, 128, 256)],
)
def scaled(random: Random, left: str, right: str, tile: ir.Shape) -> Case:
    m, n, k = tile
    trips, run = 2, 32
    operands = [
        scaled_operand(random, left, trips * m, k),
        scaled_operand(random, right, trips * n, k),
    ]
    scales = [random.integers(124, 131, len(values), k // run) for _, values in operands]
    inputs = [buffer for buffer, _ in operands] + [Buffer("i8", codes) for codes in scales]

    def kernel(c: Value, count: Value, *pointers: Value) -> None:
        def step(trip: Value, total: Value) -> Value:
            shapes = [(len(rows) // trips, len(rows[0])) for rows in stored]
            a, b, a_scale, b_scale = (
                ir.load(pointer + trip * (height * width) + ir.offsets(height, width))
                for pointer, (height, width) in zip(pointers, shapes, strict=True)
            )
            b = b.permute(1, 0)
            text = (
                f"tt.dot_scaled {a} scale {a_scale}, {b} scale {b_scale}, {total} lhs = {left}"
                f" rhs = {right} : {ir.types([a, a_scale])} * {ir.types([b, b_scale])} -> $"
            )
            return ir.op(text, "f32", total.shape)

        (total,) = ir.loop(0, count, 1, step, ir.full((m, n), 0, "f32"))
        ir.store(c + ir.offsets(m, n), total)

    stored = [np.asarray(buffer.initial) for buffer in inputs]
    a, b = (
        np.ldexp(values, codes.repeat(run, 1) - 127).reshape(trips, -1, k)
        for (_, values), codes in zip(operands, scales, strict=True)
    )
    return Case(kernel, 1, output("f32", (a @ b.swapaxes(1, 2)).sum(0)), trips, *inputs)
