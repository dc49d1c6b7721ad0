"""Ops that move elements. To the compiler each is only the index of a read, so a chain of them is free."""

import math
from collections.abc import Sequence

import torch

from rockc.tosa.function import PAIRS, Function, Number, Shape, Unsupported, array, tensor_type
from rockc.tosa.symbols import Size, are_open, most_of
from rockc.tosa.value import Value, constant, emit, emit_with_shapes, full, reshape, with_rank

LONGEST_LISTED_RAMP = 256
MAX_INDEX = 2**31 - 1  # TOSA's indices are i32


def replaced(shape: Sequence[int], axis: int, *extents: int) -> Shape:
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def dense_strides(shape: Sequence[int]) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def permute(x: Value, order: Sequence[int]) -> Value:
    shape = [x.shape[axis] for axis in order]
    moved = [axis for axis in order if x.shape[axis] != 1]
    if moved == sorted(moved):
        return reshape(x, shape)
    if x.dtype == PAIRS and order[-1] != x.rank - 1:  # each pair moves whole, along an axis of its own
        return reshape(permute(reshape(x, (*x.shape, 1)), [*order, x.rank]), shape)
    return emit("tosa.transpose", [x], shape, x.dtype, f"perms = {array('i32', order)}")


def unpermute(x: Value, order: Sequence[int]) -> Value:
    return permute(x, [order.index(axis) for axis in range(x.rank)])


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = [axis for axis in range(x.rank) if axis != source % x.rank]
    order.insert(destination % x.rank, source % x.rank)
    return permute(x, order)


def tile(x: Value, multiples: Sequence[int]) -> Value:
    x = with_rank(x, len(multiples))
    shape = tuple(extent * multiple for extent, multiple in zip(x.shape, multiples, strict=True))
    if shape == x.shape:
        return x
    if x.number is not None:
        return full(x.function, shape, x.number, x.dtype)
    return emit_with_shapes("tosa.tile", [x], [multiples], shape, x.dtype)


def broadcast(x: Value, shape: Sequence[int]) -> Value:
    x = with_rank(x, len(shape))
    multiples = [wanted if extent == 1 else 1 for extent, wanted in zip(x.shape, shape, strict=True)]
    return reshape(tile(x, multiples), shape)  # open sizes may be equal and yet be spelled differently


def narrow(x: Value, axis: int, start: int, length: int, step: int = 1) -> Value:
    if length == x.shape[axis]:
        return x
    shape, starts = replaced(x.shape, axis, length), replaced([0] * x.rank, axis, start)
    if step == 1 or length == 1:
        return emit_with_shapes("tosa.slice", [x], [starts, shape], shape, x.dtype)
    if x.dtype == PAIRS or are_open([*x.shape, start, length]):  # which a strided slice cannot take
        periods = pad(narrow(x, axis, start, (length - 1) * step + 1), axis, 0, step - 1)
        return reshape(narrow(reshape(periods, replaced(x.shape, axis, length, step)), axis + 1, 0, 1), shape)
    window = f"{list(starts)} {list(shape)} {list(replaced([1] * x.rank, axis, step))}"
    op = f"tensor.extract_slice {x.name}{window} : {x.type} to {tensor_type(shape, x.dtype)}"
    return Value(x.function, x.function.add(op), shape, x.dtype)


def flip(x: Value, axis: int) -> Value:
    return emit("tosa.reverse", [x], x.shape, x.dtype, f"axis = {axis} : i32")


def concat(pieces: Sequence[Value], axis: int) -> Value:
    if len(pieces) == 1:
        return pieces[0]
    shape = replaced(pieces[0].shape, axis, sum(piece.shape[axis] for piece in pieces))
    return emit("tosa.concat", pieces, shape, pieces[0].dtype, f"axis = {axis} : i32")


def pad(x: Value, axis: int, before: int, after: int, number: Number = 0) -> Value:
    """A negative amount cuts."""
    shape = replaced(x.shape, axis, before + x.shape[axis] + after)
    kept = x.shape[axis] + min(0, before) + min(0, after)
    if kept <= 0:
        return full(x.function, shape, number, x.dtype)
    x = narrow(x, axis, max(0, -before), kept)
    if x.shape == shape:
        return x
    before, after = max(before, 0), max(after, 0)
    if are_open([before, after]):  # TOSA pads only by constants
        roomy = pad(x, axis, most_of(before), most_of(after), number)
        return narrow(roomy, axis, most_of(before) - before, shape[axis])
    amounts = [0] * (2 * x.rank)
    amounts[2 * axis : 2 * axis + 2] = before, after
    return emit_with_shapes(
        "tosa.pad", [x, full(x.function, (1,), number, x.dtype)], [amounts], shape, x.dtype
    )


