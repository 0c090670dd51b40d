"""Loops and addresses that are spelt in other ways than the benchmarks' are."""

import operator
from collections.abc import Callable

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Buffer, Case, Descriptor, Random, cases, ceil_div, output
from suite.ir import Operand, Value
from suite.matrix import Matrix, small, strided

M, N, K = 64, 32, 32
MOST, LEAST = 2**31 - 1, -(2**31)


def _wrapped(number: int) -> int:
    return (number - LEAST) % 2**32 + LEAST


def _zero() -> Value:
    return ir.full((M, N), 0, "f32")


def _accumulate(stop: Operand, operands: Callable[[Value], tuple[Value, Value]]) -> Value:
    return ir.loop(0, stop, K, lambda at, total: ir.dot(*operands(at), total), _zero())[0]


def _own_tile(c: Value) -> Value:
    return c + ir.program_id() * (M * N) + ir.offsets(M, N)


@cases(
    ["lt", 0, 100, 16],
    ["lt", 7, 7, 16],
    ["lt", 9, -40, 3],
    ["le", -5, 7, 3],
    ["gt", 100, 0, -16],
    ["ge", 9, LEAST + 2**30, -(2**29) - 1],
    ["lt", 2**30, MOST - 2**28, 2**30 + 2**28 + 7],
    ["gt", -(2**30), LEAST + 2**28, -(2**30) - 2**28 - 7],
)
def counted_while(_: Random, predicate: str, start: int, stop: int, step: int) -> Case:
    """In the last two, the counter overflows and the loop goes on."""
    test = getattr(operator, predicate)

    def kernel(out: Value, end: Value) -> None:
        def body(at: Value, total: Value) -> list[Value]:
            return [at + step, total * 3 + (at < 0).to("i32") + at % 4]

        first, zero = ir.full((), start, "i32"), ir.full((), 0, "i32")
        for place, result in enumerate(
            ir.while_loop(lambda at, _: test(at, end), body, first, zero)
        ):
            ir.store(out + place, result)

    at, total = start, 0
    while test(at, stop):
        total = _wrapped(total * 3 + (at < 0) + int(np.fmod(at, 4)))
        at = _wrapped(at + step)
    return Case(kernel, 1, output("i32", [at, total]), stop)


@cases(
    *(["tiles", length] for length in (0, -5, 1, 2501, 20001, MOST - 1)),
    ["pointers", 2501],
    ["while", 2501],
)
def counted_rows(random: Random, style: str, length: int) -> Case:
    """Subtracts each row's sum from it. The longest overflows its count, and runs no trip."""
    tile, rows = 512, 3

    def kernel(x: Value, y: Value, n: Value) -> None:
        row = ir.program_id() * n

        def sweep(body: Callable[..., list[Value]], *initial: Value) -> list[Value]:
            """`body` takes the pointers, the columns and the carried values."""
            first, tiles = x + row + ir.arange(tile), (n + (tile - 1)) // tile

            def step(index: Value, moved: Value, *carried: Value) -> list[Value]:
                columns = index * tile + ir.arange(tile)
                pointers = x + row + columns if style == "tiles" else moved
                return [moved + tile, *body(pointers, columns, *carried)]

            if style != "while":
                return ir.loop(0, tiles, 1, step, first, *initial)[1:]
            return ir.while_loop(
                lambda index, *_: index < tiles,
                lambda index, *carried: [index + 1, *step(index, *carried)],
                ir.full((), 0, "i32"),
                first,
                *initial,
            )[2:]

        zero = ir.full((tile,), 0, "f32")
        sums = sweep(lambda at, columns, sums: [sums + ir.load(at, columns < n, 0)], zero)[0]
        total = ir.reduce(sums, 0)

        def write(at: Value, columns: Value) -> list[Value]:
            ir.store(y + row + columns, ir.load(at, columns < n, 0) - total, columns < n)
            return []

        sweep(write)

    runs = 0 < length < MOST - tile
    x = small(random, rows, length if runs else 1)
    y = x - x.sum(1, keepdims=True) if runs else np.full(x.shape, UNWRITTEN)
    return Case(kernel, rows, Buffer("f32", x), output("f32", y), length)


