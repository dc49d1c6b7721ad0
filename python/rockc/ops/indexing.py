"""Ops that read or write where a tensor of indices says."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from rockc.ops.table import Site, row, with_axis
from rockc.tosa import maths, shapes, sums
from rockc.tosa.function import Number, Shape, Unsupported
from rockc.tosa.shapes import broadcast, narrow, positions
from rockc.tosa.value import Operand, Value, cast, emit, equal, full, reshape, select, widen

# For any combiner but a sum, each place looks through all the writes for its own.
MAX_COMPARISONS = 1 << 26
MAX_CHEAP_WRITES = 64

COMBINERS = {
    "add": sums.SUM,
    "amax": sums.MAXIMUM,
    "amin": sums.MINIMUM,
    "mean": sums.SUM,
    "multiply": sums.PRODUCT,
    "prod": sums.PRODUCT,
    "sum": sums.SUM,
}

BAG_MODES = {0: "sum", 1: "mean", 2: "amax"}  # as embedding_bag numbers them

MAX_PLAIN_BINS = 2048  # beyond which the rounding of histc may put a number into the next bin


class Places(NamedTuple):
    """As `shapes.gather` takes them."""

    first: int
    end: int
    at: Value

    def shape_in(self, x: Value) -> Shape:
        return x.shape[: self.first] + self.at.shape + x.shape[self.end :]


def as_index(index: Value) -> Value:
    if index.dtype in (torch.bool, torch.uint8):
        raise Unsupported("a mask selects a number of elements that depends on the data")
    return cast(index, torch.int32)


def flattened(indices: Sequence[Value], extents: Sequence[int]) -> Value:
    total = indices[0]
    for index, extent in zip(indices[1:], extents[1:], strict=True):
        total = total * extent + index
    return total


def indexed(x: Value, indices: Sequence[Value | None]) -> tuple[list[int], Places]:
    """An order of x's axes in which the indexed ones are neighbours, and the places in that.

    As in NumPy, indexed axes that are apart move to the front.
    """
    given = {axis: as_index(index) for axis, index in enumerate(indices) if index is not None}
    axes, order = list(given), list(range(x.rank))
    if axes[-1] - axes[0] >= len(axes):
        order = axes + [axis for axis in order if axis not in given]
    wrapped = [select(index < 0, index + x.shape[axis], index) for axis, index in given.items()]
    first = order.index(axes[0])
    return order, Places(first, first + len(axes), flattened(wrapped, [x.shape[axis] for axis in axes]))


def along(x: Value, axis: int, index: Value) -> Places:
    """Each element of the index stands for its own position, except along the axis."""
    coordinates = [positions(x.function, index.shape, other) for other in range(x.rank)]
    coordinates[axis] = cast(index, torch.int32)
    return Places(0, x.rank, flattened(coordinates, x.shape))


def combine_writes(combiner: sums.Combiner, x: Value, places: Places, new: Value) -> Value:
    """For each element of x, all that is written to it, combined in a fixed order."""
    if combiner is sums.SUM:
        return sums.scatter_add(full(x.function, x.shape, 0, x.dtype), *places, new)
    writes = places.at.count
    if writes > MAX_CHEAP_WRITES and x.count * writes > MAX_COMPARISONS:
        raise Unsupported("it combines too many writes to do without atomics")
    before, targets, after = shapes.rows_of(x, places.first, places.end).shape
    new = reshape(broadcast(new, places.shape_in(x)), (before, 1, writes, after))
    is_own = equal(reshape(places.at, (writes, 1)), positions(x.function, (targets, 1, 1), 0))
    return reshape(sums.reduce(combiner, select(is_own, new, combiner.identity(new.dtype)), [2]), x.shape)


def accumulate(x: Value, places: Places, new: Value, how: str, include_self: bool = True) -> Value:
    """Combines what is written to each element of x, and with `include_self` that element too."""
    combiner, x = COMBINERS[how], widen(x)
    needs_count = how == "mean" or not include_self
    if combiner is sums.SUM and not needs_count:
        return sums.scatter_add(x, *places, new)
    result = combine_writes(combiner, x, places, cast(new, x.dtype))
    if include_self:
        result = combiner.pair(x, result)
    if not needs_count:
        return result
    count = combine_writes(sums.SUM, x, places, x.like(1))
    if how == "mean":
        divisor = count + 1 if include_self else select(count > 0, count, 1)
        result = result / divisor if x.is_float else maths.floor_divide(result, divisor)
    return select(count > 0, result, x)


@row("index", "_unsafe_index")
def index(site: Site, x: Value, indices: Sequence[Value | None]) -> Value:
    order, places = indexed(x, indices)
    return shapes.gather(shapes.permute(x, order), *places)


@row("index_put", "_unsafe_index_put")
def index_put(
    site: Site, x: Value, indices: Sequence[Value | None], new: Value, accumulates: bool = False
) -> Value:
    if any(index is not None and not index.count for index in indices):
        return x
    mask = indices[0]
    if len(indices) == 1 and mask is not None and mask.is_bool and new.count == 1:
        chosen = reshape(mask, mask.shape + (1,) * (x.rank - mask.rank))
        new = site.computed(reshape(new, ()))
        return select(chosen, widen(x) + new if accumulates else new, widen(x))
    order, places = indexed(x, indices)
    x, new = shapes.permute(x, order), cast(new, x.dtype)
    new = reshape(new, new.shape[max(new.rank - len(places.shape_in(x)), 0) :])
    written = accumulate(x, places, new, "sum") if accumulates else shapes.scatter(x, *places, new)
    return shapes.unpermute(written, order)


@row("index_select")
def index_select(site: Site, x: Value, dim: int, index: Value) -> Value:
    x, axis = with_axis(x, dim)
    return shapes.gather(x, axis, axis + 1, as_index(index))


@row("embedding")
def embedding(site: Site, table: Value, index: Value, *_: Any) -> Value:
    return index_select(site, table, 0, index)


@row("index_reduce")
def index_reduce(
    site: Site, x: Value, dim: int, index: Value, new: Value, how: str, include_self: bool = True
) -> Value:
    if not index.count:
        return x
    x, axis = with_axis(x, dim)
    return accumulate(x, Places(axis, axis + 1, reshape(as_index(index), (-1,))), new, how, include_self)


@row("gather")
def gather(site: Site, x: Value, dim: int, index: Value, sparse_grad: bool = False) -> Value:
    x, axis = with_axis(x, dim)
    return shapes.gather(x, *along(x, axis, with_axis(index, dim)[0]))


@row("scatter", "scatter_reduce")
def scatter(
    site: Site,
    x: Value,
    dim: int,
    index: Value,
    new: Operand,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if not index.count:
        return x
    x, axis = with_axis(x, dim)
    index, _ = with_axis(index, dim)
    new = site.typed(new, x.dtype)
    for other in range(new.rank):
        new = narrow(new, other, 0, index.shape[other])
    places = along(x, axis, index)
    return accumulate(x, places, new, reduce, include_self) if reduce else shapes.scatter(x, *places, new)


@row("scatter_add")
def scatter_add(site: Site, x: Value, dim: int, index: Value, new: Value) -> Value:
    return scatter(site, x, dim, index, new, "sum")


@row("masked_scatter")
def masked_scatter(site: Site, x: Value, mask: Value, source: Value) -> Value:
    if not source.count:
        return x
    taken = sums.scan(sums.SUM, reshape(cast(broadcast(mask, site.shape), torch.int32), (-1,)), 0)
    return select(mask, shapes.gather(source, 0, source.rank, reshape(taken - 1, site.shape)), x)


@row("histc")
def histogram(site: Site, x: Value, bins: int = 100, min: Number = 0, max: Number = 0) -> Value:
    if not min < max or math.isinf(max - min):
        raise Unsupported("its range depends on the data")
    numbers = x if x.integers is None else x.integers
    has_a_bin_for_each = min == 0 and max == bins - 1 and bins <= MAX_PLAIN_BINS
    if has_a_bin_for_each and numbers.dtype in (torch.int32, torch.int64):
        return emit("rock.histogram", [reshape(numbers, (1, -1))], (1, bins), torch.int32)
    x = widen(x)
    found = cast(select(equal(x, max), bins - 1, (x - min) * bins / (max - min)), torch.int32)
    found = reshape(select((x >= min) & (x <= max), found, -1), (1, -1))
    return emit("rock.histogram", [found], (1, bins), torch.int32)


@row("put")
def put(site: Site, x: Value, index: Value, new: Value, accumulate: bool = False) -> Value:
    if not index.count:
        return x
    return index_put(site, reshape(x, (-1,)), [reshape(index, (-1,))], reshape(new, (-1,)), accumulate)


@row("_embedding_bag", "_embedding_bag_forward_only")
def embedding_bag(
    site: Site,
    table: Value,
    index: Value,
    starts: Value,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    weights: Value | None = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> list[Value]:
    """A start after the last bag's begins one more, which has no place in the result."""
    rows = widen(shapes.gather(table, 0, 1, as_index(index)))
    if weights is not None:
        rows *= reshape(widen(weights), (-1, 1))
    has_begun = as_index(starts) <= positions(site.function, (index.count, 1), 0)
    bag = reshape(sums.reduce(sums.SUM, cast(has_begun, torch.int32), [1]) - 1, index.shape)
    places = Places(0, 1, select(equal(index, padding_idx), -1, bag))
    return [accumulate(site.full(0), places, rows, BAG_MODES[mode], include_self=False)]
