"""Ops that reduce a window of an image. A window is a view, whose taps are one more axis."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import torch

from rockc.ops.indexing import flattened
from rockc.ops.table import ROWS, Site, per_axis
from rockc.tosa import maths, shapes, sums
from rockc.tosa.function import Function, Number, Shape
from rockc.tosa.shapes import positions
from rockc.tosa.value import (
    Operand,
    Value,
    cast,
    computed_in,
    equal,
    maximum,
    minimum,
    reshape,
    select,
    widen,
    with_rank,
)

Extents: TypeAlias = int | Sequence[int]


class Window(NamedTuple):
    """Along one axis, for each result and tap."""

    at: Value  # the position in the image
    is_inside: Value


def axis_positions(function: Function, results: Shape, taps: Sequence[int], axis: int) -> tuple[Value, Value]:
    """A result's and a tap's own position, in a tensor of all results and then all taps."""
    shape = (*results, *taps)
    return positions(function, shape, axis), positions(function, shape, len(results) + axis)


def sliding_windows(
    site: Site, x: Value, spatial: int, kernel: Extents, stride: Extents, padding: Extents, dilation: Extents
) -> list[Window]:
    kernel, windows = per_axis(kernel, spatial), []
    strides, pads, dilations = (
        per_axis(numbers, spatial) for numbers in (stride or kernel, padding, dilation)
    )
    for axis, extent in enumerate(x.shape[-spatial:]):
        result, tap = axis_positions(x.function, site.shape[-spatial:], kernel, axis)
        at = result * strides[axis] + tap * dilations[axis] - pads[axis]
        windows.append(Window(at, (at >= 0) & (at < extent)))
    return windows


def adaptive_windows(site: Site, x: Value, spatial: int) -> list[Window]:
    """Result i of n covers the image from floor(i / n) to ceil((i + 1) / n) of its extent."""
    extents, results, windows = x.shape[-spatial:], site.shape[-spatial:], []
    taps = [
        max(math.ceil((i + 1) * extent / count) - i * extent // count for i in range(count))
        for extent, count in zip(extents, results, strict=True)
    ]
    for axis, (extent, count) in enumerate(zip(extents, results, strict=True)):
        result, tap = axis_positions(x.function, results, taps, axis)
        at = tap + (result * (extent // count) if extent % count == 0 else result * extent / count)
        windows.append(Window(at, at * count < (result + 1) * extent))
    return windows


def merge_taps(x: Value, spatial: int) -> Value:
    return reshape(x, (*x.shape[:-spatial], -1))


def taps_of(x: Value, windows: Sequence[Window], outside: Number) -> tuple[Value, Value, Value]:
    """The elements under each result's taps, their positions in the image, and whether they lie in it."""
    spatial = len(windows)
    at = flattened([window.at for window in windows], x.shape[-spatial:])
    is_inside = functools.reduce(Value.__and__, [window.is_inside for window in windows])
    at, is_inside = merge_taps(at, spatial), merge_taps(is_inside, spatial)
    return select(is_inside, widen(shapes.gather(x, x.rank - spatial, x.rank, at)), outside), at, is_inside


def largest(x: Value, windows: Sequence[Window]) -> list[Value]:
    """And its position: that of the first of the largest, or of the last NaN."""
    taps, at, is_inside = taps_of(x, windows, sums.lowest(computed_in(x.dtype)))
    top = sums.reduce(sums.MAXIMUM, taps, [-1])
    first = sums.reduce(sums.MINIMUM, select(is_inside & equal(taps, top), at, shapes.MAX_INDEX), [-1])
    last_nan = sums.reduce(sums.MAXIMUM, select(maths.is_nan(taps), at, 0), [-1])
    return [top, select(maths.is_nan(top), last_nan, first)]


def max_pool(
    spatial: int,
    site: Site,
    x: Value,
    kernel: Extents,
    stride: Extents = (),
    padding: Extents = 0,
    dilation: Extents = 1,
    ceil_mode: bool = False,
) -> list[Value]:
    return largest(x, sliding_windows(site, x, spatial, kernel, stride, padding, dilation))


def adaptive_max_pool(spatial: int, site: Site, x: Value, _: Extents) -> list[Value]:
    return largest(x, adaptive_windows(site, x, spatial))


def taps_between(window: Window, spatial: int, axis: int, low: Operand, end: Operand) -> Value:
    """How many of a window's taps, which are neighbours, lie in a range."""
    tap_axis = spatial + axis
    first = shapes.narrow(window.at, tap_axis, 0, 1)
    return minimum(first + window.at.shape[tap_axis], end) - maximum(first, low)


def average(x: Value, windows: Sequence[Window], counts: Sequence[Value]) -> Value:
    total = sums.reduce(sums.SUM, taps_of(x, windows, 0)[0], [-1])
    return total / cast(
        merge_taps(with_rank(functools.reduce(Value.__mul__, counts), 2 * len(windows)), len(windows)),
        total.dtype,
    )


def average_pool(
    spatial: int,
    site: Site,
    x: Value,
    kernel: Extents,
    stride: Extents = (),
    padding: Extents = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Value:
    windows = sliding_windows(site, x, spatial, kernel, stride, padding, 1)
    if divisor_override:
        return average(x, windows, [site.typed(divisor_override, torch.int32)])
    margins = per_axis(padding if count_include_pad else 0, spatial)
    counts = [
        taps_between(window, spatial, axis, -margins[axis], x.shape[axis - spatial] + margins[axis])
        for axis, window in enumerate(windows)
    ]
    return average(x, windows, counts)


def adaptive_average_pool(spatial: int, site: Site, x: Value, _: Extents) -> Value:
    windows = adaptive_windows(site, x, spatial)
    counts = [
        sums.reduce(sums.SUM, cast(window.is_inside, torch.int32), [spatial + axis])
        for axis, window in enumerate(windows)
    ]
    return average(x, windows, counts)


for dimensions in 2, 3:
    ROWS[f"max_pool{dimensions}d_with_indices"] = functools.partial(max_pool, dimensions)
    ROWS[f"adaptive_max_pool{dimensions}d"] = functools.partial(adaptive_max_pool, dimensions)
    ROWS[f"avg_pool{dimensions}d"] = functools.partial(average_pool, dimensions)
    ROWS[f"_adaptive_avg_pool{dimensions}d"] = functools.partial(adaptive_average_pool, dimensions)
