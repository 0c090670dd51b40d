"""Kernels whose programs, or whose loops' iterations, are merged on request."""

import functools

import numpy as np

from suite import ir
from suite.case import UNWRITTEN, Alias, Buffer, Case, Random, cases, ceil_div, output, requesting
from suite.ir import Value
from suite.matrix import Matrix, in_bands, small


@cases(*([ids, programs] for ids in ("xy", "divided", "bands", "turned") for programs in (2, 16)))
def matmul(random: Random, ids: str, programs: int) -> Case:
    """Neither side of the grid, nor the loop, divides by its factor."""
    tile, sizes = (16, 16, 16), (75, 40, 48)
    counts = ceil_div(sizes[0], tile[0]), ceil_div(sizes[1], tile[1])

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value) -> None:
        rows, columns = (m + 15) // 16, (n + 15) // 16
        if ids == "xy":
            row, column = ir.program_id("x"), ir.program_id("y")
        elif ids == "divided":
            row, column = ir.program_id() // columns, ir.program_id() % columns
        else:
            row, column = in_bands(rows, columns, 3, turned=ids == "turned")
        left, right = Matrix(a, (m, k), k, tile[::2]), Matrix(b, (k, n), n, tile[1:])

        def step(at: Value, total: Value) -> Value:
            return ir.dot(left.load(row * 16, at), right.load(at, column * 16), total)

        total = ir.loop(0, k, tile[2], step, ir.full(tile[:2], 0, "f32"))[0]
        Matrix(c, (m, n), n, tile[:2]).store(row * 16, column * 16, total)

    a, b = small(random, sizes[0], sizes[2]), small(random, sizes[2], sizes[1])
    grid = (*counts, 1) if ids == "xy" else counts[0] * counts[1]
    case = Case(kernel, grid, Buffer("f16", a), Buffer("f16", b), output("f32", a @ b), *sizes)
    return requesting(f"coarsen={programs},widen_dots=2", case)


@cases(3, 4, 5)
def unmasked(random: Random, programs: int) -> Case:
    """Only the grid says where the arrays end. The pointers move, and not the indices."""

    def kernel(a: Value, b: Value, c: Value, k: Value) -> None:
        own = a + ir.program_id() * 16 * k + (ir.arange(16).expand(1) * k + ir.arange(16))

        def step(at: Value, total: Value) -> Value:
            return ir.dot(ir.load(own + at), ir.load(b + at * 32 + ir.offsets(16, 32)), total)

        total = ir.loop(0, k, 16, step, ir.full((16, 32), 0, "f32"))[0]
        ir.store(c + ir.program_id() * 512 + ir.offsets(16, 32), total)

    a, b = small(random, 16 * programs, 80), small(random, 80, 32)
    case = Case(kernel, programs, Buffer("f16", a), Buffer("f16", b), output("f32", a @ b), 80)
    case.facts["tensor_maps"] = True
    return requesting("coarsen=4,widen_dots=4", case)


