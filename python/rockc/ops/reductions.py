"""Ops that combine the elements along some axes."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import torch

from rockc.ops.table import ROWS, Row, Site, axes_of, row, with_axis
from rockc.tosa import maths, sums
from rockc.tosa.function import Number
from rockc.tosa.shapes import positions
from rockc.tosa.value import Value, cast, equal, reshape, select, widen

Dims: TypeAlias = int | Sequence[int] | None


def converted(site: Site, x: Value) -> Value:
    """A reduction first gives its operand the result's type."""
    return widen(cast(x, site.dtype))


def reduction(combiner: sums.Combiner) -> Row:
    def translate(site: Site, x: Value, dim: Dims = None, keepdim: bool = False, **_: object) -> Value:
        if not x.count:
            return site.full(combiner.identity(site.dtype))
        return sums.reduce(combiner, converted(site, x), axes_of(x, dim))

    return translate


def quantifier(combiner: sums.Combiner) -> Row:
    def translate(site: Site, x: Value, dim: Dims = None, keepdim: bool = False) -> Value:
        if not x.count:
            return site.full(combiner.identity(site.dtype))
        return sums.reduce(combiner, cast(x, torch.bool), [] if dim == [] else axes_of(x, dim))

    return translate


def position_of_best(combiner: sums.Combiner) -> Row:
    def translate(site: Site, x: Value, dim: int | None = None, keepdim: bool = False) -> Value:
        x, axis = with_axis(widen(x), dim) if dim is not None else (reshape(widen(x), (-1,)), 0)
        if combiner is sums.MINIMUM:
            x = -x if x.is_float else ~x  # the lowest integer has no negation
        return sums.argmax(x, axis)

    return translate


def best_with_position(combiner: sums.Combiner) -> Row:
    def translate(site: Site, x: Value, dim: int, keepdim: bool = False) -> list[Value]:
        return [reduction(combiner)(site, x, dim), position_of_best(combiner)(site, x, dim)]

    return translate


def running(combiner: sums.Combiner) -> Row:
    def translate(site: Site, x: Value, dim: int, dtype: torch.dtype | None = None) -> Value:
        return sums.scan(combiner, *with_axis(converted(site, x), dim))

    return translate


def running_with_position(combiner: sums.Combiner) -> Row:
    def translate(site: Site, x: Value, dim: int) -> list[Value]:
        x, axis = with_axis(widen(x), dim)
        best = sums.scan(combiner, x, axis)
        leads = equal(x, best) | maths.is_nan(x)
        return [best, sums.scan(sums.MAXIMUM, select(leads, positions(x.function, x.shape, axis), 0), axis)]

    return translate


ROWS.update(
    {
        "all": quantifier(sums.ALL),
        "amax": reduction(sums.MAXIMUM),
        "amin": reduction(sums.MINIMUM),
        "any": quantifier(sums.ANY),
        "argmax": position_of_best(sums.MAXIMUM),
        "argmin": position_of_best(sums.MINIMUM),
        "cummax": running_with_position(sums.MAXIMUM),
        "cummin": running_with_position(sums.MINIMUM),
        "cumprod": running(sums.PRODUCT),
        "cumsum": running(sums.SUM),
        "max": reduction(sums.MAXIMUM),
        "max.dim": best_with_position(sums.MAXIMUM),
        "min": reduction(sums.MINIMUM),
        "min.dim": best_with_position(sums.MINIMUM),
        "prims::sum": reduction(sums.SUM),
        "prod": reduction(sums.PRODUCT),
        "sum": reduction(sums.SUM),
    }
)


@row("mean")
def mean(
    site: Site, x: Value, dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> Value:
    return sums.mean(converted(site, x), axes_of(x, dim)) if x.count else site.full(math.nan)


@row("var_mean.correction")
def variance_and_mean(
    site: Site, x: Value, dim: Dims = None, correction: Number | None = None, keepdim: bool = False
) -> list[Value]:
    if not x.count:
        return [site.full(math.nan)] * 2
    x, axes = widen(x), axes_of(x, dim)
    centre = sums.mean(x, axes)
    freedom = max(x.count // centre.count - (1 if correction is None else correction), 0)
    return [sums.reduce(sums.SUM, (x - centre) * (x - centre), axes) / freedom, centre]


@row("var.correction", "prims::var")
def variance(
    site: Site, x: Value, dim: Dims = None, correction: Number | None = None, keepdim: bool = False
) -> Value:
    return variance_and_mean(site, x, dim, correction)[0]