@cases(["up", 3], ["down", 3], ["up", 0])
def while_depth(random: Random, direction: str, trips: int) -> Case:
    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        def step(at: Value, total: Value) -> list[Value]:
            done = at if direction == "up" else k - at
            left = ir.load(a + ir.arange(M).expand(1) * 128 + (done + ir.arange(K)))
            right = ir.load(b + done * N + ir.offsets(K, N))
            return [at + K if direction == "up" else at - K, ir.dot(left, right, total)]

        if direction == "up":
            results = ir.while_loop(lambda at, _: at < k, step, ir.full((), 0, "i32"), _zero())
        else:
            results = ir.while_loop(lambda at, _: at > 0, step, k, _zero())
        ir.store(_own_tile(c), results[1])

    k = trips * K
    a, b = small(random, M, 128), small(random, 128, N)
    c = output("f32", a[:, :k] @ b[:k])
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), c, k, tensor_maps=bool(k) or None)


@cases(["while", 3], ["twice", 3], ["flat", 3], ["flat", 1], ["flat", 0], ["cut", 3])
def persistent(random: Random, style: str, trips: int) -> Case:
    """Four programs take nine tiles in groups of two rows, which they wrap.

    "twice" has a second counter for the stores. "flat" has one loop for both the tiles and the
    depth, and "cut" ends that loop one trip early, so that no program stores its last tile.
    """
    programs, group = 4, 2

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value) -> None:
        down, across = (m + (M - 1)) // M, n // N
        first, tiles = ir.program_id(), down * across

        def locate(tile: Value) -> list[Value]:
            top = tile // (across * group) * group
            height = ir.minimum(down - top, group)
            return [(top + tile % height) * M, tile % (across * group) // height * N]

        def multiply(row: Value, column: Value, at: Value, total: Value) -> Value:
            rows = row + ir.arange(M)
            rows = rows % m if style == "while" else ir.where(rows < m, rows, 0)
            left = ir.load(a + rows.expand(1) * 128 + (at + ir.arange(K)))
            return ir.dot(left, Matrix(b, (k, n), 128, (K, N)).load(at, column), total)

        def store(row: Value, column: Value, total: Value) -> None:
            Matrix(c, (m, n), n, (M, N)).store(row, column, total)

        def work(tile: Value, stored: Value) -> None:
            (row, column), place = locate(tile), locate(stored)
            total = ir.loop(0, k, K, lambda at, acc: multiply(row, column, at, acc), _zero())[0]
            store(place[0], place[1], total)

        def once(tile: Value) -> Value:
            work(tile, tile)
            return tile + ir.num_programs()

        def twice(tile: Value, before: Value) -> Value:
            work(tile, before + programs)
            return before + programs

        def flat(_: Value, phase: Value, total: Value, *place: Value) -> list[Value]:
            phase = ir.where(phase.equals(last), 0, phase + 1)
            tile, *corner = ir.when(
                phase.equals(0), lambda: [place[0] + programs, *locate(place[0] + programs)], *place
            )
            total = multiply(corner[0], corner[1], phase * K, total)

            def finish() -> Value:
                store(corner[0], corner[1], total)
                return _zero()

            return [phase, *ir.when(phase.equals(last), finish, total), tile, *corner]

        if style == "while":
            ir.while_loop(lambda tile: tile < tiles, once, first)
        elif style == "twice":
            ir.loop(first, tiles, programs, twice, first - programs)
        else:
            last, none = k // K - 1, ir.full((), -1, "i32")
            own = tiles // programs + (first < tiles % programs).to("i32")
            count = k // K * own - int(style == "cut")
            ir.loop(0, count, 1, flat, none, _zero(), first - programs, none, none)

    m, n, k = 3 * M - 5, 3 * N, trips * K
    a, b = small(random, m, 128), small(random, 128, 128)
    c = a[:, :k] @ b[:k, :n] if trips else np.full((m, n), UNWRITTEN)
    if style == "cut":
        c[M:, 2 * N :] = c[2 * M :] = UNWRITTEN
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c)
    return Case(kernel, programs, *buffers, m, n, k, tensor_maps=True if trips else None)


