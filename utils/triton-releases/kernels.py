"""Small kernels that together use the whole Triton language.

Each is dumped by every release that can compile it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl

try:
    from triton.language.extra import libdevice
except ImportError:
    libdevice = tl.math

KERNELS: dict[str, tuple[Any, list[str]]] = {}


def kernel(*signature: str) -> Callable[[Callable[..., None]], None]:
    """Registers a kernel with the types of its arguments."""

    def register(function: Callable[..., None]) -> None:
        KERNELS[function.__name__] = triton.jit(function), list(signature)

    return register


@kernel("*fp32", "*i1", "i32")
def memory(x: tl.tensor, flags: tl.tensor, n: tl.tensor) -> None:
    i = tl.program_id(0) * 8 + tl.num_programs(1) - 1 + tl.arange(0, 8)
    i = tl.max_contiguous(tl.multiple_of(i, 8), 8)
    a = tl.load(x + i, i < n, 1.0, eviction_policy="evict_last")
    b = tl.load(x + i + 8, cache_modifier=".cg", eviction_policy="evict_first")
    c = tl.load(x, volatile=True)
    tl.debug_barrier()
    tl.store(x + i, a + b + c, tl.load(flags + i) != 0, cache_modifier=".cs")


@kernel("**fp32")
def pointer_table(table: tl.tensor) -> None:
    tl.store(tl.load(table), 1.0)


@kernel("*fp32", "*i64")
def casts(x: tl.tensor, addresses: tl.tensor) -> None:
    i = tl.arange(0, 8)
    p = tl.load(addresses).to(tl.pointer_type(tl.int32))
    small = tl.load(x + i).to(tl.float8e5).to(tl.float16).to(tl.bfloat16)
    tl.store(p + i, small.to(tl.float32).to(tl.int32, bitcast=True))
    tl.store(addresses, x.to(tl.int64))


@kernel("*fp8e4nv", "*fp16")
def e4m3(x: tl.tensor, y: tl.tensor) -> None:
    i = tl.arange(0, 8)
    tl.store(y + i, tl.load(x + i).to(tl.float16))


@kernel("*fp8e4b15", "*fp16")
def e4b15(x: tl.tensor, y: tl.tensor) -> None:
    i = tl.arange(0, 8)
    tl.store(y + i, tl.load(x + i).to(tl.float16))


@kernel("*fp32", "*i32")
def arithmetic(x: tl.tensor, k: tl.tensor) -> None:
    i = tl.arange(0, 8)
    a = tl.load(x + i)
    b = tl.minimum(tl.maximum(a, 0.0), tl.abs(a)) + tl.exp(a) / tl.sqrt(a)
    tl.store(x + i, libdevice.tanh(b) + tl.where(a < 0, a % 3, tl.log(a)))
    u = tl.load(k + i).to(tl.uint32)
    tl.store(k + i, tl.umulhi(u, u) >> 3)


@kernel("*fp32")
def precise(x: tl.tensor) -> None:
    i = tl.arange(0, 8)
    a = tl.clamp(tl.load(x + i), 1.0, 2.0, tl.PropagateNan.ALL)
    b = tl.div_rn(tl.sqrt_rn(a), tl.fma(a, a, tl.erf(a))) + tl.fdiv(a, a + 1)
    tl.store(x + i, b.to(tl.float16, fp_downcast_rounding="rtz"))


@kernel("*fp32")
def shapes(x: tl.tensor) -> None:
    i = tl.arange(0, 4)[:, None] * 8 + tl.arange(0, 8)[None, :]
    t = tl.trans(tl.load(x + i))
    tl.store(x + tl.arange(0, 32), tl.view(t, (32,)))


@kernel("*fp32")
def concatenation(x: tl.tensor) -> None:
    a = tl.load(x + tl.arange(0, 8))
    tl.store(x + tl.arange(0, 16), tl.cat(a, a + 1, can_reorder=True))


@kernel("*fp32")
def pairs(x: tl.tensor) -> None:
    i = tl.arange(0, 16)
    t = tl.permute(tl.reshape(tl.load(x + i), (2, 2, 4)), (2, 0, 1))
    a, b = tl.split(t)
    tl.store(x + i, tl.reshape(tl.join(b, a), (16,)))
    c, d = tl.split(tl.load(x + tl.arange(0, 2)))
    tl.store(x + tl.arange(0, 2), tl.join(d, c))


@kernel("*fp32", "*i32")
def reductions(x: tl.tensor, k: tl.tensor) -> None:
    i = tl.arange(0, 8)
    a = tl.load(x + i)
    tl.store(x + i, tl.cumsum(a, 0) - tl.max(a, 0))
    tl.store(k, tl.argmin(a, 0))


@kernel("*i32")
def counting(k: tl.tensor) -> None:
    i = tl.arange(0, 32)
    counts = tl.histogram(tl.load(k + i), 32)
    tl.store(k + i, tl.cumsum(counts, 0, reverse=True))


@kernel("*i32")
def picking(k: tl.tensor) -> None:
    i = tl.arange(0, 8)
    a = tl.load(k + i)
    tl.store(k + i, tl.gather(a, 7 - i, 0))


@triton.jit  # type: ignore[untyped-decorator]
def halve_if_even(a: tl.tensor) -> tl.tensor:
    if a % 2 == 0:
        return a // 2
    return a


@kernel("*i32")
def mapping(k: tl.tensor) -> None:
    i = tl.arange(0, 32)
    a = tl.map_elementwise(halve_if_even, tl.load(k + i))
    first = tl.load(k + tl.arange(0, 1)).item()
    tl.store(k + i, tl.histogram(a, 32, mask=i < first))


@kernel("*fp32", "*fp16")
def dots(x: tl.tensor, h: tl.tensor) -> None:
    i = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    a = tl.load(x + i)
    b = tl.load(h + i)
    exact = tl.dot(a, a, allow_tf32=False)
    tl.store(x + i, exact * tl.dot(a, a, allow_tf32=True) * tl.dot(b, b))


@kernel("*u8", "*u8", "*fp32")
def scaled_dot(p: tl.tensor, q: tl.tensor, x: tl.tensor) -> None:
    i = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    j = tl.arange(0, 64)[:, None] * 32 + tl.arange(0, 32)[None, :]
    scale = tl.load(p + tl.arange(0, 32)[:, None] * 2 + tl.arange(0, 2)[None, :])
    a = tl.load(p + i)
    tl.store(x + i, tl.dot_scaled(a, scale, "e2m1", tl.load(q + j), None, "e5m2"))


@kernel("*fp32", "*i32")
def atomics(x: tl.tensor, k: tl.tensor) -> None:
    i = tl.arange(0, 8)
    tl.atomic_add(x + i, 1.0, i < 5, sem="relaxed")
    tl.atomic_max(k + i, i)
    tl.atomic_xchg(k + 9, tl.atomic_cas(k + 8, 0, 1))


@kernel("*i32")
def scoped_atomics(k: tl.tensor) -> None:
    tl.atomic_or(k, 1, sem="release", scope="sys")
    tl.atomic_cas(k, 0, 1, sem="acquire", scope="cta")


@kernel("*i32")
def atomic_accesses(k: tl.tensor) -> None:
    i = tl.arange(0, 8)
    tl.atomic_store(k + i, tl.atomic_load(k + 8 + i, i < 5), i < 7)
    tl.atomic_store(k + 16, tl.atomic_load(k, sem="relaxed"), scope="sys")


@kernel("*i32")
def polling(k: tl.tensor) -> None:
    tl.atomic_poll(k, 1)
    tl.store(k + 1, tl.atomic_poll(k, 1, sem="relaxed", timeout_ns=1000))


@kernel("*fp16", "i32")
def block_pointers(x: tl.tensor, n: tl.tensor) -> None:
    p = tl.make_block_ptr(x, (n, n), (n, 1), (0, 0), (4, 8), (1, 0))
    a = tl.load(p, boundary_check=(0, 1), padding_option="nan")
    tl.store(tl.advance(p, (4, 0)), a, boundary_check=(0,))


@kernel("*i32", "i32")
def descriptors(k: tl.tensor, n: tl.tensor) -> None:
    d = tl.make_tensor_descriptor(k, [n, n], [n, 1], [8, 16])
    a = d.load([0, 0])
    d.store([8, 0], a)
    d.atomic_max([16, 0], a)


@kernel("*i32", "i32")
def early_descriptors(k: tl.tensor, n: tl.tensor) -> None:
    d = tl._experimental_make_tensor_descriptor(k, [n, n], [n, 1], [8, 16])
    d.store([8, 0], d.load([0, 0]))
    rows = tl._experimental_make_tensor_descriptor(k, [n, n], [n, 1], [1, 16])
    i = tl.arange(0, 8)
    rows.scatter(rows.gather(i * 2, 0), i, 16)


@kernel("*i8")
def opaque_descriptors(d: tl.tensor) -> None:
    a = tl._experimental_descriptor_load(d, [0], [32], tl.float32)
    tl._experimental_descriptor_store(d, a, [32])


@kernel("tensordesc<fp32[1,16]>", "*fp32", "i32")
def descriptor_rows(d: tl.tensor, x: tl.tensor, n: tl.tensor) -> None:
    padded = tl.make_tensor_descriptor(x, [n, n], [n, 1], [1, 16], "nan")
    i = tl.arange(0, 8)
    d.scatter(padded.gather(i * 2, 0), i, 16)


@triton.jit(noinline=True)  # type: ignore[untyped-decorator]
def increment(k: tl.tensor) -> None:
    tl.store(k, tl.load(k) + 1)


@kernel("*i32", "i32")
def control(k: tl.tensor, n: tl.tensor) -> None:
    if n < 0:
        return
    for i in range(n):
        increment(k + i)
    while n > 1:
        n = halve_if_even(n) - 1
    tl.store(k, n)


@kernel("*i32", "i32")
def loop_hints(k: tl.tensor, n: tl.tensor) -> None:
    tl.assume(n > 0)
    for i in tl.range(n, num_stages=3, loop_unroll_factor=1):
        tl.store(k + i, i)


@kernel("*i32", "i32")
def schedule_hints(k: tl.tensor, n: tl.tensor) -> None:
    for i in tl.range(n, flatten=True, warp_specialize=True, disable_licm=True):
        for j in tl.range(n, disallow_acc_multi_buffer=True):
            tl.store(k + i, j)


@kernel("*i32", "*fp32")
def messages(k: tl.tensor, x: tl.tensor) -> None:
    a = tl.load(k + tl.arange(0, 2))
    tl.device_assert(a > 0, "must be positive")
    tl.device_assert(tl.load(k) > 0, "first")
    tl.device_print("values", a, tl.load(x))
    tl.device_print("done")


@kernel("*fp32")
def assembly(x: tl.tensor) -> None:
    i = tl.arange(0, 8)
    a = tl.inline_asm_elementwise(
        "ex2.approx.f32 $0, $1;", "=r,r", [tl.load(x + i)], tl.float32, True, 1
    )
    tl.store(x + i, a)


@kernel("*fp32")
def dependent_launch(x: tl.tensor) -> None:
    tl.extra.cuda.gdc_wait()
    tl.store(x, 1.0)
    tl.extra.cuda.gdc_launch_dependents()
