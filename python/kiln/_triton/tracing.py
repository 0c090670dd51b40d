"""What grids, heuristics and pruning compute from a kernel's arguments, as a plan's expressions."""

import dataclasses
import dis
import functools
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import triton

from kiln import _symbolic
from kiln._symbolic import Path, Symbol, Unknown, explore, get_text, get_value

_HELPERS = {"cdiv": _symbolic.ceildiv, "next_power_of_2": _symbolic.next_power_of_2}
_BUILTINS = {choose.__name__: _symbolic.without_branches(choose) for choose in (min, max)}


class _Triton(types.SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        return getattr(triton, name)


_STAND_INS = {id(getattr(triton, name)): helper for name, helper in _HELPERS.items()}
_STAND_INS[id(triton)] = _Triton(**_HELPERS)  # type: ignore[assignment]


@dataclasses.dataclass(frozen=True)
class Scope:
    """A call's values by their parameters' names, as far as a launch plan knows them."""

    values: Mapping[str, Any]
    """An `Unknown` stands for each that is neither a constant nor an integer."""
    integers: Mapping[str, int]
    """Their positions among the IR's arguments."""

    def bind(self, path: Path) -> dict[str, Any]:
        symbols = {
            name: Symbol(path, f"arg({index})", self.values[name])
            for name, index in self.integers.items()
        }
        return {**self.values, **symbols}

    def with_constants(self, constants: Mapping[str, Any]) -> "Scope":
        return Scope({**self.values, **constants}, self.integers)


def _find_globals(code: types.CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _find_globals(constant)


def _rebuild(function: Any, replace: Callable[[str, Any], Any] = lambda _, value: value) -> Any:
    """A copy of `function` that knows symbols, and finds its free variables through `replace`."""
    if not isinstance(function, types.FunctionType):
        return function

    def get(name: str, value: Any) -> Any:
        return _STAND_INS.get(id(value)) or replace(name, value)

    code, outer = function.__code__, function.__globals__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(types.CellType(get(name, cell.cell_contents)) for name, cell in cells)
    scope = {name: get(name, outer[name]) for name in _find_globals(code) if name in outer}
    copy = types.FunctionType(code, _BUILTINS | scope, None, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def evaluate(heuristic: Any, values: Mapping[str, Any]) -> Any:
    result = _rebuild(heuristic)(dict(values))
    if isinstance(result, Unknown):
        raise TypeError("a launch plan does not know this value")
    return result.pin() if isinstance(result, Symbol) else result


class Outcome(NamedTuple):
    constants: dict[str, Any]
    guard: str


def trace_heuristics(heuristics: Mapping[str, Any], scope: Scope) -> list[Outcome]:
    """The constants that `heuristics` may give, first those of this call.

    One that a plan cannot compute is left out, so that callers give it.
    """

    def apply(names: Sequence[str], path: Path) -> dict[str, Any]:
        values = scope.bind(path)
        for name in names:
            values[name] = evaluate(heuristics[name], values)
        return {name: values[name] for name in names}

    names: list[str] = []
    for name in heuristics:
        _, constants = next(explore(functools.partial(apply, [*names, name])))
        if constants is not None and constants[name] == scope.values[name]:
            names.append(name)

    outcomes: dict[str, Outcome] = {}
    for path, constants in explore(functools.partial(apply, names)):
        if constants is not None:
            known = outcomes.get(repr(constants))
            guard = f"{known.guard} || {path.guard}" if known else path.guard
            outcomes[repr(constants)] = Outcome(constants, guard)
    return list(outcomes.values())


def trace_pruning(tuner: Any, positional: Sequence[str], keywords: Any, scope: Scope) -> str:
    """A guard under which the tuner's own pruning keeps the configurations that it did."""
    if not tuner.early_config_prune or len(tuner.configs) == 1:
        return "1"

    def prune(path: Path) -> Any:
        values = scope.bind(path)
        named = {name: values.get(name, value) for name, value in keywords.items()}
        arguments = {name: values[name] for name in positional}
        return list(_rebuild(tuner.early_config_prune)(list(tuner.configs), arguments, **named))

    path, kept = next(explore(prune))
    if kept is None or tuner.best_config not in kept:
        # The tuner itself prunes once for each key.
        path = Path()
        for name, value in scope.bind(path).items():
            if name in tuner.keys and isinstance(value, Symbol):
                value.pin()
    return path.guard


@dataclasses.dataclass(frozen=True)
class Grid:
    sizes: tuple[str, ...]
    inputs: tuple[str, ...]
    """The function's own integers, as the `arg`s that follow the IR's."""
    values: tuple[int, ...] = dataclasses.field(compare=False)
    """The sizes for this call."""


def pad(sizes: Sequence[Any]) -> tuple[Any, ...]:
    return (*sizes, 1, 1)[:3]


def _is_code(value: Any) -> bool:
    if isinstance(value, types.FunctionType):
        return not value.__closure__
    return isinstance(value, types.ModuleType | types.BuiltinFunctionType | type)


def trace_grid(
    grid: Any, scope: Scope, passed: Mapping[str, str] | None = None, count: int = 0
) -> Grid | None:
    """Nothing if a plan cannot compute it.

    With `passed`, from `read_call`, the function's other free variables may change
    from call to call. Its integers then become inputs, after the IR's `count` arguments.
    """
    if not isinstance(grid, types.FunctionType) or grid.__defaults__ or grid.__kwdefaults__:
        return None
    inputs: dict[str, int] = {}

    def run(path: Path) -> list[tuple[str, int]]:
        values = scope.bind(path)

        def replace(name: str, value: Any) -> Any:
            if passed is None or _is_code(value):
                return value
            if name in passed:
                return values[passed[name]]
            if not isinstance(value, int):
                raise TypeError(f"a launch plan does not know '{name}'")
            return Symbol(path, f"arg({inputs.setdefault(name, count + len(inputs))})", value)

        sizes = pad(_rebuild(grid, replace)(values))
        return [(get_text(size), get_value(size)) for size in sizes]

    paths = []
    for path, sizes in explore(run):
        if sizes is None or path.pins:
            return None
        paths.append((path.guard, sizes))

    def select(axis: int) -> str:
        if len({sizes[axis][0] for _, sizes in paths}) == 1:
            return paths[0][1][axis][0]
        return " + ".join(f"({guard}) * {sizes[axis][0]}" for guard, sizes in paths)

    names = tuple(f"grid_{name}" if name in scope.values else name for name in inputs)
    return Grid(tuple(map(select, range(3))), names, tuple(value for _, value in paths[0][1]))
