"""Tensors in a function, and what is computed from them element by element.

Operands broadcast as in PyTorch, and must have one type, which a Python number takes on:

    select(x > 0, x, x * 0.1)
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import torch

from rockc.tosa.function import (
    PAIRS,
    Function,
    Number,
    Shape,
    Unsupported,
    elements,
    in_elements,
    splat,
    tensor_type,
)
from rockc.tosa.symbols import Size, are_open

OPS_THAT_GIVE_PAIRS = ("tosa.concat", "tosa.gather", "tosa.reshape", "tosa.slice", "tosa.transpose")


@dataclass(frozen=True, eq=False)
class Value:
    function: Function
    name: str  # empty for a tensor of no elements, which TOSA lacks
    shape: Shape
    dtype: torch.dtype
    number: Number | None = None  # every element, if it was made so
    fraction: tuple[Value, Value] | None = None  # the dividend and the divisor, if it is their quotient
    integers: Value | None = None  # of which it is a cast to a wide float
    is_blank: bool = False  # nothing has been written to it, so its elements may be anything

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.dtype)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return bool(self.dtype.is_floating_point)

    @property
    def is_bool(self) -> bool:
        return self.dtype is torch.bool

    def like(self, x: Operand) -> Value:
        return x if isinstance(x, Value) else full(self.function, (), x, self.dtype)

    def __add__(self, y: Operand) -> Value:
        return binary("tosa.add", self, y)

    def __sub__(self, y: Operand) -> Value:
        return binary("tosa.sub", self, y)

    def __rsub__(self, x: Number) -> Value:
        return self.like(x) - self

    def __mul__(self, y: Operand) -> Value:
        x, y = aligned(self, self.like(y))
        no_shift = full(self.function, (1,), 0, torch.int8)
        return emit("tosa.mul", [x, y, no_shift], broadcast_shape(x, y), self.dtype)

    def __truediv__(self, y: Operand) -> Value:
        """Integers round toward zero."""
        if not self.is_float:
            return binary("tosa.intdiv", self, y)
        return replace(self * unary("tosa.reciprocal", self.like(y)), fraction=(self, self.like(y)))

    def __rtruediv__(self, x: Number) -> Value:
        return self.like(x) / self

    def __neg__(self) -> Value:
        zero = full(self.function, (1,), 0, self.dtype)
        return emit("tosa.negate", [self, zero, zero], self.shape, self.dtype)

    def __abs__(self) -> Value:
        return unary("tosa.abs", self)

    def __and__(self, y: Operand) -> Value:
        return binary("tosa.logical_and" if self.is_bool else "tosa.bitwise_and", self, y)

    def __or__(self, y: Operand) -> Value:
        return binary("tosa.logical_or" if self.is_bool else "tosa.bitwise_or", self, y)

    def __xor__(self, y: Operand) -> Value:
        return binary("tosa.logical_xor" if self.is_bool else "tosa.bitwise_xor", self, y)

    def __invert__(self) -> Value:
        return unary("tosa.logical_not" if self.is_bool else "tosa.bitwise_not", self)

    def __gt__(self, y: Operand) -> Value:
        return binary("tosa.greater", self, y, dtype=torch.bool)

    def __ge__(self, y: Operand) -> Value:
        return binary("tosa.greater_equal", self, y, dtype=torch.bool)

    def __lt__(self, y: Operand) -> Value:
        return self.like(y) > self

    def __le__(self, y: Operand) -> Value:
        return self.like(y) >= self

    def __bool__(self) -> bool:
        raise TypeError("a Value is not known until the kernel runs")


Operand: TypeAlias = Value | Number


def emit(
    op: str, operands: Sequence[Value], shape: Sequence[int], dtype: torch.dtype, attributes: str = ""
) -> Value:
    return emit_with_shapes(op, operands, [], shape, dtype, attributes)


def emit_with_shapes(
    op: str,
    operands: Sequence[Value],
    shapes: Sequence[Sequence[int]],
    shape: Sequence[int],
    dtype: torch.dtype,
    attributes: str = "",
) -> Value:
    """The op takes `shapes` after its first operand, as every op of TOSA's does that takes any."""
    if dtype == PAIRS and op not in OPS_THAT_GIVE_PAIRS:
        raise Unsupported(f"rock only moves and multiplies {dtype}")
    function = operands[0].function
    names, types = [x.name for x in operands], [x.type for x in operands]
    for position, numbers in enumerate(shapes, start=1):
        names.insert(position, function.add_shape(in_elements(numbers, dtype)))
        types.insert(position, f"!tosa.shape<{len(numbers)}>")
    signature = f"({', '.join(types)}) -> {tensor_type(tuple(shape), dtype)}"
    listed = f" {{{attributes}}}" if attributes else ""
    return Value(
        function, function.add(f'"{op}"({", ".join(names)}){listed} : {signature}'), tuple(shape), dtype
    )


def argument(function: Function, shape: Shape, dtype: torch.dtype) -> Value:
    return Value(function, function.add_argument(shape, dtype), shape, dtype)


def add_constant(function: Function, contents: str, type_: str) -> str:
    return function.add(f'"tosa.const"() {{values = {contents} : {type_}}} : () -> {type_}')


