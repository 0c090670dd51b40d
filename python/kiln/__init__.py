"""Kiln's compiler and runtime, and the ways to them from Triton and PyTorch.

The names in `__all__` are public. The compiler, numpy, Triton and PyTorch are imported only by the
calls that need them.
"""

from typing import TYPE_CHECKING

from kiln import _switch
from kiln._bundle import Bundle, load
from kiln._compile import compile
from kiln._ir import get_ir
from kiln._record import record
from kiln._runtime import Family, Kernel
from kiln._runtime import version as __version__
from kiln._switch import disable, enable
from kiln._types import Argument, Binary, CompileError, Diagnostic, Error, Variant

if TYPE_CHECKING:
    from kiln._capture import capture
else:

    def __getattr__(name: str) -> object:
        if name != "capture":
            raise AttributeError(f"module 'kiln' has no attribute '{name}'")
        from kiln._capture import capture

        return capture


__all__ = [
    "Argument",
    "Binary",
    "Bundle",
    "CompileError",
    "Diagnostic",
    "Error",
    "Family",
    "Kernel",
    "Variant",
    "__version__",
    "capture",
    "compile",
    "disable",
    "enable",
    "get_ir",
    "load",
    "record",
]

_switch.start()
