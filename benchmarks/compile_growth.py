"""Shows how Kiln's compile time grows with a kernel, and the memory that it takes at most."""

import argparse
import os
import re
import resource
import sys
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from utils import tools
from utils.cases import find_cases


def wrap(rows: int, columns: int, body: str) -> str:
    """A kernel whose `body` computes the tile %y from %x0. `!tile` and `!rows` are their types."""
    return f"""
!tile = tensor<{rows}x{columns}xf32>
!rows = tensor<{rows}xf32>
!ints = tensor<{rows}x{columns}xi32>
!starts = tensor<{rows}x1xi32>
!ptrs = tensor<{rows}x{columns}x!tt.ptr<f32>>
tt.func public @kernel(%in: !tt.ptr<f32> {{tt.divisibility = 16 : i32}},
                       %out: !tt.ptr<f32> {{tt.divisibility = 16 : i32}}, %n0: i32) {{
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = tt.make_range {{start = 0 : i32, end = {rows} : i32}} : tensor<{rows}xi32>
  %c = tt.make_range {{start = 0 : i32, end = {columns} : i32}} : tensor<{columns}xi32>
  %r1 = tt.expand_dims %r {{axis = 1 : i32}} : tensor<{rows}xi32> -> !starts
  %c1 = tt.expand_dims %c {{axis = 0 : i32}} : tensor<{columns}xi32> -> tensor<1x{columns}xi32>
  %width = arith.constant dense<{columns}> : !starts
  %starts = arith.muli %r1, %width : !starts
  %r2 = tt.broadcast %starts : !starts -> !ints
  %c2 = tt.broadcast %c1 : tensor<1x{columns}xi32> -> !ints
  %at = arith.addi %r2, %c2 : !ints
  %ins = tt.splat %in : !tt.ptr<f32> -> !ptrs
  %outs = tt.splat %out : !tt.ptr<f32> -> !ptrs
  %from = tt.addptr %ins, %at : !ptrs, !ints
  %to = tt.addptr %outs, %at : !ptrs, !ints
  %ends = tt.splat %n0 : i32 -> !ints
  %inside = arith.cmpi slt, %c2, %ends : !ints
  %x0 = tt.load %from : !ptrs
  {body}
  tt.store %to, %y : !ptrs
  tt.return
}}
"""


def normalize(x: str, y: str, rows: int) -> str:
    """Computes %`y` by dividing the rows of %`x` by their sums."""
    return f"""%{y}_sum = "tt.reduce"(%{x}) <{{axis = 1 : i32}}> ({{
  ^bb0(%a: f32, %b: f32):
    %both = arith.addf %a, %b : f32
    tt.reduce.return %both : f32
  }}) : (!tile) -> !rows
  %{y}_1 = tt.expand_dims %{y}_sum {{axis = 1 : i32}} : !rows -> tensor<{rows}x1xf32>
  %{y}_2 = tt.broadcast %{y}_1 : tensor<{rows}x1xf32> -> !tile
  %{y} = arith.divf %{x}, %{y}_2 : !tile"""


def softmax(rows: int, columns: int) -> str:
    return wrap(rows, columns, "%exp = math.exp %x0 : !tile\n" + normalize("exp", "y", rows))


def cumsum(rows: int, columns: int) -> str:
    scan = """%y = "tt.scan"(%x0) <{axis = 1 : i32, reverse = false}> ({
  ^bb0(%a: f32, %b: f32):
    %both = arith.addf %a, %b : f32
    tt.scan.return %both : f32
  }) : (!tile) -> !tile"""
    return wrap(rows, columns, scan)


# Each of these is step `i` of a chain, which computes %x{i + 1} from the values before it.
SIDE = 32


def tile_op(i: int) -> str:
    name = ("addf", "mulf", "subf", "maxnumf")[i % 4]
    return f"%x{i + 1} = arith.{name} %x{i}, %x{max(i - 2, 0)} : !tile"


def scalar_op(i: int) -> str:
    name = ("addi", "muli", "xori", "subi")[i % 4]
    return f"%n{i + 1} = arith.{name} %n{i}, %n{max(i - 2, 0)} : i32"


def load_and_store(i: int) -> str:
    return f"""%step{i} = arith.constant dense<{(i + 1) * SIDE * SIDE}> : !ints
  %from{i} = tt.addptr %from, %step{i} : !ptrs, !ints
  %to{i} = tt.addptr %to, %step{i} : !ptrs, !ints
  %loaded{i} = tt.load %from{i} : !ptrs
  %x{i + 1} = arith.addf %x{i}, %loaded{i} : !tile
  tt.store %to{i}, %x{i + 1} : !ptrs"""


def masked_store(i: int) -> str:
    return f"""%step{i} = arith.constant dense<{(i + 1) * SIDE * SIDE}> : !ints
  %to{i} = tt.addptr %to, %step{i} : !ptrs, !ints
  %x{i + 1} = arith.mulf %x{i}, %x0 : !tile
  %mask{i} = arith.cmpf olt, %x{i + 1}, %x0 : !tile
  tt.store %to{i}, %x{i + 1}, %mask{i} : !ptrs"""


