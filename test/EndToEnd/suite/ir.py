"""Writes Triton IR text by running a Python function on symbolic values.

Operands broadcast as in numpy, and a Python number takes the type of the other operand. Integers
are signed, so `//` and `%` round toward zero. Nothing else is implicit.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from utils.dtypes import bit_width, encode, is_float

Shape = tuple[int, ...]
Operand: TypeAlias = "Value | int | float"
Results: TypeAlias = "Value | Sequence[Value] | None"
Body = Callable[..., Results]


@dataclass
class _Function:
    """The text of the function that is being written."""

    lines: list[str]
    numbers: Iterator[int]
    depth: int
    parameters: list[str] = field(default_factory=list)


_open_functions: list[_Function] = []


def line(text: str) -> None:
    function = _open_functions[-1]
    function.lines.append("  " * function.depth + text)


@contextlib.contextmanager
def region(opening: str, closing: str | None = "}") -> Iterator[None]:
    line(opening)
    _open_functions[-1].depth += 1
    yield
    _open_functions[-1].depth -= 1
    if closing:
        line(closing)


def trace(name: str, parameters: Sequence[tuple[str, str]], body: Body) -> str:
    """The kernel that `body` computes. Each parameter is a type and its attributes."""
    function = _Function([], itertools.count(), 1)
    _open_functions.append(function)
    body(*(parameter(dtype, hints) for dtype, hints in parameters))
    line("tt.return")
    _open_functions.pop()
    opening = f"tt.func public @{name}({', '.join(function.parameters)}) {{"
    return "\n".join([opening, *function.lines, "}\n"])


def parameter(dtype: str, hints: str) -> Value:
    """Gives the kernel a further parameter."""
    value = fresh(dtype)
    _open_functions[-1].parameters.append(f"{value}: {dtype}{hints}")
    return value


def type_of(dtype: str, shape: Shape) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{dtype}>" if shape else dtype


def fresh(dtype: str, shape: Shape = ()) -> Value:
    return Value(f"%v{next(_open_functions[-1].numbers)}", dtype, shape)


def op(text: str, dtype: str, shape: Shape = ()) -> Value:
    """Writes an op with one result, whose type replaces each `$` in `text`."""
    result = fresh(dtype, shape)
    line(f"{result} = {text.replace('$', result.type)}")
    return result


def names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


def types(values: Sequence[Value]) -> str:
    return ", ".join(value.type for value in values)


def _operator(integer: str, floating: str = "", swap: bool = False) -> Callable[..., Value]:
    def apply(left: Value, right: Operand) -> Value:
        name = floating if left.is_float else integer
        return elementwise(f"arith.{name}", *((right, left) if swap else (left, right)))

    return apply


def _comparison(integer: str, floating: str) -> Callable[..., Value]:
    return lambda left, right: compare(floating if left.is_float else integer, left, right)


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    dtype: str
    shape: Shape

    def __str__(self) -> str:
        return self.name

    @property
    def type(self) -> str:
        return type_of(self.dtype, self.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype.startswith(("f", "bf"))

    @property
    def pointee(self) -> str:
        return self.dtype.removeprefix("!tt.ptr<").removesuffix(">")

    def __add__(self, other: Operand) -> Value:
        if self.pointee == self.dtype:
            return elementwise("arith.addf" if self.is_float else "arith.addi", self, other)
        base, offset = broadcast(self, as_value(other, "i32"))
        return op(f"tt.addptr {base}, {offset} : $, {offset.type}", base.dtype, base.shape)

    __radd__ = __add__
    __sub__ = _operator("subi", "subf")
    __rsub__ = _operator("subi", "subf", swap=True)
    __mul__ = __rmul__ = _operator("muli", "mulf")
    __truediv__ = _operator("", "divf")
    __floordiv__ = _operator("divsi")
    __mod__ = _operator("remsi", "remf")
    __and__ = _operator("andi")
    __or__ = _operator("ori")
    __xor__ = _operator("xori")
    __lshift__ = _operator("shli")
    __rshift__ = _operator("shrsi")
    __lt__ = _comparison("slt", "olt")
    __le__ = _comparison("sle", "ole")
    __gt__ = _comparison("sgt", "ogt")
    __ge__ = _comparison("sge", "oge")
    equals = _comparison("eq", "oeq")

    def expand(self, axis: int) -> Value:
        """Inserts an axis of size one."""
        shape = (*self.shape[:axis], 1, *self.shape[axis:])
        return self.cast(f"tt.expand_dims {self} {{axis = {axis} : i32}}", self.dtype, shape)

    def cast(self, text: str, dtype: str, shape: Shape) -> Value:
        return op(f"{text} : {self.type} -> $", dtype, shape)

    def broadcast_to(self, shape: Shape) -> Value:
        if self.shape == shape:
            return self
        if 0 < len(self.shape) < len(shape):
            return self.expand(0).broadcast_to(shape)
        return self.cast(f"tt.{'broadcast' if self.shape else 'splat'} {self}", self.dtype, shape)

    def reshape(self, *shape: int) -> Value:
        return self.cast(f"tt.reshape {self}", self.dtype, shape)

    def bitcast(self, dtype: str) -> Value:
        return self.cast(f"tt.bitcast {self}", dtype, self.shape)

    def permute(self, *order: int) -> Value:
        text = f"tt.trans {self} {{order = array<i32: {', '.join(map(str, order))}>}}"
        return self.cast(text, self.dtype, tuple(self.shape[axis] for axis in order))

    def to(self, dtype: str) -> Value:
        if dtype == self.dtype:
            return self
        widens = bit_width(dtype) > bit_width(self.dtype)
        has_float8 = dtype.startswith("f8") or self.dtype.startswith("f8")
        if self.is_float and is_float(dtype):
            if bit_width(dtype) == bit_width(self.dtype):
                return self.to("f32").to(dtype)
        elif has_float8:
            return self.to("f32").to(dtype)
        if has_float8:
            rounding = "" if widens else ", rounding = rtne"
            return self.cast(f"tt.fp_to_fp {self}{rounding}", dtype, self.shape)
        name = {
            (True, True): "extf" if widens else "truncf",
            (True, False): "fptosi",
            (False, True): "sitofp",
            (False, False): ("extui" if self.dtype == "i1" else "extsi") if widens else "trunci",
        }[self.is_float, is_float(dtype)]
        return op(f"arith.{name} {self} : {self.type} to $", dtype, self.shape)


def full(shape: Shape, number: float, dtype: str) -> Value:
    if is_float(dtype):
        text = f"0x{encode(number, dtype).tobytes()[::-1].hex().upper()}"
    else:
        text = str(int(number))
    return op(f"arith.constant {f'dense<{text}>' if shape else text} : $", dtype, shape)


def as_value(operand: Operand, dtype: str, shape: Shape = ()) -> Value:
    return operand if isinstance(operand, Value) else full(shape, operand, dtype)


def broadcast(*operands: Operand) -> list[Value]:
    values = [operand for operand in operands if isinstance(operand, Value)]
    shape = np.broadcast_shapes(*(value.shape for value in values))
    return [as_value(operand, values[0].dtype, shape).broadcast_to(shape) for operand in operands]


def elementwise(name: str, *operands: Operand) -> Value:
    """An op whose operands and result have one type."""
    values = broadcast(*operands)
    return op(f"{name} {names(values)} : $", values[0].dtype, values[0].shape)


def compare(predicate: str, left: Operand, right: Operand) -> Value:
    a, b = broadcast(left, right)
    name = "arith.cmpf" if a.is_float else "arith.cmpi"
    return op(f"{name} {predicate}, {a}, {b} : {a.type}", "i1", a.shape)


def where(condition: Value, chosen: Operand, otherwise: Operand) -> Value:
    condition, a, b = broadcast(condition, *broadcast(chosen, otherwise))
    condition_type = f"{condition.type}, " if a.shape else ""
    return op(f"arith.select {condition}, {a}, {b} : {condition_type}$", a.dtype, a.shape)


def maximum(a: Value, b: Operand) -> Value:
    return elementwise("arith.maxnumf" if a.is_float else "arith.maxsi", a, b)


def minimum(a: Value, b: Operand) -> Value:
    return elementwise("arith.minnumf" if a.is_float else "arith.minsi", a, b)


def add(a: Value, b: Value) -> Value:
    return a + b


def exp(value: Value) -> Value:
    return elementwise("math.exp", value)


def dot(a: Value, b: Value, c: Value, precision: str = "ieee", imprecise_acc: int = 0) -> Value:
    text = f"tt.dot {a}, {b}, {c}, inputPrecision = {precision}"
    text += f" {{maxNumImpreciseAcc = {imprecise_acc} : i32}}"
    return op(f"{text} : {a.type} * {b.type} -> $", c.dtype, c.shape)


def program_id(axis: str = "x") -> Value:
    return op(f"tt.get_program_id {axis} : $", "i32")


def num_programs(axis: str = "x") -> Value:
    return op(f"tt.get_num_programs {axis} : $", "i32")


def arange(size: int) -> Value:
    return op(f"tt.make_range {{start = 0 : i32, end = {size} : i32}} : $", "i32", (size,))


def offsets(*shape: int) -> Value:
    """The row-major position of each element of a tile, as a sum of ranges."""
    total = arange(shape[0])
    for size in shape[1:]:
        total = total.expand(len(total.shape)) * size + arange(size)
    return total


def load(
    pointer: Value, mask: Value | None = None, other: Operand | None = None, hints: str = ""
) -> Value:
    operands = broadcast(pointer, mask) if mask else [pointer]
    shape = operands[0].shape
    if other is not None:
        operands.append(as_value(other, pointer.pointee, shape).broadcast_to(shape))
    return op(f"tt.load {names(operands)}{hints} : {operands[0].type}", pointer.pointee, shape)


def _access(pointer: Value, value: Operand, mask: Value | None) -> list[Value]:
    stored = as_value(value, pointer.pointee).to(pointer.pointee)
    return broadcast(pointer, stored, *([mask] if mask else []))


def store(pointer: Value, value: Operand, mask: Value | None = None, hints: str = "") -> None:
    """Converts `value` to the pointer's element type first."""
    operands = _access(pointer, value, mask)
    line(f"tt.store {names(operands)}{hints} : {operands[0].type}")


