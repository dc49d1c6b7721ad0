"""Ops that combine many elements into one."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from rockc.tosa.function import Number, tensor_type
from rockc.tosa.shapes import broadcast, permute, replaced, rows_of
from rockc.tosa.symbols import Size
from rockc.tosa.value import Value, cast, computed_in, emit, full, maximum, minimum, reshape


def lowest(dtype: torch.dtype) -> Number:
    return -math.inf if dtype.is_floating_point else int(torch.iinfo(dtype).min)


def highest(dtype: torch.dtype) -> Number:
    return math.inf if dtype.is_floating_point else int(torch.iinfo(dtype).max)


class Combiner(NamedTuple):
    op: str
    name: str  # in rock.scan
    pair: Callable[[Value, Value], Value]
    identity: Callable[[torch.dtype], Number]


SUM = Combiner("tosa.reduce_sum", "add", Value.__add__, lambda _: 0)
PRODUCT = Combiner("tosa.reduce_product", "multiply", Value.__mul__, lambda _: 1)
MAXIMUM = Combiner("tosa.reduce_max", "maximum", maximum, lowest)
MINIMUM = Combiner("tosa.reduce_min", "minimum", minimum, highest)
ANY = Combiner("tosa.reduce_any", "or", Value.__or__, lambda _: False)
ALL = Combiner("tosa.reduce_all", "and", Value.__and__, lambda _: True)


def reduce(combiner: Combiner, x: Value, axes: Sequence[int]) -> Value:
    """Each axis stays, with an extent of 1. Several are merged, to take one launch."""
    axes = sorted(axis % x.rank for axis in axes)
    shape = [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]
    if not x.count:
        return full(x.function, shape, combiner.identity(x.dtype), x.dtype)
    if tuple(shape) == x.shape:
        return x
    if len(axes) == 1:
        return emit(combiner.op, [x], shape, x.dtype, f"axis = {axes[0]} : i32")
    kept = [axis for axis in range(x.rank) if axis not in axes]
    rows = reshape(permute(x, kept + axes), (math.prod(shape), -1))
    return reshape(reduce(combiner, rows, [1]), shape)


def mean(x: Value, axes: Sequence[int]) -> Value:
    count = math.prod(x.shape[axis] for axis in axes)
    if isinstance(count, Size):
        return reduce(SUM, x, axes) / count
    return reduce(SUM, x, axes) * (1 / count if count else math.nan)


def argmax(x: Value, axis: int) -> Value:
    """The first of the largest, or the first NaN. The axis goes."""
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    return emit("tosa.argmax", [x], shape, torch.int32, f"axis = {axis} : i32")


def plain_type(dtype: torch.dtype) -> torch.dtype:
    """The narrowest that holds its values, of those that rock's own ops take."""
    if dtype in (torch.bool, torch.uint8):
        return torch.int16
    return torch.float32 if dtype.is_floating_point and dtype.itemsize == 1 else dtype


def scan(combiner: Combiner, x: Value, axis: int) -> Value:
    """Each element combined with all before it."""
    terms = cast(x, plain_type(x.dtype))
    return cast(
        emit("rock.scan", [terms], x.shape, terms.dtype, f'combiner = "{combiner.name}", axis = {axis}'),
        x.dtype,
    )


def ordered(x: Value, axis: int, descending: bool, count: int | None = None) -> list[Value]:
    """The elements in a stable order, or the first `count` of those, and their positions."""
    x = cast(x, plain_type(x.dtype))
    if count is None:
        op, shape = "rock.sort", x.shape
        attributes = ", descending" if descending else ""
    else:
        op, shape = "rock.top_k", replaced(x.shape, axis, count)
        attributes = f", count = {count}" + ("" if descending else ", smallest")
    dtypes = x.dtype, torch.int32
    results = ", ".join(tensor_type(shape, dtype) for dtype in dtypes)
    names = x.function.add_several(
        f'"{op}"({x.name}) {{axis = {axis}{attributes}}} : ({x.type}) -> ({results})', 2
    )
    return [Value(x.function, name, shape, dtype) for name, dtype in zip(names, dtypes, strict=True)]


def scatter_add(x: Value, first: int, end: int, index: Value, new: Value) -> Value:
    """Adds to what `shapes.gather` would read."""
    rows = rows_of(cast(x, plain_type(x.dtype)), first, end)
    listed = broadcast(reshape(index, (1, -1)), (rows.shape[0], index.count))
    new = broadcast(cast(new, rows.dtype), x.shape[:first] + index.shape + x.shape[end:])
    operands = [rows, listed, reshape(new, replaced(rows.shape, 1, index.count))]
    return cast(reshape(emit("rock.scatter_add", operands, rows.shape, rows.dtype), x.shape), x.dtype)


def grouped_matmul(a: Value, b: Value, ends: Value) -> Value:
    """Each group of `a`'s rows by its own matrix of `b`."""
    return emit("rock.grouped_matmul", [a, b, ends], (a.shape[0], b.shape[2]), computed_in(a.dtype))


def matmul(a: Value, b: Value) -> Value:
    """Over the last two axes, with sums of 32 bits at least. `b` is broadcast over `a`'s other axes."""
    *batch, rows, depth = a.shape
    columns, dtype = b.shape[-1], computed_in(a.dtype)
    if not depth:
        return full(a.function, (*batch, rows, columns), 0, dtype)
    a = reshape(a, (-1, rows, depth))
    b = reshape(broadcast(b, (*batch, depth, columns)), (-1, depth, columns))
    zeros = [full(a.function, (1,), 0, x.dtype) for x in (a, b)]
    product = emit("tosa.matmul", [a, b, *zeros], (a.shape[0], rows, columns), dtype)
    return reshape(product, (*batch, rows, columns))
