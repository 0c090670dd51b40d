"""kiln.record and KILN_BUNDLE."""

import importlib.util
import json
import math
import subprocess
import sys
import unittest
from unittest import mock

import machine
import samples
import torch
import triton
import triton.language as tl
from machine import compiled, launched
from triton.compiler import ASTSource
from triton.tools.tensor_descriptor import TensorDescriptor

import kiln

X = torch.arange(256.0)
SOURCE = """
import triton, triton.language as tl

FACTOR = tl.constexpr({factor})

@triton.jit
def times(value):
    return value * FACTOR + {offset}

@triton.jit
def scale(x):
    tl.store(x, times(tl.load(x)))
"""


def scale(function, n, dtype=torch.float32):
    x, y = X.to(dtype), torch.zeros(256, dtype=dtype)
    function[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, y, 3.0, n)
    return y[:n].equal(3 * x[:n])


def make_whole():
    @triton.heuristics(
        {
            "WHOLE": lambda args: args["n"] % args["BLOCK"] == 0,
            "HAS_BIAS": lambda args: args["bias"] is not None,
            "WIDTH": lambda args: triton.next_power_of_2(args["m"]),
            "RANK": lambda args: args["x"].ndim,
        }
    )
    @triton.jit
    def whole(
        x,
        bias,
        n,
        m,
        BLOCK: tl.constexpr,
        WHOLE: tl.constexpr,
        HAS_BIAS: tl.constexpr,
        WIDTH: tl.constexpr,
        RANK: tl.constexpr,
    ):
        tl.store(x, WHOLE + WIDTH)

    return whole