def atomic(
    kind: str, pointer: Value, value: Operand, mask: Value | None = None, how: str = "relaxed, gpu"
) -> Value:
    operands = _access(pointer, value, mask)
    text = f"tt.atomic_rmw {kind}, {how}, {names(operands)} : ({types(operands)}) -> $"
    return op(text, pointer.pointee, operands[0].shape)


def compare_and_swap(pointer: Value, expected: Value, desired: Value, how: str) -> Value:
    operands = broadcast(pointer, expected, desired)
    text = f"tt.atomic_cas {how}, {names(operands)} : ({types(operands)}) -> $"
    return op(text, pointer.pointee, operands[0].shape)


def _like(values: Sequence[Value]) -> list[Value]:
    return [fresh(value.dtype, value.shape) for value in values]


def _listed(results: Results) -> list[Value]:
    return [results] if isinstance(results, Value) else list(results or [])


def _terminate(terminator: str, results: Results) -> None:
    values = _listed(results)
    line(f"{terminator} {names(values)} : {types(values)}" if values else terminator)


def _combining(
    name: str, attributes: str, tiles: Sequence[Value], shape: Shape, combine: Body
) -> list[Value]:
    results = [fresh(tile.dtype, shape) for tile in tiles]
    arguments = [fresh(tile.dtype) for tile in [*tiles, *tiles]]
    opening = f'{names(results)} = "{name}"({names(tiles)}) <{{{attributes}}}> ({{'
    with region(opening, f"}}) : ({types(tiles)}) -> ({types(results)})"):
        line(f"^bb0({', '.join(f'{value}: {value.type}' for value in arguments)}):")
        _terminate(f"{name}.return", combine(*arguments))
    return results


