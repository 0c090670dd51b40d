"""Shows how Kiln's compile time grows with a kernel, and the memory that it takes at most."""

import argparse
import os
import resource
import sys
import tempfile
import time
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
                       %out: !tt.ptr<f32> {{tt.divisibility = 16 : i32}}) {{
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
  %x0 = tt.load %from : !ptrs
  {body}
  tt.store %to, %y : !ptrs
  tt.return
}}
"""


def softmax(rows: int, columns: int) -> str:
    return wrap(
        rows,
        columns,
        f"""%exp = math.exp %x0 : !tile
  %sum = "tt.reduce"(%exp) <{{axis = 1 : i32}}> ({{
  ^bb0(%a: f32, %b: f32):
    %both = arith.addf %a, %b : f32
    tt.reduce.return %both : f32
  }}) : (!tile) -> !rows
  %sum1 = tt.expand_dims %sum {{axis = 1 : i32}} : !rows -> tensor<{rows}x1xf32>
  %sum2 = tt.broadcast %sum1 : tensor<{rows}x1xf32> -> !tile
  %y = arith.divf %exp, %sum2 : !tile""",
    )


def chain(length: int) -> str:
    names = "addf", "mulf", "subf", "maxnumf"
    ops = [
        f"%x{i + 1} = arith.{names[i % 4]} %x{i}, %x{max(i - 2, 0)} : !tile" for i in range(length)
    ]
    return wrap(4, 256, "\n".join([*ops, f"%y = arith.negf %x{length} : !tile"]))


def compile_to(kind: str, kernel: Path) -> None:
    tools.run("kiln", "compile", kernel, "--target=sm_90a", "--emit", kind, "-o", os.devnull)


def children() -> resource.struct_rusage:
    return resource.getrusage(resource.RUSAGE_CHILDREN)


def measure(kind: str, kernel: Path) -> str:
    start, before = time.perf_counter(), children()
    compile_to(kind, kernel)
    wall, after = time.perf_counter() - start, children()
    busy = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"  to {kind}: {wall:5.2f} s wall, {busy:5.2f} s processor"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", help="a folder to measure memory on")
    if folder := parser.parse_args().cases:
        for case in find_cases(folder):
            compile_to("cubin", case.kernel)
        print(f"largest process: {children().ru_maxrss * 1024 / 1e6:.0f} MB")

    kernels = {f"softmax of 4x{columns}": softmax(4, columns) for columns in (4096, 65536)}
    kernels |= {f"{length} ops": chain(length) for length in (100, 1000, 10000)}
    with tempfile.NamedTemporaryFile(suffix=".ttir") as file:
        for name, text in kernels.items():
            Path(file.name).write_text(text)
            print(f"{name:<20}", *(measure(kind, Path(file.name)) for kind in ("ptx", "cubin")))
    return 0


if __name__ == "__main__":
    sys.exit(main())
