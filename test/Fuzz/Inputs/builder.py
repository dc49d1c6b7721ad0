"""Adds ops to a random graph, keeping each value exact or free of cancellation."""

import math
import random
from dataclasses import replace

from graph import EXACT_UP_TO, Node, Shape, argument, constant, is_dynamic, shape_constant, small_argument

EXTENTS = [1, 1, 2, 2, 3, 4, 5, 7, 8, 13, 16, 17, 24, 31, 32, 33, 64, 65, 80, 127, 128, 264, 320]
ELEMENTS = ["f32", "f32", "f16", "f16", "bf16", "i32", "i8"]
MOST_ELEMENTS = 20_000
MOST_ROUNDINGS = 4
SHIFT = constant((1,), "i8", [0])


def zero_point(x: Node) -> Node:
    return constant((1,), x.element, [0])


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def derive(op: str, shape: Shape, x: Node, *others: Node, attributes: str = "") -> Node:
    """An op that only moves or picks elements of its operands."""
    alike = [node for node in (x, *others) if node.element == x.element and op not in ("gather", "tile")] or [
        x
    ]
    bound, roundings = max(node.bound for node in alike), max(node.roundings for node in alike)
    return Node(op, shape, x.element, (x, *others), attributes, bound, roundings)


def reshape(x: Node, shape: Shape) -> Node:
    return x if x.shape == shape else derive("reshape", shape, x, shape_constant(shape))


def transpose(x: Node, order: list[int]) -> Node:
    shape = tuple(x.shape[axis] for axis in order)
    return derive("transpose", shape, x, attributes=f"perms = array<i32: {', '.join(map(str, order))}>")


def cut(x: Node, start: list[int], shape: Shape) -> Node:
    return derive("slice", shape, x, shape_constant(start), shape_constant(shape))


def concat(pieces: list[Node], axis: int) -> Node:
    shape = with_extent(pieces[0].shape, axis, sum(piece.shape[axis] for piece in pieces))
    return derive("concat", shape, *pieces, attributes=f"axis = {axis} : i32")


def limited(x: Node, most: float) -> Node:
    most = min(math.floor(most), EXACT_UP_TO[x.element])
    if x.bound <= most:
        return x
    ends = (constant((1,) * len(x.shape), x.element, [value]) for value in (most, -most))
    return replace(binary("maximum", binary("minimum", x, next(ends)), next(ends)), bound=most)


def cast(x: Node, element: str) -> Node:
    if element == x.element:
        return x
    x = limited(x, EXACT_UP_TO[element])
    return Node("cast", x.shape, element, (x,), bound=x.bound, roundings=x.roundings + bool(x.roundings))


def binary(op: str, x: Node, y: Node) -> Node:
    shape = tuple(map(max, x.shape, y.shape))
    if op in ("equal", "greater", "greater_equal"):
        return Node(op, shape, "i1", (x, y), bound=1)
    bounds = {"add": x.bound + y.bound, "sub": x.bound + y.bound, "mul": x.bound * y.bound}
    roundings = max(x.roundings, y.roundings)
    operands = (x, y, SHIFT) if op == "mul" else (x, y)
    return Node(
        op, shape, x.element, operands, "", bounds.get(op, max(x.bound, y.bound)), roundings + bool(roundings)
    )


def select(condition: Node, x: Node, y: Node) -> Node:
    shape = tuple(map(max, condition.shape, x.shape, y.shape))
    return replace(derive("select", shape, x, y), operands=(condition, x, y))


def reduce(op: str, x: Node, axis: int) -> Node:
    node = derive(f"reduce_{op}", with_extent(x.shape, axis, 1), x, attributes=f"axis = {axis} : i32")
    return (
        replace(node, bound=x.bound * int(x.shape[axis]), roundings=x.roundings + bool(x.roundings))
        if op == "sum"
        else node
    )


def matmul(a: Node, b: Node) -> Node:
    shape, element = (*a.shape[:2], b.shape[2]), "f32" if a.is_float else "i32"
    operands = (a, b, zero_point(a), zero_point(b))
    return Node(
        "matmul", shape, element, operands, "", a.bound * b.bound * int(a.shape[2]), a.roundings + b.roundings
    )


def softmax(x: Node, axis: int) -> Node:
    weights = derive("exp", x.shape, binary("sub", x, reduce("max", x, axis)))
    total = reduce("sum", weights, axis)
    return replace(binary("mul", weights, derive("reciprocal", total.shape, total)), bound=1, roundings=3)


def arrays(**lists: list[int]) -> str:
    return ", ".join(f"{name} = array<i64: {', '.join(map(str, values))}>" for name, values in lists.items())


