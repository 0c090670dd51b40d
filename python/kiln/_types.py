"""The errors that the package raises, and the records that its extension modules fill in."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Argument(NamedTuple):
    name: str
    kind: Literal["pointer", "scalar", "vector", "descriptor"]
    dtype: str
    """Of the scalar or the elements, as "f32"; empty for a pointer to anything."""
    length: int
    """A vector's lanes, or a descriptor's dimensions."""


class Variant(NamedTuple):
    """One of a kernel's entry points. A launch runs its chip's first whose guard holds."""

    target: str
    entry: str
    warps: int
    """0 if a launch gives the block's size."""
    registers: int
    """For each thread; 0 if no assembler has reported them."""
    spill_bytes: int
    """For each thread."""
    shared_bytes: int
    """For each block."""
    tiles: str
    """The shapes that a block loads and stores, as "128x64 64x128 128x128"; may be empty."""


class Binary(NamedTuple):
    target: str
    kind: Literal["cubin", "ptx", "hsaco", "spirv", "zebin"]
    data: bytes


class Diagnostic(NamedTuple):
    severity: Literal["error", "warning", "remark", "note"]
    """A note adds to the diagnostic before it."""
    message: str
    file: str
    """Empty where there is no place."""
    line: int
    """From 1, or 0 where unknown; and so is the column."""
    column: int

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        return ": ".join(filter(None, [place, self.severity, self.message]))


class Error(RuntimeError):
    """Kiln has refused something."""

    __module__ = "kiln"


class CompileError(Error):
    """The compiler has refused a kernel or a flag."""

    __module__ = "kiln"

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))
