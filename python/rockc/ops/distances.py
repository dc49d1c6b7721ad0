"""Distances between rows."""

import math

import torch

from rockc.ops.table import Site, row
from rockc.tosa import maths, shapes, sums
from rockc.tosa.function import Unsupported
from rockc.tosa.value import Value, cast, constant, reshape, widen

MAX_LISTED_PAIRS = 1 << 16


def norm(x: Value, p: float) -> Value:
    """Of each row."""
    if p == 0:
        return sums.reduce(sums.SUM, cast(cast(x, torch.bool), x.dtype), [-1])
    if p == math.inf:
        return sums.reduce(sums.MAXIMUM, abs(x), [-1])
    return maths.power(sums.reduce(sums.SUM, maths.power(abs(x), x.like(p)), [-1]), x.like(1 / p))


@row("_cdist_forward")
def between_all(site: Site, x: Value, y: Value, p: float, compute_mode: int | None = None) -> Value:
    rows = reshape(widen(x), (*x.shape[:-1], 1, -1))
    columns = reshape(widen(y), (*y.shape[:-2], 1, *y.shape[-2:]))
    return norm(rows - columns, p)


@row("_pdist_forward")
def between_pairs(site: Site, x: Value, p: float = 2) -> Value:
    if site.result.count > MAX_LISTED_PAIRS:
        raise Unsupported(f"it has more than {MAX_LISTED_PAIRS} pairs")
    pairs = torch.triu_indices(x.shape[0], x.shape[0], 1, dtype=torch.int32, device="cpu")
    first, second = (shapes.gather(widen(x), 0, 1, constant(x.function, rows)) for rows in pairs)
    return norm(first - second, p)
