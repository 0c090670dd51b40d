"""What a call of a kernel would run, found without a launch."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from kiln._patches import Patches
from kiln._triton import backend


class Plan(NamedTuple):
    tiles: str
    warps: int
    shared_bytes: int
    blocks: int


def _read_shapes(tiles: str) -> list[list[int]]:
    return [[int(extent) for extent in shape.split("x")] for shape in tiles.split()]


class Preview(NamedTuple):
    plan: Plan
    source_tiles: str

    @property
    def is_retiled(self) -> bool:
        return self.plan.tiles != self.source_tiles

    @property
    def source_extents(self) -> list[int]:
        return [extent for shape in _read_shapes(self.source_tiles) for extent in shape]

    @property
    def distance(self) -> float:
        """How many times re-tiling doubles or halves the largest tile."""
        source, planned = (
            max(map(math.prod, _read_shapes(tiles)), default=1)
            for tiles in (self.source_tiles, self.plan.tiles)
        )
        return abs(math.log2(planned / source))


def bind_parameters(
    function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """The value of each parameter of a @triton.jit function."""
    given = {**dict(zip(function.arg_names, args, strict=False)), **kwargs}
    return {p.name: given.get(p.name, p.default) for p in function.params}


def preview(
    wrapper: Any, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Preview | None:
    """Of `wrapper.run`, which calls `function`. Nothing if Kiln would launch nothing."""
    calls = []
    with Patches() as patches:
        # Heuristics add values on the way, and may set the grid.
        @patches.wrap(function, "run")
        def run(original: Any, /, *args: Any, grid: Any, **kwargs: Any) -> Any:
            kernel = original(*args, grid=grid, **kwargs)
            calls.append((kernel, grid, bind_parameters(function, args, kwargs)))
            return kernel

        wrapper.run(*args, **{**kwargs, "warmup": True})
    if len(calls) != 1:
        return None
    [(kernel, grid, values)] = calls
    if not backend.is_kilns(kernel):
        return None
    kernel._init_handles()
    variant, blocks = kernel._run.preview(
        grid(values) if callable(grid) else grid, *values.values()
    )
    if variant is None:
        return None
    plan = Plan(variant.tiles, variant.warps, variant.shared_bytes, blocks)
    # The last variant takes any launch, and so has the source's own tiles.
    return Preview(plan, backend.get_code(kernel).variants[-1].tiles)
