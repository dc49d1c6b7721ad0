"""The rows that move, index and combine elements."""

import math

import pytest
import torch
from comparing import check, kernels
from torch.nn import functional as F


def ints(low, end, *shape):
    return torch.randint(low, end, shape)


# Each takes a tensor of [4, 6, 10], and integers from 0 to 3 in one of [4, 6, 10].
CASES = {
    "views": lambda x, i: (x[1:, ::2, -7:-1:3] + 1, x.permute(2, 0, 1).flip(0, 2), x[-1].repeat(2, 1, 3)),
    "joins": lambda x, i: (torch.cat([x, i, x[:, :0]], 1), torch.stack(x.split([3, 3], 1), -1), x.roll(3, 2)),
    "pads": lambda x, i: (F.pad(x, (2, -3, -1, 4), value=7), F.pad(x, (3, 2), mode="reflect")),
    "strided views": lambda x, i: (
        x.unfold(2, 4, 3) * 2,
        x.diagonal(-1, 2, 1) * 2,
        x.as_strided((5, 3), (7, 2), 9) * 2,
    ),
    "strided updates": lambda x, i: (
        x.slice_scatter(x[:, :2], 1, 1, 6, 3),
        x.diagonal_scatter(x[0, :, :4], 2, 0, 2),
    ),
    "triangles": lambda x, i: (x.tril(-1), x.triu(2), torch.eye(6, 10) + x),
    "ranges": lambda x, i: (
        torch.arange(70000) * 2,
        torch.arange(9, -20, -4),
        torch.arange(0.5, 3, 0.25) * x,
    ),
    "constants": lambda x, i: (
        torch.tensor([[1.5, -0.0], [math.inf, 3]]) * x[0, :2, :2],
        torch.tensor([True, False]),
    ),
    "index": lambda x, i: (
        x[i[0] - 4],
        x[:, i[0, 0], i[1]],
        x[i[0, :, :1], :, -i[0, 0]],
        x.index_select(2, i[0, 0]),
    ),
    "gather": lambda x, i: (x.gather(1, i[:3, :, :7]), F.embedding(i, x[0]), x.take(i * 50)),
    "scatter": lambda x, i: x.scatter(1, (i[:, :1] + torch.arange(3)[:, None])[:3], -x),
    "scatter with sums": lambda x, i: (
        x.scatter_add(0, i, x),
        x.index_add(2, i[0, 0], x),
        x.index_put((i[0, 0],), x[0], True),
    ),
    "scatter with others": lambda x, i: [
        x.scatter_reduce(1, i, x, how, include_self=False) for how in ("amax", "mean", "prod")
    ],
    "masks": lambda x, i: (
        x.masked_fill(i > 1, -math.inf),
        x.masked_scatter(i == 2, x),
        x.index_put((i == 0,), x[0, 0, 0]),
    ),
    "sums": lambda x, i: (
        x.sum(),
        x.sum((0, 2)),
        x.mean(1, True),
        i.sum(-1),
        (i + 1).prod(0),
        (i > 0).sum(1),
    ),
    "extremes": lambda x, i: (
        x.amax((0, 1)),
        x.min(),
        *x.max(1),
        *i.min(2),
        x.argmax(),
        i.argmin(0),
        (i > 2).any(1),
        i.all(2),
    ),
    "moments": lambda x, i: (x.var(1), *torch.var_mean(x, (0, 2), correction=0), x.std(), x.norm(dim=1)),
    "scans": lambda x, i: (
        x.cumsum(1),
        x.view(-1).cumsum(0),
        i.cumsum(2),
        x.cumprod(0),
        *i.cummax(2),
        *x.cummin(1),
    ),
    "order": lambda x, i: (*x.sort(1), *i.sort(descending=True, stable=True), *x.topk(3), *x.kthvalue(2, 0)),
    "counts": lambda x, i: (
        torch.searchsorted(torch.arange(-2.0, 3), x),
        torch.bucketize(i, torch.arange(3), right=True),
        x.histc(5, -2, 2),
    ),
    "softmax": lambda x, i: (x.softmax(1), x.log_softmax(-1), x.logsumexp(0)),
    "norms": lambda x, i: (
        F.layer_norm(x, (6, 10), x[0], x[1]),
        F.group_norm(x, 3, x[0, :, 0]),
        F.rms_norm(x, (10,)),
    ),
    "products": lambda x, i: (
        x @ x.mT,
        x @ x[0].T,
        torch.addmm(x[0, 0], x[1].T, x[2], beta=2, alpha=-1),
        i[0] @ i[1].T,
    ),
    "max pools": lambda x, i: (
        *F.max_pool2d(x, 3, 2, 1, (1, 2), True, True),
        *F.adaptive_max_pool2d(x, (4, 3), True),
    ),
    "average pools": lambda x, i: (
        F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
        F.avg_pool2d(x, (2, 3), 1, 1, count_include_pad=False),
        F.avg_pool3d(x[None], 2, divisor_override=3),
        F.adaptive_avg_pool2d(x, (4, 7)),
    ),
    "distances": lambda x, i: (torch.cdist(x, x[0], 3), torch.cdist(x, x, math.inf), F.pdist(x[0])),
    "bags": lambda x, i: [
        F.embedding_bag(i[0, 0], x[0], torch.tensor([0, 3, 3, 8]), mode=mode, padding_idx=2)
        for mode in ("sum", "mean", "max")
    ],
    "resizing": lambda x, i: [F.interpolate(x[None], (9, 7), mode=mode) for mode in ("nearest", "bilinear")],
}


