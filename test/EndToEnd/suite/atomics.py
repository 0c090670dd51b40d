"""Atomics happen once for each element, however many threads hold a copy of it."""

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, ceil_div, output
from suite.ir import Value
from utils.dtypes import STORAGE, bit_width, is_float

REFERENCES: dict[str, np.ufunc] = {
    "add": np.add,
    "fadd": np.add,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "max": np.maximum,
    "min": np.minimum,
    "umax": np.maximum,
    "umin": np.minimum,
}


@cases(
    *([kind, "i32", 128] for kind in REFERENCES if kind != "fadd"),
    ["add", "i64", 4],
    ["umax", "i64", 512],
    ["fadd", "f32", 8],
    ["fadd", "f64", 256],
    ["fadd", "f16", 512],
    ["fadd", "bf16", 64],
)
def scatter(random: Random, kind: str, dtype: str, tile: int) -> Case:
    count, slots = 301, 97

    def kernel(y: Value, places: Value, x: Value, n: Value) -> None:
        i = ir.program_id() * tile + ir.arange(tile)
        ir.atomic(kind, y + ir.load(places + i, i < n), ir.load(x + i, i < n), i < n)

    if is_float(dtype):  # Small whole numbers sum exactly in any order.
        x, initial = random.integers(1, 9, count), random.integers(1, 9, slots)
    else:
        view = f"u{bit_width(dtype) // 8}" if kind.startswith("u") else STORAGE[dtype]
        x, initial = (random.values(dtype, size).astype(view) for size in (count, slots))
    places, y = random.integers(0, slots, count), initial.copy()
    REFERENCES[kind].at(y, places, x)
    buffers = Buffer(dtype, initial, y), Buffer("i32", places), Buffer(dtype, x)
    return Case(kernel, ceil_div(count, tile), *buffers, count, precision="exact")


@cases(["add", 2], ["exch", 16], ["add", 1024])
def old_value_is_broadcast(random: Random, kind: str, size: int) -> Case:
    def kernel(x: Value, y: Value) -> None:
        old = ir.atomic(kind, x + ir.arange(size), 5, how="acq_rel, sys")
        ir.store(y + ir.offsets(8, size), old + ir.arange(8).expand(1))

    x = random.values("i32", size)
    new = x + 5 if kind == "add" else np.full(size, 5)
    return Case(kernel, 1, Buffer("i32", x, new), output("i32", x + np.arange(8)[:, None]))


@cases("f8E4M3FN", "f8E5M2")
def swap(random: Random, dtype: str) -> Case:
    """Exchanges `x` for `y`, and then puts back those that were at even places."""

    def kernel(x: Value, y: Value) -> None:
        i = ir.arange(64)
        new = ir.load(y + i)
        old = ir.atomic("exch", x + i, new)
        expected = ir.where((i & 1).equals(0), new, 64)
        ir.store(y + i, ir.compare_and_swap(x + i, expected, old, "relaxed, gpu"))

    x, y = random.values(dtype, 2, 64)
    return Case(kernel, 1, Buffer(dtype, x, np.where(np.arange(64) & 1, y, x)), Buffer(dtype, y, y))


@cases()
def tickets(random: Random) -> Case:
    """Each program fills the row that a counter gives it."""

    def kernel(counter: Value, y: Value) -> None:
        ticket = ir.atomic("add", counter, 1, how="acq_rel, gpu")
        ir.store(y + ticket * 256 + ir.arange(256), ticket)

    return Case(kernel, 11, Buffer("i32", [0], [11]), output("i32", np.arange(11).repeat(256)))


@cases()
def lock(random: Random) -> Case:
    def kernel(lock: Value, x: Value, y: Value) -> None:
        def try_lock(*_: Value) -> Value:
            free, held = ir.full((), 0, "i32"), ir.full((), 1, "i32")
            return ir.compare_and_swap(lock, free, held, "acq_rel, gpu")

        ir.while_loop(lambda held: held > 0, try_lock, try_lock())
        i = ir.arange(256)
        ir.store(y + i, ir.load(y + i) + ir.load(x + ir.program_id() * 256 + i))
        ir.line("gpu.barrier")
        ir.atomic("exch", lock, 0, how="acq_rel, gpu")

    x = random.values("i32", 6, 256)
    return Case(
        kernel, 6, Buffer("i32", [0], [0]), Buffer("i32", x), Buffer("i32", x[0] * 0, x.sum(0))
    )


@cases()
def column_sums(random: Random) -> Case:
    def kernel(x: Value, y: Value) -> None:
        tile = ir.load(x + ir.program_id() * (32 * 16) + ir.offsets(32, 16))
        ir.atomic("fadd", y + ir.arange(16), ir.reduce(tile, 0))

    x = random.values("f32", 5 * 32, 16)
    return Case(kernel, 5, Buffer("f32", x), Buffer("f32", np.zeros(16), x.sum(0)))


@cases(["f32", 1024, 1001], ["f16", 2048, 2045], ["bf16", 256, 250], ["f32", 64, 64])
def vectors(random: Random, dtype: str, size: int, length: int) -> Case:
    """Neighbours are added together, and the mask cuts the last of them."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        places = ir.arange(size)
        ir.atomic("fadd", y + places, ir.load(x + ir.program_id() * size + places), places < n)

    x, y = random.integers(-9, 9, 3, size), random.integers(-9, 9, length)
    return Case(kernel, 3, Buffer(dtype, x), Buffer(dtype, y, y + x.sum(0)[:length]), length)
