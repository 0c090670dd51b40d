"""Kernels whose programs, MMAs, loads or divisions run in another order than they are written."""

import operator

import numpy as np

from suite import ir
from suite.case import Alias, Buffer, Case, Random, cases, ceil_div, output, requesting
from suite.ir import Value
from suite.matrix import small

MOST, LEAST = 2**31 - 1, -(2**31)


def _tile(base: Value, number: Value | int, *shape: int) -> Value:
    return base + number * int(np.prod(shape)) + ir.offsets(*shape)


@cases(
    [16, (7, 2, 1), "rising"],
    [16, (9, 5, 3), "rising"],
    [16, (200, 2, 2), "falling"],
    [16, (11, 3, 1), "loaded"],
    [128, (9, 2, 1), "loaded"],
    [128, (10, 1, 2), "rising"],
)
def uneven_programs(random: Random, rows: int, grid: tuple[int, int, int], trend: str) -> Case:
    """Each program adds to its own tile, so one that runs twice or never shows."""

    def kernel(a: Value, b: Value, c: Value, lengths: Value, fall: Value) -> None:
        x = ir.program_id()
        row = ir.program_id("z") * ir.num_programs("y") + ir.program_id("y")
        trips = {"rising": lambda: x, "falling": lambda: (fall - x) // 64}.get(
            trend, lambda: ir.load(lengths + x)
        )()

        def step(at: Value, total: Value) -> Value:
            left = ir.load(_tile(a, at, rows, 16))
            return ir.dot(left, ir.load(_tile(b, row * 16 + at, 16, 16)), total)

        own = _tile(c, row * ir.num_programs() + x, rows, 16)
        (total,) = ir.loop(0, trips, 1, step, ir.full((rows, 16), 0, "f32"))
        ir.store(own, ir.load(own) + total)

    width, height = grid[0], grid[1] * grid[2]
    lengths = random.integers(0, 5, width)
    x = np.arange(width)
    trips = {"rising": x, "falling": (width - x) // 64, "loaded": lengths}[trend]
    a, b = small(random, 16, rows, 16), small(random, height, 16, 16, 16)
    sums = np.stack([(a[:n] @ b[:, :n]).sum(1) for n in trips], 1)
    c = Buffer("f32", np.ones_like(sums), sums + 1)
    buffers = Buffer("f16", a), Buffer("f16", b), c, Buffer("i32", lengths)
    case = Case(kernel, grid, *buffers, width)
    if rows > 16:  # Only a block that is alone stays persistent.
        case.facts["flags"] = ["--request=blocks=1"]
    return case


@cases(0, 1, 5)
def attention_backward(random: Random, trips: int) -> Case:
    """Of four dots, two need nothing of the others. Only the last iteration meets the mask."""
    side, depth = 64, 32
    length = trips * side - 9

    def kernel(keys: Value, streams: Value, out: Value, count: Value, bound: Value) -> None:
        k, v = (ir.load(_tile(keys, i, side, depth)) for i in range(2))
        zero = ir.full((side, side), 0, "f32")

        def step(at: Value, dk: Value, dv: Value) -> list[Value]:
            q, do = (ir.load(_tile(streams, at * 2 + i, side, depth)) for i in range(2))
            inside = (at * side + ir.arange(side) < bound).expand(0).broadcast_to((side, side))
            p = ir.where(inside, ir.dot(k, q.permute(1, 0), zero), 0.0)
            p = ir.minimum(ir.maximum(p, -2.0), 2.0)
            dv = ir.dot(p.to("f16"), do, dv)
            ds = p * ir.dot(v, do.permute(1, 0), zero)
            return [ir.dot(ds.to("f16"), q, dk), dv]

        start = ir.full((side, depth), 0, "f32")
        for i, result in enumerate(ir.loop(0, count, 1, step, start, start)):
            ir.store(_tile(out, i, side, depth), result)

    (k, v), streams = (keys := small(random, 2, side, depth)), small(random, 5, 2, side, depth)
    q, do = (streams[:trips, i].reshape(-1, depth) for i in range(2))
    p = np.clip(k @ q.T, -2, 2) * (np.arange(len(q)) < length)
    out = output("f32", np.stack([(p * (v @ do.T)) @ q, p @ do]))
    return Case(kernel, 1, Buffer("f16", keys), Buffer("f16", streams), out, trips, length)


@cases(["f16", 15, 0], ["bf16", 15, 0], ["f16", 1023, 0], ["bf16", 255, 0], ["f16", 255, 128])
def small_integers(random: Random, dtype: str, mask: int, zero: int) -> Case:
    """The significand of a bf16 holds 127, and that of an f16 1,023."""

    def kernel(words: Value, out: Value) -> None:
        at = ir.arange(512)
        packed = ir.load(words + at)
        ir.store(out + at, ((packed & mask) - (zero or (packed >> 16) & mask)).to(dtype))

    words = random.values("i32", 512)
    words[:3] = mask, mask << 16, -1
    values = (words & mask) - (zero or (words >> 16) & mask)
    return Case(kernel, 1, Buffer("i32", words), output(dtype, values))


@cases(1, -2, 3, -7, 65537, MOST, LEAST)
def invariant_divisor(random: Random, divisor: int) -> Case:
    def kernel(dividends: Value, out: Value, by: Value, count: Value) -> None:
        def step(at: Value) -> None:
            dividend = ir.load(dividends + at)
            ir.store(out + at * 2, dividend // by)
            ir.store(out + at * 2 + 1, dividend % by)

        ir.loop(0, count, 1, step)

    near = np.clip([s * divisor + d for s in (1, -1, 3) for d in (-1, 0, 1)], LEAST + 1, MOST)
    dividends = np.array([0, MOST, LEAST, *near, *random.integers(LEAST, MOST, 20)])
    rests = np.fmod(dividends, divisor)
    out = output("i32", np.stack([(dividends - rests) // divisor, rests], 1))
    return Case(kernel, 1, Buffer("i32", dividends), out, divisor, len(dividends))


@cases(1, 2, 7)
def first_iteration(random: Random, trips: int) -> Case:
    def kernel(x: Value, out: Value) -> None:
        def step(at: Value, total: Value) -> list[Value]:
            places = at + ir.arange(64)
            tile = ir.load(x + places, places < trips * 64, 0)
            is_first = ir.compare("eq", at, 0)
            return ir.branch(is_first, lambda: tile * 5, lambda: total * 2 + tile, total)

        (total,) = ir.loop(0, trips * 64, 64, step, ir.full((64,), 9, "i32"))
        ir.store(out + ir.arange(64), total)

    x = small(random, trips, 64)
    weights = 2 ** np.arange(trips)[::-1] * np.where(np.arange(trips), 1, 5)
    return Case(kernel, 1, Buffer("i32", x), output("i32", weights @ x))


@cases(0, 1, 2, 5)
def stream_in_place(random: Random, distance: int) -> Case:
    """An iteration reads what the one `distance` before it wrote."""
    trips, size = 16, 1024

    def kernel(x: Value) -> None:
        def step(at: Value) -> None:
            ir.store(_tile(x, at + distance, size), ir.load(_tile(x, at, size)) * 3 + 1)

        ir.loop(0, trips, 1, step)

    before = small(random, trips + distance, size).astype(np.int64)
    after = before.copy()
    for at in range(trips):
        after[at + distance] = after[at] * 3 + 1
    return Case(kernel, 1, Buffer("i32", before, after))


@cases(70, 67)
def column_edge(random: Random, width: int) -> Case:
    """The last program's mask cuts the same vector in each iteration."""
    height, pitch = 256, 128

    def kernel(x: Value, out: Value) -> None:
        columns = ir.program_id() * 64 + ir.arange(64)
        inside = (columns < width).expand(0).broadcast_to((64, 64))

        def step(at: Value, total: Value) -> Value:
            rows = (at + ir.arange(64)).expand(1)
            return total + ir.load(x + rows * pitch + columns, inside, 0).to("f32")

        (total,) = ir.loop(0, height, 64, step, ir.full((64, 64), 0, "f32"))
        ir.store(out + columns, ir.reduce(total, 0), columns < width)

    x = small(random, height, pitch)
    tight = Buffer("f16", x.ravel()[: x.size - pitch + width])
    return Case(kernel, ceil_div(width, 64), tight, output("f32", x.sum(0)[:width]))


@cases(1, 3)
def chained_parts(random: Random, trips: int) -> Case:
    """One warp holds both operands of a tf32x3 dot, as they come from other dots."""

    def kernel(x: Value, out: Value, count: Value) -> None:
        zero = ir.full((16, 16), 0, "f32")

        def step(at: Value, total: Value) -> Value:
            tile = ir.load(_tile(x, at, 16, 16))
            square = ir.dot(tile, tile, zero, "tf32x3")
            return ir.dot(square, square, total, "tf32x3")

        ir.store(_tile(out, 0, 16, 16), ir.loop(0, count, 1, step, zero)[0])

    x = small(random, trips, 16, 16)
    case = Case(kernel, 1, Buffer("f32", x), output("f32", (x @ x @ x @ x).sum(0)), trips)
    case.facts["num_warps"] = 1
    return case


@cases()
def overwritten_rows(random: Random) -> Case:
    """The producers load the rows' numbers again, which a store through an alias overwrites."""
    side, depth = 128, 64

    def kernel(a: Value, b: Value, table: Value, alias: Value, c: Value, count: Value) -> None:
        rows = ir.load(table + ir.arange(side) * 2).expand(1)
        ir.store(alias + ir.offsets(side, 2), rows * 1000 + ir.arange(2) + 1000)

        def step(at: Value, total: Value) -> Value:
            left = ir.load(a + rows * (2 * depth) + ir.arange(depth) + at * depth)
            return ir.dot(left, ir.load(_tile(b, at, depth, side)), total)

        (total,) = ir.loop(0, count, 1, step, ir.full((side, side), 0, "f32"))
        ir.store(c + ir.offsets(side, side), total)

    a, b = small(random, side, 2 * depth), small(random, 2 * depth, side)
    rows = random.permutation(side)[:, None]
    table = Buffer("i32", rows.repeat(2, 1), rows * 1000 + np.arange(2) + 1000)
    c = output("f32", a[rows[:, 0]] @ b)
    return Case(kernel, 1, Buffer("f16", a), Buffer("f16", b), table, Alias(2), c, 2)


@cases(*([trips, "usual"] for trips in (1, 4, 5)), [4, "huge"], [4, "tiny"])
def scaled_products(random: Random, trips: int, scales: str) -> Case:
    """Iterations go in pairs. Only a product that takes extreme scales in turn stays in range."""
    side, depth = 128, 32
    size = {"usual": 1.0, "huge": 2.0**66, "tiny": 2.0**-76}[scales]
    unit = {"usual": 1.0, "huge": 2.0**-20, "tiny": 2.0**20}[scales]

    def kernel(a: Value, b: Value, by_row: Value, by_tile: Value, c: Value, count: Value) -> None:
        zero = ir.full((side, side), 0, "f32")

        def step(at: Value, total: Value) -> Value:
            left, right = (ir.load(_tile(base, at, side, depth)) for base in (a, b))
            product = ir.dot(left, right.permute(1, 0), zero)
            rows = ir.load(_tile(by_row, at, side)).expand(1)
            return total + product * rows * ir.load(by_tile + at)

        ir.store(c + ir.offsets(side, side), ir.loop(0, count, 1, step, zero)[0])

    a, b = small(random, 2, trips, side, depth) * unit
    by_row, by_tile = small(random, trips, side, 1) * size, small(random, trips, 1, 1) * size
    c = output("f32", (a @ b.swapaxes(1, 2) * by_row * by_tile).sum(0))
    inputs = Buffer("bf16", a), Buffer("bf16", b), Buffer("f32", by_row), Buffer("f32", by_tile)
    return Case(kernel, 1, *inputs, c, trips)


@cases("apart", "rewritten")
def late_loads(random: Random, weights: str) -> Case:
    """A load after a reduction starts before it, unless the program writes there first."""
    rows, size = 3, 512

    def kernel(x: Value, w: Value, out: Value) -> None:
        own = (_tile(base, ir.program_id(), size) for base in (x, w, out))
        source, scales, target = own
        total = ir.reduce(ir.load(source), 0)
        if weights == "rewritten":
            ir.store(w + ir.program_id() * size + 7, total)
        ir.store(target, ir.load(scales) * total)

    x, before = small(random, 2, rows, size)
    after, totals = before.copy(), x.sum(1, keepdims=True)
    if weights == "rewritten":
        after[:, 7:8] = totals
    buffers = Buffer("f32", x), Buffer("f32", before, after), output("f32", after * totals)
    return Case(kernel, rows, *buffers)


@cases()
def load_after_fence(random: Random) -> Case:
    """An atomic whose result is unused orders one argument's stores before another's load."""
    size = 128

    def kernel(x: Value, same: Value, flag: Value, out: Value, count: Value) -> None:
        ir.loop(0, count, 1, lambda at: ir.store(_tile(x, at, size), at + 1))
        ir.atomic("add", flag, 1, how="acq_rel, gpu")
        own = ir.program_id() * size + ir.arange(size)
        ir.store(out + own, ir.load(same + own + size // 2))

    after = np.repeat([1, 2], size)
    x, out = Buffer("i32", small(random, 2 * size), after), output("i32", after[64:192])
    return Case(kernel, 1, x, Alias(0), Buffer("i32", [0], [1]), out, 2)


@cases()
def cancelling_halves(_: Random) -> Case:
    """Each iteration's terms add up to zero, but one thread's would overflow."""

    def kernel(x: Value, out: Value, count: Value) -> None:
        def step(at: Value, total: Value) -> Value:
            return total + ir.reduce(ir.load(_tile(x, at, 64)), 0)

        ir.store(out, ir.loop(0, count, 1, step, ir.full((), 0, "f16"))[0])

    x = np.tile(np.repeat([512, -512], 32), 160)
    return requesting("warps=2", Case(kernel, 1, Buffer("f16", x), output("f16", [0]), 160))


@cases()
def phases(random: Random) -> Case:
    """The second phase's tile is prefetched, but not the rows that its mask leaves out."""
    side, kept = 128, 70

    def kernel(x: Value, y: Value, out: Value, count: Value) -> None:
        tile = ir.load(_tile(x, ir.program_id(), side, side)).to("f32")
        for _ in range(12):
            tile = ir.minimum(tile * 2 + 1, 100.0)
        peaks = ir.reduce(tile, 1, ir.maximum).expand(1)
        inside = (ir.arange(side) < count).expand(1)
        late = ir.load(_tile(y, ir.program_id(), side, side), inside, 0).to("f32")
        ir.store(_tile(out, ir.program_id(), side, side), late * peaks + tile)

    x, y = small(random, side, side), small(random, kept, side)
    tile = np.minimum((x + 1) * 2**12 - 1, 100)
    result = np.pad(y, [(0, side - kept), (0, 0)]) * tile.max(1, keepdims=True) + tile
    case = Case(kernel, 1, Buffer("f16", x), Buffer("f16", y), output("f32", result), kept)
    return requesting("warps=4", case)


@cases([5, 0], [70, 0], [70, -3])
def recurrence(random: Random, length: int, first: int) -> Case:
    """Each step's two short rows are loaded with those of the next steps."""
    size = 16

    def kernel(k: Value, v: Value, out: Value, start: Value, end: Value) -> None:
        def step(at: Value, state: Value) -> Value:
            key, value = (ir.load(_tile(base, at - start, size)) for base in (k, v))
            return state * 3 + key.expand(1) * value

        (state,) = ir.loop(start, end, 1, step, ir.full((size, size), 0, "i32"))
        ir.store(out + ir.offsets(size, size), state)

    k, v = random.integers(-9, 9, 2, length, size)
    state = np.zeros((size, size), np.int32)
    for key, value in zip(k, v, strict=True):
        state = state * 3 + np.outer(key, value).astype(np.int32)
    buffers = Buffer("i32", k), Buffer("i32", v), output("i32", state)
    return Case(kernel, 1, *buffers, first, first + length)


@cases(["same", False], ["apart", False], ["shifted", False], ["same", True], ["shifted", True])
def keys_and_values(random: Random, values: str, turned: bool) -> Case:
    """A launch that passes one array for both operands loads it once.

    If the keys are `turned`, their pointers and their mask are the transposes of the values'.
    """
    rows, keys, depth, trips = 16, 64, 256, 2
    length = trips * keys - 9 * turned

    def kernel(q: Value, k: Value, v: Value, out: Value, count: Value) -> None:
        query = ir.load(q + ir.offsets(rows, depth))

        def step(at: Value, total: Value) -> Value:
            def load(base: Value, axis: int) -> Value:
                tokens = (at * keys + ir.arange(keys)).expand(1 - axis)
                pointers = base + (tokens * depth + ir.arange(depth).expand(axis))
                return ir.load(pointers, tokens < length if turned else None)

            key, value = load(k, 1) if turned else load(k, 0).permute(1, 0), load(v, 0)
            scores = ir.dot(query, key, ir.full((rows, keys), 0, "f32"))
            return ir.dot(scores.to("f16"), value, total)

        (total,) = ir.loop(0, count, 1, step, ir.full((rows, depth), 0, "f32"))
        ir.store(out + ir.offsets(rows, depth), total)

    q = random.integers(-1, 2, rows, depth)
    cache, other = random.integers(-1, 2, 2, trips * keys + 1, depth)
    offset = int(values == "shifted")
    v = (other if values == "apart" else cache)[offset:][: trips * keys]
    argument = Buffer("f16", v) if values == "apart" else Alias(1, offset * depth)
    out = output("f32", q @ cache[:length].T @ v[:length])
    return Case(kernel, 1, Buffer("f16", q), Buffer("f16", cache), argument, out, trips)


@cases(0, 37, -(2**31) - 9, 2**32 + 5, -(2**40))
def wide_diagonal(_: Random, shift: int) -> Case:
    """A mask of 64-bit indices is tested in 32 bits, however far its edge is from the tile."""
    side = 64

    def kernel(out: Value, high: Value, low: Value) -> None:
        index = ir.arange(side).to("i64")
        rows = (index + (high.to("i64") * 2**20 + low.to("i64"))).expand(1)
        distances = (ir.arange(side) + low).expand(1) - ir.arange(side)
        ir.store(out + ir.offsets(side, side), ir.where(index < rows, distances, -99))

    index, (high, low) = np.arange(side), divmod(shift, 2**20)
    expected = np.where(index < index[:, None] + shift, index[:, None] + low - index, -99)
    return Case(kernel, 1, output("i32", expected), high, low)


@cases()
def release_while_spinning(_: Random) -> Case:
    """The attempt that succeeds publishes what its program stored before the first."""
    size = 128

    def kernel(x: Value, flag: Value) -> None:
        tile = x + ir.arange(size)

        def advance(old: int, how: str) -> None:
            expected, desired = ir.full((), old, "i32"), ir.full((), old + 1, "i32")

            def fails(_: Value) -> Value:
                return ir.compare("ne", ir.compare_and_swap(flag, expected, desired, how), old)

            ir.while_loop(fails, lambda tries: tries + 1, ir.full((), 0, "i32"))

        def produce() -> None:
            ir.store(tile, ir.arange(size))
            advance(0, "acq_rel, gpu")

        def consume() -> None:
            advance(1, "acquire, gpu")
            ir.store(tile, ir.load(tile) * 2)

        ir.branch(ir.program_id() < 1, produce, consume)

    return Case(kernel, 2, output("i32", np.arange(size) * 2), Buffer("i32", [0], [2]))


@cases(["sge", 0], ["slt", 2**31 - 64], ["sle", -(2**31)], ["sgt", 2**31 - 40], ["ne", 64])
def mask_used_twice(random: Random, predicate: str, shift: int) -> Case:
    """A diagonal is tested before and after a dot, wherever in an i32 its rows lie."""
    side = 64

    def kernel(x: Value, out: Value, start: Value) -> None:
        first = start * 64 if shift % 64 == 0 else start
        mask = ir.compare(predicate, (first + ir.arange(side)).expand(1), ir.arange(side).expand(0))
        tile, zeros = ir.load(x + ir.offsets(side, side)), ir.full((side, side), 0, "f32")
        scores = ir.where(mask, ir.dot(tile, tile, zeros), 1)
        product = ir.dot(scores.to("f16"), tile, zeros)
        ir.store(out + ir.offsets(side, side), ir.where(mask, product, 2))

    x, index = random.integers(-1, 2, side, side), np.arange(side)
    test = getattr(operator, predicate.removeprefix("s"))
    mask = test((shift + index).astype(np.int32)[:, None], index)
    expected = np.where(mask, np.where(mask, x @ x, 1) @ x, 2)
    start = shift // 64 if shift % 64 == 0 else shift
    return Case(kernel, 1, Buffer("f16", x), output("f32", expected), start)


@cases()
def previous_row(random: Random) -> Case:
    """A branch keeps the first step from reading before the array."""
    steps, width = 37, 64

    def kernel(x: Value, y: Value, count: Value) -> None:
        def step(at: Value, state: Value) -> Value:
            row = at * width + ir.arange(width)
            state = state + ir.load(x + row)
            (before,) = ir.when(at > 0, lambda: ir.load(x + (row - width)), zeros)
            ir.store(y + row, state * before)
            return state

        zeros = ir.full((width,), 0, "i32")
        ir.loop(0, count, 1, step, zeros)

    x = random.integers(-9, 9, steps, width)
    y = output("i32", x.cumsum(0) * np.pad(x, ((1, 0), (0, 0)))[:-1])
    return Case(kernel, 1, Buffer("i32", x), y, steps)
