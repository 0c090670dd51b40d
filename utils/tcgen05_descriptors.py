"""Compares the descriptors in Kiln's tcgen05 code with those in Triton's, field by field.

It needs a Python that has Triton, but no GPU. Both compile the same dots for sm_100a.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from operator import add, and_, lshift, or_, rshift, sub
from pathlib import Path
from typing import NamedTuple

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

from utils import tools


class Dot(NamedTuple):
    """`majors` says along which axis A and B are contiguous. A format makes it a scaled dot."""

    a: str
    b: str
    m: int
    n: int
    k: int
    majors: str
    format: str = ""


DOTS = [
    Dot("fp16", "fp16", 128, 128, 64, "kk"),
    Dot("fp16", "fp16", 128, 256, 64, "kn"),
    Dot("fp16", "fp16", 128, 64, 32, "mk"),
    Dot("fp16", "fp16", 64, 64, 16, "kk"),
    Dot("fp16", "fp16", 64, 32, 128, "mn"),
    Dot("bf16", "bf16", 128, 128, 128, "kk"),
    Dot("bf16", "bf16", 256, 128, 32, "mn"),
    Dot("bf16", "bf16", 128, 16, 64, "kn"),
    Dot("bf16", "bf16", 64, 256, 32, "kn"),
    Dot("fp32", "fp32", 128, 128, 32, "kk"),
    Dot("fp32", "fp32", 64, 64, 16, "kk"),
    Dot("fp32", "fp32", 128, 32, 64, "kk"),
    Dot("fp8e4nv", "fp8e4nv", 128, 128, 128, "kk"),
    Dot("fp8e5", "fp8e4nv", 128, 256, 64, "kn"),
    Dot("fp8e4nv", "fp8e5", 64, 64, 32, "mk"),
    Dot("fp8e4nv", "fp8e4nv", 128, 128, 128, "kk", "e4m3"),
    Dot("fp8e5", "fp8e5", 128, 256, 256, "kk", "e5m2"),
    Dot("u8", "u8", 128, 128, 128, "kk", "e2m1"),
]

# The first and the last bit of each field, from the PTX manual. Together they cover the word.
INSTRUCTION = {
    "sparsity and saturation": (0, 3),
    "accumulator type, or B's scale byte": (4, 6),
    "A's type": (7, 9),
    "B's type": (10, 12),
    "negation": (13, 14),
    "transposes": (15, 16),
    "N": (17, 22),
    "scale type": (23, 23),
    "M": (24, 28),
    "A's scale byte": (29, 31),
}
SHARED = {
    "start": (0, 15),
    "leading offset": (16, 31),
    "stride offset": (32, 45),
    "version": (46, 48),
    "base offset and stride mode": (49, 60),
    "swizzle": (61, 63),
}


@triton.jit  # type: ignore[untyped-decorator]
def kernel(  # type: ignore[no-untyped-def]
    a,
    b,
    scales,
    out,
    m: tl.constexpr,
    n: tl.constexpr,
    k: tl.constexpr,
    majors: tl.constexpr,
    format: tl.constexpr,
) -> None:
    rows, columns, depth = tl.arange(0, m)[:, None], tl.arange(0, n)[None, :], tl.arange(0, k)
    if majors == "kk" or majors == "kn":
        left = tl.load(a + rows * k + depth[None, :])
    else:
        left = tl.load(a + rows + depth[None, :] * m)
    if majors == "kk" or majors == "mk":
        right = tl.load(b + columns * k + depth[:, None])
    else:
        right = tl.load(b + columns + depth[:, None] * n)
    if format == "":
        product = tl.dot(left, right)
    else:
        runs: tl.constexpr = k // 16 if format == "e2m1" else k // 32
        run = tl.arange(0, runs)[None, :]
        left_scales = tl.load(scales + rows * runs + run)
        right_scales = tl.load(scales + (m + tl.arange(0, n)[:, None]) * runs + run)
        product = tl.dot_scaled(left, left_scales, format, right, right_scales, format)
    tl.store(out + rows * n + columns, product)


def compile_both(dot: Dot) -> tuple[str, str]:
    """Kiln's PTX and Triton's."""
    constants = {name: getattr(dot, name) for name in ("m", "n", "k", "majors", "format")}
    signature = {"a": f"*{dot.a}", "b": f"*{dot.b}", "scales": "*u8", "out": "*fp32"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(signature))}
    signature |= dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
    theirs = triton.compile(source, target=GPUTarget("cuda", 100, 32), options={"num_warps": 4})
    with tempfile.NamedTemporaryFile(suffix=".ttir") as file:
        Path(file.name).write_text(theirs.asm["ttir"])
        flags = ["--target", "sm_100a", "--tcgen05", "--plain-abi", "--emit", "ptx", "-o", "-"]
        return tools.run("kiln", "compile", file.name, *flags), theirs.asm["ptx"]


FOLDS: dict[str, Callable[..., int]] = {
    "mov": lambda low, high=0: low % 2**32 | high << 32 if high else low,
    "cvt": lambda value: value,
    "shfl": lambda value, *_: value,
    "ld": lambda _: 0,
    "add": add,
    "and": and_,
    "or": or_,
    "shl": lshift,
    "shr": rshift,
    "bfe": lambda value, first, count: (value >> first) % 2**count,
}


class Mma(NamedTuple):
    """`columns` are the addresses in tensor memory: the accumulator's, and those of scales."""

    a: int
    b: int
    kind: str
    instruction: int
    columns: tuple[int, ...]


