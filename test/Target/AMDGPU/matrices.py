"""Writes a case with one dot for each matrix instruction of a chip, and checks for its assembly."""

import itertools
import json
import sys
from pathlib import Path

import numpy as np

# The types of A and B, the tile's side, its depth, and the instruction.
Dot = tuple[str, str, int, int, str]

FNUZ, OCP = ["f8E4M3FNUZ", "f8E5M2FNUZ"], ["f8E4M3FN", "f8E5M2"]


def mfma(kind: str, depth: int, name: str, acc: str = "f32") -> list[Dot]:
    """`depth` is that of the 16 x 16 instruction."""
    shapes = [(16, depth), (32, depth // 2)]
    return [(kind, kind, n, k, f"v_mfma_{acc}_{n}x{n}x{k}{name}") for n, k in shapes]


def float8(formats: list[str], side: int, depth: int, stem: str) -> list[Dot]:
    """B is the instruction's first operand."""
    names = dict(zip(formats, ["fp8", "bf8"], strict=True))
    pairs = itertools.product(names, repeat=2)
    return [(a, b, side, depth, f"{stem}_{names[b]}_{names[a]}") for a, b in pairs]


def later_cdna(formats: list[str]) -> list[Dot]:
    return [
        *mfma("f16", 16, "_f16"),
        *mfma("bf16", 16, "_bf16"),
        *mfma("i8", 32, "_i8", "i32"),
        *mfma("f32", 4, "_f32"),
        ("f64", "f64", 16, 4, "v_mfma_f64_16x16x4_f64"),
        *float8(formats, 16, 32, "v_mfma_f32_16x16x32"),
        *float8(formats, 32, 16, "v_mfma_f32_32x32x16"),
    ]


WMMA: list[Dot] = [
    ("f16", "f16", 16, 16, "v_wmma_f32_16x16x16_f16"),
    ("bf16", "bf16", 16, 16, "v_wmma_f32_16x16x16_bf16"),
    ("i8", "i8", 16, 16, "v_wmma_i32_16x16x16_iu8 {{.*}} neg_lo:[1,1,0]"),
]
DOTS: dict[str, list[Dot]] = {
    "gfx908": [
        *mfma("f16", 16, "f16"),
        *mfma("bf16", 8, "bf16"),
        *mfma("i8", 16, "i8", "i32"),
        *mfma("f32", 4, "f32"),
    ],
    "gfx90a": [
        *mfma("f16", 16, "f16"),
        *mfma("bf16", 16, "bf16_1k"),
        *mfma("i8", 16, "i8", "i32"),
        *mfma("f32", 4, "f32"),
        ("f64", "f64", 16, 4, "v_mfma_f64_16x16x4f64"),
    ],
    "gfx942": later_cdna(FNUZ) + mfma("tf32", 8, "_xf32"),
    "gfx950": [
        *later_cdna(OCP),
        *mfma("f16", 32, "_f16"),
        *mfma("bf16", 32, "_bf16"),
        *mfma("i8", 64, "_i8", "i32"),
        *mfma("f8E4M3FN", 128, "_f8f6f4"),
        ("f8E4M3FN", "f8E5M2", 32, 64, "v_mfma_f32_32x32x64_f8f6f4 {{.*}} cbsz:1{{$}}"),
    ],
    "gfx1100": WMMA,
    "gfx1201": WMMA + float8(OCP, 16, 16, "v_wmma_f32_16x16x16"),
    # Widened to f16, each operand takes all of gfx942's shared memory.
    "large": [("f8E4M3FN", "f8E4M3FN", 128, 256, "simt.mma [32, 32, 8]")],
}


def address(name: str, base: str, first: int, count: int) -> str:
    offsets, pointers = f"tensor<{count}xi32>", f"tensor<{count}x!tt.ptr<i32>>"
    return f"""
  {name}_i = tt.make_range {{start = {first} : i32, end = {first + count} : i32}} : {offsets}
  {name}_base = tt.splat {base} : !tt.ptr<i32> -> {pointers}
  {name}_at = tt.addptr {name}_base, {name}_i : {pointers}, {offsets}"""


def operand(name: str, first: int, rows: int, columns: int, element: str) -> str:
    """Loads integers, and converts them."""
    count = rows * columns
    ints, floats, result = (f"tensor<{rows}x{columns}x{e}>" for e in ("i32", "f32", element))
    text = f"""{address(name, "%in", first, count)}
  {name}_row = tt.load {name}_at : tensor<{count}x!tt.ptr<i32>>
  {name}_int = tt.reshape {name}_row : tensor<{count}xi32> -> {ints}"""
    if element.startswith("f8"):
        return f"""{text}
  {name}_wide = arith.sitofp {name}_int : {ints} to {floats}
  {name} = tt.fp_to_fp {name}_wide, rounding = rtne : {floats} -> {result}"""
    cast = "trunci" if element == "i8" else "sitofp"
    return f"{text}\n  {name} = arith.{cast} {name}_int : {ints} to {result}"


def matmul(name: str, dot: Dot, inputs: int, outputs: int) -> str:
    """Reads from element `inputs` on, and writes from element `outputs` on."""
    side, depth = dot[2:4]
    a, b = (kind.removeprefix("t") for kind in dot[:2])
    element = {"i8": "i32", "f64": "f64"}.get(a, "f32")
    acc, ints = f"tensor<{side}x{side}x{element}>", f"tensor<{side}x{side}xi32>"
    precision = "tf32" if dot[0] == "tf32" else "ieee"
    cast = "bitcast" if element == "i32" else "fptosi"
    return f"""{operand(f"{name}_a", inputs, side, depth, a)}
  {operand(f"{name}_b", inputs + side * depth, depth, side, b)}
  {name}_c = arith.constant dense<{"1" if element == "i32" else "1.0"}> : {acc}
  {name}_d = tt.dot {name}_a, {name}_b, {name}_c, inputPrecision = {precision}
      : tensor<{side}x{depth}x{a}> * tensor<{depth}x{side}x{b}> -> {acc}
  {name}_int = arith.{cast} {name}_d : {acc} to {ints}
  {name} = tt.reshape {name}_int : {ints} -> tensor<{side * side}xi32>
  {address(name, "%out", outputs, side * side)}
  tt.store {name}_at, {name} : tensor<{side * side}x!tt.ptr<i32>>"""


def main(name: str, folder: Path) -> None:
    random = np.random.default_rng(0)
    inputs: list[int] = []
    expected: list[int] = []
    body = ""
    for number, dot in enumerate(DOTS[name]):
        kind, _, side, depth, instruction = dot
        body += f"\n  // CHECK-DAG: {instruction}"
        body += matmul(f"%d{number}", dot, len(inputs), len(expected))
        # Every type holds these exactly, and the wide ones need more bits than tf32 has.
        largest = 1 << 16 if kind in ("f32", "f64") else 8
        a = random.integers(-largest, largest, (side, depth))
        b = random.integers(-8, 8, (depth, side))
        inputs += [*a.flat, *b.flat]
        expected += (a @ b + 1).ravel().tolist()

    folder.mkdir(parents=True, exist_ok=True)
    header = "tt.func public @dots(%in: !tt.ptr<i32>, %out: !tt.ptr<i32>)"
    (folder / "kernel.ttir").write_text(f"{header} {{{body}\n  tt.return\n}}\n")
    np.save(folder / "input0.npy", np.array(inputs, np.int32))
    np.save(folder / "expected1.npy", np.array(expected, np.int32))
    arguments = [{"dtype": "i32", "file": "input0.npy"}, {"dtype": "i32", "count": len(expected)}]
    (folder / "launch.json").write_text(json.dumps({"grid": [1], "args": arguments}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
