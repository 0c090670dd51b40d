"""Rewrites the cases that come from benchmarks/kernels.py. It needs Triton, but no GPU."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget

from benchmarks import kernels
from utils import tools
from utils.cases import Json
from utils.dtypes import bit_width


@dataclass
class Recipe:
    name: str
    kernel: Any
    grid: Sequence[int]
    arguments: Sequence[Json | int]
    constants: Sequence[int]


def random(count: int) -> Json:
    return {"dtype": "bf16", "count": count, "fill": "normal"}


def filled(count: int, dtype: str = "bf16", fill: int = 0) -> Json:
    return {"dtype": dtype, "count": count, "fill": fill}


def recipes() -> Iterator[Recipe]:
    arguments: list[Json | int]
    m, n = 10922, 12289
    arguments = [random(m * n), random(n), filled(m * n), n]
    yield Recipe(f"rms-norm-{n}", kernels.rms_norm, [m], arguments, [2048])
    for m, n in (8192, 30522), (2048, 128256):
        arguments = [random(m * n), filled(m, "i64", 7), filled(m, "f32"), filled(m * n), n]
        yield Recipe(f"cross-entropy-{n}", kernels.cross_entropy, [m], arguments, [4096])
    for m, n in (32768, 3000), (32768, 4093):
        arguments = [random(m * n), random(n), random(n), filled(m * n), n]
        yield Recipe(f"layer-norm-{n}", kernels.layer_norm, [m], arguments, [4096])
    m, n = 524288, 197
    arguments = [random(m * n), filled(m * n), m]
    yield Recipe(f"softmax-{n}", kernels.softmax_of_rows, [m // 8], arguments, [n, 8, 256])
    m, n = 16384, 16381
    arguments = [random(m * n), filled(n, "f32"), m, n]
    yield Recipe(f"column-sum-{n}", kernels.column_sum, [triton.cdiv(n, 64)], arguments, [64])
    for m, n in (8190, 16384), (11587, 11587):
        grid = [triton.cdiv(m, 64), triton.cdiv(n, 64)]
        arguments = [random(m * n), filled(m * n), m, n]
        yield Recipe(f"transpose-{m}", kernels.transpose, grid, arguments, [64])


def dump_ir(recipe: Recipe) -> str:
    """The IR of a launch with these arguments, with the hints that Triton would give them."""
    names = recipe.kernel.arg_names
    types = [
        "*" + argument["dtype"].replace("f32", "fp32") if isinstance(argument, dict) else "i32"
        for argument in recipe.arguments
    ]
    hints = {
        (index,): [["tt.divisibility", 16]]
        for index, argument in enumerate(recipe.arguments)
        if isinstance(argument, dict) or argument % 16 == 0
    }
    signature = dict(zip(names, types + ["constexpr"] * len(recipe.constants), strict=True))
    constants = dict(zip(names[len(types) :], recipe.constants, strict=True))
    source = triton.compiler.ASTSource(recipe.kernel, signature, constants, hints)
    text: str = triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["ttir"]
    for root in tools.ROOT, Path(triton.__file__).parents[1]:
        text = text.replace(f"{root}/", "")
    return text


def write_case(recipe: Recipe) -> None:
    folder = Path(__file__).with_name("cases") / recipe.name
    folder.mkdir(exist_ok=True)
    buffers = [argument for argument in recipe.arguments if isinstance(argument, dict)]
    traffic = sum(buffer["count"] * bit_width(buffer["dtype"]) // 8 for buffer in buffers)
    (folder / "kernel.ttir").write_text(dump_ir(recipe))
    for name, contents in {
        "launch.json": {"grid": recipe.grid, "args": recipe.arguments},
        "case.json": {"bytes": traffic, "flops": 0, "library": None},
    }.items():
        (folder / name).write_text(json.dumps(contents) + "\n")


if __name__ == "__main__":
    for each in recipes():
        write_case(each)
