"""Ops that put short rows in order. Each element finds its rank by counting those that go before it."""

import torch

from rockc.ops.elementwise import common_type
from rockc.ops.indexing import along
from rockc.ops.table import Site, row, with_axis
from rockc.tosa import maths, shapes, sums
from rockc.tosa.function import Unsupported
from rockc.tosa.shapes import move_axis, narrow, positions, ramp
from rockc.tosa.value import Operand, Value, cast, equal, reshape, select, widen

LONGEST_ROW = 1024  # the work grows with the square of this


def count_along_rows(condition: Value) -> Value:
    if condition.shape[-1] > LONGEST_ROW:
        raise Unsupported(f"its rows have more than {LONGEST_ROW} elements")
    return reshape(sums.reduce(sums.SUM, cast(condition, torch.int32), [-1]), condition.shape[:-1])


def is_less(x: Value, y: Value) -> Value:
    """NaN is the largest."""
    return (x < y) | (maths.is_nan(y) & equal(x, x))


@row("sort")
def sort(
    site: Site, x: Value, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> list[Value]:
    x, axis = with_axis(widen(x), dim)
    moved, length = move_axis(x, axis, -1), x.shape[axis]
    own, other = reshape(moved, (-1, length, 1)), reshape(moved, (-1, 1, length))
    goes_before, goes_after = is_less(other, own), is_less(own, other)
    if descending:
        goes_before, goes_after = goes_after, goes_before
    was_before = ramp(x.function, length) < positions(x.function, (length, 1), 0)
    rank = count_along_rows(goes_before | (was_before & ~goes_after))
    has_rank = equal(reshape(rank, other.shape), positions(x.function, (length, 1), 0))
    order = reshape(sums.reduce(sums.SUM, select(has_rank, ramp(x.function, length), 0), [-1]), moved.shape)
    ordered = shapes.gather(moved, *along(moved, moved.rank - 1, order))
    return [move_axis(ordered, -1, axis), move_axis(order, -1, axis)]


@row("topk")
def top(
    site: Site, x: Value, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> list[Value]:
    return [narrow(*with_axis(ordered, dim), 0, k) for ordered in sort(site, x, dim, largest)]


@row("kthvalue")
def kth_value(site: Site, x: Value, k: int, dim: int = -1, keepdim: bool = False) -> list[Value]:
    return [narrow(*with_axis(ordered, dim), k - 1, 1) for ordered in sort(site, x, dim)]


@row("searchsorted")
def search_sorted(
    site: Site,
    bounds: Value,
    x: Operand,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Value | None = None,
) -> Value:
    """A count does not depend on the bounds' order, so it needs no sorter."""
    if not bounds.count:
        return site.full(0)
    dtype, batch = common_type(bounds, x), bounds.shape[:-1]
    x = reshape(widen(site.typed(x, dtype)), (*batch, -1, 1))
    bounds = reshape(widen(cast(bounds, dtype)), (*batch, 1, -1))
    return count_along_rows(~(bounds > x) if right or side == "right" else ~(bounds >= x))


@row("bucketize")
def bucketize(site: Site, x: Operand, bounds: Value, out_int32: bool = False, right: bool = False) -> Value:
    return search_sorted(site, bounds, x, right=right)
