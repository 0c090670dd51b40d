"""kiln.compile, the `kiln` command of the package, and the tools that both find in wheels."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kiln

SAXPY = Path(__file__).parents[2] / "examples/saxpy/saxpy.ttir"
SOURCE = SAXPY.read_text()


def write_program(path, commands):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)
    return path


class Compile(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_flags_are_the_commands(self):
        flags = {"num_warps": 2, "no_fma": True, "pdl": False, "num_stages": None}
        bundle = kiln.compile(SOURCE, ["sm_80", "gfx942"], filename=SAXPY, **flags)
        arguments = ["compile", SAXPY, "--target=sm_80,gfx942", "--num-warps=2", "--no-fma", "-o=-"]
        for command in ["kiln"], [sys.executable, "-m", "kiln"]:
            self.assertEqual(subprocess.check_output([*command, *arguments]), bundle)
        self.assertIn(b".entry saxpy", kiln.compile(SOURCE.encode(), "sm_80", emit="ptx"))

    def test_facts(self):
        kernel = kiln.load(kiln.compile(SOURCE, "sm_80,gfx942", num_warps=2))["saxpy"]
        kinds = [(each.target, each.kind) for each in kernel.binaries]
        self.assertEqual(kinds, [("sm_80", "cubin"), ("sm_80", "ptx"), ("gfx942", "hsaco")])
        self.assertEqual({each.target for each in kernel.variants}, {"sm_80", "gfx942"})
        for variant in kernel.variants:
            self.assertEqual((variant.warps, variant.spill_bytes, variant.shared_bytes), (2, 0, 0))
            self.assertIn(variant.registers, range(1, 256))
        self.assertIn(f".entry {kernel.variants[0].entry}(".encode(), kernel.binaries[1].data)
        softmax = (SAXPY.parents[1] / "softmax/softmax.ttir").read_text()
        kernel = kiln.load(kiln.compile(softmax, "sm_80", num_warps=4))["summarize"]
        self.assertGreater(kernel.variants[0].shared_bytes, 0)

    def test_refusals(self):
        with self.assertRaisesRegex(kiln.CompileError, r"^k.ttir:2:3: error: .*'bad'") as caught:
            kiln.compile("tt.func public @k() {\n  bad\n}", "sm_80", filename="k.ttir")
        with self.assertRaisesRegex(kiln.CompileError, "^<ir>: error: this is not Triton IR"):
            kiln.compile("bad", "sm_80")
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(copy.diagnostics, caught.exception.diagnostics)
        for target, flags, kind, message in [
            ("sm_1", {}, kiln.Error, "sm_1"),
            ("sm_80", {"warps": 4}, kiln.Error, "unknown option 'warps'"),
            ("sm_80", {"num_warps": 3}, kiln.Error, "power of two"),
            ("sm_80", {"name": "a\0b"}, ValueError, "null byte"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                kiln.compile(SOURCE, target, **flags)
        with self.assertRaisesRegex(TypeError, "text or bytes"):
            kiln.compile(SAXPY, "sm_80")

    def test_remarks_and_warnings(self):
        seen = []
        kiln.compile(SOURCE, "sm_80", emit="gpu", remarks=True, on_diagnostic=seen.append)
        self.assertIn("remark", {each.severity for each in seen})
        with self.assertWarnsRegex(UserWarning, "tt.novel"):
            kiln.compile("tt.func public @k() attributes {tt.novel} { tt.return }", "sm_80")

    def test_other_threads_run_meanwhile(self):
        """The assembler ends only when another Python thread has answered it."""
        os.mkfifo(pipe := self.folder / "pipe")
        ptxas = write_program(self.folder / "ptxas", f"timeout 60 cat '{pipe}'; exit 1")
        threading.Thread(target=pipe.write_text, args=["answered"], daemon=True).start()
        with self.assertRaisesRegex(kiln.CompileError, "answered"):
            kiln.compile(SOURCE, "sm_80", ptxas=ptxas)

    def test_threads_get_the_same_bytes(self):
        with ThreadPoolExecutor(4) as pool:
            bundles = set(pool.map(lambda _: kiln.compile(SOURCE, "sm_90a"), range(4)))
        self.assertEqual(len(bundles), 1)

    def test_tools_in_wheels_come_after_flags_and_before_the_system(self):
        def complaint(*flags):
            command = [sys.executable, "-m", "kiln", "compile", SAXPY, "--target=sm_80", "-o=-"]
            path = f"{self.folder}:{os.environ['PYTHONPATH']}"
            environment = os.environ | {"PYTHONPATH": path}
            done = subprocess.run([*command, *flags], env=environment, capture_output=True)
            self.assertEqual(done.returncode, 1)
            return done.stderr.decode()

        write_program(self.folder / "triton/backends/nvidia/bin/ptxas", "echo from Triton; exit 1")
        (self.folder / "triton/__init__.py").write_text("raise SystemExit(2)")
        self.assertIn("from Triton", complaint())
        write_program(self.folder / "nvidia/cu13/bin/ptxas", "echo from NVIDIA; exit 1")
        self.assertIn("from NVIDIA", complaint())
        self.assertIn("cannot find ptxas at 'absent'", complaint("--ptxas=absent"))

    def test_an_import_loads_nothing_large(self):
        script = "import kiln, sys; print(*sys.modules)"
        modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
        self.assertFalse({"kiln._compiler", "numpy", "torch", "triton"} & set(modules))


if __name__ == "__main__":
    unittest.main()
