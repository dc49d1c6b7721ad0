"""Weights as checkpoints hold them: small codes in words or in types of their own, zero points and scales.

Every weight is a small multiple of a power of two, so that bf16 holds it and sums of them are exact.
"""

import math
from dataclasses import dataclass, replace

from builder import Builder, binary, concat, cut, derive, reshape, transpose, with_extent
from graph import PERIOD, Node, Shape, argument, constant, is_dynamic, small_argument

E8M0 = "f8E8M0FNU"
BLOCK = "block_size = #tosa.block_size<BLOCK_SIZE_32>"
AWQ_ORDER = [0, 4, 1, 5, 2, 6, 3, 7]
WORD_RANGES = {"i8": (-128, 127), "ui8": (0, 255), "i32": (-(2**31), 2**31 - 1)}
WORD_BITS = {"i8": 8, "ui8": 8, "i32": 32}


def small_floats(exponent_bits: int, fraction_bits: int) -> list[float]:
    """All values of such a format, if it has no NaN."""
    steps, unit = 2**fraction_bits, 2.0 ** (2 - 2 ** (exponent_bits - 1) - fraction_bits)
    normal = [(steps + i) * 2**exponent for exponent in range(2**exponent_bits - 1) for i in range(steps)]
    return [sign * unit * n for sign in (1, -1) for n in [*range(steps), *normal]]


E2M1 = small_floats(2, 1)
NEARLY_NF4 = [n / 32 for n in (-32, -22, -17, -13, -9, -6, -3, 0, 3, 5, 8, 11, 14, 18, 23, 32)]
VALUES: dict[str, list[float]] = {
    "i4": list(range(-8, 8)),
    "ui4": list(range(16)),
    "i8": list(range(-20, 21)),
    "f4E2M1FN": E2M1,
    "f6E2M3FN": small_floats(2, 3),
    "f6E3M2FN": small_floats(3, 2),
    "f8E4M3FN": small_floats(2, 3),
    "f8E4M3FNUZ": small_floats(2, 3),
    "f8E5M2": small_floats(3, 2),
    "f8E5M2FNUZ": small_floats(3, 2),
    E8M0: [0.25, 0.5, 1, 2],
}
PACKED = ["i4", "ui4", "f4E2M1FN", "f6E2M3FN", "f6E3M2FN"]
MX = ["f4E2M1FN", "f4E2M1FN", "f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E4M3FN", "f8E5M2"]


def converted(x: Node, element: str) -> Node:
    """Unlike `cast`, it lets the value round."""
    return x if x.element == element else Node("cast", x.shape, element, (x,), "", x.bound, x.roundings)


def scalar(like: Node, value: float) -> Node:
    return constant((1,) * len(like.shape), like.element, [value])


def drawn(b: Builder, shape: Shape, element: str, values: list[float] | None = None) -> Node:
    """An argument, or at times a constant."""
    values = values or VALUES[element]
    if not is_dynamic(shape) and math.prod(shape) <= 5000 and b.chance(0.12):
        return constant(shape, element, b.dice.choices(values, k=math.prod(shape)))
    return argument(shape, element, b.dice.choices(values, k=PERIOD))


def shifted(x: Node, amounts: Node, op: str) -> Node:
    attributes = "round = false" if op == "arithmetic_right_shift" else ""
    return replace(binary(op, x, amounts), attributes=attributes)


def fields(b: Builder, words: Node, axis: int, starts: list[int], bits: int, spelling: str) -> Node:
    def table(amounts: list[int]) -> Node:
        return constant(with_extent((1,) * len(words.shape), axis, len(amounts)), words.element, [*amounts])

    if spelling == "signed":
        top = WORD_BITS[words.element] - bits
        raised = shifted(words, table([top - start for start in starts]), "logical_left_shift")
        return shifted(raised, scalar(words, top), "arithmetic_right_shift")
    mask = 2**bits - 1 if b.chance(0.95) else b.dice.choice([2 ** (bits - 1) - 1, 2**bits - 2])
    return binary("bitwise_and", shifted(words, table(starts), spelling), scalar(words, mask))