def masked_load(i: int) -> str:
    """As `tl.static_range` writes it. The row's length is unknown, so the mask cuts vectors."""
    return f"""%row{i} = arith.constant {i} : i32
  %start{i} = arith.muli %row{i}, %n0 : i32
  %starts{i} = tt.splat %start{i} : i32 -> !ints
  %from{i} = tt.addptr %from, %starts{i} : !ptrs, !ints
  %loaded{i} = tt.load %from{i}, %inside : !ptrs
  %x{i + 1} = arith.addf %x{i}, %loaded{i} : !tile"""


def masked_copy(i: int) -> str:
    return f"""{masked_load(i)}
  %to{i} = tt.addptr %to, %starts{i} : !ptrs, !ints
  tt.store %to{i}, %x{i + 1}, %inside : !ptrs"""


def irregular(step: Callable[[int], str]) -> Callable[[int], str]:
    """Scales each step's result by a number of its own, so that no loop can stand for the steps."""
    return lambda i: (
        step(i).replace(f"%x{i + 1}", f"%unscaled{i}")
        + f"""
  %scale{i} = arith.constant dense<{i + 2}.0> : !tile
  %x{i + 1} = arith.mulf %unscaled{i}, %scale{i} : !tile"""
    )


def reduction(i: int) -> str:
    return normalize(f"x{i}", f"x{i + 1}", SIDE)


def layout_change(i: int) -> str:
    return f"""%turned{i} = tt.trans %x{i} {{order = array<i32: 1, 0>}} : !tile -> !tile
  %x{i + 1} = arith.subf %x{i}, %turned{i} : !tile"""


def loop(i: int) -> str:
    return f"""%x{i + 1} = scf.for %i = %zero to %n0 step %one
      iter_args(%x = %x{i}) -> !tile : i32 {{
    %next = arith.mulf %x, %x{i} : !tile
    scf.yield %next : !tile
  }}"""


def branch(i: int) -> str:
    return f"""%limit{i} = arith.constant {i} : i32
  %taken{i} = arith.cmpi sgt, %n0, %limit{i} : i32
  %x{i + 1} = scf.if %taken{i} -> !tile {{
    %next = arith.mulf %x{i}, %x0 : !tile
    tt.store %to, %next : !ptrs
    scf.yield %next : !tile
  }} else {{
    scf.yield %x{i} : !tile
  }}"""


CHAINS: dict[str, Callable[[int], str]] = {
    "tile arithmetic": tile_op,
    "scalar arithmetic": scalar_op,
    "loads and stores": load_and_store,
    "masked stores": masked_store,
    "masked loads": masked_load,
    "masked copies": masked_copy,
    "irregular masked loads": irregular(masked_load),
    "irregular masked copies": irregular(masked_copy),
    "reductions": reduction,
    "transposes": layout_change,
    "loops": loop,
    "branches": branch,
}


def chain(step: Callable[[int], str], ops: int) -> str:
    """A kernel with about so many ops, in steps of one kind."""
    length = ops // len(re.findall(r"\b(?:arith|scf|tt)\.[a-z]", step(0)))
    end = f"%y = arith.negf %x{length} : !tile"
    if step is scalar_op:
        end = f"""%number = arith.sitofp %n{length} : i32 to f32
  %numbers = tt.splat %number : f32 -> !tile
  %y = arith.addf %x0, %numbers : !tile"""
    return wrap(SIDE, SIDE, "\n".join([*map(step, range(length)), end]))


def compile_to(target: str, kind: str, kernel: Path) -> None:
    tools.run("kiln", "compile", kernel, "--target", target, "--emit", kind, "-o", os.devnull)


def children() -> resource.struct_rusage:
    return resource.getrusage(resource.RUSAGE_CHILDREN)


def busy_seconds() -> float:
    return children().ru_utime + children().ru_stime


def measure(text: str, target: str, kind: str, runs: int) -> float:
    """The least processor time that compiling `text` takes, with that of the vendor's tools."""
    with tempfile.NamedTemporaryFile(suffix=".ttir") as file:
        Path(file.name).write_text(text)
        marks = [busy_seconds()]
        for _ in range(runs):
            compile_to(target, kind, Path(file.name))
            marks.append(busy_seconds())
    return min(after - before for before, after in pairwise(marks))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", help="a folder to measure memory on")
    parser.add_argument("--ops", type=int, default=1000, help="the length of the shorter chains")
    parser.add_argument("--target", default="sm_90a")
    parser.add_argument("--emit", nargs="+", default=["llvm", "ptx", "cubin"], metavar="KIND")
    parser.add_argument("--runs", type=int, default=3, help="of which the fastest counts")
    args = parser.parse_args()
    if args.cases:
        for case in find_cases(args.cases):
            compile_to(args.target, args.emit[-1], case.kernel)
        print(f"largest process: {children().ru_maxrss * 1024 / 1e6:.0f} MB")

    pairs = {
        f"{kernel.__name__}, 4x4096 and 4x65536": (kernel(4, 4096), kernel(4, 65536))
        for kernel in (softmax, cumsum)
    }
    for name, step in CHAINS.items():
        pairs[name] = chain(step, args.ops), chain(step, 10 * args.ops)
    print(f"processor seconds for {args.ops} ops, and for ten times as many")
    print(" " * 28, *(f"{'to ' + kind:>22}" for kind in args.emit))
    for name, pair in pairs.items():
        times = [
            [measure(text, args.target, kind, args.runs) for text in pair] for kind in args.emit
        ]
        cells = (f"{short:7.2f}{long:7.2f}{long / short:7.1f}x" for short, long in times)
        print(f"{name:<28}", *cells, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
