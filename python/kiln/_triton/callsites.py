"""Reads the source of a launch, to learn how its grid depends on its arguments.

Equal values would prove nothing: a batch size may equal the number of heads by chance.
"""

import ast
import functools
import linecache
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

_SCOPES = ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef


class GridFunction(NamedTuple):
    function: Any
    """Takes the arguments by name, as Triton's do."""
    passed: dict[str, str]
    """The parameter of each of its free variables that the launch passes as it is."""


class _Launch(NamedTuple):
    call: ast.Call
    grid: ast.expr
    scope: ast.AST


def _find_launches(node: ast.AST, scope: ast.AST) -> Iterator[_Launch]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Subscript):
        yield _Launch(node, node.func.slice, scope)
    for child in ast.iter_child_nodes(node):
        yield from _find_launches(child, node if isinstance(node, _SCOPES) else scope)


@functools.lru_cache(maxsize=16)
def _parse(source: str) -> list[_Launch]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # The file has changed since it was imported.
        return []
    return list(_find_launches(tree, tree))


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


def _find_stores(scope: ast.AST, name: str) -> list[ast.AST]:
    def stores(node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id == name and not isinstance(node.ctx, ast.Load)
        return isinstance(node, ast.arg) and node.arg == name

    return list(filter(stores, ast.walk(scope)))


def _find_sizes(launch: _Launch) -> ast.Tuple | None:
    """The tuple that is the grid, if its variables are at the launch what they were there."""
    if not isinstance(launch.grid, ast.Name):
        return launch.grid if isinstance(launch.grid, ast.Tuple) else None
    stores = _find_stores(launch.scope, launch.grid.id)
    for node in ast.walk(launch.scope):
        if isinstance(node, ast.Assign) and node.targets == stores:
            names = {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
            changes: list[Any] = [s for name in names for s in _find_stores(launch.scope, name)]
            is_stable = all(change.lineno < node.lineno for change in changes)
            return node.value if is_stable and isinstance(node.value, ast.Tuple) else None
    return None


def _read_tuple(launch: _Launch, caller: Any, parameters: Any) -> GridFunction | None:
    if (sizes := _find_sizes(launch)) is None:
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
