"""Launches and launch files, with mocks of PyTorch and the stand-in for CUDA."""

import unittest
from types import SimpleNamespace

from mocks import descriptor, load, main, parameters_of, printed_by, reinterpret, tensor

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
VECTOR = "gpu.module @m { gpu.func @k(%v: vector<2xi16>) kernel { gpu.return } }"
DESCRIPTOR = """
tt.func public @k(%d: !tt.tensordesc<tensor<1x1xf32>>, %m: i32, %n: i32, %s: i64, %t: i64,
                  %out: !tt.ptr<f32>) {
  %i = tt.get_program_id x : i32
  %x = tt.descriptor_load %d[%i, %i] : !tt.tensordesc<tensor<1x1xf32>> -> tensor<1x1xf32>
  %p = tt.splat %out : !tt.ptr<f32> -> tensor<1x1x!tt.ptr<f32>>
  tt.store %p, %x : tensor<1x1x!tt.ptr<f32>>
  tt.return
}
"""
GOOD = [True, -2, 1, 1.5]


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

    def test_vectors_and_blocks(self):
        kernel = load(VECTOR, num_warps=None)["k"]
        self.assertRegex(printed_by(lambda: kernel[1]([1, -2], block=(8, 2))), "=8,2,1 .*fffe0001")
        with self.assertRaisesRegex(ValueError, "takes 2 values, not 1"):
            kernel[1]([1], block=1)

    def test_descriptors(self):
        kernel = load(DESCRIPTOR, plain_abi=False)["k"]

        def launch(view, out=None):
            return parameters_of(lambda: kernel[1](view, 3, 5, 8, 1, out))

        plain = launch(descriptor(tensor()))
        self.assertEqual(plain[0], 0x1000)
        self.assertEqual(launch(descriptor(reinterpret(tensor(dtype="int32"), "fp32"))), plain)
        array = tensor()
        array.shape, array.stride = (3, 5), lambda: (8, 1)
        self.assertEqual(launch(array), plain)
        padded = launch(descriptor(tensor(), padding="nan"))
        rounded = launch(descriptor(tensor(), round_f32_to_tf32=True))
        self.assertEqual(len({tuple(plain), tuple(padded), tuple(rounded)}), 3)
        with self.assertRaisesRegex(TypeError, "takes f32, but the tensor holds f16"):
            launch(descriptor(reinterpret(tensor(), "fp16")))
        with self.assertRaisesRegex(ValueError, "on GPU 1, but those before it are on GPU 0"):
            launch(array, tensor(gpu=1))

    def test_narrow_floats(self):
        kernel = load(NARROW, num_warps=None)["k"]
        self.assertEqual(parameters_of(lambda: kernel[1](None, 1.5, block=1)), [0, 0x3C])
        for number in 1e5, -float("inf"):
            with self.subTest(number), self.assertRaisesRegex(ValueError, "does not fit f8E4M3FN"):
                kernel[1](None, number)
        with self.assertRaisesRegex(TypeError, "takes f8E4M3B11FNUZ, but the tensor holds f32"):
            kernel[1](tensor(), 1)


class LaunchFiles(unittest.TestCase):
    def describe(self, *arguments):
        call = Call("k", "", (1, 1, 1), None, [], {}, {}, print)
        call.arguments = list(arguments)
        return describe_launch(call)[0]["args"]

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
    main()
