"""Compiles a kernel for each chip, to the kind of code that needs no vendor's tool."""

import os
import subprocess
import sys
from pathlib import Path

kernel, page = sys.argv[1], Path(sys.argv[2]).read_text()


def compile_for(chip, kind):
    command = ["kiln", "compile", kernel, "--target", chip, "--emit", kind, "-o", os.devnull]
    return subprocess.run(command, capture_output=True, text=True, check=False)


chips = compile_for("none", "llvm").stderr.split("the targets are ")[1].strip().split(", ")
assert len(chips) > 1
for chip in chips:
    assert f"`{chip.rstrip('af')}`" in page or f"`{chip}`" in page, f"the docs lack {chip}"
    kind = "ptx" if chip.startswith("sm_") else "amdgcn" if chip.startswith("gfx") else "spirv"
    result = compile_for(chip, kind)
    assert (result.returncode, result.stderr) == (0, ""), f"{chip}: {result.stderr}"
