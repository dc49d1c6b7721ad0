"""Compiles random arithmetic with llc, simulates it, and compares every bit with NumPy.

LLVM chooses the instructions, so it is an outside witness to what each of them means, to the waits and
hazards that the simulator must accept, and to which of them it must know.
"""

import argparse
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from bundles import CHIPS, KERNEL, Array, run_ir

ITEMS = 64
INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = ["half", "bfloat", "float", "double"]
HELD_AS = {
    "i1": "?",
    "i8": "u1",
    "i16": "u2",
    "i32": "u4",
    "i64": "u8",
    "half": "f2",
    "bfloat": "f4",
    "float": "f4",
    "double": "f8",
}
Binary = Callable[[Array, Array], Any]


def signed(x: Array) -> Array:
    return x.view(f"i{x.itemsize}")


def width_of(x: Array) -> int:
    return 8 * x.itemsize


def each(function: Callable[..., int], *arrays: Array) -> Array:
    """Applies a function of unbounded integers, and wraps its result."""
    result = np.frompyfunc(function, len(arrays), 1)(*(a.astype(object) for a in arrays))
    return np.asarray(result % (1 << width_of(arrays[0]))).astype(f"u{arrays[0].itemsize}")


def saturate(function: Callable[[int, int], int], a: Array, b: Array) -> Array:
    limits = np.iinfo(a.dtype)
    return each(lambda p, q: min(max(function(p, q), limits.min), limits.max), a, b)


def quotient(p: int, q: int) -> int:
    return abs(p) // abs(q) * (1 if (p < 0) == (q < 0) else -1)


def exact_fma(a: float, b: float, c: float) -> float:
    """A double that rounds to a narrower float as the exact value would: never a tie that is not one."""
    near = a * b + c
    if not math.isfinite(near) or math.frexp(near)[0] * 2**53 % 2:
        return near
    lost = Fraction(a) * Fraction(b) + Fraction(c) - Fraction(near)
    return math.nextafter(near, math.copysign(math.inf, lost)) if lost else near


def rounded(x: Array, kind: str) -> Array:
    held = np.ascontiguousarray(x).astype(HELD_AS[kind])
    if kind != "bfloat":
        return held
    bits = held.view(np.uint32)
    return np.where(np.isnan(held), held, ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).view(np.float32))


def to_bytes(x: Array, kind: str) -> bytes:
    return ((x.view(np.uint32) >> 16).astype(np.uint16) if kind == "bfloat" else x).tobytes()


def from_bytes(data: bytes, kind: str) -> Array:
    if kind == "bfloat":
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, HELD_AS[kind])


# Operations named with an @ are intrinsics.
INTEGER_OPERATIONS: dict[str, Binary] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "@umin": np.minimum,
    "@umax": np.maximum,
    "@smin": lambda a, b: np.minimum(signed(a), signed(b)),
    "@smax": lambda a, b: np.maximum(signed(a), signed(b)),
    "@uadd.sat": lambda a, b: saturate(int.__add__, a, b),
    "@usub.sat": lambda a, b: saturate(int.__sub__, a, b),
    "@sadd.sat": lambda a, b: saturate(int.__add__, signed(a), signed(b)),
    "@ssub.sat": lambda a, b: saturate(int.__sub__, signed(a), signed(b)),
}
SHIFTS: dict[str, Binary] = {
    "shl": np.left_shift,
    "lshr": np.right_shift,
    "ashr": lambda a, b: signed(a) >> signed(b),
}
DIVISIONS: dict[str, Binary] = {
    "udiv": np.floor_divide,
    "urem": np.remainder,
    "sdiv": lambda a, b: each(quotient, signed(a), signed(b)),
    "srem": lambda a, b: np.fmod(signed(a), signed(b)),
}
BIT_COUNTS: dict[str, Callable[[str], int]] = {
    "ctpop": lambda digits: digits.count("1"),
    "ctlz": lambda digits: len(digits) - len(digits.lstrip("0")),
    "cttz": lambda digits: len(digits) - len(digits.rstrip("0")),
    "bitreverse": lambda digits: int(digits[::-1], 2),
}
FLOAT_OPERATIONS: dict[str, Binary] = {
    "fadd": np.add,
    "fsub": np.subtract,
    "fmul": np.multiply,
    "fdiv": np.divide,
    "@minnum": np.fmin,
    "@maxnum": np.fmax,
    "@minimum": np.minimum,
    "@maximum": np.maximum,
}
FLOAT_FUNCTIONS: dict[str, Callable[[Array], Any]] = {
    "fneg": np.negative,
    "@fabs": np.abs,
    "@floor": np.floor,
    "@ceil": np.ceil,
    "@trunc": np.trunc,
    "@roundeven": np.rint,
    "@sqrt": np.sqrt,
}
ORDERS: dict[str, Binary] = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}


