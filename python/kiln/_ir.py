"""Triton IR as text."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

_VALUE = r"%[\w.$-]+"
_READS = re.compile(rf"\s*{_VALUE} = tt\.(descriptor_)?load ")
_DERIVES = re.compile(
    rf"\s*({_VALUE}) = tt\.(addptr|bitcast|broadcast|expand_dims|reshape|splat|trans) "
)


def find_inputs(ir: str, count: int) -> set[int]:
    """Those of the kernel's `count` arguments that it surely does nothing with but load."""
    header, _, body = ir.partition("tt.func public")[2].partition("\n")
    names = re.findall(f"({_VALUE}): ", header)
    uses: dict[str, list[str]] = {}
    for line in body.splitlines():
        for name in re.findall(f"{_VALUE}(?![\\w.$-]| = )", line):
            uses.setdefault(name, []).append(line)

    def is_input(name: str) -> bool:
        reached = [name]
        for line in (line for value in reached for line in uses.get(value, [])):
            if derived := _DERIVES.match(line):
                reached += {derived[1]}.difference(reached)
            elif not _READS.match(line):
                return False
        return True

    return {index for index, name in enumerate(names) if len(names) == count and is_input(name)}


def get_ir(
    function: Any,
    signature: Mapping[str, object],
    *,
    target: str | None = None,
    grid: str | Callable[[dict[str, Any]], Sequence[int]] | None = None,
    debug: bool = False,
) -> str:
    """The Triton IR of `function`, for `kiln compile`. This needs no GPU.

    `signature` gives each parameter a type in Triton's spelling, as "*fp16" or "i32", or a value
    to fold in. A type that ends in ":16" promises a multiple of 16. Nothing else is assumed, so
    a size of 1 or of 1,024 takes the same code. A `tl.constexpr` takes a value, or else that of
    its heuristic, its default, or that of the first configuration.

    Triton's front end runs as it would for the chip `target`. With `grid`, an expression or
    Triton's usual function, callers give none. `debug` keeps `tl.device_assert`.
    """
    from kiln._triton import signatures

    return signatures.get_ir(function, signature, target, grid, debug)
