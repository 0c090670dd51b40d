"""Dots and scaled dots."""

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, ceil_div, output
from suite.ir import Value
from utils.dtypes import Array


@cases(
    ["f16", "f32", (40, 50, 70), (32, 32, 16)],
    ["bf16", "f32", (64, 32, 64), (64, 32, 32)],
    ["f32", "f32", (17, 19, 33), (16, 16, 16)],
    ["tf32", "f32", (32, 16, 48), (32, 16, 16)],
    ["f64", "f64", (16, 32, 20), (16, 16, 16)],
    ["i8", "i32", (33, 16, 100), (16, 16, 32)],
    ["f8E4M3FN", "f32", (32, 32, 64), (32, 32, 32)],
    ["f8E5M2", "f32", (16, 16, 32), (16, 16, 32)],
)
def matmul(random: Random, kind: str, result: str, sizes: ir.Shape, tile: ir.Shape) -> Case:
    """`sizes` and `tile` are M, N and K."""
    dtype, precision = ("f32", "tf32") if kind == "tf32" else (kind, "ieee")

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value) -> None:
        row = (ir.program_id("x") * tile[0] + ir.arange(tile[0])).expand(1)
        column = ir.program_id("y") * tile[1] + ir.arange(tile[1])

        def step(first: Value, total: Value) -> Value:
            depth = first + ir.arange(tile[2])
            left = ir.load(a + (row * k + depth), (row < m) & (depth < k), 0)
            depth = depth.expand(1)
            right = ir.load(b + (depth * n + column), (depth < k) & (column < n), 0)
            return ir.dot(left, right, total, precision)

        (total,) = ir.loop(0, k, tile[2], step, ir.full(tile[:2], 0, result))
        ir.store(c + (row * n + column), total, (row < m) & (column < n))

    m, n, k = sizes
    a, b = random.values(dtype, m, k), random.values(dtype, k, n)
    grid = (ceil_div(m, tile[0]), ceil_div(n, tile[1]), 1)
    buffers = Buffer(dtype, a), Buffer(dtype, b), output(result, a @ b)
    # Tensor cores accumulate 8-bit products with fewer bits than f32 has.
    is_coarse = kind == "tf32" or kind.startswith("f8")
    return Case(kernel, grid, *buffers, *sizes, precision="tf32" if is_coarse else None)


@cases(["f16", (2,), 16], ["f16", (2, 2), 16], ["f32", (2, 4), 2])
def batched(random: Random, dtype: str, batches: ir.Shape, n: int) -> Case:
    """No tensor core takes the smallest."""
    shapes = (*batches, n, 2 * n), (*batches, 2 * n, n), (*batches, n, n)

    def kernel(a: Value, b: Value, c: Value) -> None:
        left, right = ir.load(a + ir.offsets(*shapes[0])), ir.load(b + ir.offsets(*shapes[1]))
        at = c + ir.offsets(*shapes[2])
        ir.store(at, ir.dot(left, right, ir.load(at)))

    a, b = random.values(dtype, *shapes[0]), random.values(dtype, *shapes[1])
    c = random.values("f32", *shapes[2])
    return Case(kernel, 1, Buffer(dtype, a), Buffer(dtype, b), Buffer("f32", c, a @ b + c))


@cases()
def attention(random: Random) -> Case:
    """A dot that is reduced, and then feeds another."""

    def kernel(q: Value, k: Value, v: Value, y: Value) -> None:
        queries, keys, values = (ir.load(p + ir.offsets(32, 16)) for p in (q, k, v))
        scores = ir.dot(queries, keys.permute(1, 0), ir.full((32, 32), 0, "f32")) * 0.25
        scores = ir.where(ir.arange(32).expand(1) >= ir.arange(32), scores, -np.inf)
        weights = ir.exp(scores - ir.reduce(scores, 1, ir.maximum).expand(1))
        mixed = ir.dot(weights.to("f16"), values, ir.full((32, 16), 0, "f32"))
        ir.store(y + ir.offsets(32, 16), mixed / ir.reduce(weights, 1).expand(1))

    q, k, v = random.values("f16", 3, 32, 16)
    weights = np.tril(np.exp(q @ k.T / 4))
    y = output("f16", weights @ v / weights.sum(1, keepdims=True))
    return Case(kernel, 1, Buffer("f16", q), Buffer("f16", k), Buffer("f16", v), y)