def ramp(shape: Shape, axis: int, start: int = 0) -> Node:
    values: list[float] = [start + i for i in range(shape[axis])]
    longest, wanted = (with_extent((1,) * len(shape), axis, n) for n in (len(values), shape[axis]))
    whole = constant(longest, "i32", values)
    return whole if longest == wanted else cut(whole, [0] * len(shape), wanted)


class Builder:
    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.values: list[Node] = []
        self.kept: list[Node] = []  # results, whatever else takes them
        self.in_place: set[tuple[Node, Node]] = set()

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def extent(self, most: float = math.inf) -> int:
        return self.dice.choice([extent for extent in EXTENTS if extent <= max(1, most)])

    def loosened(self, extent: int) -> int:
        """In a dynamic graph, this may become a size."""
        return extent

    def axis(self, x: Node) -> int:
        return self.dice.randrange(len(x.shape))

    def shape(self, rank: int) -> Shape:
        shape: list[int] = []
        for _ in range(rank):
            shape.append(self.extent(MOST_ELEMENTS / 4 / math.prod(shape)))
        return tuple(self.dice.sample(shape, rank))

    def refactored(self, x: Node, rank: int) -> Node:
        """The same elements, with the prime factors of their number dealt out anew."""
        shape, left = [1] * rank, x.size
        for prime in range(2, x.size + 1):
            while left % prime == 0:
                shape[self.dice.randrange(rank)] *= prime
                left //= prime
        return reshape(x, tuple(shape))

    def zeros(self, shape: Shape) -> Node:
        return (
            small_argument(self.dice, shape, "i32", 0, 0)
            if is_dynamic(shape)
            else constant(shape, "i32", [0])
        )

    def fresh(self, shape: Shape, element: str) -> Node:
        if self.chance(0.15) and not is_dynamic(shape) and math.prod(shape) <= 300:
            count = self.dice.choice([1, math.prod(shape)])
            return constant(shape, element, [self.dice.randint(-3, 3) for _ in range(count)])
        if self.chance(0.05):
            most = {"f16": 65504, "i8": 127, "i32": 2**31 - 1}.get(element, 2.0**127)
            ends = [math.inf, -math.inf, -0.0] if "f" in element else [-most - 1]
            return argument(shape, element, self.dice.choices([most, -most, 0, 1, *ends], k=13))
        self.values.insert(0, small_argument(self.dice, shape, element))
        return self.values[0]

    def pick(self, rank: int = 0, exact: bool = True) -> Node:
        """Mostly the latest value, so that chains form, but often an older one, for several users."""
        fit = [x for x in self.values if x.roundings <= (0 if exact else MOST_ROUNDINGS - 1)]
        if not fit or self.chance(0.05):
            return self.fresh(self.shape(rank or self.dice.randint(1, 4)), self.dice.choice(ELEMENTS))
        x = fit[-1] if self.chance(0.6) else self.dice.choice(fit)
        return x if rank in (0, len(x.shape)) else self.refactored(x, rank)

    def beside(self, x: Node, shape: Shape | None = None) -> Node:
        """A value that may be combined with x: an exact one, which is not negative if x is inexact."""
        shape = shape or x.shape
        fit = [y for y in self.values if y.size >= math.prod(shape) and not y.roundings]
        if fit and self.chance(0.6):
            y = self.dice.choice([y for y in fit if y.size == math.prod(shape)] or fit)
            if y.size > math.prod(shape):
                start = self.dice.randint(0, y.size - math.prod(shape))
                y = cut(reshape(y, (y.size,)), [start], (math.prod(shape),))
            y = cast(reshape(y, shape), x.element)
        else:
            y = self.fresh(shape, x.element)
        return derive("abs", shape, limited(y, 3)) if x.roundings else y

    def far_apart(self, shape: Shape, low: int, high: int) -> tuple[Node, Node]:
        """Two positions of any size, of which the first is ahead by an amount in this range."""
        room = 2**20  # for a ramp to be added, since TOSA defines no sum that overflows
        base = self.dice.choice([0, 2**27 - 3, 200_000_000, 2**31 - room, -(2**30)])
        return small_argument(self.dice, shape, "i32", base + low, base + high), argument(
            shape, "i32", [base]
        )

    def broadcast_beside(self, x: Node) -> Node:
        return self.beside(x, tuple(1 if self.chance(0.3) else extent for extent in x.shape))

    def laid_out(self, x: Node, shape: Shape) -> Node:
        """Beside x, and often stored in another order."""
        order = self.dice.sample(range(len(shape)), len(shape)) if self.chance(0.5) else range(len(shape))
        stored = self.beside(x, tuple(shape[axis] for axis in order))
        return transpose(stored, [order.index(axis) for axis in range(len(shape))])