@pytest.mark.parametrize("name", CASES)
def test_op(name):
    check(CASES[name], torch.randn(4, 6, 10), ints(0, 4, 4, 6, 10))


def test_nan_is_the_largest():
    x = torch.tensor([[1, math.nan, 3, -math.inf], [2, 0, math.inf, 1]])
    check(lambda x: (*x.max(1), x.amin(0), *x.sort(), *F.max_pool2d(x[None], 2, return_indices=True)), x)


CONVOLUTIONS = {
    "1d": (F.conv1d, (2, 4, 17), (6, 4, 3), {"stride": 3, "padding": 2}),
    "uneven": (F.conv2d, (2, 3, 12, 11), (8, 3, 3, 2), {"stride": (2, 4), "dilation": (2, 1)}),
    "depthwise": (F.conv2d, (1, 4, 9, 9), (4, 1, 3, 3), {"padding": 1, "groups": 4}),
    "multiplied": (F.conv2d, (2, 4, 9, 9), (8, 1, 3, 3), {"padding": 1, "groups": 4}),
    "grouped": (F.conv2d, (2, 6, 7, 7), (4, 3, 3, 3), {"stride": 2, "groups": 2}),
    "3d": (F.conv3d, (1, 2, 5, 6, 7), (4, 2, 2, 3, 3), {"padding": (0, 1, 2)}),
    "transposed": (
        F.conv_transpose2d,
        (1, 4, 5, 4),
        (4, 4, 3, 2),
        {"stride": 2, "padding": (1, 2), "output_padding": 1},
    ),
}


def with_gradients(function):
    """Gives the gradients too, of the sum of the result's squares."""

    def both(*inputs):
        result, backward = torch.func.vjp(function, *inputs)
        return result, [gradient.contiguous() for gradient in backward(result * 2)]

    return both


POOLS = {
    "max": lambda x: F.max_pool2d(x, (3, 2), (2, 1), 1, (1, 2), True),
    "average": lambda x: F.avg_pool2d(x, 3, 2, 1, ceil_mode=True, count_include_pad=False),
    "sparse": lambda x: F.avg_pool3d(x[None], 2, 3),
    "adaptive max": lambda x: F.adaptive_max_pool2d(x, (4, 3)),
    "adaptive average": lambda x: F.adaptive_avg_pool2d(x, (9, 7)),
}


@pytest.mark.parametrize("name", POOLS)
def test_pool_and_its_gradient(name):
    check(with_gradients(POOLS[name]), torch.randn(4, 6, 10))


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_convolution_and_its_gradients(name):
    convolve, image, weight, settings = CONVOLUTIONS[name]
    function = with_gradients(lambda x, w, b: convolve(x, w, b, **settings))
    check(function, torch.randn(image) / 4, torch.randn(weight) / 4, torch.randn(weight[0]) / 4)


ATTENTIONS = {
    "plain": dict,
    "causal": lambda: {"is_causal": True, "scale": 0.3},
    "added mask": lambda: {"attn_mask": torch.randn(4, 9, 21)},
    "mask with an empty row": lambda: {"attn_mask": torch.rand(2, 1, 9, 21) < torch.arange(9)[:, None] / 8},
}


@pytest.mark.parametrize("name", ATTENTIONS)
def test_attention_is_one_kernel(name):
    def attention(q, k, v, settings):
        return F.scaled_dot_product_attention(q.transpose(1, 2), k, v, enable_gqa=True, **settings)

    tensors = torch.randn(2, 9, 4, 16), torch.randn(2, 2, 21, 16), torch.randn(2, 2, 21, 16)
    record = check(attention, *tensors, ATTENTIONS[name]())
    assert kernels(record, "attention") == len(record.launches) == 1


def test_attention_that_pytorch_calls_itself_is_fused():
    layer = torch.nn.MultiheadAttention(32, 2).eval()
    record = check(
        lambda x, y: layer(x, y, y, need_weights=False)[0], torch.randn(5, 2, 32), torch.randn(7, 2, 32)
    )
    assert kernels(record, "attention") == 1


MASKS = {
    "none": {},
    "padding": {"src_key_padding_mask": torch.arange(9) >= torch.tensor([[9], [4]])},
    "causal": {"src_mask": torch.ones(9, 9, dtype=torch.bool).triu(1)},
}


@pytest.mark.parametrize(("name", "norm_first"), [("none", False), ("padding", True), ("causal", False)])
def test_pytorchs_own_encoder_layer(name, norm_first):
    layer = torch.nn.TransformerEncoderLayer(32, 2, 48, batch_first=True, norm_first=norm_first).eval()
    record = check(lambda x, masks: layer(x, **masks), torch.randn(2, 9, 32), MASKS[name])
    assert kernels(record, "attention") == 1


def test_self_attention_with_its_weights():
    layer = torch.nn.MultiheadAttention(32, 2, batch_first=True).eval()
    check(lambda x: layer(x, x, x), torch.randn(2, 9, 32))
