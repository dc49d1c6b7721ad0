"""The table of ATen ops. A row is a function that takes a Site and then the op's own arguments.

Tensors arrive as Values, and sizes as numbers. The translator casts what the row returns to the result's
type, and gives it the result's shape, by a reshape or a broadcast. An op whose results have no elements never
reaches its row. A row of several results may leave out the last ones. What it cannot do, it refuses by
raising Unsupported.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import torch

from rockc.layouts import Layout
from rockc.tosa.function import Function, Number, Shape
from rockc.tosa.value import Operand, Value, cast, computed_in, full, reshape

Row: TypeAlias = Callable[..., Any]
SomeRow = TypeVar("SomeRow", bound=Row)

# By name, with or without the overload: "add", "max.dim", "prims::iota".
ROWS: dict[str, Row] = {}


@dataclass(frozen=True)
class Site:
    """The op being translated."""

    function: Function
    results: Sequence[Layout | None]
    operands: Sequence[Layout]  # of the tensors among its arguments

    @property
    def result(self) -> Layout:
        return next(layout for layout in self.results if layout)

    @property
    def shape(self) -> Shape:
        return self.result.shape

    @property
    def dtype(self) -> torch.dtype:
        return self.result.dtype

    def full(self, number: Number) -> Value:
        return full(self.function, self.shape, number, self.dtype)

    def typed(self, x: Operand, dtype: torch.dtype) -> Value:
        return cast(x, dtype) if isinstance(x, Value) else full(self.function, (), x, dtype)

    def computed(self, x: Operand) -> Value:
        """In the type that the result is computed in. An integer first wraps to the result's own."""
        if not self.dtype.is_floating_point:
            x = self.typed(x, self.dtype)
        return self.typed(x, computed_in(self.dtype))


def row(*names: str) -> Callable[[SomeRow], SomeRow]:
    def add(function: SomeRow) -> SomeRow:
        ROWS.update(dict.fromkeys(names, function))
        return function

    return add


def find_row(op: Any) -> Row | None:
    if not isinstance(op, torch._ops.OpOverload):
        return None
    name = op.name().removeprefix("aten::")
    return ROWS.get(name) or ROWS.get(name.partition(".")[0])


def with_axis(x: Value, dim: int) -> tuple[Value, int]:
    """PyTorch counts a negative dimension from the end, and gives a scalar one."""
    x = x if x.rank else reshape(x, (1,))
    return x, dim % x.rank


def axes_of(x: Value, dims: int | Sequence[int] | None) -> list[int]:
    """No dimensions stand for all."""
    dims = [dims] if isinstance(dims, int) else dims
    return [dim % x.rank for dim in dims] if dims and x.rank else list(range(x.rank))


def per_axis(numbers: int | Sequence[int], count: int) -> list[int]:
    """One number serves every axis."""
    numbers = [numbers] if isinstance(numbers, int) else list(numbers)
    return numbers * count if len(numbers) == 1 else numbers