def spread(x: Value, axis: int, step: int) -> Value:
    """Follows each element along the axis with `step - 1` zeros."""
    padded = pad(reshape(x, replaced(x.shape, axis, x.shape[axis], 1)), axis + 1, 0, step - 1)
    return reshape(padded, replaced(x.shape, axis, x.shape[axis] * step))


def ramp(function: Function, count: int) -> Value:
    """0, 1, 2... as i32. The compiler sees an index in it, and stores nothing."""
    if isinstance(count, Size):
        if most_of(count) > MAX_INDEX - LONGEST_LISTED_RAMP:
            count.pin()
        return narrow(ramp(function, most_of(count)), 0, 0, count)
    if count > MAX_INDEX - LONGEST_LISTED_RAMP:
        raise Unsupported("it counts past 32 bits")
    if count <= LONGEST_LISTED_RAMP:
        return constant(function, torch.arange(count, dtype=torch.int32, device="cpu"))
    rows = reshape(ramp(function, math.ceil(count / LONGEST_LISTED_RAMP)), (-1, 1))
    both = rows * LONGEST_LISTED_RAMP + ramp(function, LONGEST_LISTED_RAMP)
    return narrow(reshape(both, (-1,)), 0, 0, count)


def size_as_tensor(function: Function, size: Size) -> Value:
    """The element of a ramp at that position, so that masks and indices made from it are still solved."""
    least = min(size.symbols.bounds(size.expression)[0], 0)
    found = reshape(narrow(ramp(function, size - least + 1), 0, size - least, 1), ())
    return found + least if least else found


def positions(function: Function, shape: Sequence[int], axis: int) -> Value:
    """Each element's position along the axis, in a form that broadcasts to the shape."""
    return reshape(ramp(function, shape[axis]), replaced([1] * len(shape), axis, shape[axis]))


def offsets(function: Function, shape: Sequence[int], strides: Sequence[int], start: int = 0) -> Value:
    total = full(function, (), start, torch.int32)
    for axis, stride in enumerate(strides):
        if shape[axis] != 1 and stride != 0:
            total += positions(function, shape, axis) * stride
    return broadcast(total, shape)


def rows_of(x: Value, first: int, end: int) -> Value:
    """In TOSA's form for indexing: the axes before `first`, those up to `end`, and the rest."""
    shape = [math.prod(part) for part in (x.shape[:first], x.shape[first:end], x.shape[end:])]
    if shape[1] > MAX_INDEX:
        raise Unsupported("it indexes past 32 bits")
    return reshape(x, shape)


def gather(x: Value, first: int, end: int, index: Value) -> Value:
    """The index counts through the axes from `first` to `end`, and its own axes take their place."""
    rows = rows_of(x, first, end)
    listed = broadcast(reshape(index, (1, -1)), (rows.shape[0], index.count))
    found = emit("tosa.gather", [rows, listed], replaced(rows.shape, 1, index.count), x.dtype)
    return reshape(found, x.shape[:first] + index.shape + x.shape[end:])


def blank_like(x: Value) -> Value:
    return Value(x.function, x.function.add(f"tensor.empty() : {x.type}"), x.shape, x.dtype)


def scatter(x: Value, first: int, end: int, index: Value, new: Value) -> Value:
    """Replaces what `gather` would read. Of several writes to one place, any may win."""
    rows = rows_of(x, first, end)
    listed = broadcast(reshape(index, (1, -1)), (rows.shape[0], index.count))
    new = broadcast(new, x.shape[:first] + index.shape + x.shape[end:])
    new = reshape(new, replaced(rows.shape, 1, index.count))
    room = pad(rows, 1, 0, max(0, index.count - rows.shape[1]))  # TOSA takes no more writes than places
    if x.is_blank and not are_open(room.shape):  # so nothing need clear it
        room = blank_like(room)
    written = emit("tosa.scatter", [room, listed, new], room.shape, x.dtype)
    return reshape(narrow(written, 1, 0, rows.shape[1]), x.shape)


def strided(x: Value, shape: Sequence[int], strides: Sequence[int], start: int = 0) -> Value:
    """A view of the elements in their row-major order."""
    return gather(x, 0, x.rank, offsets(x.function, shape, strides, start))


def update_strided(x: Value, new: Value, strides: Sequence[int], start: int = 0) -> Value:
    return scatter(x, 0, x.rank, offsets(x.function, new.shape, strides, start), new)
