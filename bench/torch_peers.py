"""Each problem in PyTorch: its inputs in rock-gen's order, its answer in f32, and its peers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention as sdpa
from workloads import Attention, Gemm, Problem

Tensors = list[torch.Tensor]
Run = Callable[[], Tensors]
DEVICE = "cuda"


@dataclass(frozen=True)
class Peer:
    prepare: Callable[[Tensors], Run]
    compiles: bool = False  # so it takes seconds to start


def make_inputs(p: Problem) -> Tensors:
    torch.manual_seed(1)

    def random(*shape: int) -> torch.Tensor:
        return torch.randn(shape, dtype=torch.float16, device=DEVICE)

    if isinstance(p, Gemm):
        a, b = (p.k, p.m) if p.transpose_a else (p.m, p.k), (p.n, p.k) if p.transpose_b else (p.k, p.n)
        return [random(1, *a), random(1, *b)]
    inputs = [random(p.batch * p.heads, p.queries, p.head_size)]
    inputs += [random(p.batch * p.kv_heads, p.keys, p.head_size) for _ in "kv"]
    if p.live:
        inputs.append(torch.full((p.batch,), p.live - 1, dtype=torch.int32, device=DEVICE))
    if p.step:
        angles = random(1, 1, p.head_size // 2).repeat(1, 1, 2)
        inputs += [angles.cos(), angles.sin(), *(random(p.batch * p.kv_heads, 1, p.head_size) for _ in "kv")]
    return inputs


def multiply(p: Gemm, inputs: Tensors) -> Tensors:
    a, b = inputs[0][0], inputs[1][0]
    return [(a.T if p.transpose_a else a) @ (b.T if p.transpose_b else b)]


def rotate(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    low, high = x.chunk(2, -1)
    return x * cos + torch.cat((-high, low), -1) * sin


def expected(p: Problem, inputs: Tensors) -> Tensors:
    wide = [tensor.float() for tensor in inputs]
    if isinstance(p, Gemm):
        return multiply(p, wide)
    q, k, v = wide[:3]
    if p.step:
        cos, sin, new_k, new_v = wide[4:]
        q = rotate(q, cos, sin)
        k[:, p.live - 1 : p.live], v[:, p.live - 1 : p.live] = rotate(new_k, cos, sin), new_v
    hidden = torch.ones(p.queries, p.seen_keys, dtype=torch.bool, device=DEVICE).triu(
        p.seen_keys - p.queries + 1
    )
    groups = []
    for group, keys, values in zip(q.split(p.heads // p.kv_heads), k, v, strict=True):
        scores = group @ keys[: p.seen_keys].T * p.head_size**-0.5
        scores = scores.masked_fill(hidden, -torch.inf) if p.causal else scores
        groups.append(scores.softmax(-1) @ values[: p.seen_keys])
    return [torch.cat(groups), k, v] if p.step else [torch.cat(groups)]


def cublas(p: Gemm, inputs: Tensors) -> Run:
    return lambda: multiply(p, inputs)


def by_batch(p: Attention, tensors: Tensors) -> Tensors:
    return [tensor.unflatten(0, (p.batch, -1)) for tensor in tensors]


def library_attention(p: Attention, backend: SDPBackend, inputs: Tensors) -> Run:
    """The libraries are given a cache's length ahead of time."""
    q, k, v = by_batch(p, inputs[:3])
    k, v = k[:, :, : p.seen_keys], v[:, :, : p.seen_keys]
    mask = causal_lower_right(p.queries, p.keys) if p.causal and p.queries != p.keys else None

    def run() -> Tensors:
        with sdpa_kernel(backend):
            return [
                sdpa(q, k, v, mask, is_causal=p.causal and mask is None, enable_gqa=p.heads != p.kv_heads)
            ]

    return run


def flex(p: Attention, inputs: Tensors) -> Run:
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    q, k, v = by_batch(p, inputs)
    offset = p.keys - p.queries
    mask = create_block_mask(lambda b, h, i, j: j <= i + offset, None, None, p.queries, p.keys, device=DEVICE)
    compiled = torch.compile(flex_attention)
    return lambda: [compiled(q, k, v, block_mask=mask)]


def decode_step(p: Attention, compiled: bool, inputs: Tensors) -> Run:
    q, keys, values, new_k, new_v = by_batch(p, [*inputs[:3], *inputs[6:]])
    position, cos, sin, slots = (
        inputs[3][:1].long(),
        inputs[4],
        inputs[5],
        torch.arange(p.keys, device=DEVICE),
    )

    def step() -> torch.Tensor:
        keys.index_copy_(2, position, rotate(new_k, cos, sin))
        values.index_copy_(2, position, new_v)
        return sdpa(rotate(q, cos, sin), keys, values, (slots <= position).view(1, 1, 1, -1))

    run = torch.compile(step) if compiled else step
    return lambda: [run(), keys, values]


def peers_of(p: Problem) -> dict[str, Peer]:
    if isinstance(p, Gemm):
        return {"cuBLAS": Peer(partial(cublas, p))}
    if p.step:
        return {
            "PyTorch eager": Peer(partial(decode_step, p, False)),
            "torch.compile": Peer(partial(decode_step, p, True), compiles=True),
        }
    peers = {"FlashAttention-2": Peer(partial(library_attention, p, SDPBackend.FLASH_ATTENTION))}
    if p.causal and p.queries != p.keys:  # PyTorch does not offer this diagonal on cuDNN
        return peers | {"FlexAttention": Peer(partial(flex, p), compiles=True)}
    return peers | {"cuDNN": Peer(partial(library_attention, p, SDPBackend.CUDNN_ATTENTION))}
