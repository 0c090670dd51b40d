"""Writes cases in which all programs of a grid meet at a barrier, after work that takes room.

The grids are up to the largest that 132 multiprocessors of sm_90 hold. They hang a smaller GPU, or
one that is given more warps than a case's own flags say.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, output, write_family
from suite.ir import Value
from utils.dtypes import Array

SM_COUNT = 132
# Only every so-manieth program works, which keeps a simulation short.
PERIOD = 128


def meeting(
    programs: int, work: Callable[..., Value], result: float, *inputs: Buffer | int
) -> Case:
    """Each program publishes a number, and after the barrier takes that of its mirror image."""

    def kernel(arrived: Value, published: Value, y: Value, *arguments: Value) -> None:
        own, count = ir.program_id(), ir.num_programs()
        works = (own % PERIOD).equals(0)
        value = ir.when(works, lambda: work(*arguments), ir.full((), 0, "f32"))[0]
        ir.store(published + own, value + own.to("f32"))
        first = ir.atomic("add", arrived, 1, how="acq_rel, gpu") + 1
        ir.while_loop(
            lambda seen: seen < count,
            lambda _: ir.atomic("add", arrived, 0, how="acquire, gpu"),
            first,
        )
        ir.store(y + own, ir.load(published + (count - 1 - own)))

    ids = np.arange(programs)
    published: Array = ids + result * (ids % PERIOD == 0)
    buffers = Buffer("i32", [0], [programs]), output("f32", published)
    return Case(
        kernel, programs, *buffers, output("f32", published[::-1]), *inputs, precision="exact"
    )


def row(programs: int) -> Case:
    """Two loops read a row that would fill half of a multiprocessor's shared memory."""
    tile, length = 1024, 32768

    def work(x: Value, n: Value) -> Value:
        x += ir.program_id() % PERIOD * n

        def reduction_loop(combine: ir.Body, term: Callable[[Value], Value]) -> Value:
            def step(start: Value, so_far: Value) -> ir.Results:
                i = start + ir.arange(tile)
                return combine(so_far, term(ir.load(x + i, i < n, 0)))

            totals = ir.loop(0, n, tile, step, ir.full((tile,), 0, "f32"))[0]
            return ir.reduce(totals, 0, combine)

        highest = reduction_loop(ir.maximum, lambda values: values)
        return reduction_loop(ir.add, lambda values: highest - values)

    x = Random("row").integers(0, 9, length)
    return meeting(programs, work, (x.max() - x).sum(), Buffer("f32", x), length)


def matmul(programs: int, side: int) -> Case:
    """A loop streams the operands of a dot, which would take several stages."""
    depth, steps = 32, 5

    def work(a: Value, b: Value, count: Value) -> Value:
        def step(k: Value, acc: Value) -> Value:
            left = ir.load(a + k * (side * depth) + ir.offsets(side, depth))
            return ir.dot(left, ir.load(b + k * (side * depth) + ir.offsets(depth, side)), acc)

        acc = ir.loop(0, count, 1, step, ir.full((side, side), 0, "f32"))[0]
        return ir.reduce(ir.reduce(acc, 1), 0)

    a = Random("a").integers(-2, 3, steps, side, depth)
    b = Random("b").integers(-2, 3, steps, depth, side)
    return meeting(programs, work, (a @ b).sum(), Buffer("f16", a), Buffer("f16", b), steps)


def with_warps(case: Case, warps: int) -> Case:
    case.facts["flags"] = ["--num-warps", str(warps)]
    return case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the cases replace its folder `resident`")
    # A name ends in the blocks that each multiprocessor has to hold.
    family = {f"row-{blocks}": row(SM_COUNT * blocks) for blocks in (1, 2, 8, 16, 32)}
    family |= {f"dot64-{blocks}": matmul(SM_COUNT * blocks, 64) for blocks in (1, 4, 9, 24)}
    family |= {f"dot128-{blocks}": matmul(SM_COUNT * blocks, 128) for blocks in (1, 3, 12)}
    family["warps4-row-16"] = with_warps(row(SM_COUNT * 16), 4)
    family["warps4-dot64-16"] = with_warps(matmul(SM_COUNT * 16, 64), 4)
    family["warps8-dot128-8"] = with_warps(matmul(SM_COUNT * 8, 128), 8)
    write_family(parser.parse_args().out / "resident", family)


if __name__ == "__main__":
    main()