def constant(function: Function, tensor: torch.Tensor) -> Value:
    shape = tuple(tensor.shape)
    type_ = tensor_type(shape, tensor.dtype)
    return Value(function, add_constant(function, elements(tensor), type_), shape, tensor.dtype)


def full(function: Function, shape: Sequence[int], number: Number, dtype: torch.dtype) -> Value:
    if isinstance(number, Size):
        from rockc.tosa.shapes import broadcast, size_as_tensor

        return broadcast(cast(size_as_tensor(function, number), dtype), shape)
    if are_open(shape):
        one = full(function, (1,) * len(shape), number, dtype)
        return replace(emit_with_shapes("tosa.tile", [one], [shape], shape, dtype), number=number)
    if not isinstance(number, bool | int | float):
        raise Unsupported(f"rock has no {type(number).__name__}")
    type_ = tensor_type(tuple(shape), dtype)
    name = add_constant(function, splat(number, repr(number), dtype), type_)
    return Value(function, name, tuple(shape), dtype, number)


def reshape(x: Value, shape: Sequence[int]) -> Value:
    """One extent may be -1."""
    others = [extent for extent in shape if extent != -1]
    shape = tuple(x.count // math.prod(others) if extent == -1 else extent for extent in shape)
    if shape == x.shape:
        return x
    if x.number is not None:
        return full(x.function, shape, x.number, x.dtype)
    return emit_with_shapes("tosa.reshape", [x], [shape], shape, x.dtype)


def with_rank(x: Value, rank: int) -> Value:
    return reshape(x, (1,) * (rank - x.rank) + x.shape)


def aligned(*operands: Value) -> list[Value]:
    rank = max(x.rank for x in operands)
    return [with_rank(x, rank) for x in operands]


def broadcast_shape(*operands: Value) -> Shape:
    rank = max(x.rank for x in operands)
    shapes = [(1,) * (rank - x.rank) + x.shape for x in operands]
    return tuple(next((x for x in extents if x != 1), 1) for extents in zip(*shapes, strict=True))


def unary(op: str, x: Value) -> Value:
    return emit(op, [x], x.shape, x.dtype)


def binary(op: str, x: Value, y: Operand, attributes: str = "", dtype: torch.dtype | None = None) -> Value:
    operands = aligned(x, x.like(y))
    return emit(op, operands, broadcast_shape(*operands), dtype or x.dtype, attributes)


def equal(x: Value, y: Operand) -> Value:
    return binary("tosa.equal", x, y, dtype=torch.bool)


def maximum(x: Value, y: Operand) -> Value:
    return binary("tosa.maximum", x, y)


def minimum(x: Value, y: Operand) -> Value:
    return binary("tosa.minimum", x, y)


def select(condition: Value, x: Operand, y: Operand) -> Value:
    """One of the choices at least must be a Value."""
    typed = x if isinstance(x, Value) else y
    assert isinstance(typed, Value)
    operands = aligned(condition, typed.like(x), typed.like(y))
    return emit("tosa.select", operands, broadcast_shape(*operands), typed.dtype)


def exact(x: Value) -> Value:
    """As a product with a reciprocal, 98 / 49 may fall short of 2, which rounding would show."""
    if not x.fraction or x.dtype != torch.float32:
        return x
    dividend, divisor = (cast(operand, torch.float64) for operand in x.fraction)
    return cast(dividend / divisor, x.dtype)


def floor(x: Value) -> Value:
    return unary("tosa.floor", exact(x)) if x.is_float else x


def ceil(x: Value) -> Value:
    return unary("tosa.ceil", exact(x)) if x.is_float else x


def trunc(x: Value) -> Value:
    return select(x < 0, ceil(x), floor(x)) if x.is_float else x


def computed_in(dtype: torch.dtype) -> torch.dtype:
    """Arithmetic has 32 bits at least."""
    if dtype.itemsize >= 4:
        return dtype
    return torch.float32 if dtype.is_floating_point else torch.int32


def widen(x: Value) -> Value:
    return cast(x, computed_in(x.dtype))


@functools.cache
def saturates(dtype: torch.dtype) -> bool:
    """Newer releases of PyTorch give float8_e4m3fn's largest number where older ones, and TOSA, give NaN."""
    return dtype == torch.float8_e4m3fn and bool(torch.tensor(1e6, device="cpu").to(dtype).float().isfinite())


def cast(x: Value, dtype: torch.dtype) -> Value:
    """As in C: a float becomes an integer by truncation, and an integer wraps."""
    if x.dtype == dtype:
        return x
    if saturates(dtype):
        x = widen(x) if x.is_float else cast(x, torch.float32)
        largest = torch.finfo(dtype).max
        x = minimum(maximum(x, -largest), largest)
    if x.is_float and not dtype.is_floating_point and dtype != torch.bool:
        # TOSA's own cast would round, and would saturate at a narrow type's ends.
        x = emit("tosa.cast", [trunc(widen(x))], x.shape, computed_in(dtype))
    if x.dtype in (torch.int32, torch.int64) and dtype in (torch.float32, torch.float64):
        return replace(emit("tosa.cast", [x], x.shape, dtype), integers=x)
    return x if x.dtype == dtype else emit("tosa.cast", [x], x.shape, dtype)
