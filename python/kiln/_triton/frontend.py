"""Runs Triton's front end alone, for any chip."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend
from triton.compiler import make_backend
from triton.runtime import driver

from kiln._patches import Patches
from kiln._runtime import describe_chip

_lock = threading.RLock()


def optimize_ir(module: Any, options: Any) -> Any:
    """Triton's first stage, as for compute capability 90. That keeps descriptors as they are."""
    return CUDABackend.make_ttir(module, {}, options, 90)


def knows(chip: str) -> bool:
    """Whether Triton has a back end for it."""
    return chip.startswith(("sm_", "gfx"))


def get_target(chip: str) -> Any:
    """Triton's name for a chip. One that it does not know takes an H100's IR."""
    name, subgroup_size = describe_chip(os.fsencode(chip))
    if generic := re.fullmatch(r"(gfx\d+)-(?:(\d)-)?generic", name):
        name = f"{generic[1]}{generic[2] or 0}0"  # Its first chip.
    if name.startswith("gfx"):
        return GPUTarget("hip", name, subgroup_size)
    return GPUTarget("cuda", int(name.removeprefix("sm_").rstrip("af")) if knows(name) else 90, 32)


def parse_options(target: Any, options: Mapping[str, Any]) -> Any:
    return make_backend(target).parse_options(dict(options))


class _Driver:
    """Shows one thread another chip."""

    def __init__(self, target: Any) -> None:
        self._target, self._thread, self._real = target, threading.get_ident(), driver._active

    def __getattr__(self, name: str) -> Any:
        if name == "get_current_target" and threading.get_ident() == self._thread:
            return lambda: self._target
        return getattr(self._real or driver.default, name)


@contextlib.contextmanager
def _pretending(target: Any) -> Iterator[None]:
    """A kernel's `tl.target_info` asks the driver."""
    with _lock, Patches() as patches:
        patches.set(driver, "_active", _Driver(target))
        yield


def make_ir(source: Any, target: Any, options: Any, *, knows_target: bool = True) -> str:
    backend, context = make_backend(target), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    generators = backend.get_codegen_implementation(options)
    with _pretending(target) if knows_target else contextlib.nullcontext():
        module = source.make_ir(target, options, generators, backend.get_module_map(), context)
    return str(optimize_ir(module, options))
