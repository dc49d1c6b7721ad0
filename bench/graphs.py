"""Writes f16 TOSA graphs of any size, for measuring the compiler itself."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]
    type: str


def tensor(shape: tuple[int, ...], element: str = "f16") -> str:
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


@dataclass
class Graph:
    arguments: list[Value] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    resource_bytes: list[int] = field(default_factory=list)
    result_type: str = ""

    def argument(self, *shape: int) -> Value:
        self.arguments.append(Value(f"%arg{len(self.arguments)}", shape, tensor(shape)))
        return self.arguments[-1]

    def op(
        self, name: str, operands: list[Value], shape: tuple[int, ...], fields: str = "", type: str = ""
    ) -> Value:
        result = Value(f"%{len(self.lines)}", shape, type or tensor(shape))
        names, types = ", ".join(x.name for x in operands), ", ".join(x.type for x in operands)
        self.lines.append(f'{result.name} = "tosa.{name}"({names}) {{{fields}}} : ({types}) -> {result.type}')
        return result

    def scalar(self, value: float, rank: int = 1, element: str = "f16") -> Value:
        type = tensor((1,) * rank, element)
        return self.op("const", [], (1,) * rank, f"values = dense<{value}> : {type}", type)

    def resource(self, *shape: int) -> Value:
        self.resource_bytes.append(2 * math.prod(shape))
        return self.op(
            "const", [], shape, f"values = dense_resource<w{len(self.resource_bytes)}> : {tensor(shape)}"
        )

    def unary(self, name: str, x: Value) -> Value:
        return self.op(name, [x], x.shape)

    def binary(self, name: str, x: Value, y: Value) -> Value:
        shift = [self.scalar(0, element="i8")] if name == "mul" else []
        return self.op(name, [x, y, *shift], tuple(map(max, x.shape, y.shape)))

    def reduce(self, name: str, x: Value) -> Value:
        return self.op(f"reduce_{name}", [x], (*x.shape[:-1], 1), f"axis = {len(x.shape) - 1} : i32")

    def reshape(self, x: Value, *shape: int) -> Value:
        values = f"values = dense<{list(shape)}> : tensor<{len(shape)}xindex>"
        return self.op(
            "reshape", [x, self.op("const_shape", [], (), values, f"!tosa.shape<{len(shape)}>")], shape
        )

    def transpose(self, x: Value, *order: int) -> Value:
        shape = tuple(x.shape[axis] for axis in order)
        return self.op("transpose", [x], shape, f"perms = array<i32: {', '.join(map(str, order))}>")

    def matmul(self, a: Value, b: Value) -> Value:
        zero = self.scalar(0.0)
        return self.op("matmul", [a, b, zero, zero], (*a.shape[:2], b.shape[2]))

    def returning(self, result: Value) -> Self:
        self.lines.append(f"return {result.name} : {result.type}")
        self.result_type = result.type
        return self

    def write(self, path: Path) -> None:
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        with path.open("w") as file:
            print(
                f"func.func @main({arguments}) -> {self.result_type} {{",
                *self.lines,
                "}",
                sep="\n",
                file=file,
            )
            file.write("{-# dialect_resources: { builtin: {")
            for number, size in enumerate(self.resource_bytes, start=1):
                data = random.Random(number).randbytes(size).hex()
                file.write(f'{"," if number > 1 else ""} w{number}: "0x02000000{data}"')
            file.write("} } #-}\n")


def rms_norm(graph: Graph, x: Value, gain: Value) -> Value:
    squares = graph.reduce("sum", graph.binary("mul", x, x))
    mean = graph.binary("mul", squares, graph.scalar(1 / x.shape[-1], 3))
    scale = graph.unary("rsqrt", graph.binary("add", mean, graph.scalar(0.001, 3)))
    return graph.binary("mul", graph.binary("mul", x, scale), gain)


def decoder_layer(graph: Graph, x: Value, heads: int, weight: Callable[..., Value]) -> Value:
    _, tokens, width = x.shape
    normed = rms_norm(graph, x, weight(1, 1, width))
    q, k, v = (
        graph.transpose(
            graph.reshape(graph.matmul(normed, weight(1, width, width)), tokens, heads, width // heads),
            *order,
        )
        for order in ((1, 0, 2), (1, 2, 0), (1, 0, 2))
    )
    scores = graph.binary("mul", graph.matmul(q, k), graph.scalar(0.125, 3))
    powers = graph.unary("exp", graph.binary("sub", scores, graph.reduce("max", scores)))
    weights = graph.binary("mul", powers, graph.unary("reciprocal", graph.reduce("sum", powers)))
    mixed = graph.reshape(graph.transpose(graph.matmul(weights, v), 1, 0, 2), *x.shape)
    x = graph.binary("add", x, graph.matmul(mixed, weight(1, width, width)))
    normed = rms_norm(graph, x, weight(1, 1, width))
    gate, up = (graph.matmul(normed, weight(1, width, 4 * width)) for _ in range(2))
    hidden = graph.binary("mul", graph.binary("mul", gate, graph.unary("sigmoid", gate)), up)
    return graph.binary("add", x, graph.matmul(hidden, weight(1, 4 * width, width)))
