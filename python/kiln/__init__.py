"""From Triton and PyTorch to Kiln and back. The names in `__all__` are public.

Triton and PyTorch are imported only by the calls that need them.
"""

from kiln._capture import capture
from kiln._ir import get_ir
from kiln._library import Error
from kiln._runtime import Argument, Bundle, Kernel, load

__all__ = ["Argument", "Bundle", "Error", "Kernel", "capture", "get_ir", "load"]
