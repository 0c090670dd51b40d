"""Reads the source of a launch, to learn how its grid depends on its arguments.

Equal values would prove nothing: a batch size may equal the number of heads by chance.
"""

import ast
import functools
import itertools
import linecache
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

_SCOPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef


class GridFunction(NamedTuple):
    function: Any
    """Takes the arguments by name, as Triton's do."""
    passed: dict[str, str]
    """The parameter of each of its free variables that the launch passes as it is."""


class _Launch(NamedTuple):
    call: ast.Call
    grid: ast.expr
    ancestors: Sequence[ast.AST]
    """From the call outwards."""


def _find_launches(node: ast.AST, ancestors: Sequence[ast.AST] = ()) -> Iterator[_Launch]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Subscript):
        yield _Launch(node, node.func.slice, (node, *ancestors))
    for child in ast.iter_child_nodes(node):
        yield from _find_launches(child, (node, *ancestors))


@functools.lru_cache(maxsize=16)
def _parse(source: str) -> list[_Launch]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # The file has changed since it was imported.
        return []
    return list(_find_launches(tree))


def _find_passed(
    call: ast.Call, parameters: Sequence[str], is_shared: Callable[[str], bool]
) -> dict[str, str]:
    given = []
    for parameter, node in zip(parameters, call.args, strict=False):
        if isinstance(node, ast.Starred):
            break
        given.append((parameter, node))
    given += [(keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg]
    passed: dict[str, str] = {}
    for name, node in given:
        # A size may be passed as a stride too.
        if name in parameters and isinstance(node, ast.Name) and is_shared(node.id):
            passed[node.id] = name if name == node.id else passed.get(node.id, name)
    return passed


def _read_function(launch: _Launch, caller: Any, grid: Any, parameters: Any) -> GridFunction:
    code = caller.f_code

    def is_shared(name: str) -> bool:
        if name in grid.__code__.co_freevars:
            return any(constant is grid.__code__ for constant in code.co_consts)
        is_local = name in code.co_varnames + code.co_cellvars + code.co_freevars
        return not is_local and grid.__globals__ is caller.f_globals

    return GridFunction(grid, _find_passed(launch.call, parameters, is_shared))


def _find_names(node: ast.AST, use: Any) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, use)}


def _walk_back(launch: _Launch) -> Iterator[ast.AST]:
    """All that may have run before the launch, latest first, as far as its function's start."""
    for inner, outer in itertools.pairwise(launch.ancestors):
        for block in getattr(outer, "body", None), getattr(outer, "orelse", None):
            if isinstance(block, list) and inner in block:
                yield from reversed(block[: block.index(inner)])
        if isinstance(outer, _SCOPES):
            return
        if isinstance(outer, ast.If):
            yield outer.test
        elif isinstance(outer, ast.With):
            yield from outer.items
        elif not isinstance(outer, ast.Assign | ast.Module):  # Such as a loop.
            yield outer


def _find_sizes(launch: _Launch) -> ast.expr | None:
    """The expression of the grid, if its variables are at the launch what they were there."""
    if not isinstance(launch.grid, ast.Name):
        return launch.grid
    changed: set[str] = set()
    for node in _walk_back(launch):
        changed |= _find_names(node, ast.Store)
        if launch.grid.id in changed:
            match node:
                case ast.Assign([ast.Name()], sizes) if not changed & _find_names(sizes, ast.Load):
                    return sizes
            break
    return None


def _read_tuple(launch: _Launch, caller: Any, parameters: Any) -> GridFunction | None:
    if not isinstance(sizes := _find_sizes(launch), ast.Tuple):
        return None
    code = compile(f"lambda _: {ast.unparse(sizes)}", caller.f_code.co_filename, "eval")
    function = eval(code, {**caller.f_globals, **caller.f_locals})
    return GridFunction(function, _find_passed(launch.call, parameters, lambda name: True))


def read_call(caller: Any, grid: Any, parameters: Sequence[str]) -> GridFunction | None:
    """`grid` as a function, for the `kernel[grid](...)` that the frame `caller` is at."""
    launches = []
    if caller:
        source = "".join(linecache.getlines(caller.f_code.co_filename, caller.f_globals))
        launches = [
            launch
            for launch in _parse(source)
            if launch.call.lineno <= caller.f_lineno <= (launch.call.end_lineno or 0)
        ]
    if not isinstance(grid, types.FunctionType):
        is_known = len(launches) == 1 and isinstance(grid, tuple)
        return _read_tuple(launches[0], caller, parameters) if is_known else None
    if len(launches) != 1:
        return GridFunction(grid, {})
    return _read_function(launches[0], caller, grid, parameters)
