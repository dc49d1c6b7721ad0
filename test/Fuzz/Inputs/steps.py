"""The steps from which random graphs grow. Each takes some earlier values and gives a new one."""

import math
from dataclasses import replace

from builder import (
    ELEMENTS,
    MOST_ELEMENTS,
    Builder,
    binary,
    cast,
    concat,
    cut,
    derive,
    limited,
    matmul,
    ramp,
    reduce,
    reshape,
    select,
    softmax,
    transpose,
    with_extent,
    zero_point,
)
from graph import (
    EXACT_UP_TO,
    Node,
    Shape,
    argument,
    constant,
    is_dynamic,
    least,
    shape_constant,
    small_argument,
)


def view(b: Builder) -> Node:
    x = b.pick(exact=False)
    axis, rank = b.axis(x), len(x.shape)
    match b.dice.choice(["reshape", "transpose", "slice", "tile", "reverse"]):
        case "reshape":
            return b.refactored(x, b.dice.randint(1, 5))
        case "transpose":
            return transpose(x, b.dice.sample(range(rank), rank))
        case "slice":
            shape = tuple(b.dice.choice([extent, b.dice.randint(1, extent)]) for extent in x.shape)
            return cut(
                x, [b.dice.randint(0, old - new) for old, new in zip(x.shape, shape, strict=True)], shape
            )
        case "tile":
            times = b.dice.randint(2, 5)
            multiples = shape_constant(with_extent((1,) * rank, axis, times))
            return derive("tile", with_extent(x.shape, axis, x.shape[axis] * times), x, multiples)
    return derive("reverse", x.shape, x, attributes=f"axis = {axis} : i32")


def pad(b: Builder) -> Node:
    x = b.pick(exact=False)
    margins = [b.dice.choice([0, 0, 0, 1, 3]) for _ in range(2 * len(x.shape))]
    shape = tuple(extent + sum(margins[2 * axis : 2 * axis + 2]) for axis, extent in enumerate(x.shape))
    return derive("pad", shape, x, shape_constant(margins), constant((1,), x.element, [b.dice.randint(0, 2)]))