def scaled_operand(random: Random, form: str, rows: int, depth: int) -> tuple[Buffer, Array]:
    """A [rows, depth] operand as it is stored, and its values."""
    if form == "e2m1":  # Two to a byte, the first in the low bits.
        codes = random.integers(0, 16, rows, depth)
        magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
        values = np.concatenate([magnitudes, -magnitudes])[codes]
        return Buffer("i8", codes[:, ::2] | codes[:, 1::2] << 4), values
    dtype = {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "bf16": "bf16", "fp16": "f16"}[form]
    values = random.values(dtype, rows, depth)
    return Buffer(dtype, values), values


@cases(
    ["e4m3", "e4m3"],
    ["e2m1", "e5m2"],
    ["e2m1", "e2m1"],
    ["e5m2", "e4m3", 64, 128],
    ["e2m1", "e2m1", 64, 128],
    ["e4m3", "e5m2", 16, 256],
    ["e2m1", "e2m1", 16, 256],
)
def scaled(random: Random, left: str, right: str, n: int = 16, k: int = 64) -> Case:
    """Each run of 32 along K has a power of two for its scale."""
    m = max(n, 32)
    (a, a_values), (b, b_values) = (
        scaled_operand(random, left, m, k),
        scaled_operand(random, right, n, k),
    )
    a_scales, b_scales = (random.integers(124, 131, lines, k // 32) for lines in (m, n))
    inputs = a, Buffer("i8", a_scales), b, Buffer("i8", b_scales)

    def kernel(c: Value, *pointers: Value) -> None:
        a, a_scale, b, b_scale = (
            ir.load(pointer + ir.offsets(*np.shape(buffer.initial)))
            for pointer, buffer in zip(pointers, inputs, strict=True)
        )
        b = b.permute(1, 0)
        text = (
            f"tt.dot_scaled {a} scale {a_scale}, {b} scale {b_scale}, {ir.full((m, n), 0, 'f32')}"
            f" lhs = {left} rhs = {right} {{fastMath = false}}"
            f" : {ir.types([a, a_scale])} * {ir.types([b, b_scale])} -> $"
        )
        ir.store(c + ir.offsets(m, n), ir.op(text, "f32", (m, n)))

    c = (
        np.ldexp(a_values, a_scales.repeat(32, 1) - 127)
        @ np.ldexp(b_values, b_scales.repeat(32, 1) - 127).T
    )
    return Case(kernel, 1, output("f32", c), *inputs)


@cases(
    ["e2m1", "e2m1", 32],
    ["e2m1", "e2m1", 64],
    ["e2m1", "e2m1", 16],
    ["e5m2", "e4m3", 32],
    ["bf16", "e2m1", 32],
    ["fp16", "e4m3", 32],
)
def scaled_loop(random: Random, left: str, right: str, run: int) -> Case:
    """Two dots at a time, over three steps. An operand of 16 bits has no scales."""
    batches, m, n, k, steps = 2, 16, 32, 64, 3
    operands = [
        scaled_operand(random, form, steps * batches * lines, k)
        for form, lines in ((left, m), (right, n))
    ]
    scales = [random.integers(124, 131, len(values), k // run) for _, values in operands]
    is_scaled = left not in ("bf16", "fp16")
    inputs = [buffer for buffer, _ in operands] + [Buffer("i8", codes) for codes in scales]

    def kernel(c: Value, count: Value, *pointers: Value) -> None:
        def step(index: Value, total: Value) -> Value:
            tiles = []
            for pointer, buffer, lines in zip(pointers, inputs, (m, n, m, n), strict=True):
                shape = batches, lines, np.shape(buffer.initial)[1]
                tiles.append(ir.load(pointer + index * int(np.prod(shape)) + ir.offsets(*shape)))
            a, b, a_scale, b_scale = tiles
            b, first = b.permute(0, 2, 1), [a, a_scale] if is_scaled else [a]
            text = (
                f"tt.dot_scaled {' scale '.join(map(str, first))}, {b} scale {b_scale}, {total}"
                f" lhs = {left} rhs = {right} : {ir.types(first)} * {ir.types([b, b_scale])} -> $"
            )
            return ir.op(text, "f32", total.shape)

        (total,) = ir.loop(0, count, 1, step, ir.full((batches, m, n), 0, "f32"))
        ir.store(c + ir.offsets(batches, m, n), total)

    a, b = (
        np.ldexp(values, (codes.repeat(run, 1) - 127) * applies).reshape(steps, batches, -1, k)
        for (_, values), codes, applies in zip(operands, scales, (is_scaled, True), strict=True)
    )
    return Case(kernel, 1, output("f32", (a @ b.swapaxes(2, 3)).sum(0)), steps, *inputs)
