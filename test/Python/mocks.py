"""PyTorch and Triton as a launch sees them, and what the stand-in for CUDA prints."""

import ctypes
import os
import sys
import tempfile
import unittest
from types import SimpleNamespace

import kiln

sys.modules["torch"] = SimpleNamespace(
    version=SimpleNamespace(hip=None),
    cuda=SimpleNamespace(current_device=lambda: 0),
    _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda gpu: 0x57),
)


def tensor(start=0x1000, offset=0, dtype="float32", size=4, device="cuda", nbytes=64, gpu=0):
    return SimpleNamespace(
        dtype=f"torch.{dtype}",
        device=device,
        is_cuda=device == "cuda",
        is_pinned=lambda: device == "pinned",
        get_device=lambda: gpu,
        data_ptr=lambda: start + offset * size,
        element_size=lambda: size,
        storage_offset=lambda: offset,
        untyped_storage=lambda: SimpleNamespace(data_ptr=lambda: start, nbytes=lambda: nbytes),
    )


def reinterpret(base, dtype):
    return SimpleNamespace(base=base, dtype=dtype, device=base.device, data_ptr=base.data_ptr)


def descriptor(base, block_shape=(16, 16), **options):
    return SimpleNamespace(
        base=base, shape=[3, 5], strides=[8, 1], block_shape=list(block_shape), **options
    )


def load(source, **flags):
    return kiln.load(kiln.compile(source, "sm_80", **{"plain_abi": True, "num_warps": 1} | flags))


def printed_by(function):
    """What the driver writes to C's standard output meanwhile."""
    with tempfile.TemporaryFile("w+") as file:
        original = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            function()
            ctypes.CDLL(None).fflush(None)
        finally:
            os.dup2(original, 1)
        file.seek(0)
        return file.read()


def parameters_of(function):
    """The bits of the parameters that `function` launches a kernel with."""
    return [int(each, 16) for each in printed_by(function).split("(")[1].strip(")\n").split(",")]


def main():
    # Modules stay loaded for good, which the stand-in would call a leak at a normal exit.
    os._exit(not unittest.main(exit=False).result.wasSuccessful())
