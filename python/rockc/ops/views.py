"""Ops that move elements to places which the sizes alone decide."""

import itertools
from collections.abc import Sequence
from typing import Any

import torch

from rockc.layouts import Layout
from rockc.ops.table import Site, row, with_axis
from rockc.tosa import shapes
from rockc.tosa.function import Number, Shape, Unsupported
from rockc.tosa.shapes import dense_strides, narrow, positions, replaced
from rockc.tosa.value import Value, cast, constant, reshape, select, widen


@row("_to_copy", "prims::convert_element_type", "prims::device_put", "clone", "lift_fresh_copy")
@row("alias", "detach", "lift_fresh", "expand", "prims::view_of")
@row("view", "view_copy", "_unsafe_view", "squeeze", "unsqueeze", "prims::split_dim", "prims::collapse_view")
def same_elements(site: Site, x: Value, *_: Any, **__: Any) -> Value:
    return x


@row("view.dtype", "view_copy.dtype")
def reinterpret(site: Site, x: Value, dtype: torch.dtype) -> Value:
    if x.dtype == dtype:
        return x
    is_integer = not x.is_float and x.dtype.itemsize == dtype.itemsize
    if is_integer and dtype.is_floating_point and dtype.itemsize == 1:
        every_code = constant(x.function, torch.arange(256, dtype=torch.uint8, device="cpu").view(dtype))
        return shapes.gather(every_code, 0, 1, widen(cast(x, torch.uint8)))
    if not is_integer or dtype.is_floating_point or dtype == torch.bool:
        raise Unsupported("rock cannot take one type's bits as another's")
    return x


@row("copy", "copy_", "fill.Tensor")
def copy(site: Site, _: Value, source: Value, non_blocking: bool = False) -> Value:
    return source


@row("permute", "permute_copy", "prims::transpose")
def permute(site: Site, x: Value, dims: Sequence[int]) -> Value:
    return shapes.permute(x, [dim % x.rank for dim in dims])


@row("prims::broadcast_in_dim")
def broadcast_in_dim(site: Site, x: Value, shape: Sequence[int], dims: Sequence[int]) -> Value:
    extents = dict(zip(dims, x.shape, strict=True))
    return reshape(x, [extents.get(axis, 1) for axis in range(len(shape))])


@row("repeat")
def repeat(site: Site, x: Value, repeats: Sequence[int]) -> Value:
    return shapes.tile(x, repeats)


@row("flip", "prims::rev")
def flip(site: Site, x: Value, dims: Sequence[int]) -> Value:
    for dim in dims:
        x = shapes.flip(*with_axis(x, dim))
    return x


@row("roll")
def roll(site: Site, x: Value, shifts: Sequence[int], dims: Sequence[int] = ()) -> Value:
    x = x if dims else reshape(x, (-1,))
    for shift, dim in zip(shifts, dims or [0], strict=True):
        x, axis = with_axis(x, dim)
        if cut := -shift % x.shape[axis]:
            x = shapes.concat([narrow(x, axis, cut, x.shape[axis] - cut), narrow(x, axis, 0, cut)], axis)
    return x


def counted_from_start(position: int, extent: int) -> int:
    return position + extent if position < 0 else position


