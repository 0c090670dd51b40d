"""Rewrites the cases that come from benchmarks/kernels.py. It needs Triton, but no GPU."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget

from benchmarks import kernels, matrix_kernels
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
    flops: int = 0
    library: Sequence[object] | None = None


def random(count: int, dtype: str = "bf16") -> Json:
    return {"dtype": dtype, "count": count, "fill": "normal"}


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
    m, n = 2048, 128256
    arguments = [random(m * n), filled(m * n), n]
    yield Recipe(f"log-softmax-{n}", kernels.log_softmax, [m], arguments, [2048])
    for m, n in (32768, 2501), (32768, 3000), (32768, 4093):
        arguments = [random(m * n), random(n), random(n), filled(m * n), n]
        yield Recipe(f"layer-norm-{n}", kernels.layer_norm, [m], arguments, [4096])
    m, n = 524288, 197
    arguments = [random(m * n), filled(m * n), m]
    yield Recipe(f"softmax-{n}", kernels.softmax_of_rows, [m // 8], arguments, [n, 8, 256])
    m, n = 262144, 577
    yield Recipe(f"softmax-{n}", kernels.softmax, [m], [random(m * n), filled(m * n), n], [1024])
    for m, n in (32768, 8191), (16384, 16381):
        arguments = [random(m * n), filled(n, "f32"), m, n]
        yield Recipe(f"column-sum-{n}", kernels.column_sum, [triton.cdiv(n, 64)], arguments, [64])
    for m, n in (8190, 16384), (11587, 11587):
        grid = [triton.cdiv(m, 64), triton.cdiv(n, 64)]
        arguments = [random(m * n), filled(m * n), m, n]
        yield Recipe(f"transpose-{m}", kernels.transpose, grid, arguments, [64])


def matmul(
    dtype: str,
    sizes: Sequence[int],
    tile: Sequence[int],
    transposed: bool = False,
    wraps: bool = False,
) -> Recipe:
    m, n, k = sizes
    name = "-".join(["matmul", dtype, *("x".join(map(str, each)) for each in (sizes, tile))])
    grid = [triton.cdiv(m, tile[0]) * triton.cdiv(n, tile[1])]
    result = filled(m * n, "i32" if dtype == "i8" else dtype)
    arguments: list[Json | int] = [random(m * k, dtype), random(k * n, dtype), result, m, n, k]
    library = ["matmul", dtype, m, n, k, transposed] if bit_width(dtype) == 16 else None
    constants = [*tile, transposed, wraps]
    return Recipe(name, matrix_kernels.matmul, grid, arguments, constants, 2 * m * n * k, library)


def attention(heads: int, n: int, width: int, tile: Sequence[int], causal: bool = False) -> Recipe:
    name = f"attention-{n}x{width}-{tile[0]}x{tile[1]}" + "-causal" * causal
    count = heads * n * width
    arguments: list[Json | int] = [random(count), random(count), random(count), filled(count), n]
    flops = (2 if causal else 4) * count * n
    library = ["attention", heads, n, width, causal]
    grid, constants = [triton.cdiv(n, tile[0]), heads], [width, *tile, causal]
    return Recipe(name, matrix_kernels.attention, grid, arguments, constants, flops, library)


def matrix_recipes() -> Iterator[Recipe]:
    yield matmul("f16", [1024, 1024, 1024], [64, 64, 32])
    yield matmul("f16", [4096, 4096, 4096], [128, 128, 32], wraps=True)
    yield matmul("f16", [4000, 3008, 2000], [128, 256, 64], wraps=True)
    yield matmul("bf16", [8192, 3072, 768], [128, 128, 64], transposed=True)
    yield matmul("bf16", [5120, 5120, 2048], [256, 128, 64])
    yield matmul("bf16", [2048, 2048, 8192], [64, 256, 32])
    yield matmul("bf16", [16, 14336, 4096], [16, 64, 128], transposed=True)
    yield matmul("f16", [2047, 2049, 1023], [128, 64, 32])
    yield matmul("f32", [4096, 4096, 2048], [128, 128, 32], transposed=True)
    yield matmul("f32", [2048, 2048, 2048], [128, 64, 32])
    yield matmul("i8", [4096, 4096, 4096], [128, 256, 128], transposed=True)
    yield matmul("i8", [4096, 4096, 2048], [128, 128, 64])
    yield matmul("bf16", [4096, 5003, 1024], [128, 128, 64])
    yield matmul("f16", [2048, 2048, 2048], [32, 32, 32])
    yield matmul("f16", [4096, 4096, 1024], [32, 128, 64], wraps=True)
    yield matmul("bf16", [4096, 4096, 4096], [64, 64, 64], transposed=True)
    yield matmul("f16", [512, 512, 8192], [64, 128, 128])
    yield matmul("bf16", [3000, 5000, 1000], [128, 128, 32], wraps=True)
    yield matmul("f16", [8192, 8192, 128], [128, 128, 64])
    m, n, k = 8192, 4096, 1024
    arguments: list[Json | int] = [random(m * k), random(n * k), filled(m * n), random(n), m, n, k]
    kernel = matrix_kernels.resident_linear
    yield Recipe("resident-linear", kernel, [132], arguments, [128, 256, 64], 2 * m * n * k)
    yield attention(64, 4096, 64, [128, 64])
    yield attention(128, 2048, 32, [64, 64])
    yield attention(64, 1000, 128, [128, 32])
    yield attention(256, 512, 64, [32, 32])
    yield attention(192, 1024, 64, [64, 64], causal=True)
    yield attention(32, 4096, 128, [128, 64], causal=True)
    yield attention(32, 2048, 128, [64, 128])
    yield attention(16, 4096, 256, [128, 64])


def dump_ir(recipe: Recipe) -> str:
    """The IR of a launch with these arguments, with the hints that Triton would give them."""
    names = recipe.kernel.arg_names
    types = [
        "*" + argument["dtype"].replace("f32", "fp32").replace("f16", "fp16").replace("bfp", "bf")
        if isinstance(argument, dict)
        else "i32"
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
        "case.json": {"bytes": traffic, "flops": recipe.flops, "library": recipe.library},
    }.items():
        (folder / name).write_text(json.dumps(contents) + "\n")


if __name__ == "__main__":
    for each in *recipes(), *matrix_recipes():
        write_case(each)
