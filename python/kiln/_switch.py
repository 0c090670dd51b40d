"""Turns Triton and torch.compile over to Kiln, and back."""

import os
import re
import sys
import threading
import warnings

from kiln._patches import Patches
from kiln._settings import Refusal, is_set, raise_if_strict

# The first and the last release whose insides the adapters know.
_RELEASES = {"triton": ((3, 6), (3, 9)), "torch": ((2, 10), (2, 16))}

_lock = threading.RLock()
_startup = Patches()
_patches: Patches | None = None


def _find_version(package: str) -> str | None:
    import importlib.metadata

    if version := getattr(sys.modules.get(package), "__version__", None):
        return str(version)
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _check_releases() -> None:
    for package, (first, last) in _RELEASES.items():
        version = _find_version(package)
        if version and not first <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= last:
            supported = " and ".join(
                "{} {}.{} to {}.{}".format(name, *start, *end)
                for name, (start, end) in _RELEASES.items()
            )
            raise Refusal(f"Kiln works with {supported}, but this is {package} {version}")


def _is_wanted() -> bool:
    return is_set("KILN") if os.environ.get("KILN") else bool(os.environ.get("KILN_BUNDLE"))


def is_on() -> bool:
    return _patches is not None


def import_triton() -> None:
    """Comes before any adapter is imported: this may turn the switch on, which needs them whole."""
    import triton  # noqa: F401


def _turn_on() -> None:
    global _patches
    from kiln import _inductor, _triton

    with Patches() as patches:
        _triton.switch(patches)
        _inductor.switch(patches)
        _patches = patches.pop_all()


def enable() -> None:
    """From now on, Kiln compiles and launches the kernels of Triton and torch.compile.

    This holds for all threads, and for processes that start later. What torch.compile has compiled
    is compiled again at its next call.
    """
    import_triton()
    with _lock:
        _check_releases()
        if _patches is None and not os.environ.get("KILN_COMPARE"):
            from kiln import _inductor

            _turn_on()
            os.environ["KILN"] = "1"
            _inductor.forget_compilations()


def disable() -> None:
    """Undoes `enable`, or KILN=1."""
    global _patches
    with _lock:
        os.environ.pop("KILN", None)
        if _is_wanted():
            os.environ["KILN"] = "0"
        if _patches is not None:
            from kiln import _inductor

            _patches.close()
            _patches = None
            _inductor.forget_compilations()


def _follow_environment(_triton: object) -> None:
    path = os.environ.get("KILN_COMPARE")
    if not path and not _is_wanted():
        return
    try:
        _check_releases()
    except Refusal as refusal:
        raise_if_strict(refusal)
        warnings.warn(f"{refusal}, so Kiln stays off", RuntimeWarning, stacklevel=1)
        return
    if path:
        from kiln._compare import compare_until_exit

        compare_until_exit(path)
    else:
        _turn_on()


def start() -> None:
    """Obeys KILN, KILN_BUNDLE and KILN_COMPARE once Triton is imported."""
    if _is_wanted() or os.environ.get("KILN_COMPARE"):
        _startup.when_imported("triton", _follow_environment)
