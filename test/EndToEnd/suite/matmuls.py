"""Loops that feed tensor cores. Sizes and tiles are M, N and K."""

from collections.abc import Callable

import numpy as np

from suite import ir
from suite.case import (
    UNWRITTEN,
    Alias,
    Buffer,
    Case,
    Descriptor,
    Random,
    Scalar,
    cases,
    ceil_div,
    output,
    requesting,
)
from suite.ir import Operand, Value
from suite.matrix import Matrix, described, pitch_of, small, strided, strided_output, sum_type
from utils.dtypes import Array

TILE = M, N, K = 64, 32, 32


def _accumulate(
    stop: Operand, operands: Callable[[Value], tuple[Value, Value]], start: Operand = 0
) -> Value:
    """The sum of the dots of TILE's size at each K from `start` to `stop`."""
    zero = ir.full((M, N), 0, "f32")
    return ir.loop(start, stop, K, lambda at, total: ir.dot(*operands(at), total), zero)[0]


def matmul(
    random: Random,
    *,
    dtypes: tuple[str, str] = ("f16", "f16"),
    result: str | None = None,
    order: str = "nt",
    tile: ir.Shape = TILE,
    sizes: ir.Shape | None = None,
    style: str = "masks",
    shift: ir.Shape = (0, 0, 0),
    precision: str = "tf32",
    tensor_maps: bool | None = True,
) -> Case:
    """`order` has a "t" for each operand that is stored transposed. Reads start at -`shift`."""
    sizes = sizes or (tile[0] + 5, tile[1] + 3, 2 * tile[2] + 7)
    result = result or sum_type(dtypes[0])
    # The axes of each array, outer first.
    axes = [(2, 0) if order[0] == "t" else (0, 2), (1, 2) if order[1] == "t" else (2, 1), (0, 1)]

    def kernel(*arguments: Value) -> None:
        bases, ends, pitches = arguments[:3], arguments[3:6], arguments[6:]
        a, b, c = (
            Matrix(base, (ends[i], ends[j]), pitch, (tile[i], tile[j]), style)
            for base, pitch, (i, j) in zip(bases, pitches, axes, strict=True)
        )
        corner = ir.program_id("x") * tile[0], ir.program_id("y") * tile[1]

        def step(depth: Value, total: Value) -> Value:
            at = [index - by for index, by in zip((*corner, depth), shift, strict=True)]
            left, right = a.load(*(at[i] for i in axes[0])), b.load(*(at[i] for i in axes[1]))
            left = left.permute(1, 0) if order[0] == "t" else left
            return ir.dot(
                left, right.permute(1, 0) if order[1] == "t" else right, total, precision, 1 << 30
            )

        zero = ir.full(tile[:2], 0, sum_type(dtypes[0]))
        c.store(*corner, ir.loop(0, ends[2] + shift[2], tile[2], step, zero)[0])

    m, n, k = sizes
    a, b = small(random, m, k), small(random, k, n)
    c = np.pad(a @ b, [(shift[0], 0), (shift[1], 0)])[:m, :n]
    stored = [a.T if order[0] == "t" else a, b.T if order[1] == "t" else b, c]
    pitches = [pitch_of(values.shape[1]) for values in stored]
    buffers = [Buffer(dtypes[i], strided(stored[i], pitches[i])) for i in (0, 1)]
    buffers.append(strided_output(result, c, pitches[2]))
    if style == "arguments":
        buffers = [
            described(buffer, values.shape, pitch, (tile[i], tile[j]))
            for buffer, values, pitch, (i, j) in zip(buffers, stored, pitches, axes, strict=True)
        ]
    grid = (ceil_div(m, tile[0]), ceil_div(n, tile[1]), 1)
    return Case(kernel, grid, *buffers, *sizes, *pitches, tensor_maps=tensor_maps)