@cases(
    *(["i32", length] for length in (70, 128, 0, -3, LEAST)),
    *(["i64", length] for length in (70, -(2**63), 70 - 2**32)),
    ["i64", 2**63 - 1],
)
def loaded_length(random: Random, dtype: str, length: int) -> Case:
    """The left operand ends with its last row. One result shows the masked rows, and one not."""

    def kernel(a: Value, b: Value, whole: Value, cut: Value, lengths: Value, k: Value) -> None:
        rows = (ir.program_id() * M + ir.arange(M)).expand(1)
        inside = rows.to(dtype) < ir.load(lengths)
        right = Matrix(b, (k, N), N, (K, N))

        def operands(at: Value) -> tuple[Value, Value]:
            return ir.load(a + rows * k + (at + ir.arange(K)), inside, 0), right.load(at, 0)

        total = _accumulate(k, operands)
        ir.store(_own_tile(whole), total)
        ir.store(_own_tile(cut), total, inside)

    rows, k = min(max(length, 0), 3 * M), 2 * K
    a, b = small(random, max(rows, 1), k), small(random, k, N)
    results = [
        output("f32", np.pad(a[:rows] @ b, [(0, 3 * M - rows), (0, 0)], constant_values=rest))
        for rest in (0, UNWRITTEN)
    ]
    buffers = Buffer("f16", a), Buffer("f16", b), *results, Buffer(dtype, [length])
    return Case(kernel, 3, *buffers, k, tensor_maps=True)


@cases(MOST, 2**60, 2**63 - 1)
def huge_bound(random: Random, bound: int) -> Case:
    """A bound that stands for none. Its distance from a row overflows when it is scaled."""

    def kernel(a: Value, b: Value, c: Value, first: Value, k: Value) -> None:
        rows = ir.arange(M).expand(1)
        inside = ir.load(first).to("i64") < bound
        right = Matrix(b, (k, N), N, (K, N))

        def operands(at: Value) -> tuple[Value, Value]:
            return ir.load(a + rows * k + (at + ir.arange(K)), inside, 0), right.load(at, 0)

        ir.store(_own_tile(c), _accumulate(k, operands))

    a, b = small(random, M, 2 * K), small(random, 2 * K, N)
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", a @ b), Buffer("i32", [3])
    return Case(kernel, 1, *buffers, 2 * K)


@cases("i32", "i64")
def loaded_groups(random: Random, dtype: str) -> Case:
    """Each program has its own rows. One has none, and a start that is far out of range."""

    def kernel(a: Value, b: Value, c: Value, starts: Value, ends: Value, k: Value) -> None:
        start, end = (ir.load(table + ir.program_id()) for table in (starts, ends))
        own = a + start * k.to(dtype) + ir.arange(M).expand(1) * k
        inside = ir.arange(M).expand(1).to(dtype) < end - start
        right = Matrix(b, (k, N), N, (K, N))
        total = _accumulate(
            k, lambda at: (ir.load(own + (at + ir.arange(K)), inside, 0), right.load(at, 0))
        )
        ir.store(_own_tile(c), total)

    starts, ends, k = [0, 7, MOST, 71], [7, 71, MOST, 90], 3 * K
    a, b = small(random, 90, k), small(random, k, N)
    c = [np.pad(a[i:j] @ b, [(0, M - j + i), (0, 0)]) for i, j in zip(starts, ends, strict=True)]
    tables = Buffer(dtype, starts), Buffer(dtype, ends)
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c), *tables
    return Case(kernel, 4, *buffers, k, tensor_maps=True)


@cases("wide", "narrow", "summed", "masked")
def loaded_expert(random: Random, style: str) -> Case:
    """The weights start at the second expert. In 32 bits, 2^21 experts overflow to none."""

    def kernel(a: Value, b: Value, c: Value, experts: Value, k: Value) -> None:
        expert = ir.load(experts + ir.program_id())
        offset = expert.to("i64") * (k * N).to("i64") if style == "wide" else expert * k * N

        def operands(at: Value) -> tuple[Value, Value]:
            inner = at * N + ir.offsets(K, N)
            pointers = b + (offset + inner) if style == "summed" else b + offset + inner
            right = ir.load(pointers, expert >= 0 if style == "masked" else None)
            return Matrix(a, (M, k), k, (M, K)).load(0, at), right

        ir.store(_own_tile(c), _accumulate(k, operands))

    k = 2 * K
    experts = [1, -1, 0, 0 if style == "wide" else 2**21 + 1]
    a, b = small(random, M, k), small(random, 3, k, N)
    c = [a @ b[(e + 1) % 2**21] * (style != "masked" or e >= 0) for e in experts]
    weights = Buffer("f16", b, offset=k * N)
    buffers = Buffer("f16", a), weights, output("f32", c), Buffer("i32", experts)
    return Case(kernel, 4, *buffers, k, tensor_maps=True)


