"""Finds kernels and autotuners' choices in the recorded bundles that KILN_BUNDLE names."""

import functools
import hashlib
import json
import os
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import triton
from triton._C.libtriton import get_cache_invalidating_env_vars

from kiln._options import SCHEDULING_OPTIONS
from kiln._runtime import Recording
from kiln._settings import Refusal, raise_if_strict
from kiln._types import Error

# A source may read its warps. The libraries' paths differ between machines, and Kiln has its own.
_UNREAD_OPTIONS = SCHEDULING_OPTIONS - {"num_warps"} | {"extern_libs"}


def _spell(value: Any) -> Any:
    """Differs for values that give different IR, and holds no address."""
    if isinstance(value, tuple | list):
        return [_spell(item) for item in value]
    if type(value).__name__ == "constexpr":
        return _spell(value.value)
    return getattr(value, "cache_key", None) or repr(value)


def identify(function: Any, *facts: Any) -> str:
    """Changes with the source of `function` and of all that it uses, but not with the machine."""
    facts = triton.__version__, function.cache_key, *facts
    return hashlib.sha256(repr(_spell(facts)).encode()).hexdigest()[:32]


def identify_kernel(source: Any, options: Any, without: str = "") -> str:
    """`without` names a hint to pass over."""
    hints = [(path, *hint) for path, all in source.attrs.items() for hint in all]
    return identify(
        source.fn,
        list(source.signature.items()),
        sorted(source.constants.items()),
        sorted(hint for hint in hints if hint[1] != without),
        sorted(item for item in vars(options).items() if item[0] not in _UNREAD_OPTIONS),
        sorted(get_cache_invalidating_env_vars().items()),
    )


def identify_tuning(tuner: Any, function: Any, values: Mapping[str, Any]) -> str:
    """As Triton's key, which may omit constants under which another choice would not compile."""
    names = {*tuner.keys, *(function.arg_names[index] for index in function.constexprs)}
    given = [(name, values[name]) for name in function.arg_names if name in values]
    facts = [
        (name, str(value.dtype) if hasattr(value, "dtype") else value)
        for name, value in given
        if name in names or hasattr(value, "dtype")
    ]
    return identify(function, facts, sorted(tuner.configs[0].kwargs))


class Code(NamedTuple):
    ir: str
    bundle: bytes


class _Index(NamedTuple):
    kernels: dict[str, list[tuple[Recording, int, str, str]]]
    choices: dict[str, Any]


@functools.cache
def _read(paths: str) -> _Index:
    index = _Index({}, {})
    for path in filter(None, paths.split(os.pathsep)):
        try:
            recording = Recording(os.fsencode(path))
            notes = {place: json.loads(text) for place, text in enumerate(recording.notes) if text}
            if not notes:
                raise Error(f"kiln.record did not write '{path}'")
        except (Error, json.JSONDecodeError) as error:
            raise_if_strict(Refusal(f"KILN_BUNDLE: {error}"))
            warnings.warn(f"KILN_BUNDLE is not used: {error}", RuntimeWarning, stacklevel=1)
            continue
        for place, note in notes.items():
            index.choices.update(note.get("choices", {}))
            for key, chip in note.get("keys", []):
                index.kernels.setdefault(key, []).append((recording, place, chip, note["ir"]))
    return index


def is_active() -> bool:
    return bool(os.environ.get("KILN_BUNDLE"))


def find_choice(key: str) -> Any:
    return _read(os.environ["KILN_BUNDLE"]).choices.get(key)


def find_kernel(source: Any, options: Any) -> Code | None:
    kernels = _read(os.environ["KILN_BUNDLE"]).kernels
    # Only AMD's launches give this hint, and code that was recorded elsewhere does not need it.
    for without in "", "tt.pointer_range":
        for recording, place, chip, ir in kernels.get(
            identify_kernel(source, options, without), []
        ):
            if bundle := recording.extract(place, chip):
                return Code(ir, bundle)
    return None