@cases(
    ["f16", "f16", "f16"],
    ["bf16", "bf16", "bf16"],
    ["f32", "f32", "f32"],
    ["f64", "f64", "f64"],
    ["i8", "i8", "i16"],
    ["i8", "i8", "i32"],
    ["f8E4M3FN", "f8E4M3FN", "f16"],
    ["f8E5M2", "f8E4M3FN", "f32"],
)
def types(random: Random, left: str, right: str, result: str) -> Case:
    return matmul(
        random,
        dtypes=(left, right),
        result=result,
        tile=(64, 16, 32),
        sizes=(69, 32, 71),
        tensor_maps=left != "f64",
    )


@cases("masks", "arguments")
def ragged_rows(random: Random, style: str) -> Case:
    """TMA would store past their ends."""
    return matmul(random, style=style, tensor_maps=style == "masks")


@cases(
    ["nt", (64, 16, 16)],
    ["nt", (64, 8, 64)],
    ["nt", (64, 16, 128)],
    ["nn", (64, 16, 16)],
    ["nn", (64, 32, 32)],
    ["nn", (64, 64, 16)],
    ["nn", (64, 128, 16)],
    ["nt", (64, 256, 16)],
    ["tn", (64, 32, 16)],
    ["tt", (128, 16, 32)],
    ["nn", (128, 128, 16)],
)
def layouts(random: Random, order: str, tile: ir.Shape) -> Case:
    """Rows of 32 to 256 bytes, along either axis."""
    sizes = (tile[0] - 3, tile[1], 2 * tile[2] + 7)
    return matmul(random, order=order, tile=tile, sizes=sizes, result="f16")


@cases(["f32", "tn"], ["i8", "nn"], ["f8E5M2", "tt"])
def transposing(random: Random, dtype: str, order: str) -> Case:
    """Of these types, wgmma reads only rows that run along K."""
    return matmul(random, dtypes=(dtype, dtype), order=order, tile=(64, 16, 32), tensor_maps=None)


@cases(["masks", 1], ["masks", 11], ["blocks", 3], ["descriptors", 3], ["arguments", 3])
def trips(random: Random, style: str, count: int) -> Case:
    """Eleven iterations wrap around the deepest pipeline."""
    return matmul(random, style=style, sizes=(70, 40, count * K - 8), order="nn", result="f16")


@cases("blocks", "descriptors", "arguments")
def negative_offsets(random: Random, style: str) -> Case:
    return matmul(random, style=style, shift=(3, 5, 8), tensor_maps=None)


@cases()
def rounded_descriptors(random: Random) -> Case:
    """TMA rounds to tf32. The operands lie just short of whole numbers, so truncation shows."""
    sizes = (70, 40, 2 * K + 8)
    case = matmul(random, style="arguments", dtypes=("f32", "f32"), sizes=sizes)
    for operand in case.arguments[:2]:
        assert isinstance(operand, Descriptor)
        operand.initial = np.multiply(operand.initial, 1 - 2**-13)
        operand.options = {"round_f32_to_tf32": True}
    case.facts["precision"] = "exact"
    return case


@cases()
def padded_descriptor(random: Random) -> Case:
    """The last tile along K brings a NaN to every sum."""
    case = matmul(random, style="arguments", sizes=(70, 40, 2 * K + 8), tensor_maps=False)
    left, _, result = case.arguments[:3]
    assert isinstance(left, Descriptor) and isinstance(result, Descriptor)
    left.options = {"padding": "nan"}
    result.expected = strided(np.full(result.shape, np.nan), result.strides[0])
    return case


@cases()
def misaligned_offset(random: Random) -> Case:
    return matmul(random, style="descriptors", shift=(0, 0, 3), tensor_maps=False)


@cases()
def growing_trips(random: Random) -> Case:
    """Each program runs one more trip than the one before; the first runs none."""
    programs = 5

    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        left, right = Matrix(a, (M, k), k, (M, K)), Matrix(b, (k, N), N, (K, N))
        total = _accumulate(ir.program_id() * K, lambda at: (left.load(0, at), right.load(at, 0)))
        ir.store(c + ir.program_id() * (M * N) + ir.offsets(M, N), total)

    k = (programs - 1) * K
    a, b = small(random, M, k), small(random, k, N)
    c = output("f32", [a[:, : p * K] @ b[: p * K] for p in range(programs)])
    return Case(kernel, programs, Buffer("f16", a), Buffer("f16", b), c, k, tensor_maps=True)


