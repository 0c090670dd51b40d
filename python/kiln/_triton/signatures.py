"""A function's IR for a signature that a user wrote, with what Kiln needs to know of it."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from triton import JITFunction
from triton.compiler import ASTSource
from triton.language import str_to_ty
from triton.runtime import Autotuner, Heuristics

from kiln._symbolic import Unknown
from kiln._triton import frontend, tracing
from kiln._triton.parameters import get_scope, print_constant


def _unwrap(function: Any) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """The function inside, its first configuration's values, and its heuristics."""
    configured: dict[str, Any] = {}
    heuristics: dict[str, Any] = {}
    while not isinstance(function, JITFunction):
        if not hasattr(function, "fn"):
            raise TypeError(f"{function!r} is not a @triton.jit function")
        if isinstance(function, Autotuner):
            configured |= function.configs[0].all_kwargs()
        elif isinstance(function, Heuristics):
            heuristics |= function.values
        function = function.fn
    return function, configured, heuristics


def _complete(function: Any, given: Mapping[str, Any], heuristics: Any) -> dict[str, Any]:
    """`given`, with what defaults and heuristics add."""
    constexprs = {p.name: p for p in function.params if p.is_constexpr}
    defaults = {name: p.default for name, p in constexprs.items() if p.has_default}
    values = {
        name: Unknown() if isinstance(value, str) and name not in constexprs else value
        for name, value in (defaults | dict(given)).items()
    }
    computed = {}
    for name in filter(lambda name: name in constexprs and name not in given, heuristics):
        try:
            computed[name] = values[name] = tracing.evaluate(heuristics[name], values)
        except (TypeError, KeyError) as error:
            if name in defaults:
                continue
            raise TypeError(
                f"the signature lacks {function.__name__}'s parameter '{name}', "
                "whose heuristic needs more than constants"
            ) from error
    return defaults | dict(given) | computed


def _make_source(function: Any, signature: Mapping[str, Any]) -> Any:
    types, constants, hints = {}, {}, {}
    for index, parameter in enumerate(function.params):
        name = parameter.name
        if name not in signature:
            raise TypeError(f"the signature lacks {function.__name__}'s parameter '{name}'")
        entry = signature[name]
        if parameter.is_constexpr or not isinstance(entry, str):
            types[name], constants[name] = "constexpr", entry
            continue
        types[name], colon, multiple = (part.strip() for part in entry.partition(":"))
        try:
            str_to_ty(types[name], None)
        except (KeyError, IndexError):
            raise ValueError(f"'{name}': Triton has no type '{types[name]}'") from None
        if colon and not (multiple.isdecimal() and int(multiple).bit_count() == 1):
            raise ValueError(f"'{name}': a power of two must follow the colon in '{entry}'")
        if colon:
            hints[(index,)] = [["tt.divisibility", int(multiple)]]
    return ASTSource(function, types, constants, hints)


def _quote(text: str) -> str:
    """As a string of MLIR."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%02X" % ord(match[0]), text.encode())
    return f'"{escaped.decode()}"'


def _add_attributes(ir: str, attributes: Mapping[str, list[str]]) -> str:
    start = ir.index("tt.func public")
    end = ir.index(" {\n", start)
    added = ", ".join(
        f"kiln.{name} = [{', '.join(map(_quote, texts))}]"
        for name, texts in attributes.items()
        if texts
    )
    if ir[end - 1] == "}":  # It has attributes already.
        return f"{ir[: end - 1]}, {added}}}{ir[end:]}"
    return f"{ir[:end]} attributes {{{added}}}{ir[end:]}"


def _describe_grid(grid: Any, source: Any, signature: Mapping[str, Any]) -> list[str]:
    if grid is None or isinstance(grid, str):
        return [] if grid is None else [grid]
    # Any value will do for an integer, since every branch is followed.
    values = {n: v if source.signature[n] == "constexpr" else 1009 for n, v in signature.items()}
    traced = tracing.trace_grid(grid, get_scope(source, values))
    if traced is None:
        raise ValueError("the grid is not integer arithmetic on the arguments and constants")
    return [", ".join(traced.sizes)]


def get_ir(wrapped: Any, given: Mapping[str, Any], chip: str | None, grid: Any, debug: bool) -> str:
    function, configured, heuristics = _unwrap(wrapped)
    if unknown := [name for name in given if name not in function.arg_names]:
        raise TypeError(f"{function.__name__} has no parameter '{unknown[0]}'")
    tuned = [p for p in function.params if p.name in configured]
    first = {p.name: p.default if p.has_default else configured[p.name] for p in tuned}
    signature = _complete(function, first | dict(given), heuristics)
    source = _make_source(function, signature)

    # For an H100, Triton keeps most 8-bit floats as they are. Kiln takes its IR to any chip.
    target = frontend.get_target(chip or "sm_90a")
    options = frontend.parse_options(target, {"debug": debug, "sanitize_overflow": False})
    ir = frontend.make_ir(source, target, options, knows_target=chip is not None)

    chosen = first.keys() | (heuristics.keys() - given.keys())
    constants = [name for name, kind in source.signature.items() if kind == "constexpr"]
    texts = {name: f"{name}={print_constant(signature[name])}" for name in constants}
    # IR does not record signedness, so only the origin tells such kernels apart.
    unsigned = [name for name, kind in source.signature.items() if kind.lstrip("*k")[0] == "u"]
    origin = hashlib.sha256(repr([function.cache_key, unsigned]).encode()).hexdigest()[:16]
    attributes = {
        "choices": [texts[name] for name in constants if name in chosen],
        "constants": [texts[name] for name in constants if name not in chosen],
        "grid": _describe_grid(grid, source, signature),
        "origin": [origin],
    }
    return _add_attributes(ir, attributes)
