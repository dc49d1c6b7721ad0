"""Ops that scale each element by what a reduction found."""

import math
from collections.abc import Sequence

import torch

from rockc.ops.table import Site, row, with_axis
from rockc.tosa import maths, sums
from rockc.tosa.value import Value, cast, equal, reshape, select, widen


def softmax_along(x: Value, axis: int, is_safe: bool) -> Value:
    """A safe softmax gives zeros for a row that is all -inf."""
    top = sums.reduce(sums.MAXIMUM, x, [axis])
    powers = maths.exp(x - top)
    weights = powers * (1 / sums.reduce(sums.SUM, powers, [axis]))
    return select(equal(top, -math.inf), 0, weights) if is_safe else weights


@row("_softmax")
def softmax(site: Site, x: Value, dim: int, half_to_float: bool) -> Value:
    return softmax_along(*with_axis(widen(x), dim), is_safe=False)


@row("_safe_softmax")
def safe_softmax(site: Site, x: Value, dim: int, dtype: torch.dtype | None = None) -> Value:
    return softmax_along(*with_axis(site.computed(x), dim), is_safe=True)


@row("_log_softmax")
def log_softmax(site: Site, x: Value, dim: int, half_to_float: bool) -> Value:
    x, axis = with_axis(widen(x), dim)
    shifted = x - sums.reduce(sums.MAXIMUM, x, [axis])
    return shifted - maths.log(sums.reduce(sums.SUM, maths.exp(shifted), [axis]))


def standardised(x: Value, axes: Sequence[int], epsilon: float) -> list[Value]:
    """The result, the mean, and the reciprocal of the deviation."""
    centre = sums.mean(x, axes)
    scale = maths.rsqrt(sums.mean((x - centre) * (x - centre), axes) + epsilon)
    return [(x - centre) * scale, centre, scale]


def affine(x: Value, weight: Value | None, bias: Value | None, shape: Sequence[int]) -> Value:
    x = x if weight is None else x * reshape(cast(weight, x.dtype), shape)
    return x if bias is None else x + reshape(cast(bias, x.dtype), shape)


@row("native_layer_norm")
def layer_norm(
    site: Site, x: Value, shape: Sequence[int], weight: Value | None, bias: Value | None, epsilon: float
) -> list[Value]:
    result, *statistics = standardised(widen(x), range(x.rank - len(shape), x.rank), epsilon)
    return [affine(result, weight, bias, shape), *statistics]


@row("native_group_norm")
def group_norm(
    site: Site,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    batch: int,
    channels: int,
    pixels: int,
    groups: int,
    epsilon: float,
) -> list[Value]:
    result, *statistics = standardised(reshape(widen(x), (batch, groups, -1)), [2], epsilon)
    return [affine(reshape(result, (batch, channels, pixels)), weight, bias, (channels, 1)), *statistics]
