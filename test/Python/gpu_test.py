"""The Python package with real PyTorch and Triton on an NVIDIA GPU. lit does not run this."""

import json
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import kiln


@triton.jit
def scale(source, destination, factor, n, stride, BLOCK: tl.constexpr = 256):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + index * stride, index < n)
    tl.store(destination + index, values * factor, index < n)


@triton.jit
def double_tiles(source, destination):
    row = tl.program_id(0) * 16
    destination.store([row, 0], source.load([row, 0]) * 2)


class Test(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check(self, cases, device="cuda"):
        def run(case):
            flags = json.loads((case / "case.json").read_text())["flags"]
            command = ["kiln", "run", case / "kernel.ttir", "--launch", case / "launch.json"]
            done = subprocess.run(
                [*command, "--check", "--device", device, *flags], capture_output=True, text=True
            )
            return f"{case.name}: {done.stderr}" if done.returncode else ""

        with ThreadPoolExecutor(8) as pool:
            faults = "".join(pool.map(run, cases))
        self.assertFalse(faults, faults)
        self.assertTrue(all(any(case.glob("expected*.npy")) for case in cases))

    def build(self, ir):
        target = "sm_{}{}".format(*torch.cuda.get_device_capability())
        command = [
            "kiln",
            "compile",
            "-",
            "--target",
            target + "a" * (target == "sm_90"),
            "-o",
            "-",
        ]
        (kernel,) = kiln.load(subprocess.check_output(command, input=ir.encode())).values()
        return kernel

    def test_capture_of_views_and_folded_arguments(self):
        x = torch.randn(3000, device="cuda")
        configs = [triton.Config({"BLOCK": size}) for size in (128, 512)]
        tuned = triton.autotune(configs, key=["n"])(scale)
        with kiln.capture(self.folder) as cases:
            for _ in range(2):
                scale[4,](x[2001:], x[3:], 2.5, 999, 1, enable_fp_fusion=False)
            tuned[8,](x, x[2000:], -1.0, 1000, 2)
        scale[1,](x, x, 2.0, 5, 1)
        self.assertEqual(cases, sorted(self.folder.iterdir()))
        self.assertEqual([case.name for case in cases], ["001-scale", "002-scale"])
        facts = json.loads((cases[0] / "case.json").read_text())
        self.assertEqual(facts["folded"], {"stride": 1, "BLOCK": 256})
        self.assertEqual(facts["flags"], ["--no-fma"])
        self.check(cases, "cpu")
        self.check(cases)

    def test_descriptors(self):
        x, y = torch.randn(2, 40, 64, device="cuda")
        views = [TensorDescriptor.from_tensor(tensor, [16, 64]) for tensor in (x, y)]
        with kiln.capture(self.folder) as cases:
            double_tiles[3,](*views)
        self.check(cases)
        y.zero_()
        kernel = self.build((cases[0] / "kernel.ttir").read_text())
        kernel[3](views[0], 40, 64, 64, 1, y, 40, 64, 64, 1)
        self.assertTrue(torch.equal(y, 2 * x))

    def test_capture_of_a_compiled_model(self):
        layer = torch.nn.TransformerEncoderLayer(96, 4, 200, activation="gelu", batch_first=True)
        model = torch.nn.Sequential(torch.nn.Embedding(1003, 96), layer, torch.nn.Linear(96, 1003))
        model.cuda()
        tokens = torch.randint(1003, [6, 50], device="cuda")

        @torch.compile
        def get_loss():
            return torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())

        with kiln.capture(self.folder / "compiling") as cases:
            get_loss().backward()
        with kiln.capture(self.folder / "compiled") as again:
            get_loss().backward()
        print(f"{len(cases)} cases")
        self.assertGreater(len(cases), 10)
        self.assertEqual([case.name for case in cases], [case.name for case in again])
        self.check(cases)

    def test_streams_and_graphs(self):
        types = ["*fp32", "*fp32", "fp32", "i32", "i32"]
        kernel = self.build(kiln.get_ir(scale, dict(zip(scale.arg_names[:5], types, strict=True))))
        x, y = torch.randn(2, 1000, device="cuda")
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            kernel[4](x, y, 3, 1000, 1)
            self.assertTrue(torch.equal(y, 3 * x))

        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            kernel[4](y, y, 2, 1000, 1)
        self.assertTrue(torch.equal(y, 3 * x))
        graph.replay()
        graph.replay()
        self.assertTrue(torch.equal(y, 3 * x * 4))


if __name__ == "__main__":
    unittest.main()
