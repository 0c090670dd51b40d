"""The launcher and the dispatcher that take Triton's arguments, on the stand-in for CUDA."""

import gc
import unittest
import weakref
from types import SimpleNamespace

import numpy as np
from mocks import descriptor, load, main, parameters_of, printed_by, reinterpret, tensor

import kiln
from kiln._runtime import Device, Dispatcher, Launcher


def make_launcher(types, signature):
    arguments = ", ".join(f"%a{index}: {type}" for index, type in enumerate(types.split()))
    kernel = load(f"tt.func public @k({arguments}) {{ tt.return }}")["k"]
    return Launcher(kernel, Device.get("cuda", 0), signature)


def call(launcher, *values, grid=(1, 1, 1), hooks=(None, None)):
    return lambda: launcher(*grid, 0x57, None, None, "metadata", *hooks, *values)


class Launchers(unittest.TestCase):
    def test_device(self):
        self.assertEqual(Device.get("cuda", 0).target, "sm_90a")
        with self.assertRaisesRegex(ValueError, "cuda and hip"):
            Device.get("ze", 0)

    def test_numbers_convert_as_in_triton(self):
        launcher = make_launcher("i1 i1 i8 i64 f32 bf16 f16", [""] * 7)
        self.assertEqual(
            parameters_of(call(launcher, 3, 2, np.int32(-1), 2**64 - 1, 1e39, 1.99999, 2)),
            [1, 0, 0xFF, 2**64 - 1, 0x7F800000, 0x3FFF, 0x4000],
        )
        with self.assertRaisesRegex(ValueError, "argument 3 .*does not fit 64 bits"):
            call(launcher, 0, 0, 0, 2**64, 0, 0, 0)()

    def test_pointers(self):
        launcher = make_launcher("!tt.ptr<f32>", ["*fp32"])
        for value, address in [
            (None, 0),
            (0x40, 0x40),
            (tensor(offset=4), 0x1010),
            (tensor(device="pinned"), 0x1000),
            (tensor(start=0, device="cpu"), 0),
            (reinterpret(tensor(dtype="int32"), "fp32"), 0x1000),
            (SimpleNamespace(data_ptr=lambda: 0x80), 0x80),
        ]:
            with self.subTest(value):
                self.assertEqual(parameters_of(call(launcher, value)), [address])
        for value in tensor(device="cpu"), reinterpret(tensor(device="cpu"), "fp32"):
            with self.assertRaisesRegex(ValueError, "cpu tensor"):
                call(launcher, value)()
        with self.assertRaisesRegex(TypeError, "argument 0 .*takes a tensor, not str"):
            call(launcher, "x")()

    def test_tuples_and_constants(self):
        launcher = make_launcher("i32 i32", ["constexpr", ("i32", ("constexpr", "i32"))])
        self.assertEqual(parameters_of(call(launcher, "relu", (7, (1, 9)))), [7, 9])
        with self.assertRaisesRegex(TypeError, "has 2 values, not 1"):
            call(launcher, "relu", (7,))()

    def test_a_signature_that_does_not_fit_the_kernel(self):
        with self.assertRaisesRegex(TypeError, "takes only 1 arguments"):
            call(make_launcher("i32", ["i32", "i32"]), 1, 2)()
        with self.assertRaisesRegex(kiln.Error, "takes 2 arguments, not 1"):
            call(make_launcher("i32 i32", ["i32"]), 1)()

    def test_descriptors(self):
        types = "!tt.tensordesc<tensor<16x16xf32>> i32 i32 i64 i64"
        launcher = make_launcher(types, ["tensordesc<fp32[16, 16]>"])
        view = descriptor(reinterpret(tensor(dtype="int32"), "fp32"), padding="zero")
        self.assertEqual(parameters_of(call(launcher, view))[:5], [0x1000, 3, 5, 8, 1])
        with self.assertRaisesRegex(ValueError, "'zero' or 'nan', not 'one'"):
            call(launcher, descriptor(tensor(), padding="one"))()

    def test_descriptors_that_triton_has_rewritten(self):
        view = descriptor(tensor(), padding="zero", round_f32_to_tf32=True)
        for types, flags in ("i1", [0]), ("i1 i1", [0, 1]):
            types = f"!tt.ptr<f32> i64 i64 i64 i64 {types} i32 i32 i64 i64"
            launcher = make_launcher(types, ["tensordesc<fp32[16, 16]>"])
            expected = [0x1000, 3, 5, 8, 1, *flags, 3, 5, 8, 1]
            self.assertEqual(parameters_of(call(launcher, view)), expected)

    def test_grids_and_hooks(self):
        launcher, seen = make_launcher("", []), []
        hooks = seen.append, lambda metadata: seen.append("exit")
        printed = printed_by(call(launcher, grid=(2, np.int64(3), 4), hooks=hooks))
        self.assertIn("grid=2,3,4 block=32,1,1 shared=0 stream=0x57", printed)
        self.assertEqual(seen, ["metadata", "exit"])
        for size in 0, -1:
            self.assertEqual(printed_by(call(launcher, grid=(1, size, 1))), "")
        with self.assertRaises(OverflowError):
            call(launcher, grid=(1 << 32, 1, 1))()


