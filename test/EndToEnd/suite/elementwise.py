"""Arithmetic and conversions in every type, on lengths that end inside a tile."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, ceil_div, output, rounded
from suite.ir import Value
from utils.dtypes import STORAGE, Array, bit_width, decode, is_float

Function = Callable[..., Any]


def _tabulate(
    dtypes: tuple[str, str],
    operands: list[Array],
    functions: list[tuple[Function, Function]],
    tile: int,
    precision: str | None = None,
) -> Case:
    """Stores a row for each pair of a function in the kernel and the same in numpy."""
    count = operands[0].size

    def kernel(y: Value, n: Value, *inputs: Value) -> None:
        i = ir.program_id() * tile + ir.arange(tile)
        values = [ir.load(x + i, i < n, 1) for x in inputs]
        for row, (function, _) in enumerate(functions):
            ir.store(y + n * row + i, function(*values), i < n)

    with np.errstate(all="ignore"):
        y = output(dtypes[1], [reference(*operands) for _, reference in functions])
    inputs = (Buffer(dtypes[0], operand) for operand in operands)
    return Case(kernel, ceil_div(count, tile), y, count, *inputs, precision=precision)


def _op(name: str) -> Function:
    return lambda *operands: ir.elementwise(name, *operands)


def _predicate(name: str, dtype: str) -> Function:
    return lambda a, b: ir.compare(name, a, b).to("i32").to(dtype)


@cases(["i8", 512], ["i16", 64], ["i32", 256], ["i64", 128])
def integers(random: Random, dtype: str, tile: int) -> Case:
    bits = bit_width(dtype)
    a, b = (random.values(dtype, 777).astype(STORAGE[dtype]) for _ in range(2))
    b >>= random.integers(0, bits - 1, 777).astype(b.dtype)
    b[(b == 0) | (b == -1)] = 3  # Either could make a division undefined.

    def unsigned(function: Function) -> Function:
        return lambda *xs: function(*(x.view(f"u{bits // 8}") for x in xs)).astype(a.dtype)

    def shift(name: str) -> Function:
        return lambda a, b: ir.elementwise(name, a, b & bits - 1)

    functions: list[tuple[Function, Function]] = [
        (_op("arith.addi"), np.add),
        (_op("arith.subi"), np.subtract),
        (_op("arith.muli"), np.multiply),
        (_op("arith.divsi"), lambda a, b: (a - np.fmod(a, b)) // b),
        (_op("arith.remsi"), np.fmod),
        (_op("arith.divui"), unsigned(np.floor_divide)),
        (_op("arith.remui"), unsigned(np.remainder)),
        (_op("arith.maxsi"), np.maximum),
        (_op("arith.minui"), unsigned(np.minimum)),
        (_op("arith.xori"), np.bitwise_xor),
        (shift("arith.shli"), lambda a, b: a << (b & bits - 1)),
        (shift("arith.shrsi"), lambda a, b: a >> (b & bits - 1)),
        (shift("arith.shrui"), unsigned(lambda a, b: a >> (b & bits - 1))),
        (_predicate("ult", dtype), unsigned(np.less)),
        (lambda a, b: ir.elementwise("math.absi", b), lambda a, b: np.abs(b)),
    ]
    if bits >= 32:
        high = unsigned(lambda a, b: (a.astype(object) * b.astype(object) >> bits).astype(a.dtype))
        functions.append((_op("tt.mulhiui"), high))
    return _tabulate((dtype, dtype), [a, b], functions, tile)


@cases(["f16", 1024], ["bf16", 256], ["f32", 32], ["f64", 512])
def floats(random: Random, dtype: str, tile: int) -> Case:
    """Correctly rounded ops, with NaN and infinities among the operands."""
    a, b = random.values(dtype, 2, 1003)
    a[:5], b[:5] = [np.nan, 1, np.inf, np.inf, np.nan], [1, np.nan, -np.inf, np.inf, np.nan]
    functions: list[tuple[Function, Function]] = [
        (_op("arith.addf"), np.add),
        (_op("arith.subf"), np.subtract),
        (_op("arith.mulf"), np.multiply),
        (_op("arith.maxnumf"), np.fmax),
        (_op("arith.minimumf"), np.minimum),
        (_predicate("une", dtype), np.not_equal),
        (_predicate("olt", dtype), np.less),
        (lambda a, b: ir.elementwise("math.absf", a), lambda a, b: np.abs(a)),
        (lambda a, b: ir.where(a > b, a, b), lambda a, b: np.where(a > b, a, b)),
    ]
    if dtype == "f32":
        functions.append((_op("tt.precise_divf"), np.divide))
        functions.append(
            (lambda a, b: ir.elementwise("tt.precise_sqrt", a), lambda a, b: np.sqrt(a))
        )
    return _tabulate((dtype, dtype), [a, b], functions, tile, "exact")


@cases("f32", "f64")
def math(random: Random, dtype: str) -> Case:
    def library(name: str) -> Function:
        symbol = f"__nv_{name}{'f' * (dtype == 'f32')}"
        attributes = f'{{libname = "", libpath = "", pure = true, symbol = "{symbol}"}}'
        return lambda x: ir.op(f"tt.extern_elementwise {x} {attributes} : ($) -> $", dtype, x.shape)

    direct = ["exp", "exp2", "log", "log2", "sqrt", "sin", "cos", "floor", "ceil"]
    functions = [(_op(f"math.{name}"), getattr(np, name)) for name in direct]
    functions += [(library(name), getattr(np, name)) for name in ["tanh", "log1p", "expm1", "cbrt"]]
    x = rounded(np.abs(random.values(dtype, 300)) + 0.1, dtype)
    return _tabulate((dtype, dtype), [x], functions, 128)


def _convert(source: str, target: str, x: Array, reference: Function) -> Case:
    return _tabulate((source, target), [x], [(lambda x: x, reference)], 256, "exact")


@cases(
    *(["f32", target] for target in ["f16", "bf16", "f64", "f8E4M3FN", "f8E5M2"]),
    ["f16", "f8E4M3FN"],
    ["bf16", "f8E5M2"],
    ["f64", "f32"],
    ["bf16", "f32"],
)
def convert(random: Random, source: str, target: str) -> Case:
    """From below the 8-bit floats' subnormals to beyond their largest values, with ties."""
    x = np.ldexp(random.values(source, 1000), random.integers(-20, 14, 1000))
    x[:300] = np.ldexp(random.integers(-64, 64, 300), random.integers(-16, 10, 300))
    return _convert(source, target, rounded(x, source), lambda x: x)


