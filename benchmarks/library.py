"""The PyTorch calls that a case.json's `library` can name.

Each function takes the case's buffers and the rest of that entry, and returns the ways that
PyTorch offers to do the work.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

Buffers = Sequence[torch.Tensor]
Calls = dict[str, Callable[[], object]]


def softmax(buffers: Buffers, rows: int, columns: int) -> Calls:
    return {"softmax": partial(torch.softmax, buffers[0].view(rows, columns), 1)}


def log_softmax(buffers: Buffers, rows: int, columns: int) -> Calls:
    return {"log_softmax": partial(torch.log_softmax, buffers[0].view(rows, columns), 1)}


def matmul(buffers: Buffers, dtype: str, m: int, n: int, k: int, b_transposed: bool) -> Calls:
    a = buffers[0].view(m, k)
    b = buffers[1].view(n, k).t() if b_transposed else buffers[1].view(k, n)
    if not dtype.startswith("f8"):
        return {"matmul": partial(torch.matmul, a, b)}
    one = torch.ones((), device=a.device)
    scaled = partial(torch._scaled_mm, a, b, one, one, out_dtype=buffers[2].dtype)
    return {"_scaled_mm": scaled, "_scaled_mm, fast": partial(scaled, use_fast_accum=True)}


def attention(buffers: Buffers, heads: int, length: int, width: int, causal: bool) -> Calls:
    q, k, v = (buffer.view(1, heads, length, width) for buffer in buffers[:3])

    def attend(backend: SDPBackend) -> object:
        with sdpa_kernel(backend):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    flash, cudnn = SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION
    return {"attention, flash": partial(attend, flash), "attention, cuDNN": partial(attend, cudnn)}


CALLS: dict[str, Callable[..., Calls]] = {
    call.__name__: call for call in (softmax, log_softmax, matmul, attention)
}
