"""Ops that put elements in order, or find their place in one."""

import torch

from rockc.ops.elementwise import common_type
from rockc.ops.indexing import along
from rockc.ops.table import Site, row, with_axis
from rockc.tosa import shapes, sums
from rockc.tosa.shapes import narrow
from rockc.tosa.symbols import Size
from rockc.tosa.value import Operand, Value, cast, full, reshape, select, widen

MOST_COUNTED = 64  # bounds; among more, a search is quicker


@row("sort")
def sort(
    site: Site, x: Value, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> list[Value]:
    return sums.ordered(*with_axis(x, dim), descending)


@row("topk")
def top(
    site: Site, x: Value, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> list[Value]:
    x, axis = with_axis(x, dim)
    if isinstance(k, Size):
        return [narrow(ordered, axis, 0, k) for ordered in sums.ordered(x, axis, largest)]
    return sums.ordered(x, axis, largest, k)


@row("kthvalue")
def kth_value(site: Site, x: Value, k: int, dim: int = -1, keepdim: bool = False) -> list[Value]:
    return [narrow(*with_axis(ordered, dim), k - 1, 1) for ordered in top(site, x, k, dim, largest=False)]


def is_passed(bound: Value, x: Value, right: bool) -> Value:
    return ~(bound > x) if right else ~(bound >= x)


def bisect(bounds: Value, x: Value, right: bool) -> Value:
    """Both have one row for each batch."""
    found, left = full(x.function, x.shape, 0, torch.int32), bounds.shape[1]
    while left:
        step, left = left - left // 2, left // 2
        bound = shapes.gather(bounds, *along(bounds, 1, found + (step - 1)))
        found = select(is_passed(bound, x, right), found + step, found)
    return found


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
    if not bounds.count:
        return site.full(0)
    dtype, length = common_type(bounds, x), bounds.shape[-1]
    right = right or side == "right"
    bounds = reshape(widen(cast(bounds, dtype)), (-1, length))
    x = reshape(widen(site.typed(x, dtype)), (bounds.shape[0], -1))
    if isinstance(length, Size) or length <= MOST_COUNTED:  # a count needs no order
        passed = is_passed(reshape(bounds, (-1, 1, length)), reshape(x, (*x.shape, 1)), right)
        return sums.reduce(sums.SUM, cast(passed, torch.int32), [2])
    if sorter is not None:
        bounds = shapes.gather(bounds, *along(bounds, 1, reshape(sorter, bounds.shape)))
    return bisect(bounds, x, right)


@row("bucketize")
def bucketize(site: Site, x: Operand, bounds: Value, out_int32: bool = False, right: bool = False) -> Value:
    return search_sorted(site, bounds, x, right=right)
