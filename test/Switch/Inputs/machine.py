"""A GPU for Triton, Inductor and Kiln, where there is none.

Both compilers compile for real, and Kiln loads its code on the stand-in driver. Tensors stay on the
CPU. A launch runs the kernel's IR: Kiln's on the chip's simulator, Triton's on the interpreter.
"""

import functools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import CompiledKernel

import kiln
from kiln._capture import describe_kernel, describe_launch
from kiln._dtypes import of_torch, view_bytes
from kiln._triton import kernels, launches

H100, A100 = GPUTarget("cuda", 90, 32), GPUTarget("cuda", 80, 32)
MI300 = GPUTarget("hip", "gfx942", 64)
CHIPS = {H100: "sm_90a", A100: "sm_80", MI300: "gfx942"}

launched = []
"""The compiler and the kernel of each launch."""
compiled = []
"""The target and the flags of each of Kiln's compilations."""


def execute(call, device):
    launch, tensors = describe_launch(call)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, tensor in tensors.items():
            stored = view_bytes(tensor).numpy().view(of_torch(tensor.dtype).storage)
            np.save(folder / f"arg{index}.npy", stored)
        (folder / "launch.json").write_text(json.dumps(launch))
        command = [
            "kiln",
            "run",
            "-",
            "--launch",
            "launch.json",
            "--out",
            "out",
            "--device",
            device,
        ]
        flags = describe_kernel(call)["flags"] + ["--num-warps=4"] * ("%tid" in call.ir)
        subprocess.run(command + flags, input=call.ir.encode(), cwd=folder, check=True)
        for index, tensor in tensors.items():
            result = np.load(folder / f"out/arg{index}.npy").view(np.uint8)
            view_bytes(tensor).copy_(torch.from_numpy(result))


def _launch(kernel, *arguments):
    is_kilns = "kiln" in kernel.asm
    launched.append(("Kiln" if is_kilns else "Triton", kernel.name))
    if "ttir" in kernel.asm:
        device = f"sim:{CHIPS[kernel.metadata.target]}" if is_kilns else "cpu"
        execute(launches._describe(kernel, arguments, None), device)


class Driver:
    target = H100
    launcher_cls = mock.Mock()
    utils = mock.Mock()
    utils.get_device_properties = lambda device: {"max_shared_mem": 1 << 17}
    utils.load_binary.return_value = 1, 2, 32, 0, 1024

    @staticmethod
    def is_active():
        return True

    def get_current_target(self):
        return self.target

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0x57

    def get_benchmarker(self):
        return time_by_order


def time_by_order(launch, quantiles, **lengths):
    """Each trial is faster than the one before it."""
    launch()
    return [1 / len(launched)] * 3


def install_driver():
    backends = triton.backends.backends
    backends["nvidia"] = triton.backends.Backend(backends["nvidia"].compiler, Driver)
    triton.runtime.driver.set_active(Driver())


def install():
    install_driver()
    load, compile = CompiledKernel.run.fget, kiln.compile

    def get_runner(kernel):
        load(kernel)
        return functools.partial(_launch, kernel)

    def record(ir, target, **flags):
        compiled.append((target, {name for name in flags if flags[name] is True}))
        return compile(ir, target, **flags)

    CompiledKernel.run = property(get_runner)
    kiln.compile = record
    # It would launch on the stand-in, which computes nothing.
    kernels.Dispatcher = mock.Mock(**{"return_value.launch.return_value": None})


class TestCase(unittest.TestCase):
    """Starts with empty caches, and ends with the switch off."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        caches = {"TRITON_CACHE_DIR": "triton", "TORCHINDUCTOR_CACHE_DIR": "inductor"}
        self.set_environment(**{name: str(self.folder / caches[name]) for name in caches})
        self.addCleanup(kiln.disable)
        kiln._options._compile.cache_clear()
        launched.clear()
        compiled.clear()

    def set_environment(self, **values):
        self.enterContext(mock.patch.dict(os.environ, values))

    def use_chip(self, target):
        self.enterContext(mock.patch.object(Driver, "target", target))

    def assert_equal(self, got, want):
        torch.testing.assert_close(got, want, equal_nan=True)


def main():
    result = unittest.main(exit=False).result
    # Modules stay loaded for good, which the stand-in would call a leak at a normal exit.
    os._exit(not result.wasSuccessful())
