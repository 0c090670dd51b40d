"""kiln-c/Compiler.h, and the `kiln` command. Flags are the command's, without their dashes."""

from kiln._types import Diagnostic

def compile(
    sources: tuple[bytes, ...], filename: bytes, flags: list[tuple[bytes, bytes]]
) -> tuple[bytes | None, list[Diagnostic]]:
    """Gives None after an error. Other threads run meanwhile."""

def run_command(arguments: list[bytes], defaults: list[tuple[bytes, bytes]]) -> int:
    """Gives the exit status. It takes over the process's signals, and runs once."""
