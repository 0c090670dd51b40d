"""Turns Python's arithmetic on integers into a launch plan's expressions, by running it.

A `Symbol` has a value, so that the code takes its usual branches, and the expression that gives
it. Whatever a plan cannot compute raises TypeError.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn, TypeVar

_T = TypeVar("_T")
_MOST_PATHS = 16
# A loop may never end on a path that the values do not take.
_MOST_DECISIONS = 10_000
# This keeps within the nesting that a plan allows.
_LONGEST_TEXT = 1_000


class Path:
    """The conditions under which one run takes its branches."""

    def __init__(self, forced: Sequence[bool] = ()) -> None:
        self.forced = forced
        self.branches: dict[str, bool] = {}
        self.pins: list[str] = []
        self.decisions = 0

    def decide(self, condition: str, value: bool) -> bool:
        self.decisions += 1
        if self.decisions > _MOST_DECISIONS:
            raise TypeError("a launch plan has no loops")
        count = len(self.branches)
        taken = self.forced[count] if count < len(self.forced) else value
        return self.branches.setdefault(condition, taken)

    @property
    def guard(self) -> str:
        taken = (text if holds else f"!{text}" for text, holds in self.branches.items())
        return " && ".join([*taken, *self.pins]) or "1"


def get_text(value: Any) -> str:
    if isinstance(value, Symbol):
        return value.text
    if operator.index(value).bit_length() > 63:
        raise TypeError("a launch plan has 64-bit integers")
    return f"({operator.index(value):d})"


def get_value(value: Any) -> Any:
    return value.value if isinstance(value, Symbol) else value


def _combine(form: str, compute: Callable[[int, int], int], a: Any, b: Any) -> "Symbol":
    path = (a if isinstance(a, Symbol) else b).path
    text = form.format(get_text(a), get_text(b))
    if len(text) > _LONGEST_TEXT:
        raise TypeError("the expression is too long for a launch plan")
    return Symbol(path, text, compute(get_value(a), get_value(b)))


def _infix(spelling: str, compute: Callable[[int, int], int]) -> tuple[Any, Any]:
    form = f"({{}} {spelling} {{}})"
    return lambda a, b: _combine(form, compute, a, b), lambda a, b: _combine(form, compute, b, a)


class Symbol:
    """An integer or a boolean that is known only at a launch."""

    def __init__(self, path: Path, text: str, value: int) -> None:
        self.path, self.text, self.value = path, text, value

    __add__, __radd__ = _infix("+", operator.add)
    __sub__, __rsub__ = _infix("-", operator.sub)
    __mul__, __rmul__ = _infix("*", operator.mul)
    __floordiv__, __rfloordiv__ = _infix("/", operator.floordiv)
    __mod__, __rmod__ = _infix("%", operator.mod)
    __lt__ = _infix("<", operator.lt)[0]
    __le__ = _infix("<=", operator.le)[0]
    __gt__ = _infix(">", operator.gt)[0]
    __ge__ = _infix(">=", operator.ge)[0]
    __eq__ = _infix("==", operator.eq)[0]
    __ne__ = _infix("!=", operator.ne)[0]

    def __neg__(self) -> Any:
        return 0 - self

    def __lshift__(self, count: int) -> Any:
        return self * (1 << count)

    def __rshift__(self, count: int) -> Any:
        return self // (1 << count)

    def __truediv__(self, divisor: Any) -> "_Ratio":
        return _Ratio(self, divisor)

    def __rtruediv__(self, dividend: Any) -> "_Ratio":
        return _Ratio(dividend, self)

    def __bool__(self) -> bool:
        # A guard must be 0 or 1, since a grid is multiplied by it.
        condition = self if isinstance(self.value, bool) else self != 0
        return self.path.decide(condition.text, bool(condition.value))

    def __str__(self) -> NoReturn:
        raise TypeError("a launch plan has no text")

    def pin(self) -> int:
        """The value, which the rest of the path then assumes."""
        if isinstance(self.value, bool):
            return bool(self)
        self.path.pins.append((self == self.value).text)
        return self.value


class Unknown:
    """A value of which a launch plan knows no more than the attributes given here."""

    def __init__(self, **known: object) -> None:
        vars(self).update(known)

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("a launch plan does not know this value")

    __bool__ = __eq__ = __ne__ = __getattr__ = __str__ = _refuse


class _Ratio(Unknown):
    """For math.ceil(a / b)."""

    def __init__(self, dividend: Any, divisor: Any) -> None:
        super().__init__(operands=(dividend, divisor))

    def __ceil__(self) -> Any:
        return ceildiv(*vars(self)["operands"])


def _has_symbols(values: Iterable[Any]) -> bool:
    return any(isinstance(value, Symbol) for value in values)


def ceildiv(a: Any, b: Any) -> Any:
    if not _has_symbols([a, b]):
        return (a + b - 1) // b
    return _combine("ceildiv({}, {})", lambda a, b: -(-a // b), a, b)


def next_power_of_2(number: Any) -> int:
    """Assumes that `number` stays between the same two powers."""
    value = get_value(number)
    power = 1 << (value - 1).bit_length() if value > 0 else 0
    if isinstance(number, Symbol):
        number.path.pins += [(number <= power).text, *[(number > power // 2).text] * (power > 0)]
    return power


def without_branches(choose: Callable[..., Any]) -> Callable[..., Any]:
    """`min` or `max` as one expression."""

    def call(*values: Any, **keywords: Any) -> Any:
        if len(values) != 2 or keywords or not _has_symbols(values):
            return choose(*values, **keywords)
        return _combine(f"{choose.__name__}({{}}, {{}})", choose, *values)

    return call


def explore(run: Callable[[Path], _T]) -> Iterator[tuple[Path, _T | None]]:
    """Runs each path through `run`, first the one that the symbols' values take.

    The result is None for one that raises, and for a last one if there are too many.
    """
    paths = [Path()]
    for count, path in enumerate(paths):
        try:
            yield path, run(path) if count < _MOST_PATHS else None
        except Exception:
            yield path, None
        if count == _MOST_PATHS:
            return
        taken = list(path.branches.values())
        paths += [Path([*taken[:i], not taken[i]]) for i in range(len(path.forced), len(taken))]
