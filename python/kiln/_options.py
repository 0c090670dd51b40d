"""What Triton's options mean to Kiln."""

import functools
from collections.abc import Mapping
from typing import Any

import kiln

# The options that Triton's IR omits, and that change what a kernel does.
FLAGS = [
    ("enable_fp_fusion", False, "no-fma"),
    ("enable_reflect_ftz", False, "no-ftz"),
    ("launch_pdl", True, "pdl"),
    ("launch_cooperative_grid", True, "cooperative"),
]
# Kiln makes these choices itself.
SCHEDULING_OPTIONS = frozenset(
    {"num_warps", "num_stages", "num_ctas", "maxnreg"}  # For any chip.
    | {"waves_per_eu", "matrix_instr_nonkdim", "kpack", "schedule_hint"}  # For AMD's.
)


def get_flags(options: Mapping[str, Any]) -> list[str]:
    """The flags with which Kiln keeps the meaning that Triton's options gave the kernel."""
    return [flag for option, value, flag in FLAGS if options.get(option) == value]


def get_chip(architecture: str) -> str:
    """Like Triton, this takes the instructions that only one of NVIDIA's chips has."""
    if not architecture.startswith("sm"):
        return architecture
    capability = int(architecture.removeprefix("sm"))
    return f"sm_{capability}{'a' if capability >= 90 else ''}"


# Triton compiles anew for other warps or stages, but the IR is the same.
@functools.lru_cache(maxsize=64)
def _compile(ir: str, chip: str, flags: tuple[str, ...], num_warps: int | None = None) -> bytes:
    switches: dict[str, Any] = {flag.replace("-", "_"): True for flag in flags}
    # Warnings name Triton's advice on scheduling, which Kiln has no use for.
    return kiln.compile(ir, chip, num_warps=num_warps, on_diagnostic=lambda _: None, **switches)


def compile_for_triton(ir: str, options: Mapping[str, Any], chip: str | None = None) -> bytes:
    """A bundle that does what Triton's code would, with these options."""
    request = ir, chip or get_chip(options["arch"]), tuple(get_flags(options))
    try:
        return _compile(*request)
    except kiln.CompileError as error:
        # Inline assembly that reads thread ids was written for one size of block.
        if "--num-warps" not in str(error):
            raise
    return _compile(*request, options["num_warps"])
