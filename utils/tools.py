"""Runs Kiln's programs: those in build/bin, or else those on the PATH."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))

T = TypeVar("T")
R = TypeVar("R")


class ToolError(Exception):
    """A program is missing, failed or hung."""


def find(program: str) -> str:
    """The path of one of Kiln's programs. KILN_BIN names another folder than build/bin."""
    folder = os.environ.get("KILN_BIN", ROOT / "build" / "bin")
    path = shutil.which(program, path=folder) or shutil.which(program)
    if not path:
        raise ToolError(f"{program} is neither in {folder} nor on the PATH")
    return path


def run(
    program: str,
    *arguments: object,
    timeout: float = 120,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Runs a program, with `environment` added to this one's, and returns its standard output."""
    command = [find(program), *map(str, arguments)]
    try:
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
            env={**os.environ, **(environment or {})},
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{program} did not finish in {timeout} s") from None
    if done.returncode:
        # Remarks and warnings may come before the error.
        errors = done.stderr[done.stderr.rfind("\n", 0, done.stderr.find("error:") + 1) + 1 :]
        raise ToolError(f"{program} exited with {done.returncode}: {errors.strip()[:400]}")
    return done.stdout


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Maps a function that mostly waits for a program over all cores."""
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, items))