class Test(machine.TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "run.kiln"

    def record(self, targets="sm_90a", **options):
        return kiln.record(self.path, targets, **{"dry_run": True} | options)

    def inspect(self):
        return json.loads(subprocess.check_output(["kiln", "inspect", "--json", self.path]))

    def start_afresh(self, **variables):
        """As a new process on a clean machine, which counts the runs of Triton's front end."""
        kiln._options._compile.cache_clear()
        launched.clear()
        compiled.clear()
        clean = self.folder / "clean"
        self.set_environment(KILN_BUNDLE=str(self.path), TRITON_CACHE_DIR=str(clean), **variables)
        kiln.enable()
        spy = mock.patch.object(ASTSource, "make_ir", autospec=True, side_effect=ASTSource.make_ir)
        return self.enterContext(spy)

    def test_a_replay_compiles_and_tunes_only_what_is_missing(self):
        with self.record(["pvc", "sm_90a", "gfx942", "gfx11-generic"], dry_run=False):
            self.assertTrue(scale(recorded := samples.make_tuned(), 128))
        self.assertFalse(kiln._switch.is_on())
        front_end = self.start_afresh()
        for target in machine.H100, machine.MI300:
            self.use_chip(target)
            tuned = samples.make_tuned()
            self.assertTrue(scale(tuned, 128))
            self.assertEqual(tuned.best_config.kwargs, recorded.best_config.kwargs)
        self.assertEqual((launched, compiled), ([("Kiln", "scale")] * 2, []))
        front_end.assert_not_called()
        self.assertFalse((self.folder / "clean").exists())
        self.use_chip(machine.A100)
        self.assertTrue(scale(samples.make_tuned(), 128))
        self.assertEqual((len(launched), compiled), (3, [("sm_80", set())]))

    def load_module(self, **values):
        path = self.folder / f"library{len(list(self.folder.glob('*.py')))}.py"
        path.write_text(SOURCE.format(**values))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def test_a_stale_entry_is_not_used(self):
        with self.record():
            self.load_module(factor=2, offset=0).scale[1,](X)
        self.start_afresh()
        for factor, offset, options, count in [
            (2, 0, {}, 0),
            (3, 0, {}, 1),
            (2, 1, {}, 2),
            (2, 0, {"enable_fp_fusion": False}, 3),
        ]:
            x = torch.full([1], 5.0)
            self.load_module(factor=factor, offset=offset).scale[1,](x, **options)
            self.assertEqual((x.item(), len(compiled)), (5 * factor + offset, count))

    def test_a_bundle_that_cannot_be_used(self):
        self.path.write_bytes(b"KILNBNDL")
        self.start_afresh(KILN_STRICT="1")
        with self.assertRaisesRegex(kiln.Error, "KILN_BUNDLE: .*run.kiln: the bundle is truncated"):
            scale(samples.make_scale(), 5)
        self.set_environment(KILN_STRICT="0")
        with self.assertWarnsRegex(RuntimeWarning, "truncated"):
            self.assertTrue(scale(samples.make_scale(), 5))

    def test_a_family_of_types_and_sizes(self):
        with self.record():
            for n, dtype in (128, torch.float32), (128, torch.uint8), (1, torch.float32):
                scale(samples.make_tuned(), n, dtype)
        self.assertEqual(launched, [])
        manifest = self.inspect()
        self.assertEqual(
            manifest["families"][0]["parameters"], [*samples.make_scale().arg_names[:4]]
        )
        members = [
            (each["arguments"][0]["dtype"], each["arguments"][-1]["divisibility"], each["grid"][0])
            for each in manifest["kernels"]
        ]
        grid = "ceildiv(arg(3), 64)"
        types = [(dtype, hint, grid) for dtype in ("f32", "ui8") for hint in (16, 1)]
        self.assertEqual(members, [*types, ("f32", 1, "1")])
        self.assertEqual(manifest["kernels"][0]["tuned_for"], [{"argument": 3, "value": 128}])

    def get_grid(self, launch):
        with self.record(generalize=False):
            launch(samples.make_scale())
        (kernel, *_) = self.inspect()["kernels"]
        return kernel["grid"] and [*kernel["grid"][:2], *kernel["grid_inputs"]]

    def test_grids(self):
        def passed(function, size=100, batch=100):
            function[lambda meta: (math.ceil(size / meta["BLOCK"]), batch)](X, X, 1.0, n=size)

        def branches(function):
            function[lambda meta: (min(meta["n"], 8), 2 if meta["n"] > 9 else 3)](X, X, 1.0, 100)

        def two_grids(function):
            function[lambda meta: (meta["n"],)](X, X, 1.0, 100)
            function[lambda meta: (meta["n"] + 1,)](X, X, 1.0, 100)

        def sizes(function, n=100, heads=4, block=32):
            grid = None
            grid = triton.cdiv(n, block), heads * 2
            for _ in range(2):
                function[grid](X, X, 1.0, n, BLOCK=block)
            n = 0

        def changed(function, n=100):
            grid = (n,)
            for _ in range(2):
                function[grid](X, X, 1.0, n)
                n += 1

        def either(function, n=100):
            grid = (n,)
            if n > 1000:
                grid = (1000,)
            function[grid](X, X, 1.0, n)

        self.assertEqual(self.get_grid(sizes), ["ceildiv(arg(3), 32)", "arg(4) * 2", "heads"])
        self.assertEqual(self.get_grid(passed), ["ceildiv(arg(3), 64)", "arg(4)", "batch"])
        select = "(arg(3) > 9) * 2 + !(arg(3) > 9) * 3"
        self.assertEqual(self.get_grid(branches), ["min(arg(3), 8)", select])
        for launch in two_grids, changed, either:
            self.assertIsNone(self.get_grid(launch))
        for grid in (2,), lambda meta: (X.numel(),), lambda meta: (len(meta["source"]),):
            self.assertIsNone(self.get_grid(lambda function, g=grid: function[g](X, X, 1.0, 100)))

    def test_heuristics_become_guards(self):
        with self.record():
            make_whole()[1,](X, None, 128, 24, BLOCK=64)
        manifest = self.inspect()
        parameters = ["x", "bias", "n", "m", "BLOCK", "RANK"]
        self.assertEqual(manifest["families"][0]["parameters"], parameters)
        guards = [(each["constants"][2]["value"], each["guard"]) for each in manifest["kernels"]]
        whole, width = "arg(1) % 64 == 0", " && arg(2) <= 32 && arg(2) > 16"
        expected = [("True", whole + width)] * 2 + [("False", f"!({whole}){width}")]
        self.assertEqual(guards, expected)

    def test_pruning_becomes_a_guard(self):
        def prune(configs, arguments, **keywords):
            return [each for each in configs if each.kwargs["BLOCK"] >= arguments["n"]]

        with self.record(generalize=False):
            scale(samples.make_tuned(prune_configs_by={"early_config_prune": prune}), 100)
        (kernel,) = self.inspect()["kernels"]
        self.assertEqual(kernel["guard"], "!(arg(3) <= 64) && arg(3) <= 128")

    def test_descriptors_tuples_and_names(self):
        @triton.jit
        def tiles(x, sizes):
            tl.store(x, sizes[0] + sizes[1])

        view = TensorDescriptor.from_tensor(X.view(16, 16), [8, 16])
        with self.record("gfx942", generalize=False):
            samples.make_tiles()[1,](view, view)
            tiles[1,](X, (1, 5))
        bundle = kiln.load(self.path)
        names = ["source", "source_shape_0", "source_shape_1", "source_stride_0"]
        self.assertEqual(
            [each.name for each in bundle["tiles"].specializations[0].arguments[:4]], names
        )
        self.assertEqual(bundle["tiles_2"].parameters, ("x", "sizes_0", "sizes_1"))

    def test_each_chip_has_its_own_ir(self):
        @triton.jit
        def vendors(x):
            if tl.target_info.is_hip():
                tl.store(x, 1)
            else:
                tl.store(
                    x, tl.inline_asm_elementwise("mov.u32 $0, 2;", "=r", [], tl.int32, True, 1)
                )

        with self.record("sm_80, sm_90a, gfx942"):
            vendors[1,](X)
        chips = [[each["chip"] for each in k["targets"]] for k in self.inspect()["kernels"]]
        self.assertEqual(chips, [["sm_80", "sm_90a"], ["gfx942"]])

    def test_refusals(self):
        self.path.write_text("old")
        with self.assertRaises(ZeroDivisionError), self.record():
            scale(samples.make_scale(), 1 // 0)
        with self.assertRaisesRegex(kiln.Error, "no kernel was recorded"), self.record():
            pass
        self.assertEqual(self.path.read_text(), "old")
        with self.assertRaisesRegex(kiln.Error, "sm_9000"):
            self.record("sm_9000")
        with self.assertRaisesRegex(kiln.Error, "cannot write"):
            kiln.record(self.folder / "absent" / "run.kiln")
        with self.assertWarnsRegex(RuntimeWarning, "leaves out refused"), self.record():
            samples.make_refused()[1,](X)
            scale(samples.make_scale(), 5)
        self.assertEqual(list(kiln.load(self.path)), ["scale"])

    def test_ir_for_a_target_with_heuristics(self):
        signature = {"x": "*fp32", "bias": None, "n": "i32", "m": 24, "BLOCK": 64, "RANK": 1}
        with self.assertRaisesRegex(TypeError, "'WHOLE', whose heuristic needs more"):
            kiln.get_ir(make_whole(), signature)
        ir = kiln.get_ir(make_whole(), signature | {"WHOLE": False}, grid="n, WIDTH")
        constants = kiln.load(kiln.compile(ir, "sm_80"))["whole"].specializations[0].constants
        self.assertEqual((constants["WIDTH"], constants["HAS_BIAS"]), (32, False))

        types = {"source": "*fp8e4b8", "destination": "*fp32", "factor": "fp32", "n": "i32"}
        grid = lambda meta: (triton.cdiv(meta["n"], meta["BLOCK"]),)  # noqa: E731
        ir = kiln.get_ir(samples.make_tuned(), types, target="gfx942", grid=grid)
        self.path.write_bytes(kiln.compile(ir, "gfx942"))
        (kernel,) = self.inspect()["kernels"]
        self.assertEqual(kernel["arguments"][0]["dtype"], "f8E4M3FNUZ")
        self.assertEqual(kernel["grid"], ["ceildiv(arg(3), 64)", "1", "1"])

    @unittest.skipUnless(triton.__version__ < "3.7", "one release is enough for two processes")
    def test_only_a_clean_exit_writes(self):
        for status in 1, 0:
            with self.assertRaises(SystemExit), kiln.record(self.path):
                scale(samples.make_tuned(), 100)
                sys.exit(status)
            self.assertEqual(self.path.exists(), status == 0)

    def test_whole_processes(self):
        program = f"{samples.__file__.removesuffix('samples.py')}program.py"
        start = (
            f"import kiln, machine, samples, torch; machine.install(); kiln.record('{self.path}')"
        )
        work = "samples.make_tuned()[2,](torch.ones(100), torch.ones(100), 3.0, 100)"
        # At the very end, the stand-in takes the loaded modules for a leak.
        subprocess.run([sys.executable, "-c", f"{start}; {work}"], stderr=subprocess.DEVNULL)
        self.set_environment(KILN_BUNDLE=str(self.path), TRITON_CACHE_DIR=str(self.folder / "new"))
        self.assertEqual(subprocess.check_output([sys.executable, program]), b"Kiln compiled=0\n")


if __name__ == "__main__":
    machine.install()
    machine.main()