@cases([16, 16], [16, 32], [32, 16])
def causal(random: Random, height: int, width: int) -> Case:
    """Later programs take more iterations, and the last one's keys end the array."""
    programs, depth = 6, 16

    def kernel(q: Value, k: Value, v: Value, y: Value) -> None:
        first = ir.program_id() * height
        rows = (first + ir.arange(height)).expand(1)
        own = rows * depth + ir.arange(depth)
        queries = ir.load(q + own)

        def step(at: Value, total: Value, count: Value) -> list[Value]:
            keys, values = (
                ir.load(base + at * depth + ir.offsets(width, depth)) for base in (k, v)
            )
            scores = ir.dot(queries, keys.permute(1, 0), ir.full((height, width), 0, "f32"))
            scores = ir.where(at + ir.arange(width) <= rows, scores, 0)
            return [ir.dot(scores.to("f16"), values, total), count + 1]

        initial = ir.full((height, depth), 0, "f32"), rows.to("f32") * 0
        total, count = ir.loop(0, first + height, width, step, *initial)
        ir.store(y + own, total + count)

    q, k, v = small(random, 3, programs * height, depth)
    trips = -(-(np.arange(len(q)) // height + 1) * height // width)
    result = output("f32", np.tril(q @ k.T) @ v + trips[:, None])
    inputs = (Buffer("f16", values) for values in (q, k, v))
    return requesting("coarsen=4", Case(kernel, programs, *inputs, result))


@cases()
def early_return(random: Random) -> Case:
    """The programs that leave would divide by zero, fail an assertion, and read out of bounds."""

    def kernel(x: Value, y: Value, rows: Value, count: Value) -> None:
        row = ir.load(rows + ir.program_id())
        ir.return_if(row <= 0)
        ir.line(f'tt.assert {row > 0}, "is positive" : i1')
        ir.atomic("add", count, 1)
        values = ir.load(x + (row - 1) * 32 + ir.arange(32))
        scaled = ir.branch(
            row > 2, lambda: values * (ir.full((), 60, "i32") // row), lambda: values, values
        )[0]
        ir.store(y + ir.program_id() * 32 + ir.arange(32), scaled)

    rows, x = np.array([1, 0, 3, -9, 0, 0, 0, 0, 4, 2, 0]), small(random, 4, 32)
    scale = np.where(rows > 2, 60 // np.maximum(rows, 1), 1)[:, None]
    y = np.where(rows[:, None] > 0, x[np.maximum(rows - 1, 0)] * scale, UNWRITTEN)
    buffers = Buffer("i32", x), output("i32", y), Buffer("i32", rows), Buffer("i32", [0], [4])
    return requesting("coarsen=4", Case(kernel, len(rows), *buffers))


@cases()
def loaded_lengths(random: Random) -> Case:
    """A loop of a loaded length lies in a branch, and adds up its row in memory too."""

    def kernel(x: Value, y: Value, lengths: Value, seen: Value) -> None:
        own = ir.program_id()

        def step(at: Value, total: Value) -> Value:
            ir.atomic("add", seen + own, 1)
            return total + ir.load(x + own * 64 + at + ir.arange(4))

        def work() -> Value:
            return ir.reduce(ir.loop(1, ir.load(lengths + own), 3, step, zeros)[0], 0)

        zeros = ir.full((4,), 0, "i32")
        ir.store(y + own, ir.when(own % 3 > 0, work, ir.full((), -1, "i32"))[0])

    lengths, x = np.array([50, 9, 0, 2, -4, 30, 1, 31, 12]), small(random, 9, 64)
    starts = [range(1, length if own % 3 else 0, 3) for own, length in enumerate(lengths)]
    sums = [sum(x[own, at : at + 4].sum() for at in each) for own, each in enumerate(starts)]
    y = output("i32", np.where(np.arange(9) % 3 > 0, sums, -1))
    seen = Buffer("i32", np.zeros(9), list(map(len, starts)))
    return requesting(
        "coarsen=4", Case(kernel, 9, Buffer("i32", x), y, Buffer("i32", lengths), seen)
    )


@cases(2, 8)
def across_programs_axis(random: Random, programs: int) -> Case:
    """The indices are both rows and columns, and are scanned and reduced along."""

    def kernel(x: Value, y: Value, sums: Value) -> None:
        own = ir.program_id() * 16 + ir.arange(16)
        values = ir.scan([ir.load(x + own)], 0, ir.add)[0]
        table = values.expand(1) * own.expand(0)
        ir.store(y + own.expand(1) * 16 + ir.arange(16), table.permute(1, 0))
        ir.store(sums + ir.program_id(), ir.reduce(values, 0))

    x = small(random, 5, 16)
    tables = np.arange(80).reshape(5, 16, 1) * x.cumsum(1)[:, None, :]
    results = output("i32", tables), output("i32", x.cumsum(1).sum(1))
    return requesting(f"coarsen={programs}", Case(kernel, 5, Buffer("i32", x), *results))


@cases()
def cleared_through_alias(random: Random) -> Case:
    """A store follows a load at its own index, though the two are merged in different ways."""

    def kernel(x: Value, y: Value, alias: Value) -> None:
        columns = ir.program_id() * 32 + ir.arange(32)
        values = ir.load(x + ir.arange(16).expand(1) * 160 + columns)
        flat = ir.arange(512)
        ir.store(alias + ir.program_id() * 32 + (flat // 32 * 160 + flat % 32), 0)
        ir.store(y + ir.arange(16).expand(1) * 160 + columns, values)

    x = small(random, 16, 160)
    buffers = Buffer("i32", x, np.zeros_like(x)), output("i32", x), Alias(0)
    return requesting("coarsen=4", Case(kernel, 5, *buffers))


@cases(12, 14)
def shared_heads(random: Random, programs: int) -> Case:
    """Four programs share a row. With 14 the last row has only two, and none are merged."""

    def kernel(x: Value, w: Value, y: Value) -> None:
        own, columns = ir.program_id(), ir.arange(32)
        product = ir.load(x + own * 32 + columns) * ir.load(w + own // 4 * 32 + columns)
        ir.store(y + own, ir.reduce(product, 0) + ir.num_programs())

    x, w = small(random, programs, 32), small(random, 4, 32)
    y = output("i32", (x * w.repeat(4, 0)[:programs]).sum(1) + programs)
    return requesting("coarsen=4", Case(kernel, programs, Buffer("i32", x), Buffer("i32", w), y))


@cases(["stepped", 2], ["counted", 4], ["counted", 8])
def paged(random: Random, style: str, programs: int) -> Case:
    """Programs search for their sequence, and mask its keys each by a length of its own.

    A key past a program's length is infinite, which its neighbour must see and it must not.
    """
    height, width, depth = 16, 16, 16
    starts = np.array([0, 1, 7, 7, 10])
    lengths = np.array([20, 0, 45, 45, 48, 7, 50, 33, 40, 16])

    def kernel(q: Value, pool: Value, y: Value, firsts: Value, pages: Value, ends: Value) -> None:
        program = ir.program_id()
        sequence = ir.while_loop(
            lambda at: ir.load(firsts + at + 1) <= program, lambda at: at + 1, ir.full((), 0, "i32")
        )[0]
        length = ir.load(ends + program)
        own = program * (height * depth) + ir.offsets(height, depth)
        queries = ir.load(q + own)

        def step(counter: Value, total: Value) -> Value:
            places = (counter * width if style == "counted" else counter) + ir.arange(width)
            rows = ir.load(pages + sequence * 8 + places // 8) * 8 + places % 8
            addresses = pool + rows.expand(1) * depth + ir.arange(depth)
            keys = ir.load(addresses, (places < length).expand(1), 0)
            scores = ir.dot(queries, keys.permute(1, 0), ir.full((height, width), 0, "f32"))
            return ir.dot(scores.to("f16"), keys, total)

        bounds = ((length + 15) // width, 1) if style == "counted" else (length, width)
        ir.store(y + own, ir.loop(0, *bounds, step, ir.full((height, depth), 0, "f32"))[0])

    q, pool = small(random, 10, height, depth), small(random, 32, 8, depth).astype(float)
    pages = random.permutation(32).reshape(4, 8)
    pool[pages[1, 6], 1] = np.inf
    sequences = np.searchsorted(starts, np.arange(10), "right") - 1
    keys = [pool[pages[s]].reshape(-1, depth)[:n] for s, n in zip(sequences, lengths, strict=True)]
    with np.errstate(invalid="ignore"):
        y = output("f32", [own @ k.T @ k for own, k in zip(q, keys, strict=True)])
    tables = (Buffer("i32", table) for table in (starts, pages, lengths))
    case = Case(kernel, 10, Buffer("f16", q), Buffer("f16", pool), y, *tables)
    return requesting(f"coarsen={programs}", case)


@cases("remainder", "branch", "loop")
def skipped_work(random: Random, work: str) -> Case:
    """What a program skips would divide by zero, or run for minutes."""

    def kernel(x: Value, y: Value, flag: Value) -> None:
        own = ir.program_id()
        given = ir.load(x + own)

        def compute() -> Value:
            if work == "remainder":
                return ir.full((), 1000, "i32") % given
            if work == "loop":
                return ir.loop(0, given, 1, lambda at, total: total * 3 + at, own)[0]
            # A scalar that a branch yields chooses between tiles.
            is_odd = ir.when(flag > 0, lambda: (ir.load(x + own) & 1) > 0, own < 0)[0]
            return ir.reduce(ir.where(is_odd, ir.arange(32), ir.arange(32) * own), 0)

        runs = (given > 0) & (given < 100)
        if work == "loop":
            ir.store(y + own, ir.when(runs, compute, ir.full((), UNWRITTEN, "i32"))[0])
        else:
            ir.when(runs, lambda: ir.store(y + own, compute()))

    def result(own: int, given: int) -> int:
        if not 0 < given < 100:
            return UNWRITTEN
        if work == "loop":
            return functools.reduce(lambda total, at: total * 3 + at, range(given), own)
        return 1000 % given if work == "remainder" else 496 * (1 if given % 2 else own)

    x = [3, 0, 2**31 - 1, 7, 0, 0, 6, 1, 0]
    y = output("i32", np.array([result(*pair) for pair in enumerate(x)]))
    return requesting("coarsen=4", Case(kernel, len(x), Buffer("i32", x), y, 1))


@cases()
def reshaped_result(random: Random) -> Case:
    """A loop's result is the left operand of one dot and, reshaped, the right one of another."""

    def kernel(x: Value, w: Value, y: Value, z: Value, n: Value) -> None:
        own, zeros = ir.program_id(), ir.full((16, 16), 0, "f32")

        def step(at: Value, total: Value) -> Value:
            return total + ir.load(x + (own * n + at) * 512 + ir.offsets(16, 32))

        total = ir.loop(0, n, 1, step, ir.full((16, 32), 0, "f16"))[0]
        places = own * 256 + ir.offsets(16, 16)
        ir.store(y + places, ir.dot(total, ir.load(w + ir.offsets(32, 16)), zeros))
        pairs = ir.reduce(total.reshape(16, 16, 2), 2)
        ir.store(z + places, ir.dot(ir.load(w + ir.offsets(16, 16)), pairs, zeros))

    x, w = small(random, 5, 3, 16, 32), small(random, 32, 16)
    y, z = x.sum(1) @ w, w[:16] @ x.sum(1).reshape(5, 16, 16, 2).sum(3)
    buffers = Buffer("f16", x), Buffer("f16", w), output("f32", y), output("f32", z)
    return requesting("coarsen=4", Case(kernel, 5, *buffers, 3))


@cases()
def squares(random: Random) -> Case:
    """One tile is both operands of the dot. A batch's tiles are numbered in bands."""

    def kernel(x: Value, y: Value, n: Value, rows: Value) -> None:
        batch, own = ir.program_id() // (rows * 2), ir.program_id() % (rows * 2)
        row, column = in_bands(rows, ir.full((), 2, "i32"), 2, program=own)
        tile = (batch * rows + row) * 2 + column

        def step(at: Value, total: Value) -> Value:
            factor = ir.load(x + (tile * n + at) * 256 + ir.offsets(16, 16))
            return ir.dot(factor, factor, total)

        total = ir.loop(0, n, 1, step, ir.full((16, 16), 0, "f32"))[0]
        ir.store(y + tile * 256 + ir.offsets(16, 16), total)

    x = small(random, 12, 3, 16, 16)
    case = Case(kernel, 12, Buffer("f16", x), output("f32", (x @ x).sum(1)), 3, 3)
    return requesting("coarsen=4,widen_dots=2", case)


@cases(["rows", 4], ["rows", 2], ["in-place", 4])
def split_rows(random: Random, style: str, blocks: int) -> Case:
    """Each row of a tile is read twice. All of them read the weights."""
    length = 100

    def kernel(x: Value, w: Value, n: Value, *out: Value) -> None:
        rows = (ir.program_id() * 4 + ir.arange(4)).expand(1) * n

        def read(at: Value) -> Value:
            return ir.load(x + rows + (at + ir.arange(64)), at + ir.arange(64) < n, 0)

        def write(at: Value) -> list[Value]:
            columns = at + ir.arange(64)
            scaled = read(at) * sums.expand(1) + ir.load(w + columns, columns < n, 0)
            ir.store((x, *out)[-1] + rows + columns, scaled + ir.num_programs(), columns < n)
            return []

        parts = ir.loop(0, n, 64, lambda at, so_far: so_far + read(at), ir.full((4, 64), 0, "i32"))
        sums = ir.reduce(parts[0], 1)
        ir.loop(0, n, 64, write)

    x, w = small(random, 12, length), small(random, length)
    y = x * x.sum(1, keepdims=True) + w + 3
    source, out = (Buffer("i32", x), [output("i32", y)])
    if style == "in-place":
        source, out = Buffer("i32", x, y), []
    case = Case(kernel, 3, source, Buffer("i32", w), length, *out)
    return requesting(f"split={blocks}", case)
