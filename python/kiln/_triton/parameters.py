"""How the parameters of a Triton function become the arguments and the constants of its IR."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from kiln._symbolic import Unknown
from kiln._triton.tracing import Scope


class Leaf(NamedTuple):
    """A parameter, an item of a tuple, or one of the sizes and strides that follow a descriptor."""

    name: str
    path: tuple[int, ...]
    type: str
    """In Triton's spelling."""
    position: int
    """How many of the IR's arguments come before it."""

    @property
    def is_constant(self) -> bool:
        return self.type == "constexpr"

    @property
    def is_integer(self) -> bool:
        return self.type[0] in "iu"


def _spread(name: str, path: tuple[int, ...], kind: Any) -> Iterator[tuple[str, Any, str]]:
    if not isinstance(kind, str):
        for index, item in enumerate(kind):
            yield from _spread(f"{name}_{index}", (*path, index), item)
        return
    yield name, path, kind
    if block := re.match(r"tensordesc<\w+\[(.*?)\]", kind):
        for part, integer in ("shape", "i32"), ("stride", "i64"):
            for axis in range(block[1].count(",") + 1):
                yield f"{name}_{part}_{axis}", (), integer


def get_leaves(source: Any) -> list[Leaf]:
    leaves, position = [], 0
    for name, kind in source.signature.items():
        for facts in _spread(name, (source.fn.arg_names.index(name),), kind):
            leaves.append(Leaf(*facts, position))
            position += not leaves[-1].is_constant
    return leaves


def print_constant(value: Any) -> str:
    """As a bundle holds it."""
    return str(value.value if type(value).__name__ == "constexpr" else value)


def get_scope(source: Any, values: Mapping[str, Any]) -> Scope:
    """What a plan knows of `values`, which has an entry for each of the function's parameters."""
    leaves = {leaf.name: leaf for leaf in get_leaves(source) if len(leaf.path) == 1}
    known, integers = {}, {}
    for name, value in values.items():
        leaf = leaves.get(name)
        if leaf and leaf.is_integer:
            integers[name] = leaf.position
        elif not leaf or not leaf.is_constant:
            facts = "dtype", "element_size"
            value = Unknown(
                **{fact: getattr(value, fact) for fact in facts if hasattr(value, fact)}
            )
        known[name] = value
    return Scope(known, integers)
