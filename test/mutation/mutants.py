"""Finds places for small faults in clang's syntax tree, and plants each behind a switch.

With the switch of fault 7, `rows < most` becomes in effect

    (rows < most) != (rows <= most) && mutant_acts(7) ? rows <= most : rows < most
"""

import json
import random
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Node = dict[str, Any]
Span = tuple[int, int]  # in bytes

FOLDERS = ["conversion", "dialect", "layout", "scalar", "target", "transforms"]
SWAPS = {
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "%": "/",
    "&": "|",
    "|": "&",
}
CONSTANT_KINDS = {"ConstantExpr", "EnumDecl", "StaticAssertDecl"}


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    span: Span
    change: str  # in words
    planted: str  # what replaces the span, with NUMBER for the mutant's

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.change}"


def span_of(node: Node) -> Span | None:
    """None within a macro."""
    begin, end = (node.get("range", {}).get(side, {}) for side in ("begin", "end"))
    return (begin["offset"], end["offset"] + end["tokLen"]) if "offset" in begin and "offset" in end else None


def walk(node: Node) -> Iterator[Node]:
    """Leaves out what must be constant."""
    is_static = node.get("kind") == "VarDecl" and (
        node.get("storageClass") == "static" or node.get("constexpr")
    )
    if node.get("kind") not in CONSTANT_KINDS and not is_static:
        yield node
        for child in node.get("inner", []):
            yield from walk(child)


class File:
    def __init__(self, root: Path, path: str) -> None:
        self.root, self.path, self.bytes = root, path, (root / path).read_bytes()

    def text(self, node: Node) -> str:
        span = span_of(node)
        return self.bytes[span[0] : span[1]].decode() if span else ""

    def mutant(self, node: Node, change: str, planted: str) -> Iterator[Mutant]:
        if span := span_of(node):
            line = self.bytes.count(b"\n", 0, span[0]) + 1
            yield Mutant(self.path, line, span, f"`{' '.join(self.text(node).split())}` {change}", planted)

    def swapped(self, node: Node) -> Iterator[Mutant]:
        left, right = map(self.text, node["inner"])
        old, new = f"(left_ {node['opcode']} right_)", f"(left_ {SWAPS[node['opcode']]} right_)"
        is_comparison = node["opcode"][0] in "<>=!"
        has_pointer = any(
            "*" in operand["type"].get("desugaredQualType", operand["type"]["qualType"])
            for operand in node["inner"]
        )
        if left and right and (is_comparison or not has_pointer):
            operands = f"__auto_type left_ = (0, ({left})); __auto_type right_ = (0, ({right}));"
            planted = f"({{ {operands} {old} != {new} && mutant_acts(NUMBER) ? {new} : {old}; }})"
            yield from self.mutant(node, f"takes {SWAPS[node['opcode']]} for {node['opcode']}", planted)

    def mutants_at(self, node: Node) -> Iterator[Mutant]:
        kind, inner = node.get("kind"), node.get("inner", [])
        operator = node["opcode"] if kind == "BinaryOperator" else None
        if operator in SWAPS:
            yield from self.swapped(node)
        elif operator == "&&":
            yield from self.mutant(inner[1], "is true", f"(({self.text(inner[1])}) || mutant_acts(NUMBER))")
        elif operator == "||":
            yield from self.mutant(inner[1], "is false", f"(({self.text(inner[1])}) && !mutant_acts(NUMBER))")
        elif kind in ("IfStmt", "ConditionalOperator"):
            yield from self.mutant(
                inner[0], "is negated", f"(!({self.text(inner[0])}) == mutant_acts(NUMBER))"
            )
        elif kind == "CallExpr" and node["type"]["qualType"] == "void":
            yield from self.mutant(node, "is skipped", f"(mutant_acts(NUMBER) ? (void)0 : {self.text(node)})")

    def mutants(self, flags: list[str]) -> list[Mutant]:
        command = ["clang", *flags, "-fsyntax-only", "-Xclang", "-ast-dump=json", self.path]
        tree = json.loads(subprocess.run(command, cwd=self.root, capture_output=True, check=True).stdout)
        functions = [
            node
            for node in tree["inner"]
            if node["kind"] == "FunctionDecl"
            and "offset" in node["loc"]
            and "includedFrom" not in node["loc"]
        ]
        return [
            mutant for function in functions for node in walk(function) for mutant in self.mutants_at(node)
        ]


def overlap(a: Mutant, b: Mutant) -> bool:
    return a.span[0] < b.span[1] and b.span[0] < a.span[1]


def draw(root: Path, flags: list[str], seed: int, count: int) -> list[Mutant]:
    """A file's share follows its size."""
    dice = random.Random(seed)
    paths = sorted(path for folder in FOLDERS for path in (root / folder).rglob("*.c"))
    drawn: list[Mutant] = []
    while len(drawn) < count:
        shares = Counter(dice.choices(paths, [path.stat().st_size for path in paths], k=count - len(drawn)))
        for path, share in shares.items():
            possible = File(root, str(path.relative_to(root))).mutants(flags)
            for mutant in dice.sample(possible, min(share, len(possible))):
                if not any(other.path == mutant.path and overlap(other, mutant) for other in drawn):
                    drawn.append(mutant)
    return drawn


def plant(root: Path, mutants: list[Mutant]) -> None:
    """From the end of a file, so that the other spans stay where they are."""
    for number, mutant in sorted(enumerate(mutants), key=lambda pair: pair[1].span, reverse=True):
        path, (begin, end) = root / mutant.path, mutant.span
        text = path.read_bytes()
        planted = mutant.planted.replace("mutant_acts(NUMBER)", f"mutant_acts({number})")
        path.write_bytes(text[:begin] + planted.encode() + text[end:])
