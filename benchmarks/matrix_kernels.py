# mypy: allow-untyped-decorators
"""The Triton sources of the matrix-bound cases that benchmarks/dump_cases.py writes."""

from typing import TypeAlias

import triton
import triton.language as tl

Tile: TypeAlias = tl.tensor
Size: TypeAlias = tl.constexpr


@triton.jit
def find_tile(number: Tile, m: int, n: int, ROWS: Size, COLUMNS: Size) -> tuple[Tile, Tile]:
    """Walks down bands of eight tiles, whose operands then stay in the cache."""
    per_band = 8 * tl.cdiv(n, COLUMNS)
    top = number // per_band * 8
    height = tl.minimum(tl.cdiv(m, ROWS) - top, 8)
    return (top + number % per_band % height) * ROWS, number % per_band // height * COLUMNS


@triton.jit
def matmul(
    a: Tile,
    b: Tile,
    c: Tile,
    m: int,
    n: int,
    k: int,
    ROWS: Size,
    COLUMNS: Size,
    DEPTH: Size,
    TRANSPOSED: Size,
    WRAPS: Size,
) -> None:
    """With WRAPS, indices past the edge wrap around in place of being masked."""
    top, left = find_tile(tl.program_id(0), m, n, ROWS, COLUMNS)
    rows = top + tl.arange(0, ROWS)[:, None]
    columns = left + tl.arange(0, COLUMNS)[None, :]
    across, down = tl.arange(0, DEPTH)[None, :], tl.arange(0, DEPTH)[:, None]
    read_rows, read_columns = (rows % m, columns % n) if WRAPS else (rows, columns)
    from_a = a + read_rows * k + across
    from_b = b + (read_columns * k + down if TRANSPOSED else down * n + read_columns)
    sums = tl.zeros([ROWS, COLUMNS], tl.int32 if a.dtype.element_ty.is_int() else tl.float32)
    for done in range(0, k, DEPTH):
        in_a, in_b = across < k - done, down < k - done
        if not WRAPS:
            in_a, in_b = in_a & (rows < m), in_b & (columns < n)
        sums = tl.dot(
            tl.load(from_a, in_a, 0), tl.load(from_b, in_b, 0), sums, out_dtype=sums.dtype
        )
        from_a += DEPTH
        from_b += DEPTH if TRANSPOSED else DEPTH * n
    tl.store(c + rows * n + columns, sums, (rows < m) & (columns < n))


@triton.jit
def resident_linear(
    x: Tile,
    weight: Tile,
    y: Tile,
    bias: Tile,
    m: int,
    n: int,
    k: int,
    ROWS: Size,
    COLUMNS: Size,
    DEPTH: Size,
) -> None:
    """Each program takes many tiles, through block pointers."""
    tiles = tl.cdiv(m, ROWS) * tl.cdiv(n, COLUMNS)
    for number in range(tl.program_id(0), tiles, tl.num_programs(0)):
        top, left = find_tile(number, m, n, ROWS, COLUMNS)
        from_x = tl.make_block_ptr(x, (m, k), (k, 1), (top, 0), (ROWS, DEPTH), (1, 0))
        from_weight = tl.make_block_ptr(weight, (k, n), (1, k), (0, left), (DEPTH, COLUMNS), (0, 1))
        sums = tl.zeros([ROWS, COLUMNS], tl.float32)
        for _ in range(0, k, DEPTH):
            inputs = tl.load(from_x, boundary_check=(0, 1), padding_option="zero")
            weights = tl.load(from_weight, boundary_check=(0, 1), padding_option="zero")
            sums = tl.dot(inputs, weights, sums)
            from_x, from_weight = from_x.advance((0, DEPTH)), from_weight.advance((DEPTH, 0))
        columns = left + tl.arange(0, COLUMNS)
        sums = tl.maximum(sums + tl.load(bias + columns, columns < n)[None, :], 0)
        to_y = tl.make_block_ptr(y, (m, n), (n, 1), (top, left), (ROWS, COLUMNS), (1, 0))
        tl.store(to_y, sums.to(y.dtype.element_ty), boundary_check=(0, 1))


@triton.jit
def attention(
    q: Tile, k: Tile, v: Tile, out: Tile, n: int, WIDTH: Size, ROWS: Size, KEYS: Size, CAUSAL: Size
) -> None:
    head = tl.program_id(1).to(tl.int64) * n * WIDTH
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    along = tl.arange(0, WIDTH)
    queries = tl.load(q + head + rows * WIDTH + along[None, :], rows < n, 0)
    peak, mass = tl.full([ROWS], float("-inf"), tl.float32), tl.zeros([ROWS], tl.float32)
    sums = tl.zeros([ROWS, WIDTH], tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * ROWS if CAUSAL else n, KEYS):
        at = start + tl.arange(0, KEYS)
        keys = tl.load(k + head + at[None, :] * WIDTH + along[:, None], at[None, :] < n, 0)
        scores = tl.dot(queries, keys) * (1.44269504 * WIDTH**-0.5)
        if CAUSAL:
            scores = tl.where(at[None, :] <= rows, scores, -1e6)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        values = tl.load(v + head + at[:, None] * WIDTH + along[None, :], at[:, None] < n, 0)
        sums = tl.dot(weights.to(values.dtype), values, sums * fade[:, None])
        peak, mass = higher, mass * fade + tl.sum(weights, 1)
    tl.store(out + head + rows * WIDTH + along[None, :], sums / mass[:, None], rows < n)