@cases(["f8E4M3FN", "f16"], ["f8E4M3FN", "f32"], ["f8E5M2", "bf16"], ["f8E5M2", "f32"])
def widen_every_finite(random: Random, source: str, target: str) -> Case:
    x = decode(np.arange(256, dtype="u1"), source)
    return _convert(source, target, x[np.isfinite(x)], lambda x: x)


@cases(
    ["i32", "f32"],
    ["i64", "f64"],
    ["i8", "f16"],
    ["f32", "i32"],
    ["f16", "i8"],
    ["i64", "i8"],
    ["i8", "i64"],
)
def convert_integer(random: Random, source: str, target: str) -> Case:
    x = random.values(source, 333)
    if is_float(source):
        return _convert(source, target, rounded(x * 20, source), np.trunc)
    return _convert(source, target, x, lambda x: x)


@cases([(4, 8, 16), "f32"], [(64, 1, 2), "f16"], [(2, 128, 4), "i8"])
def broadcast(random: Random, shape: tuple[int, int, int], dtype: str) -> Case:
    def kernel(a: Value, b: Value, c: Value, y: Value) -> None:
        first = ir.load(a + ir.arange(shape[0])).expand(1).expand(2)
        second = ir.load(b + ir.arange(shape[1])).expand(1)
        ir.store(y + ir.offsets(*shape), first * second + ir.load(c + ir.arange(shape[2])))

    a, b, c = (random.values(dtype, size) for size in shape)
    y = output(dtype, a[:, None, None] * b[:, None] + c)
    return Case(kernel, 1, Buffer(dtype, a), Buffer(dtype, b), Buffer(dtype, c), y)
