"""Matrix products."""

import torch

from rockc.ops.table import Site, row
from rockc.tosa import sums
from rockc.tosa.function import Number, Unsupported
from rockc.tosa.shapes import move_axis
from rockc.tosa.value import Value, reshape, widen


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
