"""The whole layers that torch.nn runs as one op when it needs no gradients."""

import math

import torch

from rockc.ops.elementwise import gelu
from rockc.ops.norms import affine, softmax_along, standardised
from rockc.ops.table import Site, row
from rockc.tosa import sums
from rockc.tosa.shapes import move_axis, narrow
from rockc.tosa.value import Value, cast, maximum, reshape, select, widen

MASK_OF_KEYS = 1  # a mask of this type has a row for each sequence, not for each query


def linear(x: Value, weight: Value, bias: Value) -> Value:
    rows = reshape(cast(x, weight.dtype), (-1, x.shape[-1]))
    return reshape(sums.matmul(rows, move_axis(weight, 0, 1)), (*x.shape[:-1], -1)) + widen(bias)


@row("_native_multi_head_attention")
def multi_head_attention(
    site: Site,
    query: Value,
    key: Value,
    value: Value,
    width: int,
    heads: int,
    qkv_weight: Value,
    qkv_bias: Value,
    out_weight: Value,
    out_bias: Value,
    mask: Value | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> list[Value]:
    def project(third: int, x: Value) -> Value:
        y = linear(x, *(narrow(both, 0, third * width, width) for both in (qkv_weight, qkv_bias)))
        return move_axis(reshape(cast(y, site.dtype), (*x.shape[:2], heads, -1)), 2, 1)

    q, k, v = (project(third, x) for third, x in enumerate((query, key, value)))
    scores = sums.matmul(q, move_axis(k, 2, 3)) * (width // heads) ** -0.5
    if mask is not None:
        is_hidden = reshape(mask, (mask.shape[0], 1, 1, -1)) if mask_type == MASK_OF_KEYS else mask
        scores = select(cast(is_hidden, torch.bool), -math.inf, scores)
    weights = softmax_along(scores, -1, is_safe=False)
    mixed = reshape(move_axis(sums.matmul(cast(weights, v.dtype), v), 1, 2), query.shape)
    return [linear(mixed, out_weight, out_bias), sums.mean(weights, [1]) if average_weights else weights]


@row("_transformer_encoder_layer_fwd")
def encoder_layer(
    site: Site,
    x: Value,
    width: int,
    heads: int,
    qkv_weight: Value,
    qkv_bias: Value,
    out_weight: Value,
    out_bias: Value,
    uses_gelu: bool,
    is_norm_first: bool,
    epsilon: float,
    gain_1: Value,
    bias_1: Value,
    gain_2: Value,
    bias_2: Value,
    up_weight: Value,
    up_bias: Value,
    down_weight: Value,
    down_bias: Value,
    mask: Value | None = None,
    mask_type: int | None = None,
) -> Value:
    def attend(x: Value) -> Value:
        weights = qkv_weight, qkv_bias, out_weight, out_bias
        return multi_head_attention(site, x, x, x, width, heads, *weights, mask, mask_type=mask_type)[0]

    def feed_forward(x: Value) -> Value:
        hidden = linear(x, up_weight, up_bias)
        return linear(gelu(hidden) if uses_gelu else maximum(hidden, 0), down_weight, down_bias)

    def norm(x: Value, gain: Value, bias: Value) -> Value:
        return affine(standardised(x, [-1], epsilon)[0], gain, bias, (width,))

    for block, gain, bias in (attend, gain_1, bias_1), (feed_forward, gain_2, bias_2):
        x = widen(x)
        x = x + block(norm(x, gain, bias)) if is_norm_first else norm(x + block(x), gain, bias)
        x = cast(x, site.dtype)
    return x
