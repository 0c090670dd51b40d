"""Corners of the ops that `tt-normalize` rewrites, which the interpreter runs as they are."""

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, output
from suite.ir import Value

ROWS, COLUMNS = 6, 24


def _descriptor(base: Value, block: str) -> Value:
    """For a dense ROWS x COLUMNS tensor."""
    shape = ir.names([ir.full((), size, "i32") for size in (ROWS, COLUMNS)])
    strides = ir.names([ir.full((), stride, "i64") for stride in (COLUMNS, 1)])
    return ir.op(
        f"tt.make_tensor_descriptor {base}, [{shape}], [{strides}] : {base.type}, <{block}>",
        f"!tt.tensordesc<{block}>",
    )


@cases(["add", "f32"], ["min", "f16"], ["max", "f16"], ["max", "ui32"], ["min", "si32"])
def descriptor_reduce(random: Random, kind: str, element: str) -> Case:
    """The block hangs over every edge of the tensor."""
    dtype = element.lstrip("us")

    def kernel(x: Value, y: Value) -> None:
        target = _descriptor(y, ir.type_of(element, (8, 32)))
        corner = ir.names([ir.full((), -1, "i32"), ir.full((), -4, "i32")])
        tile = ir.load(x + ir.offsets(8, 32))
        types = ir.types([target, tile])
        ir.line(f"tt.descriptor_reduce {kind}, {target}[{corner}], {tile} : {types}")

    x, y = random.values(dtype, 8, 32), random.values(dtype, ROWS, COLUMNS)
    a, b = x[1 : 1 + ROWS, 4 : 4 + COLUMNS], y
    a_is_less = a % 2**32 < b % 2**32 if element == "ui32" else a < b
    expected = a + b if kind == "add" else np.where(a_is_less == (kind == "min"), a, b)
    return Case(kernel, 1, Buffer(dtype, x), Buffer(dtype, y, expected))


@cases()
def descriptor_rows(random: Random) -> Case:
    """Copies rows 5, 3, 1 and the absent -1 to rows 0 to 3."""

    def kernel(x: Value, y: Value) -> None:
        source, target = (_descriptor(p, "tensor<1x32xf32>") for p in (x, y))
        rows, zero = ir.arange(4), ir.full((), 0, "i32")
        picked = rows * -2 + 5
        types = ir.types([source, picked, zero])
        tile = ir.op(
            f"tt.descriptor_gather {source}[{picked}, {zero}] : ({types}) -> $", "f32", (4, 32)
        )
        ir.line(f"tt.descriptor_scatter {target}[{rows}, {zero}], {tile} : {types}, {tile.type}")

    x, y = random.values("f32", ROWS, COLUMNS), random.values("f32", ROWS, COLUMNS)
    expected = np.vstack([x[5::-2], np.zeros(COLUMNS), y[4:]])
    return Case(kernel, 1, Buffer("f32", x), Buffer("f32", y, expected), precision="exact")


@cases()
def block_pointer_through_branches(random: Random) -> Case:
    """Advances by 3 on the two iterations, of five, that pass a test."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        zero, three, one = ir.full((), 0, "i32"), ir.full((), 3, "i32"), ir.full((), 1, "i64")
        first = ir.op(
            f"tt.make_tensor_ptr {x}, [{ir.full((), 10, 'i64')}], [{one}], [{zero}]"
            " {order = array<i32: 0>} : $",
            "!tt.ptr<tensor<8xi32>>",
        )

        def step(i: Value, block_pointer: Value) -> list[Value]:
            def advance() -> Value:
                return ir.op(f"tt.advance {block_pointer}, [{three}] : $", block_pointer.dtype)

            return [i + 1, *ir.when(i < 2, advance, block_pointer)]

        _, last = ir.while_loop(lambda i, _: i < n, step, zero, first)
        tile = ir.op(f"tt.load {last} {{boundaryCheck = array<i32: 0>}} : {last.type}", "i32", (8,))
        ir.store(y + ir.arange(8), tile)

    x = random.values("i32", 10)
    return Case(kernel, 1, Buffer("i32", x), output("i32", np.pad(x[6:], (0, 4))), 5)


@cases()
def carried_offsets_wrap(random: Random) -> Case:
    """Integers wrap in their own width. The steps of a pointer do not."""

    def kernel(x: Value, y: Value, n: Value) -> None:
        def step(_: Value, values: Value, pointers: Value) -> list[Value]:
            return [values + 100, pointers + ir.full((8,), 100, "i8")]

        i = ir.arange(8)
        values, pointers = ir.loop(0, n, 1, step, ir.load(x + i), y + i)
        ir.store(pointers, values)

    x, y = random.values("i8", 8), random.values("i8", 308)
    expected = np.append(y[:300], (x + 300 + 128) % 256 - 128)
    return Case(kernel, 1, Buffer("i8", x), Buffer("i8", y, expected), 3)


@cases()
def scaled_dot_packed_across(random: Random) -> Case:
    """A byte holds two rows of the left operand, or two columns of the right."""

    def kernel(p: Value, s: Value, y: Value) -> None:
        a, b = ir.load(p + ir.offsets(8, 64)), ir.load(p + ir.offsets(64, 8))
        scales, zero = ir.load(s + ir.offsets(16, 2)), ir.full((16, 16), 0, "f32")
        product = ir.op(
            f"tt.dot_scaled {a}, {b} scale {scales}, {zero} lhs = e2m1 rhs = e2m1"
            " {lhs_k_pack = false, rhs_k_pack = false}"
            f" : {a.type} * {b.type}, {scales.type} -> $",
            "f32",
            (16, 16),
        )
        ir.store(y + ir.offsets(16, 16), product)

    packed, scales = random.values("i8", 512), random.integers(124, 128, 16, 2)
    magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    pairs = np.append(magnitudes, -magnitudes)[np.stack([packed & 15, packed >> 4 & 15], -1)]
    a = pairs.reshape(8, 64, 2).transpose(0, 2, 1).reshape(16, 64)
    b = pairs.reshape(64, 16) * np.repeat(2.0 ** (scales - 127), 32, axis=1).T
    return Case(kernel, 1, Buffer("i8", packed), Buffer("i8", scales), output("f32", a @ b))


@cases()
def poll_times_out(random: Random) -> Case:
    def kernel(x: Value, y: Value) -> None:
        pointers, one = x + ir.arange(8), ir.full((8,), 1, "i32")
        seen = ir.op(
            f"tt.atomic_poll acquire, gpu, {pointers}, {one} timeout {ir.full((), 100, 'i64')}"
            f" : {ir.types([pointers, one])} -> $",
            "i1",
            (8,),
        )
        old = ir.op(
            f"tt.atomic_load relaxed, gpu, {pointers} : ({pointers.type}) -> $", "i32", (8,)
        )
        target, new = y + ir.arange(8), ir.where(seen, 100, old)
        ir.line(f"tt.atomic_store release, gpu, {target}, {new} : {target.type}")

    x = np.arange(8) % 3
    return Case(kernel, 1, Buffer("i32", x), output("i32", np.where(x == 1, 100, x)))
