"""Writes cases in which gpu-dialect kernels load boxes with nvgpu.tma_load_tiled."""

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from suite.case import Buffer, Case, write_family
from utils.dtypes import Array

THREADS = 64
BLOCKS = 4
# What shared memory holds where no copy arrives.
UNTOUCHED = -1
# What `createpolicy.fractional.L2::evict_first` makes.
EVICT_FIRST = 0x12F0000000000000


@dataclass(frozen=True)
class Load:
    """Block b loads the box of i32 at `start + b * step`. All run from the innermost axis."""

    sizes: tuple[int, ...]
    box: tuple[int, ...]
    start: tuple[int, ...]
    step: tuple[int, ...]
    # In clusters of two, only the first block loads, for those of this mask.
    multicast: int | None = None

    def source(self, block: int) -> int | None:
        """The block whose box arrives in `block`."""
        if self.multicast is None:
            return block if block != 1 else None
        return block & ~1 if self.multicast >> block % 2 & 1 else None

    def expect(self, array: Array, block: int) -> Array:
        source = self.source(block)
        if source is None:
            return np.full(math.prod(self.box), UNTOUCHED, np.int32)
        values = np.zeros(self.box[::-1], np.int32)
        origin = (np.array(self.start) + source * np.array(self.step))[::-1]
        for index in np.ndindex(values.shape):
            at = origin + index
            if np.all((at >= 0) & (at < array.shape)):
                values[index] = array[tuple(at)]
        return values.ravel()


# Boxes start before their arrays, and end after them.
LOADS = {
    "1d": Load((300,), (128,), (-8,), (84,)),
    "2d": Load((100, 21), (32, 8), (-4, -2), (28, 6)),
    "3d": Load((20, 7, 9), (8, 4, 4), (0, -1, 0), (4, 2, 2)),
    "4d": Load((24, 5, 6, 7), (16, 2, 4, 2), (-4, 0, -1, 0), (8, 1, 1, 2)),
    "5d": Load((12, 3, 4, 5, 6), (8, 2, 2, 2, 2), (0, -1, 0, 1, 0), (0, 1, 1, 1, 1)),
    "multicast-2d": Load((100, 21), (32, 8), (-4, -2), (40, 9), multicast=0b11),
    "multicast-4d": Load((24, 5, 6, 7), (16, 2, 4, 2), (4, 1, 0, 2), (4, 1, 2, 1), multicast=0b11),
    "multicast-to-peer": Load((100, 21), (32, 8), (8, 1), (12, 3), multicast=0b10),
}


def tensor_map(load: Load) -> str:
    strides = [4 * math.prod(load.sizes[:axis]) for axis in range(1, len(load.sizes))]
    sizes, steps = (json.dumps(list(map(str, numbers))) for numbers in (load.sizes, strides))
    fields = f"sizes {sizes} strides {steps} box {list(load.box)} swizzle 0"
    return f'#simt.tensor_map<"arg(0)" of 4 {fields}>'


def multicast_flags(load: Load) -> str:
    """Defines whether the block `%loads` and `%receives`, as Load.source says."""
    if load.multicast is None:
        return """%loads = arith.cmpi ne, %block, %one : i32
    %receives = arith.cmpi ne, %block, %one : i32"""
    return f"""%mask = arith.constant {load.multicast} : i16
    %rank = arith.andi %block, %one : i32
    %loads = arith.cmpi eq, %rank, %zero : i32
    %short_rank = arith.trunci %rank : i32 to i16
    %shifted = arith.shrui %mask, %short_rank : i16
    %receives = arith.trunci %shifted : i16 to i1"""


def issue_load(load: Load) -> str:
    text = ""
    operands = {"%tile": "!llvm.ptr<3>", "%full": "!llvm.ptr<3>", "%map": "!llvm.ptr"}
    operands |= {"%policy": "i64", "%issues": "i1"}
    for axis, (start, step) in enumerate(zip(load.start, load.step, strict=True)):
        operands[f"%at{axis}"] = "i32"
        text += f"""%start{axis} = arith.constant {start} : i32
    %step{axis} = arith.constant {step} : i32
    %moved{axis} = arith.muli %block, %step{axis} : i32
    %at{axis} = arith.addi %start{axis}, %moved{axis} : i32
    """
    if load.multicast:
        operands["%mask"] = "i16"
    segments = f"array<i32: 1, 1, 1, 1, 1, {len(load.box)}, {int(bool(load.multicast))}>"
    return f"""{text}nvgpu.tma_load_tiled {", ".join(operands)}
        {{operandSegmentSizes = {segments}}} : {", ".join(operands.values())}"""


def kernel(load: Load) -> str:
    count = math.prod(load.box)
    cluster = ", known_cluster_size = array<i32: 2, 1, 1>" if load.multicast else ""
    meet = "simt.cluster_barrier" if load.multicast else "gpu.barrier"
    return f"""gpu.module @kernels {{
  gpu.func @fetch(%array: !llvm.ptr<1>, %map: !llvm.ptr {{simt.tensor_map = {tensor_map(load)}}},
                  %out: !llvm.ptr<1>) kernel
      attributes {{known_block_size = array<i32: {THREADS}, 1, 1>{cluster}}} {{
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %threads = arith.constant {THREADS} : i32
    %count = arith.constant {count} : i32
    %untouched = arith.constant {UNTOUCHED} : i32
    %policy = arith.constant {EVICT_FIRST} : i64
    %x = gpu.thread_id x
    %thread = arith.index_cast %x : index to i32
    %b = gpu.block_id x
    %block = arith.index_cast %b : index to i32
    {multicast_flags(load)}
    %first = arith.cmpi eq, %thread, %zero : i32
    %issues = arith.andi %first, %loads : i1
    %announces = arith.andi %first, %receives : i1

    %tile = simt.shared_alloc {4 * count} {{alignment = 128 : i32}}
    %full = simt.shared_alloc 8
    scf.for %i = %thread to %count step %threads : i32 {{
      %slot = llvm.getelementptr %tile[%i] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      simt.store %slot, %untouched : !llvm.ptr<3>, i32
    }}
    simt.mbarrier_init %full, 1 if %first
    simt.mbarrier_arrive %full expecting {4 * count} if %announces
    simt.fence_shared
    {meet}
    {issue_load(load)}
    scf.if %receives {{
      simt.mbarrier_wait %full, %zero
    }}
    {meet}

    %before = arith.muli %block, %count : i32
    %own = llvm.getelementptr %out[%before] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
    scf.for %i = %thread to %count step %threads : i32 {{
      %from = llvm.getelementptr %tile[%i] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      %to = llvm.getelementptr %own[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
      %value = simt.load %from : !llvm.ptr<3> -> i32
      simt.store %to, %value : !llvm.ptr<1>, i32
    }}
    gpu.return
  }}
}}
"""


def make_case(load: Load) -> Case:
    array = np.arange(1, math.prod(load.sizes) + 1, dtype=np.int32).reshape(load.sizes[::-1])
    expected = np.concatenate([load.expect(array, block) for block in range(BLOCKS)])
    out = Buffer("i32", np.broadcast_to(-2, expected.shape), expected)
    return Case(kernel(load), BLOCKS, Buffer("i32", array), out, precision="exact")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the cases replace its folder `tma`")
    family = {name: make_case(load) for name, load in LOADS.items()}
    write_family(parser.parse_args().out / "tma", family)


if __name__ == "__main__":
    main()
