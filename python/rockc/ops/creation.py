"""Ops that make a tensor from numbers alone."""

from dataclasses import replace
from typing import Any

import torch

from rockc.ops.table import Site, row
from rockc.tosa.function import Number
from rockc.tosa.shapes import positions, ramp
from rockc.tosa.value import Value, cast, equal


@row("empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided")
def empty(site: Site, *_: Any, **__: Any) -> Value:
    return replace(site.full(0), is_blank=True)


@row("new_zeros", "zero", "zeros", "zeros_like")
def zeros(site: Site, *_: Any, **__: Any) -> Value:
    return site.full(0)


@row("full", "full_like", "fill.Scalar")
def filled(site: Site, _: Any, number: Number, **__: Any) -> Value:
    return site.full(number)


@row("scalar_tensor")
def scalar_tensor(site: Site, number: Number, **_: Any) -> Value:
    return site.full(number)


@row("prims::iota")
def iota(site: Site, length: int, start: Number, step: Number, **_: Any) -> Value:
    is_whole = not (isinstance(start, float) or isinstance(step, float))
    counted = cast(ramp(site.function, length), torch.int64 if is_whole else torch.float64)
    if not (is_whole or site.dtype.is_floating_point):
        start, step = int(start), int(step)
    return counted if (start, step) == (0, 1) else counted * step + start


@row("arange")
def arange(site: Site, *bounds: Number, **_: Any) -> Value:
    """The bounds are those of Python's range."""
    start = bounds[0] if len(bounds) > 1 else 0
    step = bounds[2] if len(bounds) > 2 else 1
    return iota(site, site.result.count, start, step)


@row("eye")
def eye(site: Site, *_: Any, **__: Any) -> Value:
    return equal(positions(site.function, site.shape, 0), positions(site.function, site.shape, 1))