@cases(["i64", 48], ["i32", 64], ["i32", 48])
def loaded_pages(random: Random, dtype: str, pitch: int) -> Case:
    """Each program loads its depth and its pages. In 32 bits, the pitch must be a power of two."""
    table, depths = np.array([[2, -1, 0], [1, MOST, LEAST], [MOST, 0, 0]]), [3 * K - 5, K, -4]

    def kernel(a: Value, b: Value, c: Value, pages: Value, ends: Value, stride: Value) -> None:
        depth = ir.load(ends + ir.program_id())

        def operands(at: Value) -> tuple[Value, Value]:
            page = ir.load(pages + ir.program_id() * 3 + at // K).to(dtype)
            rows = (page * K + ir.arange(K).to(dtype)).expand(1)
            inside = (at + ir.arange(K)).expand(1) < depth
            right = ir.load(b + rows * stride.to(dtype) + ir.arange(N), inside, 0)
            return ir.load(a + at + ir.arange(M).expand(1) * (3 * K) + ir.arange(K)), right

        ir.store(_own_tile(c), _accumulate(depth, operands))

    a, b = small(random, M, 3 * K), small(random, 4, K, N)
    c = [
        a[:, : max(depth, 0)] @ b[(pages + 1) % 4].reshape(-1, N)[: max(depth, 0)]
        for pages, depth in zip(table, depths, strict=True)
    ]
    cache = Buffer("f16", strided(b, pitch), offset=K * pitch)
    buffers = Buffer("f16", a), cache, output("f32", c), Buffer("i32", table), Buffer("i32", depths)
    return Case(kernel, 3, *buffers, pitch, tensor_maps=dtype == "i64" or pitch == 64)


@cases(K // 2, K, 2 * K)
def pages_by_row(random: Random, size: int) -> Case:
    """Each row looks up its page. A tile is a box if it lies in one."""
    k = 4 * K

    def kernel(a: Value, b: Value, c: Value, pages: Value, depth: Value) -> None:
        def operands(at: Value) -> tuple[Value, Value]:
            rows = at + ir.arange(K)
            places = ir.load(pages + rows // size) * size + rows % size
            right = ir.load(b + places.expand(1) * N + ir.arange(N))
            return ir.load(a + ir.arange(M).expand(1) * k + rows), right

        ir.store(_own_tile(c), _accumulate(ir.load(depth), operands))

    table = random.permutation(k // size)
    a, b = small(random, M, k), small(random, k // size, size, N)
    c = output("f32", a @ b[table].reshape(k, N))
    buffers = Buffer("f16", a), Buffer("f16", b), c, Buffer("i32", table), Buffer("i32", [k])
    return Case(kernel, 1, *buffers, tensor_maps=True if size >= K else None)


@cases("masks", "blocks", "descriptors")
def loaded_depth(random: Random, style: str) -> Case:
    """The loaded depth ends the loop, and the rows of both operands."""
    depths = [2 * K + 3, 0, K, -9]

    def kernel(a: Value, b: Value, c: Value, table: Value) -> None:
        depth = ir.load(table + ir.program_id())
        left, right = (
            Matrix(a, (depth, M), M, (K, M), style),
            Matrix(b, (depth, N), N, (K, N), style),
        )
        total = _accumulate(depth, lambda at: (left.load(at, 0).permute(1, 0), right.load(at, 0)))
        ir.store(_own_tile(c), total)

    a, b = small(random, max(depths), M), small(random, max(depths), N)
    c = output("f32", [a[: max(k, 0)].T @ b[: max(k, 0)] for k in depths])
    buffers = Buffer("f16", a), Buffer("f16", b), c, Buffer("i32", depths)
    return Case(kernel, len(depths), *buffers, tensor_maps=True)


@cases("blocks", "descriptors")
def loaded_corner(random: Random, style: str) -> Case:
    """The mask ends the rows on both sides."""

    def kernel(a: Value, b: Value, c: Value, corners: Value, m: Value, k: Value) -> None:
        row = ir.load(corners + ir.program_id())
        left, right = Matrix(a, (m, k), k, (M, K), style), Matrix(b, (k, N), N, (K, N))
        ir.store(_own_tile(c), _accumulate(k, lambda at: (left.load(row, at), right.load(at, 0))))

    corners, m, k = np.array([-7, 30, MOST, LEAST]), 70, 2 * K
    a, b = small(random, m, k), small(random, k, N)
    rows = corners[:, None] + np.arange(M)
    c = (a @ b)[rows % m] * ((rows >= 0) & (rows < m))[..., None]
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", c), Buffer("i32", corners)
    return Case(kernel, 4, *buffers, m, k, tensor_maps=True)


@cases()
def backwards(random: Random) -> Case:
    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        def operands(done: Value) -> tuple[Value, Value]:
            at = k - K - done
            left = ir.load(a + at + ir.arange(M).expand(1) * k + ir.arange(K))
            return left, ir.load(b + at * N + ir.offsets(K, N))

        ir.store(_own_tile(c), _accumulate(k, operands))

    k = 3 * K
    a, b = small(random, M, k), small(random, k, N)
    buffers = Buffer("f16", a), Buffer("f16", b), output("f32", a @ b)
    return Case(kernel, 1, *buffers, k, tensor_maps=True)


@cases(12, N, 2 * N)
def block_scales(random: Random, group: int) -> Case:
    """The wrapped columns also pick a scale, by a division. A loaded mask picks the rows."""

    def kernel(a: Value, b: Value, c: Value, s: Value, keep: Value, *sizes: Value) -> None:
        n, k, group = sizes
        column = ir.program_id() * N
        columns = (column + ir.arange(N)) % n

        def step(at: Value, total: Value) -> Value:
            right = ir.load(b + columns * k + (at + ir.arange(K)).expand(1))
            product = ir.dot(Matrix(a, (M, k), k, (M, K)).load(0, at), right, _zero())
            return total + product * ir.load(s + columns // group)

        pointers, inside = Matrix(c, (M, n), n, (M, N)).pointers(0, column)
        kept = (ir.load(keep + ir.arange(M)) > 0).expand(1)
        ir.store(pointers, ir.loop(0, k, K, step, _zero())[0], inside & kept)

    n, k = 80, 2 * K
    a, b, s = small(random, M, k), small(random, n, k), small(random, ceil_div(n, group))
    keep = small(random, M, 1)
    c = output("f32", np.where(keep > 0, a @ b.T * s.repeat(group)[:n], UNWRITTEN))
    buffers = Buffer("f16", a), Buffer("f16", b), c, Buffer("f32", s), Buffer("i32", keep)
    return Case(kernel, ceil_div(n, N), *buffers, n, k, group, tensor_maps=group % N == 0)


@cases(["f16", (40, 1)], ["f16", (37, 1)], ["f16", (1, 16)], ["i8", (48, 1)], ["i8", (72, 2)])
def descriptor_strides(random: Random, dtype: str, strides: ir.Shape) -> Case:
    """A launch may pass strides that Triton would not."""
    shape, tile = (13, 35), (16, 64)

    def kernel(source: Value, out: Value) -> None:
        ir.store(out + ir.offsets(*tile), Matrix(source, shape, 0, tile, "arguments").load(0, 0))

    places = np.tensordot(strides, np.indices(shape), 1)
    memory = small(random, places.max() + 1)
    expected = np.pad(memory[places], [(0, tile[0] - shape[0]), (0, tile[1] - shape[1])])
    source = Descriptor(dtype, memory, None, tile, shape, strides)
    return Case(kernel, 1, source, output(dtype, expected))


@cases(40, 37)
def loaded_descriptor_stride(random: Random, pitch: int) -> Case:
    """No guard can check a stride that comes from memory."""
    shape, tile = (13, 35), (16, 64)

    def kernel(x: Value, out: Value, stride: Value) -> None:
        source = Matrix(x, shape, ir.load(stride), tile, "descriptors")
        ir.store(out + ir.offsets(*tile), source.load(0, 0))

    x = small(random, *shape)
    out = output("f16", np.pad(x, [(0, tile[0] - shape[0]), (0, tile[1] - shape[1])]))
    return Case(kernel, 1, Buffer("f16", strided(x, pitch)), out, Buffer("i32", [pitch]))
