"""Calls of families, with mocks of PyTorch and the stand-in for CUDA."""

import unittest

from mocks import descriptor, main, parameters_of, printed_by, tensor

import kiln


def make(arguments, warps, **flags):
    named = [f'%{name}: {kind} loc("{name}")' for name, kind in arguments.items()]
    ir = f"tt.func public @k({', '.join(named)}) {{ tt.return }}"
    return kiln.compile(ir, "sm_80", num_warps=warps, **{"plain_abi": True} | flags)


def link(*members, **flags):
    return kiln.load(kiln.compile(members, **flags))["k"]


def warps_of(family, *arguments, **keywords):
    return family.choose(*arguments, **keywords).variants[0].warps


class Families(unittest.TestCase):
    def test_a_call_computes_its_grid(self):
        arguments = {"x": "!tt.ptr<f32>", "n": "i32"}
        family = link(
            make(arguments, 1, choice="BLOCK=64", constant=["ACT=relu", "EPS=0.5"]),
            make(arguments, 2, choice="BLOCK=32", constant=["ACT=None", "EPS=0.5"]),
            grid="min(cdiv(n, BLOCK), units())",
        )
        self.assertEqual(family.parameters, ("x", "n", "ACT"))
        constants = {"ACT": None, "EPS": 0.5, "BLOCK": 32}
        self.assertEqual(family.specializations[1].constants, constants)
        for call, grid in [
            (lambda: family(tensor(), 65, "relu"), "2,1,1 block=32"),
            (lambda: family(tensor(), ACT=None, n=65), "3,1,1 block=64"),
            (lambda: family(tensor(), 9999, None), "5,1,1 block=64"),
            (lambda: family[7, 2](tensor(), 65, None), "7,2,1 block=64"),
        ]:
            self.assertIn(f"grid={grid},1,1 shared=0 stream=0x57", printed_by(call))
        for arguments, keywords, kind, message in [
            ([tensor(), 1], {}, kiln.Error, "'ACT', which is one of relu, None"),
            ([tensor(), 1, "gelu"], {}, kiln.Error, r"#0 \(ACT=relu\): ACT is gelu, not relu"),
            ([tensor()], {"ACT": None}, kiln.Error, "n is not given, not i32"),
            ([tensor(), 1], {"BLOCK": 32}, TypeError, r"k\(x, n, ACT\) has no parameter 'BLOCK'"),
            ([tensor(), 1], {"n": 1}, TypeError, "two values for 'n'"),
            ([1, 2, 3, 4], {}, TypeError, "does not take 4 arguments"),
            ([tensor(device="cpu"), 1, None], {}, ValueError, "not on a GPU"),
        ]:
            with self.assertRaisesRegex(kind, message):
                family(*arguments, **keywords)

    def test_numbers_take_the_narrowest_type_of_their_kind(self):
        family = link(make({"v": "i64"}, 1), make({"v": "i32"}, 2), make({"v": "f16"}, 4))
        self.assertEqual([warps_of(family, v) for v in (1 << 31, -(1 << 31), 2.0)], [1, 2, 4])
        self.assertEqual(parameters_of(lambda: family[1](-2)), [0xFFFFFFFE])
        self.assertEqual(parameters_of(lambda: family[1](1.5)), [0x3E00])
        self.assertEqual(parameters_of(lambda: link(make({"v": "f32"}, 1), grid="1")(2)), [1 << 30])

    def test_pointers(self):
        family = link(
            make({"x": "!tt.ptr<i8>"}, 1),
            make({"x": "!tt.ptr<f8E5M2>"}, 2),
            make({}, 4, constant="x=None"),
            make({"x": "!tt.ptr<i8> {tt.pointer_range = 32 : i32}"}, 8),
        )
        for value, warps in [
            (tensor(dtype="uint8", nbytes=1 << 31), 1),
            (tensor(dtype="float8_e5m2"), 2),
            (None, 4),
            (tensor(dtype="int8"), 8),
        ]:
            self.assertEqual(warps_of(family, value), warps)

    def test_descriptors(self):
        views = [f"!tt.tensordesc<tensor<{shape}xf32>>" for shape in ("8", "8x8")]
        family = link(*(make({"d": view}, 1 << i, plain_abi=False) for i, view in enumerate(views)))
        self.assertEqual(warps_of(family, descriptor(tensor())), 2)
        self.assertEqual(parameters_of(lambda: family[1](descriptor(tensor())))[:3], [0x1000, 3, 5])


if __name__ == "__main__":
    main()
