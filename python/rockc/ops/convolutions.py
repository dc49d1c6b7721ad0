"""Convolutions. A transposed one, and each gradient, is a plain one of other operands."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from rockc.ops.table import Site, per_axis, row
from rockc.tosa import shapes, sums
from rockc.tosa.function import Shape, Unsupported, array
from rockc.tosa.shapes import move_axis, replaced
from rockc.tosa.symbols import Size, pin
from rockc.tosa.value import Value, emit, full, reshape, widen


class Geometry(NamedTuple):
    strides: list[int]
    padding: list[int]  # before each axis; the result's extent decides what comes after
    dilations: list[int]
    groups: int


def geometry_of(
    x: Value, strides: Sequence[int], padding: Sequence[int], dilations: Sequence[int], groups: int
) -> Geometry:
    spatial = x.rank - 2
    return Geometry(
        per_axis(strides, spatial), per_axis(padding, spatial), per_axis(dilations, spatial), groups
    )


def reaches(weight: Value, geometry: Geometry) -> list[int]:
    """From a window's first tap to its last, along each axis."""
    return [(taps - 1) * step for taps, step in zip(weight.shape[2:], geometry.dilations, strict=True)]


def convolve(image: Value, weight: Value, geometry: Geometry, extents: Shape) -> Value:
    """The operands and the result have PyTorch's order of axes."""
    strides, padding, dilations, groups = geometry
    if image.dtype not in (torch.float16, torch.bfloat16, torch.float32):
        raise Unsupported(f"rock has no convolution of {image.dtype}")
    pin(image.shape[1], *weight.shape)
    if len(extents) == 1:
        image, weight = (reshape(x, (*x.shape[:2], 1, -1)) for x in (image, weight))
        flat = convolve(
            image, weight, Geometry([1, *strides], [0, *padding], [1, *dilations], groups), (1, *extents)
        )
        return reshape(flat, (*flat.shape[:2], -1))
    pads = []
    for axis, (before, reach) in enumerate(zip(padding, reaches(weight, geometry), strict=True)):
        after = (extents[axis] - 1) * strides[axis] + reach + 1 - before - image.shape[2 + axis]
        if isinstance(after, Size) and before - strides[axis] < after <= before:
            after = before  # the compiler passes over a rest that is less than a stride
        image = shapes.pad(image, 2 + axis, min(before, 0), min(after, 0))  # TOSA's padding cannot cut
        pads += [max(before, 0), max(after, 0)]
    attributes = [
        "acc_type = f32",
        f"dilation = {array('i64', dilations)}",
        f"pad = {array('i64', pads)}",
        f"stride = {array('i64', strides)}",
    ]
    shape = (image.shape[0], *extents, weight.shape[0])
    is_depthwise = groups > 1 and groups == image.shape[1]
    if is_depthwise and len(extents) == 2:
        op = "tosa.depthwise_conv2d"
        weight = reshape(shapes.permute(weight, [2, 3, 0, 1]), (*weight.shape[2:], groups, -1))
    else:
        op, weight = f"tosa.conv{len(extents)}d", move_axis(weight, 1, -1)
        if groups > 1:
            attributes.append(f"group = {groups} : i64")
    zero = full(image.function, (1,), 0, image.dtype)
    operands = [move_axis(image, 1, -1), weight, zero, zero, zero]
    return move_axis(emit(op, operands, shape, image.dtype, ", ".join(attributes)), -1, 1)


def convolve_transposed(image: Value, weight: Value, geometry: Geometry, extents: Shape) -> Value:
    """A plain convolution of the spread image, with the weights turned around."""
    weight = move_axis(reshape(weight, replaced(weight.shape, 0, geometry.groups, -1)), 1, 2)
    weight = reshape(weight, (-1, *weight.shape[2:]))
    for axis, stride in enumerate(geometry.strides, start=2):
        image, weight = shapes.spread(image, axis, stride), shapes.flip(weight, axis)
    padding = [
        reach - before for reach, before in zip(reaches(weight, geometry), geometry.padding, strict=True)
    ]
    return convolve(image, weight, geometry._replace(strides=[1] * len(extents), padding=padding), extents)


def weight_gradient(image: Value, gradient: Value, geometry: Geometry, taps: Shape) -> Value:
    """The gradient slides over the image, and the sum runs over the batch."""
    grouped = reshape(image, replaced(image.shape, 1, geometry.groups, -1))
    turned = shapes.permute(grouped, [2, 1, 0, *range(3, grouped.rank)])
    turned = reshape(turned, (turned.shape[0], -1, *image.shape[2:]))
    swapped = geometry._replace(strides=geometry.dilations, dilations=geometry.strides)
    return move_axis(convolve(turned, move_axis(gradient, 0, 1), swapped, taps), 0, 1)


@row("convolution")
def convolution(
    site: Site,
    image: Value,
    weight: Value,
    bias: Value | None,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    is_transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Value:
    geometry, extents = geometry_of(image, strides, padding, dilations, groups), site.shape[2:]
    result = (convolve_transposed if is_transposed else convolve)(image, weight, geometry, extents)
    if bias is None:
        return result
    return widen(result) + reshape(site.computed(bias), (-1,) + (1,) * len(extents))


@row("convolution_backward")
def convolution_backward(
    site: Site,
    gradient: Value,
    image: Value,
    weight: Value,
    bias_shape: Sequence[int] | None,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    is_transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    wanted: Sequence[bool],
) -> list[Value]:
    geometry = geometry_of(image, strides, padding, dilations, groups)
    larger, smaller = (gradient, image) if is_transposed else (image, gradient)
    return [
        (convolve if is_transposed else convolve_transposed)(gradient, weight, geometry, image.shape[2:]),
        weight_gradient(larger, smaller, geometry, weight.shape[2:]),
        sums.reduce(sums.SUM, widen(gradient), [0, *range(2, gradient.rank)]),
    ]
