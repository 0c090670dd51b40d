"""kiln-c/Runtime.h, through ctypes."""

import ctypes
import functools
import os
import shutil
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

_FILE = "libkiln-runtime.so.1"


class Error(RuntimeError):
    """The runtime is missing, or has refused something."""


class ArgumentInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("type", c_char_p),
        ("length", c_uint32),
        ("divisibility", c_uint64),
        ("min_bytes", c_uint64),
        ("max_bytes", c_uint64),
    )


class KernelInfo(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("argument_count", c_size_t))


class Dim3(ctypes.Structure):
    _fields_ = (("x", c_uint32), ("y", c_uint32), ("z", c_uint32))


class Descriptor(ctypes.Structure):
    _fields_ = (("address", c_void_p), ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)))


_ERROR = c_void_p
# The result's type, then the parameters'.
_FUNCTIONS: dict[str, list[Any]] = {
    "error_message": [c_char_p, c_void_p],
    "error_destroy": [None, c_void_p],
    "bundle_from_memory": [_ERROR, c_char_p, c_size_t, c_void_p],
    "bundle_from_file": [_ERROR, c_char_p, c_void_p],
    "bundle_destroy": [None, c_void_p],
    "bundle_kernel_count": [c_size_t, c_void_p],
    "bundle_kernel": [POINTER(KernelInfo), c_void_p, c_size_t],
    "bundle_argument": [POINTER(ArgumentInfo), c_void_p, c_size_t, c_size_t],
    "device_from_cuda": [_ERROR, c_void_p, c_void_p],
    "device_from_hip": [_ERROR, c_int, c_void_p],
    "module_load": [_ERROR, c_void_p, c_void_p, c_void_p],
    "launch": [_ERROR, c_void_p, c_size_t, c_void_p, Dim3, POINTER(Dim3), c_void_p, c_size_t],
}


def _find() -> str:
    if named := os.environ.get("KILN_RUNTIME_LIBRARY"):
        return named
    if launcher := shutil.which("kiln-launch"):
        prefix = Path(launcher).resolve().parents[1]
        for pattern in f"lib*/{_FILE}", f"lib/*-linux-*/{_FILE}":
            if path := next(prefix.glob(pattern), None):
                return str(path)
    return _FILE


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(_find())
    except OSError as error:
        advice = f"put Kiln's tools on the PATH, or set KILN_RUNTIME_LIBRARY to {_FILE}"
        raise Error(f"{error}; {advice}") from None
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, f"kiln_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


def check(error: int | None) -> None:
    if error:
        message = library().kiln_error_message(error).decode(errors="replace")
        library().kiln_error_destroy(error)
        raise Error(message)


def create(function: Any, *arguments: object) -> c_void_p:
    """Calls a function whose last parameter receives a handle."""
    handle = c_void_p()
    check(function(*arguments, ctypes.byref(handle)))
    return handle
