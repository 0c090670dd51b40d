"""A transformer block in Triton, written as a library would be. It knows nothing of Kiln."""

# mypy: disable-error-code="untyped-decorator, no-untyped-def"

from typing import Any

import torch
import triton
import triton.language as tl

WIDTH, HIDDEN = 128, 256
SHAPES = [(WIDTH,), (WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH,), (WIDTH, HIDDEN), (HIDDEN, WIDTH)]
"""Of the weights."""


@triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(args["width"])})
@triton.jit
def rms_norm(x, gain, out, rows, width, BLOCK: tl.constexpr, ROWS: tl.constexpr = 4):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, BLOCK)[None, :]
    inside = (row < rows) & (column < width)
    values = tl.load(x + row * width + column, inside).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values, 1, keep_dims=True) / width + 1e-6)
    gains = tl.load(gain + column, column < width)
    tl.store(out + row * width + column, values * scale * gains, inside)


@triton.autotune(
    [triton.Config({"BLOCK_M": m, "BLOCK_N": n}) for m in (64, 128) for n in (64, 128)],
    key=["rows", "N", "K"],
)
@triton.jit
def linear(
    x,
    weight,
    residual,
    out,
    rows,
    N: tl.constexpr,
    K: tl.constexpr,
    SILU: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
):
    m = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    n = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    total = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for start in range(0, K, 64):
        k = start + tl.arange(0, 64)
        left = tl.load(x + m * K + k[None, :], m < rows)
        total = tl.dot(left, tl.load(weight + k[:, None] * N + n), total)
    if SILU:
        total *= tl.sigmoid(total)
    if residual is not None:
        total += tl.load(residual + m * N + n, m < rows)
    tl.store(out + m * N + n, total, m < rows)


@triton.autotune([triton.Config({"BLOCK": block}) for block in (64, 128)], key=["HEAD"])
@triton.heuristics({"WHOLE_BLOCKS": lambda args: args["length"] % args["BLOCK"] == 0})
@triton.jit
def attention(
    qkv, out, length, width, HEAD: tl.constexpr, BLOCK: tl.constexpr, WHOLE_BLOCKS: tl.constexpr
):
    query = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    channel = tl.program_id(1) * HEAD + tl.arange(0, HEAD)[None, :]
    q = tl.load(qkv + query * 3 * width + channel, None if WHOLE_BLOCKS else query < length)
    peak = tl.full([BLOCK, 1], -float("inf"), tl.float32)
    mass = tl.zeros([BLOCK, 1], tl.float32)
    total = tl.zeros([BLOCK, HEAD], tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * BLOCK, BLOCK):
        key = start + tl.arange(0, BLOCK)[:, None]
        inside = None if WHOLE_BLOCKS else key < length
        k = tl.load(qkv + (key * 3 + 1) * width + channel, inside)
        v = tl.load(qkv + (key * 3 + 2) * width + channel, inside)
        scores = tl.where(query >= key.T, tl.dot(q, k.T) * HEAD**-0.5, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1, keep_dims=True))
        weights, decay = tl.exp(scores - new_peak), tl.exp(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1, keep_dims=True)
        total = tl.dot(weights.to(v.dtype), v, total * decay)
        peak = new_peak
    tl.store(out + query * width + channel, total / mass, None if WHOLE_BLOCKS else query < length)


def normalize(x: Any, gain: Any) -> Any:
    out, (rows, width) = torch.empty_like(x), x.shape
    rms_norm[lambda meta: (triton.cdiv(rows, meta["ROWS"]),)](x, gain, out, rows, width)
    return out


def project(x: Any, weight: Any, residual: Any = None, silu: bool = False) -> Any:
    rows, (k, n) = len(x), weight.shape
    out = x.new_empty(rows, n)

    def grid(meta: Any) -> tuple[int, int]:
        return triton.cdiv(rows, meta["BLOCK_M"]), n // meta["BLOCK_N"]

    linear[grid](x, weight, residual, out, rows, n, k, silu)
    return out


def attend(qkv: Any, head: int) -> Any:
    length, width = len(qkv), qkv.shape[1] // 3
    out = qkv.new_empty(length, width)
    attention[lambda meta: (triton.cdiv(length, meta["BLOCK"]), width // head)](
        qkv, out, length, width, head
    )
    return out


def block(head: int, x: Any, *weights: Any) -> Any:
    first_gain, to_qkv, to_output, second_gain, up, down = weights
    x = project(attend(project(normalize(x, first_gain), to_qkv), head), to_output, residual=x)
    return project(project(normalize(x, second_gain), up, silu=True), down, residual=x)


def make_inputs(length: int, dtype: Any, device: str) -> list[Any]:
    weights = [torch.randn(shape) / shape[0] ** (0.5 * (len(shape) - 1)) for shape in SHAPES]
    return [tensor.to(device, dtype) for tensor in [torch.randn(length, WIDTH), *weights]]
