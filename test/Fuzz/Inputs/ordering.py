"""Steps with rock's own source ops, and layers of experts. Small whole numbers tie all the time."""

import math
from dataclasses import replace

from builder import (
    Builder,
    binary,
    cast,
    cut,
    derive,
    limited,
    matmul,
    reduce,
    reshape,
    transpose,
    with_extent,
)
from graph import Node, argument, least, shape_constant, small_argument
from layers import relu

LONG = [300, 1024, 1100, 4096, 4097, 9000, 16385, 20000, 37000]


def widened(x: Node, element: str) -> Node:
    return Node("cast", x.shape, element, (x,), bound=x.bound)


def numbers(b: Builder) -> Node:
    """Mostly an earlier value. Long rows, 64 bits, NaN and both zeros come as arguments."""
    if b.chance(0.25):
        shape = (b.loosened(b.dice.choice([1, 2, 3])), b.dice.choice(LONG))
        x = small_argument(b.dice, shape, b.dice.choice(["f32", "f16", "bf16", "i32", "i8"]), -20, 20)
        return transpose(x, [1, 0]) if b.chance(0.2) else x
    x = b.pick()
    return x if x.element not in ("i1", "ui8") else cast(x, "i32")


def longest_axis(b: Builder, x: Node) -> int:
    return x.shape.index(max(x.shape)) if b.chance(0.7) else b.axis(x)


def scan(b: Builder) -> Node:
    x = limited(numbers(b), 100)
    axis, combiner = longest_axis(b, x), b.dice.choice(["add", "add", "maximum", "minimum"])
    if combiner == "add":
        x = cast(x, "f32" if x.is_float else "i32")
    node = derive("rock.scan", x.shape, x, attributes=f'combiner = "{combiner}", axis = {axis}')
    return replace(node, bound=x.bound * int(x.shape[axis])) if combiner == "add" else node


def ordered(x: Node, axis: int, descending: bool, count: int = 0) -> tuple[Node, Node]:
    shape = with_extent(x.shape, axis, count or x.shape[axis])
    order = Node("second", shape, "i32", bound=int(x.shape[axis]))
    rest = f", count = {count}" + ", smallest" * (not descending) if count else ", descending" * descending
    values = derive("rock.top_k" if count else "rock.sort", shape, x, attributes=f"axis = {axis}{rest}")
    values = replace(values, second_type=order.type)
    return values, replace(order, operands=(values,))


def sort(b: Builder) -> Node:
    x = numbers(b)
    has_oddities = b.chance(0.15)
    if has_oddities:
        oddities = [math.nan, math.inf, -math.inf, 0.0, -0.0, 1, -1]
        x = argument(x.shape, b.dice.choice(["f32", "f16", "bf16"]), b.dice.choices(oddities, k=13))
    is_wide = b.chance(0.15)
    if is_wide:
        x = widened(x, "f64" if x.is_float else "i64")
    axis = longest_axis(b, x)
    count = min(least(x.shape[axis]), b.dice.choice([1, 2, 8, 50, 300])) * b.chance(0.5)
    values, order = ordered(x, axis, b.chance(0.5), count)
    if b.chance(0.2):
        order = ordered(order, axis, b.chance(0.2))[1]
    if has_oddities or is_wide or order.size > 20_000:
        b.kept += [values, order]
    return order if has_oddities or is_wide or b.chance(0.5) else values


def histogram(b: Builder) -> Node:
    many = b.chance(0.2)
    bins, writes = (5000, 9000) if many else (b.extent(300), b.loosened(b.extent()))
    x = small_argument(b.dice, (b.loosened(1) if not many else 1, writes), "i32", -1, min(bins, 70))
    return Node("rock.histogram", (x.shape[0], bins), "i32", (x,), bound=int(writes))


def scatter_add(b: Builder) -> Node:
    many = b.chance(0.2)
    base = small_argument(b.dice, (1, 900, 20), "f32") if many else limited(b.pick(3), 100)
    base = cast(base, "f32" if base.is_float else "i32")
    batch, rows, columns = base.shape
    writes = b.dice.choice([1900, 5000]) if many else b.loosened(b.extent(40))
    index = small_argument(b.dice, (batch, writes), "i32", -1, b.dice.choice([int(rows), 1]))
    terms = small_argument(b.dice, (batch, writes, columns), base.element)
    return replace(
        derive("rock.scatter_add", base.shape, base, index, terms), bound=base.bound + 3 * int(writes)
    )


def rows_of(x: Node, index: Node) -> Node:
    flat = reshape(x, (1, x.shape[0], math.prod(x.shape[1:])))
    return reshape(
        derive("gather", (1, index.shape[1], flat.shape[2]), flat, index), (index.shape[1], *x.shape[1:])
    )


