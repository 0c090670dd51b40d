"""An installed wheel, with NVIDIA's wheels beside it. utils/check_wheel.sh runs this."""

import subprocess
import sys
import unittest
from importlib import metadata
from pathlib import Path

import kiln
from kiln._compile import get_fingerprint
from kiln._tools import find_tools

# The tangent needs libdevice.
SOURCE = """
tt.func public @tangent(%p: !tt.ptr<f32>) {
  %x = tt.load %p : !tt.ptr<f32>
  %y = math.tan %x : f32
  tt.store %p, %y : !tt.ptr<f32>
  tt.return
}
"""


def run(*arguments):
    return subprocess.check_output(["kiln", *arguments], input=SOURCE.encode())


class Installed(unittest.TestCase):
    def test_the_function_and_the_command_agree(self):
        bundle = kiln.compile(SOURCE, target="sm_90a", filename="<stdin>")
        self.assertEqual(kiln.load(bundle)["tangent"].binaries[0].kind, "cubin")
        self.assertEqual(run("compile", "-", "--target=sm_90a", "-o=-"), bundle)

    def test_all_comes_from_the_environment(self):
        for path in kiln.__file__, find_tools()["ptxas"], find_tools()["libdevice"]:
            self.assertTrue(Path(path).is_relative_to(sys.prefix), path)
        kiln.compile(SOURCE, target="sm_80")
        self.assertNotRegex(Path("/proc/self/maps").read_text(), "libLLVM|libMLIR|libkiln")

    def test_contents(self):
        names = {file.name for file in metadata.files("kiln")}
        self.assertLessEqual({"py.typed", "_runtime.pyi", "_compiler.pyi", "LICENSE"}, names)
        self.assertEqual("_compiler.abi3.so" in names, sys.version_info >= (3, 12))
        self.assertEqual(metadata.version("kiln"), kiln.__version__)
        self.assertEqual(run("--version").decode(), f"kiln {kiln.__version__}\n")
        self.assertRegex(get_fingerprint(), "^[0-9a-f]{64}-")


if __name__ == "__main__":
    unittest.main()
