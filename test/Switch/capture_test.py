"""get_ir and capture."""

import json
import subprocess

import machine
import numpy as np
import samples
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import kiln


@triton.jit
def scale(buffers, factor, n, stride, BLOCK: tl.constexpr = 64):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(buffers[0] + index * stride, index < n)
    tl.store(buffers[1] + index, values * factor, index < n)


@triton.jit
def fill(x, n, value, BLOCK: tl.constexpr = 64):
    index = tl.arange(0, BLOCK)
    tl.store(x + index, value, index < n)


class Test(machine.TestCase):
    def test_ir_keeps_sizes_dynamic(self):
        ir = kiln.get_ir(fill, {"x": "*fp32:16", "n": "i32", "value": 2.5})
        self.assertRegex(ir, r"@fill\(%x: !tt.ptr<f32> {tt.divisibility = 16[^,]*, %n: i32 loc")
        launch = self.folder / "launch.json"
        launch.write_text('{"grid": [1], "args": [{"dtype": "f32", "count": 3}, 2]}')
        command = ["kiln", "run", "-", "--launch", launch, "--device", "cpu"]
        self.assertIn("2.5 2.5 0", subprocess.check_output(command, input=ir, text=True))

    def test_bad_signatures(self):
        good = {"x": "*fp32", "n": "i32", "value": "fp32"}
        for signature, message in [
            ({"x": "*fp32"}, "lacks fill's parameter 'n'"),
            (good | {"y": 1}, "no parameter 'y'"),
            (good | {"n": "i32:3"}, "a power of two"),
            (good | {"n": "int"}, "'n'.*'int'"),
        ]:
            with self.subTest(message), self.assertRaisesRegex((TypeError, ValueError), message):
                kiln.get_ir(fill, signature)

    def test_capture(self):
        x = torch.randn(300)
        with kiln.capture(self.folder / "cases") as cases:
            for _ in range(2):
                scale[2,]((x[201:], x[3:]), 2.5, 99, 1, enable_fp_fusion=False)
        with kiln.capture(self.folder / "cases") as more:
            scale[1,]((x, torch.zeros(50)), -1.0, 50, 2)
        scale[1,]((x, x), 2.0, 5, 1)
        self.assertEqual(cases + more, sorted((self.folder / "cases").iterdir()))
        self.assertEqual([case.name for case in cases + more], ["001-scale", "002-scale"])
        facts = json.loads((cases[0] / "case.json").read_text())
        self.assertEqual(facts["folded"], {"stride": 1, "BLOCK": 64})
        self.assertEqual(facts["flags"], ["--no-fma"])
        for case in cases + more:
            self.assertEqual(len(list(case.glob("expected*.npy"))), 1)
            command = ["kiln", "run", "kernel.ttir", "--launch", "launch.json", "--device", "cpu"]
            subprocess.run([*command, "--check"], cwd=case, check=True)

    def test_outputs_that_already_hold_their_results(self):
        x, y = torch.randn(50), torch.zeros(50)
        y.copy_(x * 3)
        with kiln.capture(self.folder / "cases") as cases:
            scale[1,]((x, y), 3.0, 50, 1)
        self.assertEqual([path.name for path in cases[0].glob("expected*")], ["expected1.npy"])

    def test_trials_leave_no_results(self):
        configs = [triton.Config({"BLOCK": size}) for size in (64, 128)]
        tuned = triton.autotune(configs, key=[], do_bench=lambda run, **_: (run(), [1])[1])(scale)
        with kiln.capture(self.folder / "cases") as cases:
            tuned[1,]((torch.ones(50), torch.zeros(50)), 3.0, 50, 1)
        self.assertEqual(len(cases), 1)
        self.assertEqual(np.load(cases[0] / "arg1.npy").max(), 0)
        self.assertEqual(np.load(cases[0] / "expected1.npy").min(), 3)

    def test_descriptors_that_triton_has_made_pointers(self):
        self.use_chip(machine.A100)
        x, y = torch.randn(2, 8, 16)
        views = [
            TensorDescriptor.from_tensor(
                triton.reinterpret(each.view(torch.int32), tl.float32), [8, 16]
            )
            for each in (x, y)
        ]
        with kiln.capture(self.folder / "cases") as cases:
            samples.make_tiles()[1,](*views)
        self.assert_equal(y, 2 * x)
        command = ["kiln", "run", "kernel.ttir", "--launch", "launch.json", "--device", "cpu"]
        subprocess.run([*command, "--check"], cwd=cases[0], check=True)


if __name__ == "__main__":
    machine.install()
    machine.main()
