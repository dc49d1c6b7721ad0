"""Matrix products and convolutions."""

from collections.abc import Sequence

import torch

from rockc.ops.table import Site, per_axis, row
from rockc.tosa import shapes, sums
from rockc.tosa.function import ELEMENT_TYPES, Number, Unsupported, array
from rockc.tosa.shapes import move_axis, replaced
from rockc.tosa.value import Value, computed_in, emit, full, reshape, widen


@row("mm", "bmm", "_int_mm")
def matmul(site: Site, a: Value, b: Value, out_dtype: torch.dtype | None = None) -> Value:
    return sums.matmul(a, b)


@row("addmm", "baddbmm")
def add_matmul(
    site: Site,
    c: Value,
    a: Value,
    b: Value,
    out_dtype: torch.dtype | None = None,
    beta: Number = 1,
    alpha: Number = 1,
) -> Value:
    product = sums.matmul(a, b) if alpha == 1 else sums.matmul(a, b) * alpha
    if beta == 0:  # then not even a NaN in c counts
        return product
    return product + (site.computed(c) if beta == 1 else site.computed(c) * beta)


@row("addbmm")
def add_summed_matmuls(
    site: Site, c: Value, a: Value, b: Value, beta: Number = 1, alpha: Number = 1
) -> Value:
    a = reshape(move_axis(a, 0, 1), (a.shape[1], -1))
    return add_matmul(site, c, a, reshape(b, (-1, b.shape[2])), beta=beta, alpha=alpha)


@row("_scaled_mm")
def scaled_matmul(
    site: Site,
    a: Value,
    b: Value,
    scale_a: Value,
    scale_b: Value,
    bias: Value | None = None,
    scale_result: Value | None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Value:
    are_outside_sum = scale_a.shape[-1:] in [(), (1,)] and scale_b.shape[:1] in [(), (1,)]
    if not are_outside_sum or scale_result is not None or a.dtype != b.dtype:
        raise Unsupported("rock takes operands of one type, with a scale for each tensor or each row")
    product = sums.matmul(a, b) * widen(scale_a) * widen(scale_b)
    return product if bias is None else product + widen(bias)


def convolve(
    image: Value,
    weight: Value,
    pads: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    groups: int,
) -> Value:
    """In PyTorch's order of axes. The padding before and after each axis lets the last window end with it."""
    if image.rank == 3:
        image, weight = (reshape(x, replaced(x.shape, 2, 1, x.shape[2])) for x in (image, weight))
        return convolve(image, weight, [0, 0, *pads], [1, *strides], [1, *dilations], groups)
    extents = []
    for axis, taps in enumerate(weight.shape[2:]):
        before, after = pads[2 * axis : 2 * axis + 2]
        padded = before + image.shape[2 + axis] + after
        extents.append((padded - (taps - 1) * dilations[axis] - 1) // strides[axis] + 1)
        image = shapes.pad(image, 2 + axis, min(before, 0), min(after, 0))  # TOSA's padding cannot cut
    channels, dtype = weight.shape[0], computed_in(image.dtype)
    attributes = [
        f"acc_type = {ELEMENT_TYPES[dtype]}",
        f"dilation = {array('i64', dilations)}",
        f"pad = {array('i64', [max(amount, 0) for amount in pads])}",
        f"stride = {array('i64', strides)}",
    ]
    if image.rank == 4 and groups == image.shape[1] > 1:
        op, weight = "tosa.depthwise_conv2d", shapes.permute(weight, [2, 3, 0, 1])
        weight = reshape(weight, (*weight.shape[:2], groups, -1))
    else:
        op, weight = f"tosa.conv{image.rank - 2}d", move_axis(weight, 1, -1)
        attributes += [f"group = {groups} : i64"] if groups > 1 else []
    zero = full(image.function, (1,), 0, image.dtype)
    operands = [move_axis(image, 1, -1), weight, zero, zero, zero]
    result = emit(op, operands, (image.shape[0], *extents, channels), image.dtype, ", ".join(attributes))
    return move_axis(result, -1, 1)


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
    if image.dtype not in (torch.float16, torch.bfloat16, torch.float32):
        raise Unsupported(f"rock has no convolution of {image.dtype}")
    spatial = image.rank - 2
    strides, padding, dilations = (per_axis(numbers, spatial) for numbers in (strides, padding, dilations))
    reaches = [(taps - 1) * dilation for taps, dilation in zip(weight.shape[2:], dilations, strict=True)]
    if is_transposed:  # a plain convolution of the spread image, with the weights turned around
        weight = move_axis(reshape(weight, replaced(weight.shape, 0, groups, -1)), 1, 2)
        weight = reshape(weight, (-1, *weight.shape[2:]))
        for axis, stride in enumerate(strides, start=2):
            image, weight = shapes.spread(image, axis, stride), shapes.flip(weight, axis)
        strides, padding = (
            [1] * spatial,
            [reach - amount for reach, amount in zip(reaches, padding, strict=True)],
        )
    pads = []
    for axis, before in enumerate(padding):
        needed = (site.shape[2 + axis] - 1) * strides[axis] + reaches[axis] + 1
        pads += [before, needed - before - image.shape[2 + axis]]
    result = reshape(convolve(image, weight, pads, strides, dilations, groups), site.shape)
    return result if bias is None else widen(result) + reshape(site.computed(bias), (-1,) + (1,) * spatial)