@cases((3, 2, 3), (1, 1, 7))
def batches(random: Random, grid: tuple[int, int, int]) -> Case:
    """The third axis picks a matrix, and all strides are arguments."""

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value, *steps: Value) -> None:
        row, column, batch = ir.program_id("x") * M, ir.program_id("y") * N, ir.program_id("z")
        left = Matrix(a + batch * steps[0], (m, k), steps[1], (M, K))
        right = Matrix(b + batch.to("i64") * steps[2].to("i64"), (k, n), steps[3], (K, N))
        total = _accumulate(k, lambda at: (left.load(row, at), right.load(at, column)))
        Matrix(c + batch * steps[4], (m, n), steps[5], (M, N)).store(row, column, total)

    m, n, k = grid[0] * M - 50, grid[1] * N - 16, 40
    a, b = small(random, grid[2], m, k), small(random, grid[2], k, n)
    buffers = [Buffer("bf16", strided(a, 48)), Buffer("bf16", strided(b, 64))]
    buffers.append(strided_output("bf16", a @ b, 80))
    steps = m * 48, 48, k * 64, 64, m * 80, 80
    return Case(kernel, grid, *buffers, m, n, k, *steps, tensor_maps=True)


@cases()
def many_programs(random: Random) -> Case:
    """More than any chip keeps resident. Each writes the sums of its result's rows."""
    grid, tile = (7, 8, 5), (64, 8, 16)

    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        x, y, z = (ir.program_id(axis) for axis in "xyz")

        def step(at: Value, total: Value) -> Value:
            left = ir.load(a + (x + z + ir.arange(64)).expand(1) * k + (at + ir.arange(16)))
            right = ir.load(b + (y + ir.arange(8)).expand(1) * k + (at + ir.arange(16)))
            return ir.dot(left, right.permute(1, 0), total)

        (total,) = ir.loop(0, k, 16, step, ir.full(tile[:2], 0, "f32"))
        number = (x * ir.num_programs("y") + y) * ir.num_programs("z") + z
        ir.store(c + number * 64 + ir.arange(64), ir.reduce(total, 1))

    a, b = small(random, 74, 16), small(random, 15, 16)
    c = [(a[x + z :][:64] @ b[y:][:8].T).sum(1) for x, y, z in np.ndindex(grid)]
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c)
    return Case(kernel, grid, *buffers, 16, tensor_maps=True)


@cases(2, 4)
def batched_tiles(random: Random, count: int) -> Case:
    def kernel(a: Value, b: Value, c: Value, trips: Value) -> None:
        def step(trip: Value, total: Value) -> Value:
            left = ir.load(a + trip * (count * 64 * 16) + ir.offsets(count, 64, 16))
            right = ir.load(b + trip * (count * 16 * 16) + ir.offsets(count, 16, 16))
            return ir.dot(left, right, total)

        (total,) = ir.loop(0, trips, 1, step, ir.full((count, 64, 16), 0, "f32"))
        ir.store(c + ir.offsets(count, 64, 16), total)

    a, b = small(random, 3, count, 64, 16), small(random, 3, count, 16, 16)
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), output("f32", (a @ b).sum(0)), 3)


