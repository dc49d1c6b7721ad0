"""Keeps attention one op on its way to the translator.

While it traces, PyTorch would turn scaled_dot_product_attention into one of several kernels or into plain
arithmetic, by the device and the sizes. So Dynamo's graph calls an op of rock's own in its place.
"""

import itertools
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

pytorch_attention = torch.nn.functional.scaled_dot_product_attention


def eager_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    dropout_p: float,
    is_causal: bool,
    scale: float | None,
    enable_gqa: bool,
) -> Tensor:
    return pytorch_attention(
        query, key, value, mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
    )


def save_inputs(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:4])
    ctx.settings = inputs[4:]


def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    """By PyTorch's own kernels, whose backward needs what only their forward saves."""
    tensors = [x if x is None else x.detach().requires_grad_(x.requires_grad) for x in ctx.saved_tensors]
    is_wanted = [x is not None and x.requires_grad for x in tensors]
    arguments: list[Any] = [*tensors, *ctx.settings]
    with torch.enable_grad():
        result = eager_attention(*arguments)
    found = iter(torch.autograd.grad(result, list(itertools.compress(tensors, is_wanted)), gradient))
    return *(next(found) if wanted else None for wanted in is_wanted), *(None for _ in ctx.settings)


library = torch.library.Library("rock", "DEF")
library.define(
    "attention(Tensor query, Tensor key, Tensor value, Tensor? mask, float dropout_p, bool is_causal,"
    " float? scale, bool enable_gqa) -> Tensor"
)
library.impl("attention", eager_attention, "CompositeExplicitAutograd")
torch.library.register_fake("rock::attention", eager_attention, lib=library)  # which gives eager's strides
torch.library.register_autograd("rock::attention", gradients, setup_context=save_inputs, lib=library)


def is_plain(x: Tensor) -> bool:
    """A subclass such as DTensor, or vmap, has a rule for PyTorch's op but none for rock's."""
    return not (
        is_traceable_wrapper_subclass(x) or x.is_nested or torch._C._are_functorch_transforms_active()
    )


def autocast(x: Tensor | None) -> Tensor | None:
    if x is None or not x.is_floating_point() or x.dtype == torch.float64:
        return x
    device = x.device.type
    is_on = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return x.to(torch.get_autocast_dtype(device)) if is_on else x


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    tensors, settings = (query, key, value, attn_mask), (dropout_p, is_causal, scale, enable_gqa)
    if dropout_p or not all(is_plain(x) for x in tensors if x is not None):
        return eager_attention(*tensors, *settings)
    result: Tensor = torch.ops.rock.attention(*map(autocast, tensors), *settings)
    return result


def keep_attention_whole(module: GraphModule) -> None:
    for inner in module.modules():
        if isinstance(inner, GraphModule):
            calls = inner.graph.find_nodes(op="call_function", target=pytorch_attention)
            for call in calls:
                with inner.graph.inserting_before(call):
                    whole = inner.graph.call_function(attention, call.args, call.kwargs)
                whole.meta = call.meta
                call.replace_all_uses_with(whole)
                inner.graph.erase_node(call)
            if calls:
                inner.recompile()