def sliced(extent: int, start: int | None, end: int | None, step: int) -> tuple[int, int]:
    """The first position and the count, as Python has them for a list."""
    first = 0 if start is None else max(counted_from_start(start, extent), 0)
    stop = extent if end is None else min(counted_from_start(end, extent), extent)
    return first, max((stop - first + step - 1) // step, 0)


@row("slice", "slice_copy")
def slice_(
    site: Site, x: Value, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Value:
    first, _ = sliced(x.shape[dim], start, None, step)
    return narrow(x, dim % x.rank, first, site.shape[dim], step)


@row("select", "select_copy")
def select_(site: Site, x: Value, dim: int, index: int) -> Value:
    return narrow(x, dim % x.rank, counted_from_start(index, x.shape[dim]), 1)


@row("split", "split_with_sizes")
def split(site: Site, x: Value, _: Any, dim: int = 0) -> list[Value | None]:
    lengths = [layout.shape[dim] for layout in site.results if layout]
    starts = itertools.accumulate(lengths, initial=0)
    return [
        narrow(x, dim % x.rank, start, length) if length else None
        for start, length in zip(starts, lengths, strict=False)
    ]


@row("cat")
def cat(site: Site, pieces: Sequence[Value], dim: int = 0) -> Value:
    return shapes.concat([cast(piece, site.dtype) for piece in pieces if piece.count], dim % len(site.shape))


@row("constant_pad_nd")
def constant_pad(site: Site, x: Value, amounts: Sequence[int], value: Number = 0) -> Value:
    if not x.count:
        return site.full(value)
    for pair in range(len(amounts) // 2):
        x = shapes.pad(x, x.rank - 1 - pair, amounts[2 * pair], amounts[2 * pair + 1], value)
    return x


@row("slice_scatter")
def slice_scatter(
    site: Site,
    x: Value,
    new: Value,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Value:
    axis = dim % x.rank
    first, count = sliced(x.shape[axis], start, end, step)
    if not count:
        return x
    new = shapes.broadcast(cast(new, x.dtype), replaced(x.shape, axis, count))
    if new.shape == x.shape:
        return new
    return shapes.scatter(x, axis, axis + 1, shapes.offsets(x.function, [count], [step], first), new)


@row("select_scatter")
def select_scatter(site: Site, x: Value, new: Value, dim: int, index: int) -> Value:
    start = counted_from_start(index, x.shape[dim])
    return slice_scatter(site, x, reshape(new, replaced(x.shape, dim % x.rank, 1)), dim, start, start + 1)


def start_within(base: Layout, shape: Sequence[int], strides: Sequence[int], offset: int | None) -> int:
    """Where a view of the base's storage starts among the base's own elements."""
    start = 0 if offset is None else offset - base.offset
    view = Layout(tuple(shape), tuple(strides), start, base.dtype, base.device)
    if not base.is_dense or start < 0 or start + view.span > base.count:
        raise Unsupported("it may reach memory that is not its operand's")
    return start


@row("as_strided", "as_strided_copy", "prims::as_strided")
def as_strided(
    site: Site, x: Value, shape: Sequence[int], strides: Sequence[int], storage_offset: int | None = None
) -> Value:
    base = site.operands[0]
    start, memory = start_within(base, shape, strides, storage_offset), base.write(x)
    view = Layout(tuple(shape), tuple(strides), start, base.dtype, base.device)
    return view.read(reshape(narrow(reshape(memory, (-1,)), 0, start, view.span), view.buffer_shape))


@row("as_strided_scatter")
def as_strided_scatter(
    site: Site,
    x: Value,
    new: Value,
    shape: Sequence[int],
    strides: Sequence[int],
    storage_offset: int | None = None,
) -> Value:
    if not new.count:
        return x
    base = site.operands[0]
    start = start_within(base, shape, strides, storage_offset)
    return base.read(shapes.update_strided(base.write(x), cast(new, x.dtype), strides, start))


def diagonal_view(x: Value, offset: int, dim1: int, dim2: int) -> tuple[Shape, int]:
    """The strides and the start."""
    strides = dense_strides(x.shape)
    others = [stride for axis, stride in enumerate(strides) if axis not in (dim1 % x.rank, dim2 % x.rank)]
    start = offset * strides[dim2] if offset >= 0 else -offset * strides[dim1]
    return (*others, strides[dim1] + strides[dim2]), start


@row("diagonal", "diagonal_copy")
def diagonal(site: Site, x: Value, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Value:
    return shapes.strided(x, site.shape, *diagonal_view(x, offset, dim1, dim2))


@row("diagonal_scatter")
def diagonal_scatter(
    site: Site, x: Value, new: Value, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Value:
    if not new.count:
        return x
    return shapes.update_strided(x, cast(new, x.dtype), *diagonal_view(x, offset, dim1, dim2))


@row("unfold", "unfold_copy")
def unfold(site: Site, x: Value, dimension: int, size: int, step: int) -> Value:
    if not x.rank:
        return x
    axis, strides = dimension % x.rank, dense_strides(x.shape)
    return shapes.strided(x, site.shape, (*replaced(strides, axis, strides[axis] * step), strides[axis]))


def above_diagonal(x: Value) -> Value:
    """By how many columns each element lies right of the main diagonal."""
    return positions(x.function, x.shape, x.rank - 1) - positions(x.function, x.shape, x.rank - 2)


@row("tril")
def tril(site: Site, x: Value, diagonal: int = 0) -> Value:
    return select(above_diagonal(x) <= min(max(diagonal, -x.shape[-2]), x.shape[-1]), x, 0)


@row("triu")
def triu(site: Site, x: Value, diagonal: int = 0) -> Value:
    return select(above_diagonal(x) >= min(max(diagonal, -x.shape[-2]), x.shape[-1]), x, 0)