@cases((128, 96, 72), (100, 96, 72), (128, 80, 72), (128, 96, 0))
def wrapped(random: Random, sizes: ir.Shape) -> Case:
    """Grouped programs, advancing pointers, and indices that wrap in place of a mask."""

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value, pitch: Value) -> None:
        group = (n + (N - 1)) // N * 2
        first = ir.program_id() // group * 2
        height = ir.minimum((m + (M - 1)) // M - first, 2)
        row = (first + ir.program_id() % group % height) * M
        column = ir.program_id() % group // height * N
        depths = ir.arange(K)

        def step(trip: Value, total: Value, left: Value, right: Value) -> list[Value]:
            rest = k - trip * K
            operands = ir.load(left, depths < rest, 0), ir.load(right, depths.expand(1) < rest, 0)
            return [ir.dot(*operands, total), left + K, right + n * K]

        left = a + (((row + ir.arange(M)) % m).expand(1) * pitch + depths)
        right = b + (depths.expand(1) * n + (column + ir.arange(N)) % n)
        zero = ir.full((M, N), 0, "f32")
        total = ir.loop(0, (k + (K - 1)) // K, 1, step, zero, left, right)[0]
        Matrix(c, (m, n), n, (M, N)).store(row, column, total)

    m, n, k = sizes
    a, b = small(random, m, 80), small(random, 72, n)
    buffers = Buffer("f16", a), Buffer("f16", b), output("f16", a[:, :k] @ b[:k])
    return Case(kernel, ceil_div(m, M) * ceil_div(n, N), *buffers, *sizes, 80, tensor_maps=k > 0)


@cases("aligned", "pitch", "base", "backwards", "repeated", "columns", "overflow", "empty")
def guards(random: Random, fault: str) -> Case:
    """One kernel, and launches that each break one demand of a tensor map."""

    def kernel(_: Value, a: Value, b: Value, c: Value, m: Value, *numbers: Value) -> None:
        start, pitch, gap, far = numbers
        rows = ir.arange(M).expand(1)

        def operands(at: Value) -> tuple[Value, Value]:
            offsets = start + far * far + rows * pitch + (at + ir.arange(K)) * gap
            return ir.load(a + offsets, rows < m, 0), ir.load(b + at * N + ir.offsets(K, N))

        ir.store(c + ir.offsets(M, N), _accumulate(2 * K, operands))

    m = -3 if fault == "empty" else 61
    start = {"base": 4, "backwards": 60 * 72}.get(fault, 8)
    pitch = {"pitch": 68, "backwards": -72, "repeated": 0}.get(fault, 72)
    gap, far = 2 if fault == "columns" else 1, 1 << 16 if fault == "overflow" else 0
    memory, b = small(random, 62 * 72), small(random, 2 * K, N)
    a = np.zeros((M, 2 * K), int)
    for row in range(m):
        a[row] = memory[start + row * pitch + gap * np.arange(2 * K)]
    buffers = Buffer("f16", memory), Alias(0), Buffer("f16", b), output("f32", a @ b)
    numbers = start, pitch, gap, far
    case = Case(kernel, 1, *buffers, m, *numbers, tensor_maps=fault == "aligned")
    return requesting("widen_dots=1", case)  # As one iteration, it would need no TMA.


@cases(["extui", 0], ["extui", 1], ["extsi", 1])
def boolean_step(random: Random, extension: str, flag: int) -> Case:
    """A true i1 is 1 when it is extended with zeros, and -1 when with its sign."""

    def kernel(a: Value, b: Value, c: Value, k: Value, moves: Value) -> None:
        step = ir.op(f"arith.{extension} {moves} : i1 to $", "i32")
        row = (step * ir.program_id() + 1) * M
        left, right = Matrix(a, (3 * M, k), k, (M, K)), Matrix(b, (k, N), N, (K, N))
        total = _accumulate(k, lambda at: (left.load(row, at), right.load(at, 0)))
        ir.store(c + ir.program_id() * (M * N) + ir.offsets(M, N), total)

    a, b = small(random, 3, M, 2 * K), small(random, 2 * K, N)
    second = 1 + flag if extension == "extui" else 1 - flag
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", a[[1, second]] @ b)
    return Case(kernel, 2, *buffers, 2 * K, Scalar("i1", flag), tensor_maps=not flag)


@cases("rows", "matrix")
def gathered(random: Random, what: str) -> Case:
    """Memory says which rows of A to take, or which of several B."""

    def kernel(a: Value, b: Value, c: Value, table: Value, k: Value) -> None:
        rows, first = ir.program_id() * M + ir.arange(M), ir.full((), 0, "i32")
        if what == "rows":
            rows = ir.load(table + rows)
        else:
            first = ir.load(table + ir.program_id())
        right = Matrix(b + first.to("i64") * (k * N).to("i64"), (k, N), N, (K, N))

        def operands(at: Value) -> tuple[Value, Value]:
            return ir.load(a + rows.expand(1) * k + (at + ir.arange(K))), right.load(at, 0)

        ir.store(c + ir.program_id() * (M * N) + ir.offsets(M, N), _accumulate(k, operands))

    a, b = small(random, 2, M, 3 * K), small(random, 3, 3 * K, N)
    table = random.permutation(2 * M) if what == "rows" else np.array([2, 0])
    c = a.reshape(2 * M, -1)[table] @ b[0] if what == "rows" else a @ b[table]
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c), Buffer("i32", table)
    return Case(kernel, 2, *buffers, 3 * K)


@cases("masks", "descriptors")
def loop_of_tiles(random: Random, style: str) -> Case:
    """Each program takes every other tile, and adds a bias to it."""

    def kernel(a: Value, b: Value, c: Value, bias: Value, m: Value, n: Value, k: Value) -> None:
        left, right = Matrix(a, (m, k), k, (M, K), style), Matrix(b, (n, k), k, (N, K), style)
        across = (n + (N - 1)) // N

        def one_tile(number: Value) -> None:
            row, column = number // across * M, number % across * N
            total = _accumulate(
                k, lambda at: (left.load(row, at), right.load(column, at).permute(1, 0))
            )
            columns = column + ir.arange(N)
            total = total + ir.load(bias + columns, columns < n, 0)
            Matrix(c, (m, n), n, (M, N), style).store(row, column, total)

        ir.loop(ir.program_id(), (m + (M - 1)) // M * across, ir.num_programs(), one_tile)

    a, b, bias = small(random, 130, 48), small(random, 80, 48), small(random, 80)
    buffers = Buffer("f16", a), Buffer("f16", b), output("f16", a @ b.T + bias), Buffer("f32", bias)
    return Case(kernel, 2, *buffers, 130, 80, 48, tensor_maps=True)


@cases("apart", "together")
def two_dots(random: Random, sums: str) -> Case:
    """Both take the same A."""

    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        def step(at: Value, *totals: Value) -> list[Value]:
            left = Matrix(a, (3 * M, k), k, (M, K)).load(ir.program_id() * M, at)
            gate, up = (Matrix(b, (k, 2 * N), 2 * N, (K, N)).load(at, j) for j in (0, N))
            if sums == "together":
                return [ir.dot(left, up, ir.dot(left, gate, totals[0])), totals[1]]
            return [ir.dot(left, gate, totals[0]), ir.dot(left, up, totals[1])]

        gate, up = ir.loop(0, k, K, step, ir.full((M, N), 0, "f32"), ir.full((M, N), 1, "f32"))
        ir.store(c + ir.program_id() * (M * N) + ir.offsets(M, N), gate * up)

    a, b = small(random, 3 * M, 112), small(random, 112, 2 * N)
    gate, up = a @ b[:, :N], a @ b[:, N:]
    c = output("f32", gate + up if sums == "together" else gate * (up + 1))
    return Case(kernel, 3, Buffer("f16", a), Buffer("f16", b), c, 112, tensor_maps=True)


@cases()
def split_k(random: Random) -> Case:
    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        left, right = Matrix(a, (M, k), k, (M, K)), Matrix(b, (k, N), N, (K, N))
        first = ir.program_id() * (2 * K)
        total = _accumulate(
            ir.minimum(first + 2 * K, k), lambda at: (left.load(0, at), right.load(at, 0)), first
        )
        ir.atomic("fadd", c + ir.offsets(M, N), total)

    a, b, c = small(random, M, 144), small(random, 144, N), small(random, M, N)
    return Case(kernel, 3, Buffer("f16", a), Buffer("f16", b), Buffer("f32", c, a @ b + c), 144)


@cases("same", "another")
def in_place(random: Random, argument: str) -> Case:
    """Each program writes over the start of the rows that it has read."""

    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        row = ir.program_id() * M
        left, right = Matrix(a, (5 * M, k), k, (M, K)), Matrix(b, (k, N), N, (K, N))
        total = _accumulate(k, lambda at: (left.load(row, at), right.load(at, 0)))
        Matrix(a if argument == "same" else c, (5 * M, N), k, (M, N)).store(row, 0, total)

    a, b = small(random, 5 * M, 2 * K), small(random, 2 * K, N)
    after = np.hstack([a @ b, a[:, N:]])
    return Case(kernel, 5, Buffer("f16", a, after), Buffer("f16", b), Alias(0), 2 * K)


@cases()
def recurrence(random: Random) -> Case:
    """Each trip reads what the one before wrote, so nothing may be prefetched."""

    def kernel(x: Value, w: Value, trips: Value) -> None:
        def step(trip: Value) -> None:
            at = x + trip * (M * K) + ir.offsets(M, K)
            zero = ir.full((M, K), 0, "f32")
            ir.store(at + M * K, ir.dot(ir.load(at), ir.load(w + ir.offsets(K, K)), zero))

        ir.loop(0, trips, 1, step)

    w = np.eye(K, dtype=int)[random.permutation(K)]
    before: Array = np.full((5, M, K), UNWRITTEN)
    before[0] = small(random, M, K)
    after = [before[0] @ np.linalg.matrix_power(w, trip) for trip in range(5)]
    return Case(kernel, 1, Buffer("f16", before, after), Buffer("f16", w), 4, tensor_maps=False)


@cases(*([parts, values] for parts in ("tf32", "bf16") for values in ("finite", "infinite")))
def three_passes(random: Random, parts: str, values: str) -> Case:
    """Two parts have twice the precision of one, and the infinities and NaNs of f32."""

    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        def step(at: Value, total: Value) -> Value:
            left, right = (Matrix(p, (n, k), k, (n, 16)).load(0, at) for p, n in ((a, M), (b, 16)))
            return ir.dot(left, right.permute(1, 0), total, f"{parts}x3")

        ir.store(c + ir.offsets(M, 16), ir.loop(0, k, 16, step, ir.full((M, 16), 0, "f32"))[0])

    a, b = random.values("f32", M, 48), random.values("f32", 16, 48)
    if values == "infinite":
        a[1, 2], a[2, 20], a[3, 40], b[4, 2], b[5, 7] = np.inf, -np.inf, np.nan, 0, np.inf
        b[6, 2] = 1  # It has no low part.
        a[7, 9], b[:, 9] = np.finfo(np.float32).min, 0  # Its high part must not be infinite.
    with np.errstate(invalid="ignore"):
        c = (a[:, None] * b).sum(2)
    return Case(kernel, 1, Buffer("f32", a), Buffer("f32", b), output("f32", c), 48)


@cases("scan", "sum", "transpose")
def exchanged_addresses(random: Random, exchange: str) -> Case:
    """Threads work out the next rows together, which must leave the operands alone."""
    rows, parts = 2 * M, K

    def kernel(a: Value, b: Value, steps: Value, c: Value, trips: Value) -> None:
        def find_rows(first: Value) -> Value:
            if exchange == "scan":
                return ir.scan([ir.load(first + ir.arange(rows))], 0, ir.add)[0].expand(1)
            tile = ir.load(first + ir.offsets(parts, rows))
            return ir.reduce(tile, 0).expand(1) if exchange == "sum" else tile.permute(1, 0)

        def step(trip: Value, total: Value) -> Value:
            left = ir.load(a + find_rows(steps + trip * (parts * rows)) * K + ir.arange(K))
            right = ir.load(b + trip * (K * N) + ir.offsets(K, N))
            return ir.dot(0 - left, 0 - right, total)

        total = ir.loop(0, trips, 1, step, ir.full((rows, N), 0, "f32"))[0]
        ir.store(c + ir.offsets(rows, N), total)

    a, b = small(random, rows + 1, K), small(random, 3, K, N)
    steps = random.integers(0, 2, 3, parts, rows)
    found = {
        "scan": steps[:, 0].cumsum(1)[..., None],
        "sum": steps.sum(1)[..., None],
        "transpose": steps.transpose(0, 2, 1),
    }
    c = (a[found[exchange], np.arange(K)] @ b).sum(0)
    return Case(
        kernel, 1, Buffer("f16", a), Buffer("f16", b), Buffer("i32", steps), output("f32", c), 3
    )


@cases()
def stored_factor(random: Random) -> Case:
    """A dot's result goes to memory, and comes back as an operand."""

    def kernel(a: Value, b: Value, between: Value, c: Value, k: Value) -> None:
        left, right = Matrix(a, (M, k), k, (M, K)), Matrix(b, (k, N), N, (K, N))
        total = _accumulate(k, lambda at: (left.load(0, at), right.load(at, 0)))
        ir.store(between + ir.offsets(M, N), total)
        again = ir.load(between + ir.offsets(M, N))
        ir.store(c + ir.offsets(M, N), ir.dot(again, right.load(0, 0), ir.full((M, N), 0, "f32")))

    a, b = small(random, M, 2 * K), small(random, 2 * K, N)
    results = output("f16", a @ b), output("f32", a @ b @ b[:K])
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), *results, 2 * K, tensor_maps=True)


