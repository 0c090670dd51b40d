"""Compiles in this process."""

import functools
import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence

from kiln._tools import find_tools
from kiln._types import CompileError, Diagnostic

Flag = bool | int | str | os.PathLike[str] | list[str] | tuple[str, ...] | None


def _encode(value: bool | int | str | os.PathLike[str]) -> bytes:
    return str(value).lower().encode() if isinstance(value, int) else os.fsencode(value)


def encode_flags(flags: Mapping[str, Flag]) -> list[tuple[bytes, bytes]]:
    """As the extension module takes them, with the tools in other wheels as defaults."""
    return [
        (name.replace("_", "-").encode(), _encode(value))
        for name, values in [*find_tools().items(), *flags.items()]
        if values is not None
        for value in (values if isinstance(values, list | tuple) else [values])
    ]


def _show(diagnostic: Diagnostic) -> None:
    if diagnostic.severity == "warning":
        warnings.warn(str(diagnostic), stacklevel=3)
    else:
        print(diagnostic, file=sys.stderr)


def compile(
    ir: str | bytes | Sequence[str | bytes],
    target: str | Sequence[str] | None = None,
    *,
    filename: str | os.PathLike[str] = "<ir>",
    on_diagnostic: Callable[[Diagnostic], object] = _show,
    **flags: Flag,
) -> bytes:
    """A bundle's bytes, or the form that `emit` names. Any number of threads may compile at once.

    `ir` is IR or a bundle, or a list of them. `flags` are those of `kiln compile`, as in
    `num_warps=4` and `no_fma=True`, and a list repeats one. A refusal raises `CompileError`.
    Otherwise `on_diagnostic` gets each warning, remark and note.
    """
    from kiln import _compiler

    sources = []
    for source in ir if isinstance(ir, list | tuple) else [ir]:
        if not isinstance(source, str | bytes):
            raise TypeError(f"the IR is text or bytes, not {type(source).__name__}")
        sources.append(source.encode() if isinstance(source, str) else source)
    flags["target"] = target if target is None or isinstance(target, str) else ",".join(target)
    output, diagnostics = _compiler.compile(
        tuple(sources), os.fsencode(filename), encode_flags(flags)
    )
    if output is None:
        raise CompileError(diagnostics)
    for diagnostic in diagnostics:
        on_diagnostic(diagnostic)
    return output


@functools.cache
def get_fingerprint() -> str:
    """Changes with the compiler and the wheels' ptxas, but not with the folder or the machine."""
    with open(os.path.join(os.path.dirname(__file__), "_compiler.sha256")) as file:
        digest = file.read().split()[0]
    tools = find_tools()
    sizes = [os.path.getsize(tools[flag]) for flag in ("ptxas", "libdevice") if flag in tools]
    return "-".join([digest, *map(str, sizes)])
