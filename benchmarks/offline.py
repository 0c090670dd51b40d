"""Compiles a file of Triton IR with Kiln or with Triton, for a chip that need not be there."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import CompiledKernel

from utils import tools


def count_lanes(chip: str) -> int:
    """Those of a subgroup, on one of NVIDIA's or AMD's chips."""
    return 64 if chip.startswith("gfx9") else 32


def list_variants(file: Path, chip: str, *flags: object) -> list[dict[str, Any]]:
    """As `kiln inspect` describes them. The first is the most specialised."""
    with tempfile.NamedTemporaryFile(suffix=".kiln") as bundle:
        tools.run("kiln", "compile", file, "--target", chip, *flags, "-o", bundle.name)
        (kernel,) = json.loads(tools.run("kiln", "inspect", "--json", bundle.name))["kernels"]
    return list(kernel["targets"][0]["variants"])


def compile_with_triton(file: Path, chip: str, warps: int) -> CompiledKernel:
    text = file.read_text()
    if chip.startswith("gfx"):
        target = GPUTarget("hip", chip, count_lanes(chip))
        # IR that was dumped on NVIDIA's chips names that vendor's math functions.
        text = re.sub(r'"__nv_(\w+)f"', r'"__ocml_\1_f32"', text)
    else:
        target = GPUTarget("cuda", int(re.sub(r"\D", "", chip)), count_lanes(chip))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "kernel.ttir"
        copy.write_text(text)
        return triton.compile(str(copy), target=target, options={"num_warps": warps})
