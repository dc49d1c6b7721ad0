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


@row("_grouped_mm", "transformers::grouped_mm_fallback")
def grouped_matmul(
    site: Site,
    a: Value,
    b: Value,
    offs: Value | None = None,
    bias: Value | None = None,
    out_dtype: torch.dtype | None = None,
) -> Value:
    """The groups share out the one axis that the result and only one operand have."""
    if bias is not None or a.rank == b.rank == 2:
        raise Unsupported("it has a bias, or groups along the axis that it sums")
    if offs is None:
        return sums.matmul(a, b)
    if not a.count or not b.count:
        return site.full(0)
    if a.rank == 2:
        return sums.grouped_matmul(a, b, offs)
    return move_axis(sums.grouped_matmul(move_axis(b, 0, 1), move_axis(a, 1, 2), offs), 0, 1)


@row("_scaled_grouped_mm")
def scaled_grouped_matmul(
    site: Site,
    a: Value,
    b: Value,
    scale_a: Value,
    scale_b: Value,
    offs: Value | None = None,
    bias: Value | None = None,
    scale_result: Value | None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Value:
    are_by_row_and_column = scale_a.shape == a.shape[:-1] and scale_b.shape == b.shape[:-2] + b.shape[-1:]
    if scale_result is not None or not are_by_row_and_column:
        raise Unsupported("its scales are not one for each row and column")
    rows = widen(a) * reshape(widen(scale_a), (*scale_a.shape, 1))
    columns = widen(b) * reshape(widen(scale_b), (*b.shape[:-2], 1, b.shape[-1]))
    return grouped_matmul(site, rows, columns, offs, bias)
