"""Describes a case (a kernel, its arguments and the right results) and writes its folder."""

import json
import shutil
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from suite import ir
from suite.ir import Value
from utils.dtypes import Array, bit_width, decode, encode, is_float

# What an output holds where the kernel must not write. Every type but i1 can hold it.
UNWRITTEN = 96

ALIGNED = " {tt.divisibility = 16 : i32}"


@dataclass
class Buffer:
    dtype: str
    initial: ArrayLike
    expected: ArrayLike | None = None  # None if the kernel only reads it.
    offset: int = field(default=0, kw_only=True)  # The element that the argument points to.


@dataclass
class Descriptor(Buffer):
    """A buffer that the kernel takes as a tensor descriptor."""

    tile: ir.Shape = ()
    shape: ir.Shape = ()
    strides: ir.Shape = ()
    options: Mapping[str, object] = field(default_factory=dict)  # As a launch file has them.


@dataclass
class Alias:
    """A pointer into another argument's buffer."""

    argument: int
    offset: int = 0


@dataclass
class Scalar:
    dtype: str
    value: float


Argument = Buffer | Alias | Scalar | int | float


def output(dtype: str, expected: ArrayLike) -> Buffer:
    return Buffer(dtype, np.broadcast_to(UNWRITTEN, np.shape(expected)), expected)


class Random:
    """Inputs that depend only on the case's name, and that their type holds exactly."""

    def __init__(self, name: str) -> None:
        self._generator = np.random.default_rng(zlib.crc32(name.encode()))

    def integers(self, low: int, high: int, *shape: int) -> Array:
        return self._generator.integers(low, high, shape)

    def permutation(self, size: int) -> Array:
        return self._generator.permutation(size)

    def values(self, dtype: str, *shape: int) -> Array:
        """Normal floats, or integers of the type's whole range."""
        if is_float(dtype):
            return rounded(self._generator.standard_normal(shape), dtype)
        half = 1 << bit_width(dtype) - 1
        return self.integers(-half, half, *shape)


def rounded(values: Array, dtype: str) -> Array:
    return decode(encode(values, dtype), dtype).reshape(values.shape)


class Case:
    """An int argument is an i32 and a float an f32. Hints are the ones that Triton would give.

    A kernel that is given as text is in the gpu dialect, and `entry` names it if there are several.
    """

    def __init__(
        self,
        kernel: ir.Body | str,
        grid: int | tuple[int, int, int],
        *arguments: Argument,
        precision: str | None = None,
        tensor_maps: bool | None = None,
        block: tuple[int, int, int] | None = None,
        entry: str | None = None,
    ) -> None:
        self.kernel = kernel
        self.entry = entry
        self.grid = (grid, 1, 1) if isinstance(grid, int) else grid
        self.arguments = [self._typed(argument) for argument in arguments]
        self.block = block
        self.facts: dict[str, object] = {"precision": precision, "tensor_maps": tensor_maps}
        self.facts["num_warps"] = 4

    @staticmethod
    def _typed(argument: Argument) -> Buffer | Alias | Scalar:
        if isinstance(argument, int | float):
            return Scalar("i32" if isinstance(argument, int) else "f32", argument)
        return argument

    def add(self, argument: Buffer | Alias | Scalar, divisibility: int) -> Value:
        """Gives the kernel a further argument while it is being written."""
        self.arguments.append(argument)
        hint = f" {{tt.divisibility = {divisibility} : i32}}" if divisibility > 1 else ""
        return ir.parameter(self._parameter(argument)[0], hint)

    def _parameter(self, argument: Buffer | Alias | Scalar) -> tuple[str, str]:
        if isinstance(argument, Descriptor):
            return f"!tt.tensordesc<{ir.type_of(argument.dtype, argument.tile)}>", ""
        if isinstance(argument, Buffer):
            return f"!tt.ptr<{argument.dtype}>", ALIGNED
        if isinstance(argument, Alias):
            pointer, _ = self._parameter(self.arguments[argument.argument])
            return pointer, "" if argument.offset % 16 else ALIGNED
        divisible = argument.dtype in ("i32", "i64") and argument.value % 16 == 0
        return argument.dtype, ALIGNED if divisible else ""

    @staticmethod
    def _entry(argument: Buffer | Alias | Scalar, index: int, folder: Path) -> object:
        """The argument as a launch file gives it. Writes the files that go with it."""
        if isinstance(argument, Scalar):
            return argument.value
        if isinstance(argument, Alias):
            return {"same_as": argument.argument, "offset": argument.offset}
        dtype, initial = argument.dtype, np.asarray(argument.initial)
        if argument.expected is not None:
            np.save(folder / f"expected{index}.npy", encode(argument.expected, dtype))
        entry: dict[str, object] = {"dtype": dtype}
        if argument.offset:
            entry["offset"] = argument.offset
        if isinstance(argument, Descriptor):
            entry |= {"shape": argument.shape, "strides": argument.strides, **argument.options}
        if not any(initial.strides):  # A broadcast constant.
            return entry | {"count": initial.size, "fill": initial.flat[0].item()}
        np.save(folder / f"input{index}.npy", encode(initial, dtype))
        return entry | {"file": f"input{index}.npy"}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        if isinstance(self.kernel, str):
            (folder / "kernel.mlir").write_text(self.kernel)
        else:
            parameters = [self._parameter(argument) for argument in self.arguments]
            name = folder.name.replace("-", "_")
            (folder / "kernel.ttir").write_text(ir.trace(name, parameters, self.kernel))
        entries = [self._entry(argument, i, folder) for i, argument in enumerate(self.arguments)]
        launch = {"kernel": self.entry, "grid": self.grid, "block": self.block, "args": entries}
        _write_json(folder / "launch.json", launch)
        _write_json(folder / "case.json", self.facts)


def _write_json(path: Path, members: Mapping[str, object]) -> None:
    path.write_text(json.dumps({key: value for key, value in members.items() if value is not None}))


def write_family(folder: Path, family: Mapping[str, Case]) -> None:
    """Replaces `folder` with one of these cases."""
    shutil.rmtree(folder, ignore_errors=True)
    for name, case in family.items():
        case.write(folder / name)


Template = Callable[..., Case]

# Every case's maker, by "family/name". A family is a module.
MAKERS: dict[str, Callable[[Random], Case]] = {}


def _label(parameter: object) -> str:
    return "x".join(map(str, parameter)) if isinstance(parameter, tuple) else str(parameter)


def cases(*rows: object) -> Callable[[Template], Template]:
    """Makes a case of a template for each row: a list of its parameters, or its only one."""

    def add(template: Template, parameters: Sequence[object]) -> None:
        name = "-".join([template.__name__, *map(_label, parameters)]).replace("_", "-")
        family = template.__module__.rpartition(".")[2]
        MAKERS[f"{family}/{name}"] = lambda random: template(random, *parameters)

    def register(template: Template) -> Template:
        for row in rows or [[]]:
            add(template, row if isinstance(row, list) else [row])
        return template

    return register


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def requesting(request: str, case: Case) -> Case:
    """`case`, with some fields of its plan fixed."""
    case.facts["flags"] = [f"--request={request}"]
    return case