@cases()
def overlapping_stores(random: Random) -> Case:
    """Each trip writes over most of the rows that the one before wrote."""

    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        left, right = Matrix(a, (M, k), k, (M, K)), Matrix(b, (k, N), N, (K, N))

        def step(at: Value) -> None:
            product = ir.dot(left.load(0, at), right.load(at, 0), ir.full((M, N), 0, "f32"))
            ir.store(c + at * N + ir.offsets(M, N), product)

        ir.loop(0, k, K, step)

    a, b, c = small(random, M, 3 * K), small(random, 3 * K, N), np.zeros((2 * K + M, N))
    for at in range(0, 3 * K, K):
        c[at : at + M] = a[:, at : at + K] @ b[at : at + K]
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c)
    return Case(kernel, 1, *buffers, 3 * K, tensor_maps=True)


@cases()
def bias_in_place(random: Random) -> Case:
    """The first row of the result is every row's bias."""

    def kernel(a: Value, b: Value, c: Value, bias: Value, k: Value) -> None:
        left, right = Matrix(a, (M, k), k, (M, K)), Matrix(b, (k, N), N, (K, N))
        total = _accumulate(k, lambda at: (left.load(0, at), right.load(at, 0)))
        ir.store(c + ir.offsets(M, N), total + ir.load(bias + ir.arange(N)))

    a, b, c = small(random, M, 2 * K), small(random, 2 * K, N), small(random, M, N)
    buffers = Buffer("f16", a), Buffer("f16", b), Buffer("f32", c, a @ b + c[0]), Alias(2)
    return Case(kernel, 1, *buffers, 2 * K, tensor_maps=True)


