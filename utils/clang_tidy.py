"""Runs clang-tidy on each source file of a finished build, unless it has passed as it is.

A pass is remembered under a hash of clang-tidy's version and configuration, the compile command,
and the source with the project's headers that it includes. The checkout's path is left out, so
all clones on a machine share the cache.
"""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from utils.tools import ROOT, in_parallel

CLANG_TIDY = "clang-tidy-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kiln", "clang-tidy")

# These look at a node's parents or at every declaration, and so load all of MLIR's precompiled
# header, which makes a file take five times as long.
COSTLY_WITH_MLIR = [
    "bugprone-integer-division",
    "bugprone-swapped-arguments",
    "bugprone-undelegated-constructor",
    "bugprone-unused-raii",
    "bugprone-use-after-move",
    "misc-redundant-expression",
    "modernize-use-using",
    "readability-container-size-empty",
    "readability-identifier-naming",
    "readability-misleading-indentation",
]


@dataclass
class Unit:
    source: Path
    command: str
    inputs: list[Path]
    skipped_checks: str


def project_inputs(build: Path) -> dict[Path, list[Path]]:
    """Maps each source to the files under ROOT that Ninja saw it read."""
    log = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    inputs = {}
    for record in log.split("\n\n"):
        paths = [os.path.normpath(os.path.join(build, s.strip())) for s in record.splitlines()[1:]]
        # What CMake makes for a precompiled header holds the checkout's path.
        ours = [Path(p) for p in paths if p.startswith(f"{ROOT}/") and "/cmake_pch." not in p]
        for source in ours:
            if source.suffix in (".c", ".cpp"):
                inputs[source] = sorted(set(ours))
    return inputs


def find_units(build: Path, thorough: bool) -> list[Unit]:
    inputs = project_inputs(build)
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        # Generated sources and nanobind's are not the project's.
        if source.is_relative_to(build) or "site-packages" in source.parts:
            continue
        if source not in inputs:
            sys.exit(f"error: {source} is not built")
        is_costly = "-include-pch" in entry["command"] and not thorough
        skipped = ",".join(f"-{check}" for check in COSTLY_WITH_MLIR if is_costly)
        units.append(Unit(source, entry["command"], inputs[source], skipped))
    return units


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def marker(unit: Unit, version: bytes) -> Path:
    """The file whose presence says that `unit` has passed."""
    flags = unit.skipped_checks + unit.command.replace(str(ROOT), "")
    key = hashlib.sha256(version + flags.encode())
    configurations = [folder / ".clang-tidy" for folder in unit.source.parents]
    for path in [*filter(Path.exists, configurations), *unit.inputs]:
        key.update(digest(path))
    return CACHE / key.hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--thorough", action="store_true", help="run the costly checks everywhere")
    options = parser.parse_args()
    build = options.build.resolve()

    CACHE.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([CLANG_TIDY, "--version"])
    units = find_units(build, options.thorough)
    stale = [unit for unit in units if not marker(unit, version).exists()]

    def passes(unit: Unit) -> bool:
        command = [CLANG_TIDY, "--quiet", "-p", str(build), str(unit.source)]
        command.append(f"--checks={unit.skipped_checks}")
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stdout or done.stderr, end="", flush=True)
        else:
            marker(unit, version).touch()
        return done.returncode == 0

    failures = in_parallel(passes, stale).count(False)
    print(f"{len(units)} files: {len(stale)} checked, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
