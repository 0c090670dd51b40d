"""What reaches the stand-in driver, on a first launch and on one that the dispatcher repeats."""

import ctypes
import functools
import os
import tempfile
from unittest import mock

import machine
import numpy as np
import samples
import torch
import triton
import triton.language as tl

import kiln

STEP = tl.constexpr(1)


class Tensor:
    dtype, data, device, shape = torch.float32, None, None, None

    def __init__(self, address):
        self.data_ptr = lambda: address


def launches_of(function):
    """The lines that the driver writes to C's standard output meanwhile."""
    with tempfile.TemporaryFile("w+") as file:
        original = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            function()
            ctypes.CDLL(None).fflush(None)
        finally:
            os.dup2(original, 1)
        file.seek(0)
        return [line for line in file.read().splitlines() if line.startswith("launch")]


class Test(machine.TestCase):
    def setUp(self):
        super().setUp()
        kiln.enable()
        self.scale = samples.make_scale()
        self.pack = self.enterContext(
            mock.patch.object(
                triton.runtime.jit, "compute_cache_key", wraps=triton.runtime.jit.compute_cache_key
            )
        )

    def launch(self, address=0x1000, n=7, **options):
        arguments = Tensor(address), Tensor(0x2000), 2.0, n
        (line,) = launches_of(lambda: self.scale[1,](*arguments, **options))
        return line

    def test_like_calls_skip_triton(self):
        self.assertRegex(self.launch(), r"stream=0x57 \(0+1000, 0+2000, 40000000, 00000007\b")
        self.assertRegex(self.launch(0x3000, 9), r"\(0+3000, 0+2000, 40000000, 00000009\b")
        self.assertEqual(self.pack.call_count, 1)

    def test_unlike_calls_do_not(self):
        self.launch()
        self.assertRegex(self.launch(n=1), "40000000, 00000000")
        self.assertRegex(self.launch(n=1 << 32), "40000000, 0000000100000000")
        self.assertRegex(self.launch(0x1004), r"\(0+1004")
        self.launch(BLOCK=32)
        with mock.patch.object(triton.knobs.runtime, "debug", True):
            self.launch()
        self.assertEqual(len(self.scale.device_caches[0][0]), 6)

    def test_a_cleared_cache_is_obeyed(self):
        for clear in lambda: self.scale.device_caches[0][0].clear(), self.scale.device_caches.clear:
            self.launch()
            clear()
            self.launch()
            self.assertEqual(len(self.scale.device_caches[0][0]), 1)

    def test_hooks_see_each_launch(self):
        self.launch()
        names = []
        hooks = triton.knobs.runtime.launch_enter_hook
        with mock.patch.object(hooks, "calls", [lambda facts: names.append(facts.get()["name"])]):
            self.launch()
        self.scale.add_pre_run_hook(lambda *arguments, **options: names.append("before"))
        self.launch()
        self.assertEqual(names, ["scale", "before"])

    def test_a_changed_global_is_an_error(self):
        @triton.jit
        def step(out):
            tl.store(out, STEP)

        launches_of(lambda: step[1,](Tensor(0x1000)))
        with mock.patch.dict(globals(), STEP=tl.constexpr(2)):
            self.assertRaisesRegex(RuntimeError, "STEP has changed", step[1,], Tensor(0x1000))

    def test_arguments_are_taken_as_triton_takes_them(self):
        @triton.jit
        def mixed(pair, flag: tl.int1, nothing):
            tl.store(pair[0], pair[1], flag)

        pair = triton.reinterpret(Tensor(0x1000), tl.int32), 5
        for _ in range(2):
            (line,) = launches_of(lambda: mixed[2, 3](pair, 3, None))
            self.assertRegex(line, r"\(0+1000, 00000005, 01\b")

    def test_an_annotated_scalar_takes_any_number(self):
        @triton.jit
        def fill(out, value: tl.float32):
            tl.store(out, value)

        class Number(Tensor):
            is_cuda = True

            def __float__(self):
                return 2.0

        for value in Number(0x3000), Number(0x3000), np.float32(2):
            (line,) = launches_of(functools.partial(fill[1,], Tensor(0x1000), value))
            self.assertRegex(line, r"\(0+1000, 40000000\b")


if __name__ == "__main__":
    machine.install_driver()
    machine.main()
