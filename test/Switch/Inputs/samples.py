"""Kernels. Each call makes a new function, which has compiled nothing."""

import triton
import triton.language as tl


def make_scale():
    @triton.jit
    def scale(source, destination, factor, n, BLOCK: tl.constexpr = 64):
        index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(destination + index, tl.load(source + index, index < n) * factor, index < n)

    return scale


def make_tuned(**options):
    """Twelve configurations, of two tiles."""
    configs = [
        triton.Config({"BLOCK": block}, num_warps=warps, num_stages=stages)
        for warps in (2, 4, 8)
        for stages in (2, 3)
        for block in (64, 128)
    ]
    return triton.autotune(configs, key=["n"], **options)(make_scale())


def make_matmul():
    """Of square matrices. `ORDER` swaps the roles of the two program ids."""

    @triton.jit
    def matmul(a, b, c, n, TILE: tl.constexpr, STEP: tl.constexpr, ORDER: tl.constexpr = 0):
        rows = tl.program_id(ORDER) * TILE + tl.arange(0, TILE)[:, None]
        columns = tl.program_id(1 - ORDER) * TILE + tl.arange(0, TILE)[None, :]
        total = tl.zeros((TILE, TILE), tl.float32)
        for start in range(0, n, STEP):
            k = start + tl.arange(0, STEP)
            left = tl.load(a + rows * n + k[None, :], (rows < n) & (k[None, :] < n), 0)
            right = tl.load(b + k[:, None] * n + columns, (k[:, None] < n) & (columns < n), 0)
            total = tl.dot(left, right, total)
        tl.store(c + rows * n + columns, total.to(tl.float16), (rows < n) & (columns < n))

    return matmul


def make_tiles():
    @triton.jit
    def tiles(source, destination):
        destination.store([0, 0], source.load([0, 0]) * 2)

    return tiles


def make_refused():
    """Kiln refuses it if `REFUSE` is set: its combiner prints."""

    @triton.jit
    def refused(x, REFUSE: tl.constexpr = True):
        values = tl.load(x + tl.arange(0, 4))
        if REFUSE:
            tl.store(x, tl.reduce(values, 0, add_aloud))
        else:
            tl.store(x, tl.sum(values))

    return refused


@triton.jit
def add_aloud(a, b):
    tl.device_print("adds", a)
    return a + b