@dataclass
class Value:
    name: str
    kind: str
    data: Array  # [work-item, element of the vector]


class Kernel:
    """LLVM IR that grows at random, beside the values that each work-item should compute."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.length = self.pick([1, 1, 2, 4])
        self.uniform_share = self.pick([0.1, 0.3, 0.9])  # uniform values go to the scalar unit
        self.lines: list[str] = []
        self.block = "entry"
        self.input = b""
        self.stored: list[Value] = []

    def pick(self, choices: Any) -> Any:
        return list(choices)[self.random.integers(len(choices))]

    def type(self, kind: str) -> str:
        return kind if self.length == 1 else f"<{self.length} x {kind}>"

    def typed(self, value: Value) -> str:
        return f"{self.type(value.kind)} {value.name}"

    def line(self, text: str) -> str:
        self.lines.append(f"  %t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}"

    def emit(self, kind: str, text: str, data: Array) -> Value:
        return Value(self.line(text), kind, rounded(data, kind))

    def apply(self, operation: str, operands: list[Value], data: Array, extra: str = "") -> Value:
        kind = operands[0].kind
        if operation.startswith("@"):
            arguments = ", ".join(map(self.typed, operands))
            return self.emit(kind, f"call {self.type(kind)} @llvm.{operation[1:]}({arguments}{extra})", data)
        return self.emit(kind, f"{operation} {self.type(kind)} {', '.join(v.name for v in operands)}", data)

    def draw(self, kind: str, shape: tuple[int, int]) -> Array:
        if kind in INTEGERS:
            bits = self.random.integers(0, 1 << 64, shape, np.uint64)
            sizes = bits >> self.random.integers(0, 64, shape, np.uint64)
            return rounded(np.where(self.random.random(shape) < 0.3, -sizes, sizes), kind)
        reach = self.pick([2, 4, np.finfo(HELD_AS[kind]).maxexp - 1])
        ordinary = self.random.standard_normal(shape) * 2.0 ** self.random.integers(-reach - 8, reach, shape)
        special = self.random.choice([0.0, -0.0, 0.5, 1.0, -2.0, 4.0, np.inf, -np.inf, np.nan], shape)
        return rounded(np.where(self.random.random(shape) < 0.15, special, ordinary), kind)

    def constant(self, kind: str, number: Any) -> Value:
        data = rounded(np.full((ITEMS, self.length), number), kind)
        text = str(signed(data)[0, 0]) if kind in INTEGERS else f"0x{struct.pack('>d', data[0, 0]).hex()}"
        return Value(text if self.length == 1 else f"splat ({kind} {text})", kind, data)

    def address(self, base: str, offset: int, kind: str, item: str) -> str:
        start = self.line(f"getelementptr i8, ptr addrspace(1) {base}, i32 {offset}")
        return self.line(f"getelementptr {self.type(kind)}, ptr addrspace(1) {start}, i32 {item}")

    def load(self, kind: str) -> Value:
        uniform = self.random.random() < self.uniform_share
        data = self.draw(kind, (ITEMS, self.length))
        address = self.address("%in", len(self.input), kind, "0" if uniform else "%item")
        self.input += to_bytes(data, kind)
        alignment = 16 if uniform else data.itemsize // 2 or 1
        text = f"load {self.type(kind)}, ptr addrspace(1) {address}, align {alignment}"
        return self.emit(kind, text, np.repeat(data[:1], ITEMS, 0) if uniform else data)

    def store(self, value: Value) -> None:
        address = self.address("%out", self.output_bytes(), value.kind, "%item")
        self.lines.append(f"  store {self.typed(value)}, ptr addrspace(1) {address}")
        self.stored.append(value)

    def output_bytes(self) -> int:
        return sum(len(to_bytes(value.data, value.kind)) for value in self.stored)

    def value(self, kind: str, depth: int) -> Value:
        if depth <= 0:
            return self.load(kind)
        common = [self.selection, self.conversion, self.conversion, self.branch]
        integer = [
            *[self.integer_operation] * 8,
            *[self.shift] * 3,
            self.division,
            self.bit_count,
            self.funnel,
            self.loop,
        ]
        floating = [*[self.float_operation] * 6, *[self.float_function] * 3, self.fused, self.fused]
        result: Value = self.pick(common + (integer if kind in INTEGERS else floating))(kind, depth - 1)
        return result

    def operand(self, kind: str, depth: int) -> Value:
        if self.random.random() < 0.25:
            common = [1, 2, 8, 16, 24, 255, 65535, -1] if kind in INTEGERS else [0.5, 1, -2, 4, 3.25]
            return self.constant(kind, self.pick([*common, *self.draw(kind, (1, 3))[0]]))
        return self.value(kind, depth - self.pick([0, 0, 1]))

    def with_constant(self, operation: str, a: Value, number: int) -> Value:
        b = self.constant(a.kind, number)
        return self.apply(
            operation, [a, b], {**INTEGER_OPERATIONS, **FLOAT_OPERATIONS}[operation](a.data, b.data)
        )

    def integer_operation(self, kind: str, depth: int) -> Value:
        name = self.pick([*INTEGER_OPERATIONS, *list(INTEGER_OPERATIONS)[:6]])
        a, b = self.value(kind, depth), self.operand(kind, depth)
        return self.apply(name, [a, b], INTEGER_OPERATIONS[name](a.data, b.data))

    def shift(self, kind: str, depth: int) -> Value:
        name, a = self.pick(SHIFTS), self.value(kind, depth)
        amount = self.with_constant("and", self.operand(kind, depth - 1), width_of(a.data) - 1)
        return self.apply(name, [a, amount], SHIFTS[name](a.data, amount.data))

    def division(self, kind: str, depth: int) -> Value:
        name, a = self.pick(DIVISIONS), self.value(kind, depth)
        # Neither 0 nor -1, for which division is undefined.
        divisor = self.with_constant("and", self.with_constant("or", self.operand(kind, depth), 1), -3)
        return self.apply(name, [a, divisor], DIVISIONS[name](a.data, divisor.data))

    def bit_count(self, kind: str, depth: int) -> Value:
        name, a = self.pick(BIT_COUNTS), self.value(kind, depth)
        data = each(lambda p: BIT_COUNTS[name](f"{p:0{width_of(a.data)}b}"), a.data)
        return self.apply(f"@{name}", [a], data, ", i1 false" if name.endswith("z") else "")

    def funnel(self, kind: str, depth: int) -> Value:
        operands = [self.value(kind, depth), self.value(kind, depth - 1), self.operand(kind, 0)]
        bits = width_of(operands[0].data)
        return self.apply(
            "@fshr", operands, each(lambda p, q, n: (p << bits | q) >> n % bits, *(v.data for v in operands))
        )

    def float_operation(self, kind: str, depth: int) -> Value:
        name = self.pick([*FLOAT_OPERATIONS, *list(FLOAT_OPERATIONS)[:3]])
        a, b = self.value(kind, depth), self.operand(kind, depth)
        result = self.apply(name, [a, b], FLOAT_OPERATIONS[name](a.data, b.data))
        # The smaller of 0 and -0 may be either. Adding 0 hides which.
        return self.with_constant("fadd", result, 0) if name.startswith("@") else result

    def float_function(self, kind: str, depth: int) -> Value:
        name, a = self.pick(FLOAT_FUNCTIONS), self.value(kind, depth)
        approximate = name == "@sqrt" and kind == "bfloat"  # LLVM lets it flush denormals
        return a if approximate else self.apply(name, [a], FLOAT_FUNCTIONS[name](a.data))

    def fused(self, kind: str, depth: int) -> Value:
        if kind in ("bfloat", "double"):  # NumPy has nothing wide enough to be the reference
            return self.float_operation(kind, depth)
        operands = [self.value(kind, depth), self.operand(kind, depth), self.operand(kind, depth - 1)]
        return self.apply(
            "@fma", operands, np.vectorize(exact_fma)(*(v.data.astype(float) for v in operands))
        )

    def conversion(self, kind: str, depth: int) -> Value:
        # LLVM rounds twice on the way from a wide type to a narrow float, so those pairs are left out.
        narrow = {"half": ["i8", "i16", "float"], "bfloat": ["i8", "i16", "float"]}
        a = self.value(self.pick(narrow.get(kind, [k for k in INTEGERS + FLOATS if k != kind])), depth)
        is_signed, widens = self.pick([False, True]), a.data.itemsize <= np.dtype(HELD_AS[kind]).itemsize
        if a.kind in INTEGERS:
            data = signed(a.data) if is_signed else a.data
            if kind in FLOATS:
                name = "sitofp" if is_signed else "uitofp"
            elif widens:
                name = "sext" if is_signed else "zext"
            else:
                name = "trunc"
        elif kind in FLOATS:
            name, data = "fpext" if widens and kind != "bfloat" else "fptrunc", a.data
        else:
            limits = np.iinfo(f"{'i' if is_signed else 'u'}{int(kind[1:]) // 8}")
            finite = np.nan_to_num(a.data.astype(np.float64))
            data = each(
                lambda _, x: min(max(int(x), limits.min), limits.max),
                np.zeros_like(finite, np.uint64),
                finite,
            )
            return self.emit(
                kind,
                f"call {self.type(kind)} @llvm.fpto{'s' if is_signed else 'u'}i.sat({self.typed(a)})",
                data,
            )
        result = self.emit(kind, f"{name} {self.typed(a)} to {self.type(kind)}", data)
        # LLVM narrows a product with v_fma_mix, adding 0, which loses the sign of -0.
        return self.with_constant("fadd", result, 0) if (name, kind) == ("fptrunc", "half") else result

    def condition(self, depth: int) -> Value:
        kind = self.pick(INTEGERS + FLOATS)
        a, b = self.value(kind, depth - 1), self.operand(kind, depth - 1)
        order, other_way = self.pick([*ORDERS, "eq", "ne"]), self.pick([False, True])
        holds = {**ORDERS, "eq": np.equal, "ne": lambda p, q: (p < q) | (p > q)}[order]
        if kind in FLOATS:
            name, data = (
                f"fcmp {'u' if other_way else 'o'}{order}",
                holds(a.data, b.data) | other_way & (np.isnan(a.data) | np.isnan(b.data)),
            )
        else:
            sign = "s" if other_way else "u"
            name = f"icmp {sign}{order}" if order in ORDERS else f"icmp {order}"
            data = holds(signed(a.data), signed(b.data)) if other_way else holds(a.data, b.data)
        return self.emit("i1", f"{name} {self.typed(a)}, {b.name}", data)

    def selection(self, kind: str, depth: int) -> Value:
        operands = [self.condition(depth), self.value(kind, depth), self.operand(kind, depth)]
        return self.emit(
            kind, f"select {', '.join(map(self.typed, operands))}", np.where(*(v.data for v in operands))
        )

    def first_element(self, value: Value) -> str:
        return value.name if self.length == 1 else self.line(f"extractelement {self.typed(value)}, i32 0")

    def start_block(self, jump: str, label: str) -> str:
        """Ends the current block, and returns its label."""
        self.lines += [f"  br {jump}", f"{label}:"]
        ended, self.block = self.block, label
        return ended

    def branch(self, kind: str, depth: int) -> Value:
        condition, label = self.condition(depth), f"if{len(self.lines)}"
        self.start_block(
            f"i1 {self.first_element(condition)}, label %{label}.then, label %{label}.else", f"{label}.then"
        )
        a = self.value(kind, depth)
        from_then = self.start_block(f"label %{label}.end", f"{label}.else")
        b = self.operand(kind, depth)
        from_else = self.start_block(f"label %{label}.end", f"{label}.end")
        text = f"phi {self.type(kind)} [{a.name}, %{from_then}], [{b.name}, %{from_else}]"
        return self.emit(kind, text, np.where(condition.data[:, :1], a.data, b.data))

    def loop(self, kind: str, depth: int) -> Value:
        """x = x * x + step, 1 to 8 times."""
        start, step, last = (
            self.value(kind, depth),
            self.operand(kind, 0),
            self.with_constant("and", self.load("i32"), 7),
        )
        bound, label = self.first_element(last), f"loop{len(self.lines)}"
        before = self.start_block(f"label %{label}", label)
        trip = self.line(f"phi i32 [0, %{before}], [%{label}.trip, %{label}]")
        x = self.line(f"phi {self.type(kind)} [{start.name}, %{before}], [%{label}.x, %{label}]")
        square = self.line(f"mul {self.type(kind)} {x}, {x}")
        self.lines += [
            f"  %{label}.x = add {self.type(kind)} {square}, {step.name}",
            f"  %{label}.trip = add i32 {trip}, 1",
        ]
        self.start_block(
            f"i1 {self.line(f'icmp ult i32 {trip}, {bound}')}, label %{label}, label %{label}.end",
            f"{label}.end",
        )
        data = start.data
        for index in range(8):
            data = np.where(index <= last.data[:, :1], data * data + step.data, data)
        return Value(f"%{label}.x", kind, data)

    def ir(self) -> str:
        return "\n".join(
            [
                KERNEL,
                "entry:",
                "  %item = call i32 @llvm.amdgcn.workitem.id.x()",
                *self.lines,
                "  ret void",
                "}",
            ]
        )


def check(kernel: Kernel, folder: Path, chip: str) -> None:
    output = run_ir(folder, chip, kernel.ir(), kernel.input, kernel.output_bytes())
    for value in kernel.stored:
        size = len(to_bytes(value.data, value.kind))
        got, output = from_bytes(output[:size], value.kind).reshape(value.data.shape), output[size:]
        bits = f"u{got.itemsize}"
        wrong = (got.view(bits) != value.data.view(bits)) & ~(np.isnan(got) & np.isnan(value.data))
        if wrong.any():
            at = tuple(np.argwhere(wrong)[0])
            raise SystemExit(
                f"{folder}, {chip}: {value.name}{list(at)} is {got[at]!r}, not {value.data[at]!r}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seeds", type=int, nargs=2, metavar="N", help="the first seed, and one past the last")
    options = parser.parse_args()
    np.seterr(all="ignore")
    for seed in range(*options.seeds):
        kernel = Kernel(seed)
        for _ in range(12):
            kernel.store(kernel.value(kernel.pick(INTEGERS + FLOATS), kernel.pick([1, 2, 3])))
        check(kernel, options.folder / str(seed), CHIPS[seed % len(CHIPS)])


if __name__ == "__main__":
    main()
