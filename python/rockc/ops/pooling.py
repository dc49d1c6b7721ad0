"""Ops that reduce a window of an image. A window is a view, whose taps are one more axis.

A gradient is such an op too: each pixel sums over the results whose windows cover it.

With 5 pixels, 3 taps and a stride of 2, a pool gathers the first of these, and its gradient the second:

    pixels of each result    [0 1 2] [2 3 4]
    results of each pixel    [0 -] [0 -] [1 0] [1 -] [- 1]

Positions are integer Values, so `/` rounds toward zero.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import torch

from rockc.ops.indexing import flattened
from rockc.ops.table import ROWS, Row, Site, per_axis
from rockc.tosa import maths, shapes, sums
from rockc.tosa.function import Number, Shape
from rockc.tosa.shapes import positions
from rockc.tosa.symbols import at_least_zero
from rockc.tosa.value import Value, cast, equal, maximum, minimum, reshape, select, widen

Extents: TypeAlias = int | Sequence[int]


class Sliding(NamedTuple):
    """One axis of a pool whose windows have one size."""

    pixels: int
    results: int
    taps: int
    stride: int
    padding: int
    dilation: int
    margin: int  # how much of the padding counts in an average

    def pixel(self, result: Value, tap: Value) -> tuple[Value, Value]:
        """Its position, and whether the window has it."""
        at = result * self.stride + tap * self.dilation - self.padding
        return at, (at >= 0) & (at < self.pixels)

    def size(self, result: Value) -> Value:
        first = result * self.stride - self.padding
        return minimum(first + self.taps, self.pixels + self.margin) - maximum(first, -self.margin)

    @property
    def overhang(self) -> tuple[int, int]:
        """How far the windows reach past the image's two ends."""
        end = (self.results - 1) * self.stride + (self.taps - 1) * self.dilation + 1
        return self.padding, at_least_zero(end - self.padding - self.pixels)

    @property
    def covers(self) -> int:
        """The most windows that cover one pixel."""
        return (self.taps - 1) * self.dilation // self.stride + 1

    def result(self, pixel: Value, cover: Value) -> tuple[Value, Value]:
        """Its position, and whether its window covers the pixel."""
        at = (pixel + self.padding) / self.stride - cover
        reaches = at * self.stride + (self.taps - 1) * self.dilation >= pixel + self.padding
        return at, (at >= 0) & (at < self.results) & reaches