def field_order(b: Builder, count: int) -> list[int]:
    usual = AWQ_ORDER if count == len(AWQ_ORDER) else list(reversed(range(count)))
    return b.dice.choices([list(range(count)), usual, b.dice.sample(range(count), count)], [6, 3, 1])[0]


def unpacked(b: Builder, shape: Shape, axis: int, bits: int, signed: bool = False) -> Node:
    """Codes as i32, from words that each hold several along an axis: neighbours, or one of each part."""
    fit = [word for word, size in WORD_BITS.items() if size > bits and shape[axis] % (size // bits) == 0]
    if is_dynamic([shape[axis]]) or not fit:
        low = -(2 ** (bits - 1)) if signed else 0
        return small_argument(b.dice, shape, "i32", low, low + 2**bits - 1)
    word = b.dice.choice(fit + ["i32"] * ("i32" in fit))
    count = WORD_BITS[word] // bits
    in_parts = b.chance(0.2)
    split, inner = ((1, shape[axis] // count), axis) if in_parts else ((shape[axis] // count, 1), axis + 1)
    words = small_argument(b.dice, (*shape[:axis], *split, *shape[axis + 1 :]), word, *WORD_RANGES[word])
    words = converted(words, "i32") if word == "ui8" or b.chance(0.5) else words
    spelling = (
        "signed"
        if signed and b.chance(0.6)
        else b.dice.choice(["logical_right_shift", "arithmetic_right_shift"])
    )
    starts = [bits * place for place in field_order(b, count)]
    if b.chance(0.05):  # fields that overlap
        starts[starts.index(bits)] -= 1
    if b.chance(0.6):
        codes = fields(b, words, inner, starts, bits, spelling)
    else:
        codes = concat([fields(b, words, inner, [start], bits, spelling) for start in starts], inner)
    codes = converted(reshape(codes, shape), "i32")
    if signed and spelling != "signed":
        half = scalar(codes, 2 ** (bits - 1))
        codes = binary("sub", binary("bitwise_xor", codes, half), half)
    return replace(codes, bound=2**bits)


@dataclass(frozen=True)
class Matrix:
    """Weights of K = groups * group rows, which are stored as [N, groups, group] or [groups, group, N]."""

    columns: int
    groups: int
    group: int
    along_k: bool

    def shape_with(self, group: int) -> Shape:
        return (self.columns, self.groups, group) if self.along_k else (self.groups, group, self.columns)

    @property
    def shape(self) -> Shape:
        return self.shape_with(self.group)

    @property
    def depth(self) -> int:
        return self.groups * self.group

    def axes(self) -> tuple[int, int]:
        """Those of the columns, and within a group."""
        return (0, 2) if self.along_k else (2, 1)

    def operand(self, w: Node) -> Node:
        if self.along_k:
            return transpose(reshape(w, (1, self.columns, self.depth)), [0, 2, 1])
        return reshape(w, (1, self.depth, self.columns))


def looked_up(b: Builder, codes: Node, element: str) -> Node:
    values = b.dice.choice([E2M1, E2M1, NEARLY_NF4, b.dice.sample(E2M1, len(E2M1))])
    table = (constant if b.chance(0.7) else argument)((1, len(values), 1), element, values)
    indices = reshape(codes, (1, math.prod(codes.shape)))
    return reshape(derive("gather", (*indices.shape, 1), table, indices), codes.shape)


def by_group_index(m: Matrix, factors: Node, group_of: Node) -> Node:
    """GPTQ's g_idx: each k names its group."""
    rows = reshape(factors, (1, m.groups, m.columns))
    return reshape(derive("gather", (1, m.depth, m.columns), rows, group_of), m.shape)


def scales_of(b: Builder, m: Matrix, element: str) -> Node:
    shape = m.shape_with(1)
    if b.chance(0.2):  # for a whole column, for the tensor, or as a near miss for each k
        shape = b.dice.choice([replace(m, groups=1).shape_with(1), (1, 1, 1), replace(m, columns=1).shape])
    if b.chance(0.15):
        return converted(drawn(b, shape, E8M0), element)
    return drawn(b, shape, element, [0.25, 0.5, 0.75, 1, 1.5, -0.5, 2])


def zero_points(b: Builder, m: Matrix) -> Node:
    shape = m.shape_with(1)
    match b.dice.choice(["packed", "packed", "less one", "bytes", "middle"]):
        case "packed":
            return unpacked(b, shape, m.axes()[0], 4)
        case "less one":
            zeros = unpacked(b, shape, m.axes()[0], 4)
            return binary("add", zeros, scalar(zeros, 1))
        case "bytes":
            return converted(small_argument(b.dice, shape, "i8", 0, 15), "i32")
    return constant((1, 1, 1), "i32", [8])


def affine(b: Builder, m: Matrix, codes: Node, element: str) -> Node:
    """(q - z) s, with the difference taken before or after the cast; or q s + z."""
    zeros, scales = zero_points(b, m), scales_of(b, m, element)
    if not m.along_k and zeros.shape == scales.shape == m.shape_with(1) and b.chance(0.3):
        group_of = small_argument(b.dice, (1, m.depth), "i32", 0, int(m.groups) - 1)
        zeros, scales = (by_group_index(m, factors, group_of) for factors in (zeros, scales))
    match b.dice.choice(["integers", "integers", "floats", "floats", "offset"]):
        case "integers":
            return binary("mul", converted(binary("sub", codes, zeros), element), scales)
        case "floats":
            return binary("mul", scales, binary("sub", converted(codes, element), converted(zeros, element)))
    return binary("sub", binary("mul", converted(codes, element), scales), converted(zeros, element))


def typed(b: Builder, shape: Shape, element: str) -> Node:
    """At times a slice of a longer one, so that it may start within a byte."""
    if is_dynamic(shape) or b.chance(0.9):
        return drawn(b, shape, element)
    start = b.dice.choice([1, 2, 4, 32])
    longer = drawn(b, with_extent(shape, len(shape) - 1, shape[-1] + start), element)
    return cut(longer, [0] * (len(shape) - 1) + [start], shape)


def can_pack(shape: Shape) -> bool:
    """A dynamic tensor's rows must fill whole bytes."""
    return not is_dynamic(shape) or (not is_dynamic(shape[-1:]) and shape[-1] % 4 == 0)


def from_blocks(elements: Node, scales: Node, element: str) -> Node:
    bound = elements.bound * scales.bound
    return Node("cast_from_block_scaled", elements.shape, element, (elements, scales), BLOCK, bound)


def to_blocks(x: Node, element: str) -> tuple[Node, Node]:
    scales = Node("second", (*x.shape[:-1], x.shape[-1] // 32), E8M0, bound=x.bound)
    elements = Node("cast_to_block_scaled", x.shape, element, (x,), BLOCK, 2**16, second_type=scales.type)
    return elements, replace(scales, operands=(elements,))


def dequantised(b: Builder, m: Matrix, element: str) -> Node:
    """The weights of a product, [1, K, N]."""
    wide = "f32" if b.chance(0.3) else element
    takes_second = b.chance(0.85 if m.along_k else 0.5)
    axis = m.axes()[1] if takes_second else m.axes()[0]
    kind = b.dice.choice(
        ["affine", "affine", "affine", "signed", "table", "typed", "typed", "bytes", "blocks"]
    )
    if kind == "blocks" and m.along_k and m.group == 32:
        w = from_blocks(typed(b, m.shape, b.dice.choice(MX)), drawn(b, m.shape_with(1), E8M0), wide)
    elif kind == "affine":
        w = affine(b, m, unpacked(b, m.shape, axis, b.dice.choice([4] * 7 + [2])), wide)
    elif kind == "typed" and can_pack(m.shape) and b.chance(0.3):
        w = affine(b, m, converted(typed(b, m.shape, "ui4"), "i32"), wide)
    else:
        if kind == "signed":
            codes = unpacked(b, m.shape, axis, 4, signed=True)
        elif kind == "table":
            codes = looked_up(b, unpacked(b, m.shape, axis, 4), wide)
        elif kind != "bytes" and can_pack(m.shape):
            codes = typed(b, m.shape, b.dice.choice(PACKED))
        else:
            codes = typed(b, m.shape, b.dice.choice(["i8", "f8E4M3FN", "f8E5M2", "f8E4M3FNUZ"]))
        w = binary("mul", converted(codes, wide), scales_of(b, m, wide))
    return m.operand(converted(w, element))