@cases([0, 72, 64], [4, 72, 64], [0, 68, 64], [0, 72, 61])
def pointer_table(random: Random, start: int, pitch: int, depth: int) -> Case:
    """The left operand's address, pitch and depth are loaded. Only the first are all aligned."""

    def kernel(a: Value, b: Value, c: Value, table: Value, sizes: Value, first: Value) -> None:
        ir.store(table, ir.op(f"tt.ptr_to_int {a + first} : {a.type} -> $", "i64"))
        left = ir.op(f"tt.int_to_ptr {ir.load(table)} : i64 -> $", a.dtype)
        stride, k = ir.load(sizes), ir.load(sizes + 1)
        ir.store(table, 0)
        matrices = Matrix(left, (M, k), stride, (M, K)), Matrix(b, (k, N), N, (K, N))
        total = _accumulate(k, lambda at: (matrices[0].load(0, at), matrices[1].load(at, 0)))
        ir.store(c + ir.offsets(M, N), total)

    memory, b = small(random, start + M * pitch), small(random, depth, N)
    c = output("f32", memory[start:].reshape(M, pitch)[:, :depth] @ b)
    tables = Buffer("i64", [0]), Buffer("i32", [pitch, depth])
    return Case(kernel, 1, Buffer("f16", memory), Buffer("f16", b), c, *tables, start)
