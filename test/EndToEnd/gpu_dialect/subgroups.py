"""Rotations and broadcasts. The results hold for subgroups of any size from 8 on."""

import numpy as np

from gpu_dialect.text import Cases, kernel
from suite.case import Buffer, Case, Random, output

THREADS = 64
# The type of a value, and the type and number of its elements in a launch file.
TYPES = [
    ("f32", "f32", 1),
    ("i8", "i8", 1),
    ("f64", "f64", 1),
    ("vector<4xf16>", "f16", 4),
]


def rotate(random: Random, type: str, dtype: str, length: int) -> Case:
    """Only the odd segments of the second rotation take part in it."""
    x, memref = random.values(dtype, THREADS // 8, 8, length), f"memref<{THREADS}x{type}>"
    body = f"""
    %own = memref.load %x[%thread] : {memref}
    %once, %valid = gpu.rotate %own, 3, 8 : {type}
    %bit = arith.andi %thread, %c4 : index
    %odd = arith.cmpi ne, %bit, %c0 : index
    %result = scf.if %odd -> {type} {{
      %twice, %also = gpu.rotate %once, 1, 4 : {type}
      scf.yield %twice : {type}
    }} else {{
      scf.yield %once : {type}
    }}
    memref.store %result, %x[%thread] : {memref}
    %lane = gpu.lane_id
    %early = arith.cmpi ult, %lane, %c8 : index
    %agrees = arith.cmpi eq, %early, %valid : i1
    %flag = arith.extui %agrees : i1 to i32
    memref.store %flag, %flags[%thread] : memref<{THREADS}xi32>"""
    moved = np.roll(x, -3, axis=1)
    moved[:, 4:] = np.roll(moved[:, 4:], -1, axis=1)
    text = kernel(f"%x: {memref}, %flags: memref<{THREADS}xi32>", body)
    arguments = Buffer(dtype, x, moved), output("i32", np.ones(THREADS, int))
    return Case(text, 1, *arguments, block=(THREADS, 1, 1), precision="exact")


def broadcast(random: Random, type: str, dtype: str, length: int) -> Case:
    """Lanes from `%first` on take that lane's value, and then the lanes before it take lane 1's."""
    x, memref = random.values(dtype, 8, length), f"memref<8x{type}>"
    body = f"""
    %lane = gpu.lane_id
    %place = arith.remui %lane, %c8 : index
    %own = memref.load %x[%place] : {memref}
    %late = arith.cmpi uge, %lane, %first : index
    %result = scf.if %late -> {type} {{
      %value = gpu.subgroup_broadcast %own, first_active_lane : {type}
      scf.yield %value : {type}
    }} else {{
      %value = gpu.subgroup_broadcast %own, specific_lane %source : {type}
      scf.yield %value : {type}
    }}
    %head = gpu.subgroup_broadcast %thread, first_active_lane : index
    %isFirst = arith.cmpi eq, %head, %c0 : index
    %isEarly = arith.cmpi ult, %lane, %c8 : index
    %writes = arith.andi %isFirst, %isEarly : i1
    scf.if %writes {{
      memref.store %result, %out[%lane] : {memref}
    }}"""
    text = kernel(f"%x: {memref}, %out: {memref}, %first: index, %source: i32", body)
    arguments = Buffer(dtype, x), output(dtype, x[[1] * 5 + [5] * 3]), 5, 1
    return Case(text, 1, *arguments, block=(THREADS, 1, 1), precision="exact")


def cases(random: Random) -> Cases:
    for type, dtype, length in TYPES:
        yield f"rotate-{dtype}", rotate(random, type, dtype, length)
        yield f"broadcast-{dtype}", broadcast(random, type, dtype, length)
