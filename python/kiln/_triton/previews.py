"""What a call of a kernel would run, found without a launch."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from kiln._triton import backend


class Plan(NamedTuple):
    tiles: str
    warps: int
    shared_bytes: int
    blocks: int


class Preview(NamedTuple):
    plan: Plan
    source_tiles: str

    @property
    def is_retiled(self) -> bool:
        return self.plan.tiles != self.source_tiles


class _Bound(Exception):
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values


def _stop(values: dict[str, Any]) -> NoReturn:
    """As a grid, it gets every parameter's value just before the launch, heuristics' too."""
    raise _Bound(values)


def preview(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Preview | None:
    """`kwargs` are those of `function.run`. Nothing if Kiln would launch nothing."""
    kernel = function.run(*args, **{**kwargs, "warmup": True})
    if not backend.is_kilns(kernel):
        return None
    try:
        function.run(*args, **{**kwargs, "grid": _stop})
    except _Bound as bound:
        values = bound.values
    grid = kwargs["grid"]
    kernel._init_handles()
    variant, blocks = kernel._run.preview(
        grid(values) if callable(grid) else grid, *values.values()
    )
    if variant is None:
        return None
    plan = Plan(variant.tiles, variant.warps, variant.shared_bytes, blocks)
    # The last variant takes any launch, and so has the source's own tiles.
    return Preview(plan, backend.get_code(kernel).variants[-1].tiles)
