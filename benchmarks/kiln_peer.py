"""Launches a bundle's kernel on PyTorch's tensors, through Launcher.cpp."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path

import torch

from utils import tools
from utils.cases import Case


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(tools.find("kiln-launch")).with_name("libkiln-bench.so")))
    library.openLauncher.restype = library.launch.restype = ctypes.c_char_p
    return library


def _check(message: bytes | None) -> None:
    if message:
        raise tools.ToolError(message.decode(errors="replace"))


def _as_integer(argument: object) -> int:
    if isinstance(argument, torch.Tensor):
        return int(argument.data_ptr())
    return argument if isinstance(argument, int) else 0


def launcher(case: Case, bundle: Path) -> Callable[..., None]:
    """A function that launches the kernel on the arguments it is given."""
    handle, name = ctypes.c_void_p(), case.launch.get("kernel", "")
    _check(_library().openLauncher(bytes(bundle), name.encode(), ctypes.byref(handle)))
    grid = (ctypes.c_uint32 * 3)(*(*case.launch["grid"], 1, 1)[:3])

    # Hundreds of arguments take longer to pack than their kernel takes to run.
    @functools.lru_cache(maxsize=1)
    def pack(*arguments: object) -> tuple[object, ...]:
        count = len(arguments)
        integers = (ctypes.c_uint64 * count)(*map(_as_integer, arguments))
        numbers = (argument if isinstance(argument, int | float) else 0 for argument in arguments)
        return ctypes.c_size_t(count), integers, (ctypes.c_double * count)(*numbers)

    def launch(*arguments: object) -> None:
        _check(_library().launch(handle, grid, *pack(*arguments)))

    return launch