class Adaptive(NamedTuple):
    """One axis of a pool in which result i of n covers the image from floor(i / n) to ceil((i + 1) / n)."""

    pixels: int
    results: int

    @property
    def taps(self) -> int:
        steps = range(self.results)
        return max(
            math.ceil((i + 1) * self.pixels / self.results) - i * self.pixels // self.results for i in steps
        )

    def pixel(self, result: Value, tap: Value) -> tuple[Value, Value]:
        at = result * self.pixels / self.results + tap
        return at, at * self.results < (result + 1) * self.pixels

    def size(self, result: Value) -> Value:
        end = ((result + 1) * self.pixels + (self.results - 1)) / self.results
        return end - result * self.pixels / self.results

    @property
    def overhang(self) -> tuple[int, int]:
        return 0, max((self.results - 1) * self.pixels // self.results + self.taps - self.pixels, 0)

    @property
    def covers(self) -> int:
        return Adaptive(self.results, self.pixels).taps

    def result(self, pixel: Value, cover: Value) -> tuple[Value, Value]:
        return Adaptive(self.results, self.pixels).pixel(pixel, cover)


Axes: TypeAlias = Sequence[Sliding | Adaptive]
Locator: TypeAlias = Callable[[Value, Value], tuple[Value, Value]]


class Taps(NamedTuple):
    """Each has the taps as its last axis."""

    elements: Value
    at: Value  # their positions in the flattened image
    is_inside: Value


def sliding(
    image: Shape,
    pooled: Shape,
    kernel: Extents,
    stride: Extents,
    padding: Extents,
    dilation: Extents,
    margin: Extents = 0,
) -> Axes:
    columns = [
        per_axis(numbers, len(image)) for numbers in (kernel, stride or kernel, padding, dilation, margin)
    ]
    return [Sliding(*numbers) for numbers in zip(image, pooled, *columns, strict=True)]


def adaptive(image: Shape, pooled: Shape) -> Axes:
    return [Adaptive(*extents) for extents in zip(image, pooled, strict=True)]


def read_taps(
    x: Value, places: Shape, taps: Shape, locators: Sequence[Locator], overhangs: Sequence[tuple[int, int]]
) -> Taps:
    """The image is padded by the overhangs, so no position needs a clamp, and the taps are a view."""
    spatial, grid = len(places), places + taps
    found = [
        locate(positions(x.function, grid, axis), positions(x.function, grid, spatial + axis))
        for axis, locate in enumerate(locators)
    ]
    at = reshape(flattened([at for at, _ in found], x.shape[-spatial:]), (*places, -1))
    is_inside = reshape(functools.reduce(Value.__and__, [inside for _, inside in found]), at.shape)
    first = x.rank - spatial
    for axis, (before, after) in enumerate(overhangs):
        x = shapes.pad(x, first + axis, before, after)
    shifted = [position + before for (position, _), (before, _) in zip(found, overhangs, strict=True)]
    in_padded = reshape(flattened(shifted, x.shape[first:]), at.shape)
    return Taps(widen(shapes.gather(x, first, x.rank, in_padded)), at, is_inside)


def windows(x: Value, axes: Axes) -> Taps:
    places, taps = tuple(axis.results for axis in axes), tuple(axis.taps for axis in axes)
    locators = [axis.pixel for axis in axes]
    return read_taps(x, places, taps, locators, [axis.overhang for axis in axes])


def covering(pooled: Value, axes: Axes) -> Taps:
    places, taps = tuple(axis.pixels for axis in axes), tuple(axis.covers for axis in axes)
    return read_taps(pooled, places, taps, [axis.result for axis in axes], [(0, 0)] * len(axes))


def combined(combiner: sums.Combiner, x: Value, counts: Value) -> Value:
    """Over the taps that count."""
    return sums.reduce(combiner, select(counts, x, combiner.identity(x.dtype)), [-1])


def largest(x: Value, axes: Axes) -> list[Value]:
    """And its position: that of the first of the largest, or of the last NaN."""
    elements, at, is_inside = windows(x, axes)
    top = combined(sums.MAXIMUM, elements, is_inside)
    first = combined(sums.MINIMUM, at, is_inside & equal(elements, top))
    last_nan = combined(sums.MAXIMUM, at, is_inside & maths.is_nan(elements))
    return [top, select(maths.is_nan(top), last_nan, first)]


def largest_backward(gradient: Value, chosen: Value, axes: Axes) -> Value:
    elements, _, is_inside = covering(gradient, axes)
    pixels = [axis.pixels for axis in axes]
    own = reshape(shapes.ramp(gradient.function, math.prod(pixels)), (*pixels, 1))
    return combined(
        sums.SUM, elements, is_inside & equal(covering(cast(chosen, torch.int32), axes).elements, own)
    )


def divided(pooled: Value, axes: Axes, divisor: Number | None) -> Value:
    """By the size of each window, unless a divisor is given."""
    if divisor:
        return pooled / divisor
    results = [axis.results for axis in axes]
    sizes = [axis.size(positions(pooled.function, results, i)) for i, axis in enumerate(axes)]
    return pooled / cast(functools.reduce(Value.__mul__, sizes), pooled.dtype)


def average(x: Value, axes: Axes, divisor: int | None = None) -> Value:
    elements, _, is_inside = windows(x, axes)
    total = combined(sums.SUM, elements, is_inside)
    return divided(reshape(total, total.shape[:-1]), axes, divisor)


def average_backward(gradient: Value, axes: Axes, divisor: int | None = None) -> Value:
    elements, _, is_inside = covering(divided(widen(gradient), axes, divisor), axes)
    return combined(sums.SUM, elements, is_inside)


# The rows take the number of spatial axes first.


def max_pool(
    n: int,
    site: Site,
    x: Value,
    kernel: Extents,
    stride: Extents = (),
    padding: Extents = 0,
    dilation: Extents = 1,
    *_: bool,
) -> list[Value]:
    return largest(x, sliding(x.shape[-n:], site.shape[-n:], kernel, stride, padding, dilation))


def max_pool_backward(
    n: int,
    site: Site,
    gradient: Value,
    x: Value,
    kernel: Extents,
    stride: Extents,
    padding: Extents,
    dilation: Extents,
    ceil_mode: bool,
    chosen: Value,
) -> Value:
    return largest_backward(
        gradient, chosen, sliding(x.shape[-n:], gradient.shape[-n:], kernel, stride, padding, dilation)
    )


def average_pool(
    n: int,
    site: Site,
    x: Value,
    kernel: Extents,
    stride: Extents = (),
    padding: Extents = 0,
    ceil_mode: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> Value:
    margin = padding if counts_padding else 0
    return average(x, sliding(x.shape[-n:], site.shape[-n:], kernel, stride, padding, 1, margin), divisor)


def average_pool_backward(
    n: int,
    site: Site,
    gradient: Value,
    x: Value,
    kernel: Extents,
    stride: Extents,
    padding: Extents,
    ceil_mode: bool,
    counts_padding: bool,
    divisor: int | None,
) -> Value:
    margin = padding if counts_padding else 0
    axes = sliding(x.shape[-n:], gradient.shape[-n:], kernel, stride, padding, 1, margin)
    return average_backward(gradient, axes, divisor)


def adaptive_max_pool(n: int, site: Site, x: Value, _: Extents) -> list[Value]:
    return largest(x, adaptive(x.shape[-n:], site.shape[-n:]))


def adaptive_max_pool_backward(n: int, site: Site, gradient: Value, x: Value, chosen: Value) -> Value:
    return largest_backward(gradient, chosen, adaptive(x.shape[-n:], gradient.shape[-n:]))


def adaptive_average_pool(n: int, site: Site, x: Value, _: Extents) -> Value:
    return average(x, adaptive(x.shape[-n:], site.shape[-n:]))


def adaptive_average_pool_backward(n: int, site: Site, gradient: Value, x: Value) -> Value:
    return average_backward(gradient, adaptive(x.shape[-n:], gradient.shape[-n:]))


POOLS: dict[str, Row] = {
    "max_pool{}d_with_indices": max_pool,
    "max_pool{}d_with_indices_backward": max_pool_backward,
    "avg_pool{}d": average_pool,
    "avg_pool{}d_backward": average_pool_backward,
    "adaptive_max_pool{}d": adaptive_max_pool,
    "adaptive_max_pool{}d_backward": adaptive_max_pool_backward,
    "_adaptive_avg_pool{}d": adaptive_average_pool,
    "_adaptive_avg_pool{}d_backward": adaptive_average_pool_backward,
}
ROWS.update({name.format(n): functools.partial(pool, n) for name, pool in POOLS.items() for n in (2, 3)})
