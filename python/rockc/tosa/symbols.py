"""Sizes that stay open until a launch.

A Size stands wherever an integer does, so that a row is written once for both. With N being 5 in the call at
hand:

    N * 64 // 8     is the Size 8 * N
    N == 5          is False: equal means equal in every call, and the general code serves the rest
    N < 16          is True, and leaves a guard, so that a call with N = 20 gets another compile
    range(N)        raises Pinned, and the graph is compiled again with N as a constant
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import sympy
from torch.utils._sympy.functions import FloorDiv, Max, Min, Mod, PythonMod
from torch.utils._sympy.value_ranges import ValueRanges, bound_sympy

CACHED_EXPRESSIONS = 4096
MAX_BYTES = 1 << 40  # of a tensor, stored or not


class Pinned(Exception):
    """These symbols must be constants."""

    def __init__(self, symbols: Iterable[Any]) -> None:
        self.symbols = set(symbols)


class TooLarge(Pinned):
    """At the largest sizes, a tensor would have this many bytes, which is more than the compiler takes."""

    def __init__(self, count: Any) -> None:
        super().__init__(count.free_symbols)
        self.count = count


class Symbols:
    """The open symbols of one compile. A guard is an expression that must not be negative."""

    def __init__(self, examples: Mapping[Any, int], ranges: Mapping[Any, range], first_name: int = 0) -> None:
        self.examples, self.ranges = examples, ranges
        self.names = {symbol: f"N{number}" for number, symbol in enumerate(ranges, first_name)}
        self.guards: set[Any] = set()
        self.formula = functools.cache(self.write)
        self.bounds = functools.cache(self.find_bounds)

    def size(self, expression: Any) -> int:
        return int(expression) if expression.is_number else Size(self, expression)

    def write(self, expression: Any) -> str:
        """As rock-compile reads it."""
        if expression.is_Symbol:
            return self.names[expression]
        if expression.is_number:  # a formula has no negative literals
            return str(expression) if expression >= 0 else f"(0-{-expression})"
        operation, operands = split(expression)
        return functools.reduce(SPELLINGS[operation].format, map(self.formula, operands))

    def find_bounds(self, expression: Any) -> tuple[int, int]:
        known = {symbol: ValueRanges(values[0], values[-1]) for symbol, values in self.ranges.items()}
        found = [bound_sympy(form, known) for form in (expression, sympy.factor(expression))]
        return max(int(x.lower) for x in found), min(int(x.upper) for x in found)

    def is_negative(self, expression: Any) -> bool:
        answer = bool(evaluator(expression)(self.examples) < 0)
        least, most = self.bounds(expression)
        if least < 0 <= most:
            self.guards.add(normal(operator.sub, -1, expression) if answer else expression)
        return answer

    def admit(self, values: Mapping[Any, Any]) -> bool:
        are_in_range = all(values[symbol] in allowed for symbol, allowed in self.ranges.items())
        return are_in_range and all(evaluator(guard)(values) >= 0 for guard in self.guards)

    def flags(self, symbols: Iterable[Any]) -> tuple[tuple[str, str], ...]:
        return tuple(("size", f"{self.names[x]}={self.ranges[x][0]}..{self.ranges[x][-1]}") for x in symbols)


OPERATIONS: dict[type, Callable[[int, int], int]] = {
    sympy.Add: operator.add,
    sympy.Mul: operator.mul,
    FloorDiv: operator.floordiv,
    Mod: operator.mod,
    PythonMod: operator.mod,
    Max: max,
    Min: min,
    sympy.Max: max,
    sympy.Min: min,
}
SPELLINGS: dict[Any, str] = {
    operator.add: "({}+{})",
    operator.mul: "({}*{})",
    operator.floordiv: "({}/{})",
    operator.mod: "({}%{})",
    max: "max({},{})",
    min: "min({},{})",
}


def split(expression: Any) -> tuple[Any, tuple[Any, ...]]:
    """The operation, or None if rock has none like it, and the operands."""
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        return operator.mul, (expression.base,) * int(expression.exp)
    found = [operation for kind, operation in OPERATIONS.items() if isinstance(expression, kind)]
    return (found[0] if found else None), expression.args


def is_formula(expression: Any) -> bool:
    if expression.is_Symbol or expression.is_Integer:
        return True
    operation, operands = split(expression)
    return bool(operation) and all(map(is_formula, operands))


@functools.lru_cache(CACHED_EXPRESSIONS)
def evaluator(expression: Any) -> Callable[[Mapping[Any, int]], int]:
    """Far quicker than a substitution."""
    if expression.is_Symbol:
        return operator.itemgetter(expression)
    if expression.is_number:
        number = int(expression)
        return lambda _: number
    operation, operands = split(expression)
    parts = [evaluator(operand) for operand in operands]
    return lambda values: int(functools.reduce(operation, [part(values) for part in parts]))


def quotient(x: Any, y: Any) -> Any:
    whole = sympy.cancel(sympy.sympify(x) / y)
    return whole if is_formula(whole) else FloorDiv(x, y)


def remainder(x: Any, y: Any) -> Any:
    return x - quotient(x, y) * y


@functools.lru_cache(CACHED_EXPRESSIONS)
def normal(operation: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
    """As a sum of products, so that equal sizes are mostly spelled alike."""
    return sympy.expand(operation(x, y))


def arithmetic(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Callable[..., int]:
    def method(own: Size, other: Any) -> Any:
        if isinstance(other, float):
            own.pin()
        if not isinstance(other, int | Size):
            return NotImplemented
        x, y = own.expression, other.expression if isinstance(other, Size) else int(other)
        return own.symbols.size(normal(operation, y, x) if is_reflected else normal(operation, x, y))

    return method


def is_negative(x: int) -> bool:
    return x.symbols.is_negative(x.expression) if isinstance(x, Size) else x < 0


if TYPE_CHECKING:
    Integer = int
else:
    Integer = object  # Python reads a real subclass of int without asking it


class Size(Integer):
    def __init__(self, symbols: Symbols, expression: Any) -> None:
        self.symbols, self.expression = symbols, expression

    if TYPE_CHECKING:

        def __new__(cls, symbols: Symbols, expression: Any) -> Size: ...

    def pin(self, *_: Any) -> NoReturn:
        raise Pinned(self.expression.free_symbols)

    __index__ = __int__ = __float__ = __repr__ = __format__ = pin
    __truediv__ = __rtruediv__ = __pow__ = __rpow__ = pin  # type: ignore[assignment]
    __add__ = __radd__ = arithmetic(operator.add)
    __mul__ = __rmul__ = arithmetic(operator.mul)
    __sub__, __rsub__ = arithmetic(operator.sub), arithmetic(operator.sub, is_reflected=True)
    __floordiv__, __rfloordiv__ = arithmetic(quotient), arithmetic(quotient, is_reflected=True)
    __mod__ = arithmetic(remainder)

    def __rmod__(self, other: int) -> int:
        """By cases, since the bounds of a quotient would be far too wide."""
        if not -self <= other < self:
            self.pin()
        return other + self if other < 0 else other

    def __neg__(self) -> int:
        return 0 - self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Size) and bool(self.expression == other.expression)

    def __hash__(self) -> int:
        return hash(self.expression)

    def __lt__(self, other: int) -> bool:
        return is_negative(self - other)

    def __gt__(self, other: int) -> bool:
        return is_negative(other - self)

    def __le__(self, other: int) -> bool:
        return not self > other

    def __ge__(self, other: int) -> bool:
        return not self < other

    def __bool__(self) -> bool:
        return self > 0 or self < 0


def are_open(numbers: Iterable[Any]) -> bool:
    return any(isinstance(number, Size) for number in numbers)


def value_at(number: int, values: Mapping[Any, int]) -> int:
    return evaluator(number.expression)(values) if isinstance(number, Size) else number


def example_of(number: int) -> int:
    """Its value in the call at hand. Nothing guards it."""
    return value_at(number, number.symbols.examples) if isinstance(number, Size) else number


def at_least_zero(number: int) -> int:
    """Unlike `max`, this leaves no guard."""
    return number.symbols.size(Max(number.expression, 0)) if isinstance(number, Size) else max(number, 0)


def most_of(number: int) -> int:
    return number.symbols.bounds(number.expression)[1] if isinstance(number, Size) else number


def pin(*numbers: int) -> None:
    """For what the compiler needs as constants, or is much faster with."""
    if found := [x for number in numbers if isinstance(number, Size) for x in number.expression.free_symbols]:
        raise Pinned(found)