def reduce_together(tiles: Sequence[Value], axis: int, combine: Body) -> list[Value]:
    shape = tiles[0].shape[:axis] + tiles[0].shape[axis + 1 :]
    return _combining("tt.reduce", f"axis = {axis} : i32", tiles, shape, combine)


def reduce(tile: Value, axis: int, combine: Body = add) -> Value:
    return reduce_together([tile], axis, combine)[0]


def scan(tiles: Sequence[Value], axis: int, combine: Body, reverse: bool = False) -> list[Value]:
    attributes = f"axis = {axis} : i32, reverse = {str(reverse).lower()}"
    return _combining("tt.scan", attributes, tiles, tiles[0].shape, combine)


def _bindings(carried: Sequence[Value], initial: Sequence[Value]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in zip(carried, initial, strict=True))


def loop(start: Operand, stop: Operand, step: Operand, body: Body, *initial: Value) -> list[Value]:
    """`body` takes the counter and the carried values, and returns their next values."""
    first, end, stride = broadcast(start, as_value(stop, "i32"), step)
    counter, carried, results = fresh(end.dtype), _like(initial), _like(initial)
    text = f"scf.for {counter} = {first} to {end} step {stride}"
    if initial:
        text += f" iter_args({_bindings(carried, initial)}) -> ({types(initial)})"
        text = f"{names(results)} = {text}"
    with region(f"{text} : {counter.type} {{"):
        _terminate("scf.yield", body(counter, *carried))
    return results


def while_loop(condition: Callable[..., Value], body: Body, *initial: Value) -> list[Value]:
    before, after, results = _like(initial), _like(initial), _like(initial)
    signature = f"({types(initial)}) -> ({types(initial)})"
    with region(
        f"{names(results)} = scf.while ({_bindings(before, initial)}) : {signature} {{", None
    ):
        _terminate(f"scf.condition({condition(*before)})", before)
    with region("} do {"):
        line(f"^bb0({', '.join(f'{value}: {value.type}' for value in after)}):")
        _terminate("scf.yield", body(*after))
    return results


def branch(condition: Value, then: Body, otherwise: Body, *like: Value) -> list[Value]:
    """Runs one of two bodies, which return values of the types of `like`."""
    results = _like(like)
    text = f"scf.if {condition}"
    with region(
        f"{names(results)} = {text} -> ({types(results)}) {{" if results else f"{text} {{", None
    ):
        _terminate("scf.yield", then())
    with region("} else {"):
        _terminate("scf.yield", otherwise())
    return results


def when(condition: Value, then: Body, *otherwise: Value) -> list[Value]:
    """What `then` returns if `condition` holds. It runs only in that case."""
    return branch(condition, then, lambda: otherwise, *otherwise)


def return_if(condition: Value) -> None:
    label = condition.name.replace("%", "^")
    line(f"cf.cond_br {condition}, {label}_leave, {label}_stay")
    with region(f"{label}_leave:", f"{label}_stay:"):
        line("tt.return")
