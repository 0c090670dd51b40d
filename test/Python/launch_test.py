"""Launches and launch files, with mocks of PyTorch and the stand-in for CUDA."""

import ctypes
import os
import subprocess
import sys
import tempfile
import unittest
from types import SimpleNamespace

import kiln
from kiln._capture import describe_launch
from kiln._intercept import Call
from kiln._ir import find_inputs

SOURCE = b"""
tt.func public @mixed(
    %p: !tt.ptr<f32> {tt.divisibility = 16 : i32, tt.pointer_range = 32 : i32} loc("p"),
    %b: i1 loc("b"), %n: i16 loc("n"), %h: f16 loc("h"), %d: f64 loc("d")) { tt.return }
tt.func public @other() { tt.return }
"""
NARROW = b"""
gpu.module @m { gpu.func @k(%p: memref<f8E4M3B11FNUZ>, %e: f8E4M3FN) kernel { gpu.return } }
"""
GOOD = [True, -2, 1, 1.5]

sys.modules["torch"] = SimpleNamespace(
    version=SimpleNamespace(hip=None),
    cuda=SimpleNamespace(current_device=lambda: 0),
    _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda gpu: 0x57),
    float8_e4m3fn=SimpleNamespace(max=448.0),
    finfo=lambda dtype: dtype,
)


def tensor(start=0x1000, offset=0, dtype="float32", size=4, device="cuda", nbytes=64):
    return SimpleNamespace(
        dtype=f"torch.{dtype}",
        device=device,
        is_cuda=device == "cuda",
        get_device=lambda: 0,
        data_ptr=lambda: start + offset * size,
        element_size=lambda: size,
        storage_offset=lambda: offset,
        untyped_storage=lambda: SimpleNamespace(data_ptr=lambda: start, nbytes=lambda: nbytes),
    )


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


def load(source):
    command = ["kiln", "compile", "-", "--target=sm_80", "--plain-abi", "--num-warps=1", "-o=-"]
    return kiln.load(subprocess.check_output(command, input=source))


class Launches(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.bundle = load(SOURCE)
        cls.mixed = cls.bundle["mixed"]

    def test_listing(self):
        self.assertEqual(list(self.bundle), ["mixed", "other"])
        described = [(each.name, each.kind, each.dtype) for each in self.mixed.arguments[:2]]
        self.assertEqual(described, [("p", "pointer", "f32"), ("b", "scalar", "i1")])
        with self.assertRaisesRegex(KeyError, "the bundle has mixed, other"):
            self.bundle["absent"]
        with self.assertRaisesRegex(kiln.Error, "absent.kiln"):
            kiln.load("absent.kiln")

    def test_arguments_reach_the_current_stream(self):
        self.assertEqual(
            printed_by(lambda: self.mixed[2, 3](tensor(offset=4), *GOOD)),
            "launch mixed grid=2,3,1 block=32,1,1 shared=0 stream=0x57 "
            "(0000000000001010, 01, fffe, 3c00, 3ff8000000000000)\n",
        )
        self.assertIn("(0000000000000000,", printed_by(lambda: self.mixed[1](None, *GOOD)))

    def test_refusals(self):
        for arguments, kind, message in [
            ([tensor()], TypeError, r"takes 5 arguments \(p, b, n, h, d\), not 1"),
            ([7, *GOOD], TypeError, r"argument 0 \('p'\): the kernel takes a tensor, not int"),
            ([tensor(dtype="int32"), *GOOD], TypeError, "takes f32, but the tensor holds i32"),
            ([tensor(device="cpu"), *GOOD], ValueError, "not on a GPU"),
            ([tensor(nbytes=1 << 31), *GOOD], ValueError, "0 to 2147483647 bytes"),
            ([tensor(offset=1), *GOOD], kiln.Error, "aligned to 16 bytes"),
            ([None, 2, 0, 0, 0], ValueError, "2 does not fit i1"),
            ([None, 0, 1 << 16, 0, 0], ValueError, "65536 does not fit i16"),
            ([None, 0, 1.5, 0, 0], TypeError, r"argument 2 \('n'\)"),
            ([None, 0, 0, 1e5, 0], ValueError, r"argument 3 \('h'\)"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                self.mixed[1](*arguments)
        for grid in -1, 1 << 32, (), (1, 1, 1, 1):
            with self.subTest(grid), self.assertRaises(ValueError):
                self.mixed[grid]

    def test_refusals_of_narrow_floats(self):
        kernel = load(NARROW)["k"]
        for number in 1e5, -float("inf"):
            with self.subTest(number), self.assertRaisesRegex(ValueError, "does not fit f8E4M3FN"):
                kernel[1](None, number)
        with self.assertRaisesRegex(TypeError, "takes f8E4M3B11FNUZ, but the tensor holds f32"):
            kernel[1](tensor(), 1)


class LaunchFiles(unittest.TestCase):
    def describe(self, *arguments):
        return describe_launch(Call("k", "", (1, 1, 1), list(arguments), {}, {}, print))[0]["args"]

    def test_views_of_one_storage_share_a_buffer(self):
        view = SimpleNamespace(base=tensor(offset=8), shape=[2, 2], strides=[4, 1])
        self.assertEqual(
            self.describe(tensor(offset=5), -float("inf"), tensor(offset=2), view, tensor(0x2000)),
            [
                {"dtype": "f32", "file": "arg0.npy", "offset": 5},
                "-inf",
                {"same_as": 0, "offset": -3},
                {"same_as": 0, "offset": 3, "shape": [2, 2], "strides": [4, 1]},
                {"dtype": "f32", "file": "arg4.npy"},
            ],
        )

    def test_what_a_file_cannot_say(self):
        with self.assertRaisesRegex(TypeError, "inside an element"):
            self.describe(tensor(), tensor(offset=1, dtype="int8", size=1))
        with self.assertRaisesRegex(TypeError, "complex64"):
            self.describe(tensor(dtype="complex64"))


class Inputs(unittest.TestCase):
    def test_only_pointers_that_are_just_loaded_count(self):
        ir = """
        tt.func public @k(%in: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("in"(#loc)),
                          %n: i32, %in_out: !tt.ptr<f32>, %carried: !tt.ptr<f32>) {
          %in_0 = tt.addptr %in, %n : !tt.ptr<f32>, i32
          %0 = tt.load %in_0 : !tt.ptr<f32>
          %1 = tt.addptr %in_out, %n : !tt.ptr<f32>, i32
          %2 = tt.load %1 : !tt.ptr<f32>
          tt.store %1, %0 : !tt.ptr<f32>
          %3 = scf.for %i = %n to %n step %n iter_args(%p = %carried) -> (!tt.ptr<f32>) : i32 {
        """.replace(",\n", ", ")
        self.assertEqual(find_inputs(ir, 4), {0})
        self.assertEqual(find_inputs(ir, 5), set())


if __name__ == "__main__":
    # Modules stay loaded for good, which the stand-in would call a leak at a normal exit.
    os._exit(not unittest.main(exit=False).result.wasSuccessful())