def join(b: Builder) -> Node:
    """Pieces of one value in another order, as in a rotary embedding, or of several."""
    x = b.pick(exact=False)
    axis = b.axis(x)
    extent = x.shape[axis]
    if not is_dynamic([extent]) and extent > 1 and b.chance(0.5):
        at, origin = b.dice.choice([extent // 2, b.dice.randint(1, extent - 1)]), (0,) * len(x.shape)
        low = cut(x, list(origin), with_extent(x.shape, axis, at))
        high = cut(x, list(with_extent(origin, axis, at)), with_extent(x.shape, axis, extent - at))
        if not x.roundings and x.bound < EXACT_UP_TO[x.element] and b.chance(0.5):
            high = derive("negate", high.shape, high, zero_point(x), zero_point(x))
        return concat([high, low], axis)
    pieces = [
        x,
        *(b.beside(x, with_extent(x.shape, axis, b.extent(extent))) for _ in range(b.dice.randint(1, 3))),
    ]
    return concat(b.dice.sample(pieces, len(pieces)), axis)


def wrapped(x: Node, extent: int) -> Node:
    divisor = constant((1, 1), "i32", [extent])
    return binary("sub", x, binary("mul", binary("intdiv", x, divisor), divisor))


def mirrored(b: Builder, shape: Shape, extent: int) -> Node:
    """Positions that turn back at both ends, as in a padding by reflection."""
    last = constant((1, 1), "i32", [extent - 1])
    ahead = derive("abs", (1, shape[1]), ramp(shape, 1, -b.dice.randint(0, 3)))
    return binary("sub", last, derive("abs", ahead.shape, binary("sub", last, ahead)))


def computed(b: Builder, indices: Node) -> Node:
    """The same numbers, as the result of a reduction or a product."""
    batch, count = indices.shape
    if b.chance(0.5):
        below = derive(
            "tile", (batch, count, 9), reshape(indices, (batch, count, 1)), shape_constant([1, 1, 9])
        )
        return reshape(reduce("max", binary("sub", below, ramp(below.shape, 2)), 2), indices.shape)
    eye = constant((1, count, count), "f32", [i == j for i in range(count) for j in range(count)])
    return reshape(cast(matmul(cast(reshape(indices, (1, batch, count)), "f32"), eye), "i32"), indices.shape)


def gather(b: Builder) -> Node:
    x = b.pick(3, exact=False)
    batch, rows, columns = x.shape
    shape = (batch, b.extent(2 * rows))
    indices = small_argument(b.dice, shape, "i32", -1, rows)
    if b.chance(0.3):
        indices = binary("add", small_argument(b.dice, (batch, 1), "i32", 0, rows), ramp(shape, 1))
    elif b.chance(0.3):
        indices = (
            wrapped(ramp(shape, 1, b.dice.randint(0, rows)), rows)
            if b.chance(0.5)
            else mirrored(b, shape, rows)
        )
        indices = binary("add", indices, b.zeros(shape))
    return derive("gather", (*shape, columns), x, indices)


def scatter(b: Builder) -> Node:
    x = b.pick(3, exact=False)
    batch, rows, columns = x.shape
    places: list[float] = list(b.dice.sample(range(-1, rows + 1), int(b.extent(min(least(rows), 17)))))
    new = b.beside(x, (batch, len(places), columns))
    indices = argument((batch, len(places)), "i32", places)
    node = derive(
        "scatter",
        x.shape,
        x,
        computed(b, indices) if b.chance(0.3) and not is_dynamic([batch]) else indices,
        new,
    )
    if x.op == "argument" and b.chance(0.7):
        b.in_place.add((x, node))
    return node


def arithmetic(b: Builder) -> Node:
    x = b.pick(exact=False)
    op = b.dice.choice(["add", "mul", "maximum", "minimum"] + ["sub"] * (not x.roundings))
    x = x if x.is_float else cast(x, "i32")
    y = b.broadcast_beside(x)
    if op in ("add", "sub", "mul"):
        most = math.isqrt(EXACT_UP_TO[x.element]) if op == "mul" else EXACT_UP_TO[x.element] // 2
        x, y = limited(x, most), limited(y, most)
    return binary(op, *b.dice.sample([x, y], 2))


def integers(b: Builder) -> Node:
    x = limited(cast(b.pick(), "i32"), 1000)
    op = b.dice.choice(
        ["bitwise_and", "bitwise_xor", "intdiv", "logical_left_shift", "arithmetic_right_shift"]
    )
    y = constant((1,) * len(x.shape), "i32", [b.dice.randint(1, 7)])
    y = limited(b.broadcast_beside(x), 1000) if op.startswith("bitwise") else y
    attributes = f"round = {b.dice.choice(['true', 'false'])}" if op.startswith("arithmetic") else ""
    return replace(binary(op, x, y), attributes=attributes, bound=256_000)


def convert(b: Builder) -> Node:
    x = b.pick(exact=False)
    return cast(x, b.dice.choice([name for name in ELEMENTS if "f" in name or not x.roundings]))


def choose(b: Builder) -> Node:
    x = b.pick(exact=False)
    if b.chance(0.5):
        sides = [ramp(x.shape, b.axis(x), b.dice.randint(-2, 2)) for _ in range(2)]
        if b.chance(0.4):
            sides[0] = small_argument(b.dice, with_extent((1,) * len(x.shape), 0, x.shape[0]), "i32", 0, 9)
    else:
        left = b.broadcast_beside(replace(x, roundings=0, element=x.element if x.is_float else "i32"))
        sides = [left, b.broadcast_beside(left)]
    condition = binary(b.dice.choice(["equal", "greater", "greater_equal"]), *sides)
    return select(condition, *b.dice.sample([x, b.broadcast_beside(x)], 2))


def reduction(b: Builder) -> Node:
    x = b.pick(exact=False)
    axis, op = b.axis(x), b.dice.choice(["sum", "sum", "max", "min"])
    if op == "sum":
        if EXACT_UP_TO[x.element] < 4 * x.shape[axis]:
            x = cast(x, "f32" if x.is_float else "i32")
        x = limited(x if x.is_float else cast(x, "i32"), EXACT_UP_TO[x.element] / x.shape[axis])
    return reduce(op, x, axis)


def argmax(b: Builder) -> Node:
    x = limited(b.pick(b.dice.randint(2, 3)), 100)
    axis = b.axis(x)
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    return Node("argmax", shape, "i32", (x,), f"axis = {axis} : i32", x.shape[axis])


def smooth(b: Builder) -> Node:
    x = limited(cast(b.pick(), b.dice.choice(["f32", "f16", "bf16"])), 2)
    if b.chance(0.5):
        return softmax(x if max(x.shape) <= 128 else cast(x, "f32"), b.axis(x))
    return replace(derive(b.dice.choice(["exp", "sigmoid"]), x.shape, x), bound=8, roundings=1)


def product(b: Builder) -> Node:
    x = b.pick(3, exact=False)
    x = limited(cast(x, "i8") if x.element == "i32" else x, 20)
    batch, rows, depth = x.shape
    other = b.extent(MOST_ELEMENTS / (batch * max(rows, depth)))
    if b.chance(0.7):
        return matmul(x, limited(b.laid_out(x, (batch, depth, other)), 20))
    return matmul(limited(b.laid_out(x, (batch, other, rows)), 20), x)


def masked(b: Builder, scores: Node) -> Node:
    """A band, or nearly one. Each query keeps a key."""
    batch, queries, keys = scores.shape
    offset, never = (
        b.dice.choice([0, max(0, int(keys) - int(queries)), 2]),
        constant((1, 1, 1), "f32", [-math.inf]),
    )
    match b.dice.choice(["none", "ramps", "length", "prefix", "far", "dense", "dense"]):
        case "ramps":
            last = ramp(scores.shape, 1, offset)
        case "length":
            last = small_argument(b.dice, (batch, 1, 1), "i32", 0, keys + 1)
        case "prefix":
            last = binary("add", small_argument(b.dice, (batch, 1, 1), "i32", 0, keys), ramp(scores.shape, 1))
        case "far":
            query, key = b.far_apart((batch, 1, 1), 0, keys)
            ends = binary("add", ramp(scores.shape, 1), query), binary("add", ramp(scores.shape, 2), key)
            return select(binary("greater_equal", *ends), scores, never)
        case "dense" if not is_dynamic([queries, keys]) and queries * keys <= 5000:
            width, hidden = b.dice.choice([keys, b.extent()]), b.dice.choice([-math.inf, -3.0e38, -1e4])
            ends = [min(i + offset, keys - 1) for i in range(queries)]
            mask = [0 if end - width < j <= end else hidden for end in ends for j in range(keys)]
            at = b.dice.randrange(len(mask))
            if b.chance(0.5) and at % keys != ends[at // keys]:
                mask[at] = b.dice.choice([0, hidden, -1])
            return binary("add", scores, constant((1, queries, keys), "f32", mask))
        case _:
            return scores
    if b.chance(0.5):
        return select(binary("greater", ramp(scores.shape, 2), last), never, scores)
    return select(binary("greater_equal", last, ramp(scores.shape, 2)), scores, never)


def masked_twice(b: Builder, scores: Node) -> Node:
    """Weights that a mask zeroes after the softmax, and mostly before it too. The first key is kept."""
    chosen = small_argument(b.dice, with_extent(scores.shape, 1, 1), "i1")
    kept = binary(
        "logical_or", chosen, binary("equal", ramp(scores.shape, 2), constant((1, 1, 1), "i32", [0]))
    )
    if b.chance(0.7) and scores.bound < 1000:
        scores = select(
            kept, scores, constant((1, 1, 1), "f32", [b.dice.choice([-math.inf, -1e9, -1e4, -2])])
        )
    if b.chance(0.5):
        return select(kept, softmax(scores, 2), constant((1, 1, 1), "f32", [0]))
    return binary("mul", softmax(scores, 2), cast(kept, "f32"))


def attention(b: Builder) -> Node:
    q = limited(cast(b.pick(3), b.dice.choice(["f16", "f16", "bf16", "f32"])), 3)
    batch, queries, depth = q.shape
    keys = b.dice.choice([b.extent(), b.dice.randint(1, 400)])
    keys = b.loosened(max(1, min(int(keys), 4 * MOST_ELEMENTS // int(batch * max(queries, depth)))))
    scores = matmul(q, limited(b.laid_out(q, (batch, depth, keys)), 3))
    if b.chance(0.1):  # so cold that only the largest scores count
        scores = binary("mul", scores, constant((1, 1, 1), "f32", [b.dice.choice([1e3, 3e6, 1e9, 7e20])]))
    else:
        scale = 2.0 ** -math.ceil(math.log2(9 * depth) / 2)
        scores = binary("mul", scores, constant((1, 1, 1), "f32", [scale]))
        if b.chance(0.3):
            scores = binary("add", scores, limited(b.broadcast_beside(scores), 3))
        scores = masked(b, scores)
    if b.chance(0.1):
        scores = binary("sub", scores, reduce("max", scores, 2))
    weights = softmax(scores, 2)
    if b.chance(0.1):
        weights = masked_twice(b, scores)
    weights = cast(weights, q.element)
    shape = (batch, keys, b.extent(MOST_ELEMENTS / (batch * max(queries, keys))))
    values = small_argument(b.dice, shape, q.element, 1, 7)
    if b.chance(0.4):
        values = binary("add", limited(b.laid_out(q, shape), 3), constant((1, 1, 1), q.element, [4]))
    return replace(matmul(weights, values), bound=7, roundings=2)