def weights(b: Builder, shape: tuple[int, int, int], element: str, pick) -> Node:
    """As [batch, K, N]: perhaps stored transposed, and perhaps as bytes with scales."""
    experts, depth, columns = shape
    is_turned = b.chance(0.6)
    stored = (experts, columns, depth) if is_turned else shape
    if element != "i8" and b.chance(0.3):
        codes = cast(pick(small_argument(b.dice, stored, "i8", -1, 1)), element)
        w = binary("mul", codes, pick(small_argument(b.dice, (*stored[:2], 1), element, 1, 2)))
    else:
        w = pick(small_argument(b.dice, stored, element))
    return transpose(w, [0, 2, 1]) if is_turned else w


def grouped_matmul(x: Node, w: Node, ends: Node) -> Node:
    element = "f32" if x.is_float else "i32"
    return Node(
        "rock.grouped_matmul",
        (x.shape[0], w.shape[2]),
        element,
        (x, w, ends),
        bound=x.bound * w.bound * x.shape[1],
    )


def groups(b: Builder) -> Node:
    """Ends that leave groups empty, give all to one, stop short, fall back, or lie outside."""
    rows, count = b.loosened(b.dice.choice([1, 7, 40, 130, 600])), b.dice.choice([1, 2, 5, 40])
    ends = b.dice.choices(
        [-5, 0, 0, int(rows), int(rows) + 9, *b.dice.choices(range(int(rows)), k=9)], k=count
    )
    element, depth = b.dice.choice(["f16", "bf16", "f32", "i8"]), b.dice.choice([1, 24, 64, 100, 1024])
    w = weights(b, (count, depth, b.extent(140)), element, lambda x: x)
    ends = argument((count,), "i32", sorted(ends) if b.chance(0.8) else ends)
    return grouped_matmul(small_argument(b.dice, (rows, depth), element), w, ends)


def gated(both: Node, element: str) -> Node:
    both = limited(both, 7)
    half, origin = (
        with_extent(both.shape, len(both.shape) - 1, both.shape[-1] // 2),
        [0] * (len(both.shape) - 1),
    )
    return cast(
        binary("mul", relu(cut(both, [*origin, 0], half)), cut(both, [*origin, half[-1]], half)), element
    )


def experts(b: Builder) -> Node:
    tokens, count = b.loosened(b.dice.choice([1, 5, 33, 150, 400])), b.dice.choice([2, 4, 9, 32])
    chosen, element = b.dice.choice([1, 2, min(4, count)]), b.dice.choice(["f16", "bf16"])
    width, hidden, pairs = b.dice.choice([24, 64, 128]), b.dice.choice([8, 32, 40]), tokens * chosen
    x = small_argument(b.dice, (1, tokens, width), element)
    scores = matmul(x, small_argument(b.dice, (1, width, count), element, -1, b.dice.choice([-1, 1, 1, 1])))
    shares, ids = ordered(scores, 2, True, chosen)
    ids = reshape(ids, (1, pairs))
    is_gathered = b.chance(0.5)
    if is_gathered and b.chance(0.3):
        ids = small_argument(b.dice, (1, pairs), "i32", -1, count)
    copies = derive(
        "tile", (tokens, chosen, width), reshape(x, (tokens, 1, width)), shape_constant((1, chosen, 1))
    )
    if is_gathered:
        up, down = (
            weights(b, (count, *shape), element, lambda w: rows_of(w, ids))
            for shape in ((width, 2 * hidden), (hidden, width))
        )
        outputs = matmul(gated(matmul(reshape(copies, (pairs, 1, width)), up), element), down)
    else:
        in_order, order = ordered(ids, 1, False)
        sizes = Node("rock.histogram", (1, count), "i32", (in_order,), bound=int(pairs))
        ends = reshape(
            derive("rock.scan", sizes.shape, sizes, attributes='combiner = "add", axis = 1'), (count,)
        )
        up, down = (
            weights(b, (count, *shape), element, lambda w: w)
            for shape in ((width, 2 * hidden), (hidden, width))
        )
        both = grouped_matmul(rows_of(reshape(copies, (pairs, width)), order), up, ends)
        outputs = rows_of(grouped_matmul(gated(both, element), down, ends), ordered(order, 1, False)[1])
    each = reshape(outputs, (tokens, chosen, width))
    return reduce("sum", binary("mul", each, reshape(limited(shares, 3), (tokens, chosen, 1))), 1)


STEPS = {scan: 8, sort: 12, histogram: 2, scatter_add: 3}
LAYERS = {groups: 1, experts: 2}
