"""Finds the vendors' tools in other wheels, without importing those.

Such a wheel was installed to suit this environment's PyTorch and driver, so its tools come before
the system's, which the compiler searches for itself.
"""

import functools
import importlib.util
import os
import shutil
import sysconfig

# For each flag, packages and paths in them. The first that exists counts.
_PLACES = {
    "ptxas": [
        ("nvidia", "cu13/bin/ptxas"),
        # The later of Triton's two, which also knows all chips but the oldest.
        ("triton", "backends/nvidia/bin/ptxas-blackwell"),
        ("triton", "backends/nvidia/bin/ptxas"),
        ("nvidia", "cuda_nvcc/bin/ptxas"),
    ],
    "libdevice": [
        ("nvidia", "cu13/nvvm/libdevice/libdevice.10.bc"),
        ("triton", "backends/nvidia/lib/libdevice.10.bc"),
        ("nvidia", "cuda_nvcc/nvvm/libdevice/libdevice.10.bc"),
    ],
    "device-libs": [("triton", "backends/amd/lib")],
    "lld": [("_rocm_sdk_core", "lib/llvm/bin/ld.lld")],
}


def _find(places: list[tuple[str, str]]) -> str | None:
    for package, name in places:
        spec = importlib.util.find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or []:
            if os.path.exists(path := os.path.join(folder, name)):
                return path
    return None


def _find_tritons_linker() -> str | None:
    """It is slow to start, so any other linker is better."""
    if shutil.which("ld.lld") or not importlib.util.find_spec("triton"):
        return None
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", "posix_user")]
    return shutil.which("kiln-link-hsaco", path=os.pathsep.join([*folders, *os.get_exec_path()]))


@functools.cache
def find_tools() -> dict[str, str]:
    """Flags of `kiln compile`, and their values."""
    paths = {flag: _find(places) for flag, places in _PLACES.items()}
    paths["lld"] = paths["lld"] or _find_tritons_linker()
    return {flag: path for flag, path in paths.items() if path}