def find_mmas(ptx: str) -> list[Mma]:
    """Folds constants, as if shared memory and tensor memory began at address zero."""
    known: dict[str, int] = {}

    def value(operand: str) -> int:
        name, _, offset = operand.replace(" ", "").partition("+")
        start = known[name] if name[0] == "%" else 0 if name[-1].isalpha() else int(name, 0)
        return start + int(offset or 0)

    mmas = []
    for opcode, text in re.findall(r"^\s*(?:@\S+\s+)?(\w+\.[^\s;]+)([^;]*);", ptx, re.MULTILINE):
        first, *rest = re.findall(r"[^\s,{}\[\]]+(?: \+ \d+)?", text) or [""]
        if kind := re.match(r"tcgen05\.mma.*kind::(\w+)", opcode):
            a, b, instruction, *scales = (value(operand) % 2**64 for operand in rest[:-1])
            mmas.append(Mma(a, b, kind[1], instruction % 2**32, (value(first), *scales)))
        elif fold := FOLDS.get(opcode.partition(".")[0]):
            try:
                known[first] = fold(*map(value, rest))
            except (KeyError, ValueError):
                known.pop(first, None)
    return mmas


def split(word: int, layout: dict[str, tuple[int, int]], prefix: str = "") -> dict[str, int]:
    return {
        prefix + name: (word >> first) % 2 ** (last - first + 1)
        for name, (first, last) in layout.items()
    }


def list_fields(ptx: str) -> list[dict[str, object]]:
    """The fields of each MMA, in the order of their operands. Addresses count from the first's."""
    mmas = sorted(find_mmas(ptx))
    return [
        {
            "kind": mma.kind,
            **split(mma.instruction, INSTRUCTION),
            **split(mma.a - mmas[0].a % 2**14, SHARED, "A's "),
            **split(mma.b - mmas[0].b % 2**14, SHARED, "B's "),
            "columns": list(map(sub, mma.columns, mmas[0].columns)),
        }
        for mma in mmas
    ]


def compare(dot: Dot) -> set[str]:
    ours, theirs = map(list_fields, compile_both(dot))
    if len(ours) != len(theirs) or not ours:
        return {f"{len(ours)} MMAs in Kiln's code, {len(theirs)} in Triton's"}
    differences = {
        f"{name} is {own[name]} in Kiln's code, {other[name]} in Triton's"
        for own, other in zip(ours, theirs, strict=True)
        for name in own
        if own[name] != other[name]
    }
    print(f"{' '.join(map(str, dot))}: {len(ours)} MMAs")
    return differences


def main() -> int:
    failures = 0
    for dot in DOTS:
        differences = compare(dot)
        failures += bool(differences)
        for difference in sorted(differences):
            print(f"  {difference}")
    print(f"{len(DOTS) - failures} of {len(DOTS)} dots agree")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
