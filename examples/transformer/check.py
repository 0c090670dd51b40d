"""Compares the program's results with PyTorch's: check.py PROGRAM."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import model
import torch
from torch.nn.functional import rms_norm, scaled_dot_product_attention, silu

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16}


def compute(head: int, x: Any, *weights: Any) -> Any:
    first_gain, to_qkv, to_output, second_gain, up, down = weights
    qkv = rms_norm(x, [model.WIDTH], first_gain, 1e-6) @ to_qkv
    q, k, v = qkv.view(len(x), 3, -1, head).permute(1, 2, 0, 3)
    mixed = scaled_dot_product_attention(q, k, v, is_causal=True)
    x = x + mixed.transpose(0, 1).flatten(1) @ to_output
    return x + silu(rms_norm(x, [model.WIDTH], second_gain, 1e-6) @ up) @ down


def check(program: str, name: str, head: int, length: int) -> None:
    inputs = model.make_inputs(length, DTYPES[name], "cpu")
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "in"), Path(folder, "out")
        given.write_bytes(b"".join(each.view(torch.uint8).numpy().tobytes() for each in inputs))
        subprocess.run([program, name, str(head), str(length), given, result], check=True)
        got = torch.frombuffer(bytearray(result.read_bytes()), dtype=DTYPES[name])
    want = compute(head, *(each.double() for each in inputs)).flatten()
    # Relative to the largest result, in units of the type's precision.
    error = (got - want).abs().max() / want.abs().max() / torch.finfo(got.dtype).eps
    print(f"{name}, heads of {head}, {length} tokens: the largest error is {error:.2f} eps")
    if not error < 2:
        sys.exit("the results differ from PyTorch's")


if __name__ == "__main__":
    torch.manual_seed(0)
    for case in ("f16", 32, 77), ("f16", 64, 1), ("bf16", 32, 128), ("bf16", 64, 80):
        check(sys.argv[1], *case)