class Dispatchers(unittest.TestCase):
    def count_kinds(self, values, constexprs=(), classify_tensor=None):
        """How many of the calls with `values` are unlike all before them."""
        launcher = make_launcher("", ["constexpr"])
        dispatcher, kinds = Dispatcher(["x"], constexprs, {}, classify_tensor), 0
        for value in values:
            if dispatcher.launch((0,), None, (value,), {}) is None:
                dispatcher.remember((value,), {}, launcher, "kernel")
                kinds += 1
        return kinds

    def test_what_triton_tells_apart(self):
        numbers = [None, True, 1, 2, 16, 2**31, 2**31 + 1, 2**63, 2**63 + 1, 1.0]
        tensors = [tensor(), tensor(offset=1), tensor(dtype="int32"), reinterpret(tensor(), "fp16")]
        views = [descriptor(tensor()), descriptor(tensor(), (8, 8)), descriptor(tensors[2])]
        others = [(), (2,), (16,), (2, 2), ((2,), 2), ((2, 2),), "relu", "gelu", print]
        values = numbers + tensors + views + others
        self.assertEqual(self.count_kinds(values * 2), len(values))
        constants = [0, 0.0, -0.0, False, 2, 3, (1,), (1.0,), (True,), float("nan"), None]
        self.assertEqual(self.count_kinds([*constants, float("nan"), 2], [0]), len(constants))

    def test_what_triton_does_not(self):
        for values in [
            [2, -7, 2**31 - 1],
            [0, 16, -(2**31)],
            [2**31, -(2**63)],
            [0.5, 1.0],
            [False, True],
            [tensor(), tensor(offset=4)],
            [descriptor(tensor()), descriptor(tensor(0x2000), padding="nan")],
        ]:
            with self.subTest(values):
                self.assertEqual(self.count_kinds(values), 1)

    def test_a_back_ends_own_classes(self):
        values = [tensor(), tensor(nbytes=1 << 31), tensor()]
        kinds = self.count_kinds(values, (), lambda each: each.untyped_storage().nbytes() >> 31)
        self.assertEqual(kinds, 2)

    def test_a_constant_without_a_hash_is_always_new(self):
        self.assertEqual(self.count_kinds([[1], [1]], [0]), 2)

    def test_binding(self):
        launcher = make_launcher("i32 i32", ["i32", "i32", "constexpr"])
        dispatcher = Dispatcher(["m", "n", "BLOCK"], [2], {"BLOCK": 64})
        dispatcher.remember((2, 3), {"num_warps": 4}, launcher, "kernel")

        def launch(*args, **kwargs):
            return dispatcher.launch(lambda bound: [bound["n"], bound["BLOCK"]], 0, args, kwargs)

        self.assertEqual(
            printed_by(lambda: self.assertEqual(launch(n=7, num_warps=4, m=5), "kernel")),
            "launch k grid=7,64,1 block=32,1,1 shared=0 (00000005, 00000007)\n",
        )
        for args, kwargs in [
            ((2, 3), {}),
            ((2, 3), {"num_warps": 8}),
            ((2, 3), {"num_stages": 4}),
            ((2, 3, 32), {"num_warps": 4}),
            ((2, 3, 64, 0), {"num_warps": 4}),
            ((2,), {"num_warps": 4}),
            ((2, 3), {"n": 3, "num_warps": 4}),
        ]:
            with self.subTest((args, kwargs)):
                self.assertIsNone(launch(*args, **kwargs))
        dispatcher.clear()
        self.assertIsNone(launch(2, 3, num_warps=4))

    def test_tensors_are_checked_at_every_launch(self):
        dispatcher = Dispatcher(["x"], [], {})
        dispatcher.remember((tensor(),), {}, make_launcher("!tt.ptr<f32>", ["*fp32"]), "kernel")

        def launch(value):
            return dispatcher.launch(lambda bound: [bound["x"].element_size()], 0, (value,), {})

        self.assertEqual(parameters_of(lambda: launch(tensor(0x2000))), [0x2000])
        with self.assertRaisesRegex(ValueError, "cpu tensor"):
            launch(tensor(device="cpu"))

    def test_a_cycle_is_collected(self):
        def function():
            pass

        function.dispatcher = Dispatcher([], [], {})
        function.dispatcher.remember((), {}, make_launcher("", []), function)
        reference = weakref.ref(function)
        del function
        gc.collect()
        self.assertIsNone(reference())


if __name__ == "__main__":
    main()
