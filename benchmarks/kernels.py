# mypy: allow-untyped-decorators
"""The Triton sources of the cases that benchmarks/dump_cases.py writes."""

import triton
import triton.language as tl


@triton.jit
def rms_norm(x: tl.tensor, gain: tl.tensor, y: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    row = tl.program_id(0) * n
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        value = tl.load(x + row + at, at < n, other=0).to(tl.float32)
        squares += value * value
    scale = tl.rsqrt(tl.sum(squares) / n + 1e-6)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        value = tl.load(x + row + at, at < n).to(tl.float32)
        tl.store(y + row + at, value * scale * tl.load(gain + at, at < n), at < n)


@triton.jit
def cross_entropy(
    x: tl.tensor, labels: tl.tensor, loss: tl.tensor, slope: tl.tensor, n: int, BLOCK: tl.constexpr
) -> None:
    row = tl.program_id(0).to(tl.int64)
    label = tl.load(labels + row)
    peak, mass = float("-inf"), 0.0
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        logits = tl.load(x + row * n + at, at < n, other=float("-inf")).to(tl.float32)
        higher = tl.maximum(peak, tl.max(logits))
        mass = mass * tl.exp(peak - higher) + tl.sum(tl.exp(logits - higher))
        peak = higher
    normalizer = peak + tl.log(mass)
    tl.store(loss + row, normalizer - tl.load(x + row * n + label).to(tl.float32))
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        logits = tl.load(x + row * n + at, at < n).to(tl.float32)
        tl.store(slope + row * n + at, tl.exp(logits - normalizer) - (at == label), at < n)


@triton.jit
def layer_norm(
    x: tl.tensor,
    gain: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    n: int,
    BLOCK: tl.constexpr,
) -> None:
    row, at = tl.program_id(0), tl.arange(0, BLOCK)
    value = tl.load(x + row * n + at, at < n, other=0).to(tl.float32)
    centred = tl.where(at < n, value - tl.sum(value) / n, 0.0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / n + 1e-5)
    result = scaled * tl.load(gain + at, at < n) + tl.load(bias + at, at < n)
    tl.store(y + row * n + at, result, at < n)


@triton.jit
def softmax_of_rows(
    x: tl.tensor, y: tl.tensor, m: int, N: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, BLOCK)[None, :]
    inside = (row < m) & (column < N)
    value = tl.load(x + row * N + column, inside, other=float("-inf")).to(tl.float32)
    weight = tl.exp(value - tl.max(value, 1)[:, None])
    tl.store(y + row * N + column, weight / tl.sum(weight, 1)[:, None], inside)


@triton.jit
def column_sum(x: tl.tensor, y: tl.tensor, m: int, n: int, BLOCK: tl.constexpr) -> None:
    column = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    sums = tl.zeros([BLOCK, BLOCK], tl.float32)
    for start in range(0, m, BLOCK):
        row = start + tl.arange(0, BLOCK)[:, None]
        sums += tl.load(x + row * n + column[None, :], (row < m) & (column[None, :] < n), other=0)
    tl.store(y + column, tl.sum(sums, 0), column < n)


@triton.jit
def transpose(x: tl.tensor, y: tl.tensor, m: int, n: int, BLOCK: tl.constexpr) -> None:
    row = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    column = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    inside = (row < m) & (column < n)
    tl.store(y + column * m + row, tl.load(x + row * n + column, inside), inside)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    row, at = tl.program_id(0) * n, tl.arange(0, BLOCK)
    value = tl.load(x + row + at, at < n, other=float("-inf")).to(tl.float32)
    weight = tl.exp(value - tl.max(value))
    tl.store(y + row + at, weight / tl.sum(weight), at < n)


@triton.jit
def log_softmax(x: tl.tensor, y: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    row = tl.program_id(0).to(tl.int64) * n
    peaks, masses = tl.full([BLOCK], float("-inf"), tl.float32), tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        peaks = tl.maximum(peaks, tl.load(x + row + at, at < n, other=float("-inf")))
    peak = tl.max(peaks)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        masses += tl.exp(tl.load(x + row + at, at < n, other=float("-inf")) - peak)
    normalizer = peak + tl.log(tl.sum(masses))
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        tl.store(y + row + at, tl.load(x + row + at, at < n) - normalizer, at < n)
