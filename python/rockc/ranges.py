"""Chooses the range of each symbol that one compile serves."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy
import torch
from torch.fx import Graph
from torch.utils._pytree import tree_leaves

from rockc.tosa.symbols import MAX_BYTES, evaluator, is_formula

GROWTH, LEAST_BOUND = 8, 8192  # where PyTorch states no bound, from the first call
MAX_TENSOR_BYTES = 2**31 - 1  # beyond this, addresses take more registers


def traced_tensors(graph: Graph) -> list[torch.Tensor]:
    examples = tree_leaves([node.meta.get("val") for node in graph.nodes])
    return [x for x in examples if isinstance(x, torch.Tensor) and not x.is_nested]


def stated_ranges(graph: Graph) -> dict[Any, Any]:
    """What the tracer knows of its symbols."""
    for x in tree_leaves([node.meta.get("val") for node in graph.find_nodes(op="placeholder")]):
        for number in x.shape if isinstance(x, torch.Tensor) else [x]:
            if isinstance(number, torch.SymInt) and number.node.shape_env:
                return dict(number.node.shape_env.var_to_range)
    return {}


def byte_counts(graph: Graph, known: Mapping[Any, Any]) -> list[Any]:
    shapes = {
        (x.element_size(), *(n.node.expr if isinstance(n, torch.SymInt) else n for n in x.shape))
        for x in traced_tensors(graph)
    }
    counts = [sympy.Mul(*shape) for shape in shapes]
    return sorted((x for x in counts if is_formula(x) and x.free_symbols <= known.keys()), key=str)


def shrink_guesses(
    most: dict[Any, Any], guessed: Sequence[Any], values: Mapping[Any, Any], limits: Mapping[Any, int]
) -> None:
    """Halves the most generous of rock's own bounds, until each count of bytes is within its limit."""
    for count, limit in limits.items():
        while evaluator(count)(most) > limit:
            roomy = [x for x in guessed if x in count.free_symbols and most[x] >= 4 * values[x]]
            if not roomy:
                break
            most[max(roomy, key=lambda x: float(most[x] / values[x]))] //= 2


def choose_ranges(
    graph: Graph,
    values: Mapping[Any, Any],
    stated: Mapping[Any, Any],
    pinned: set[Any],
    unstored: Sequence[Any] = (),
) -> dict[Any, range]:
    """A symbol that is left out is a constant.

    `unstored` counts the bytes of tensors that only the translation has, such as an attention's scores.
    """
    least, most, guessed = {}, dict(values), []
    for symbol, value in values.items():
        if symbol in pinned or symbol not in stated or type(value) is not int or value < 1:
            continue
        least[symbol] = min(int(max(stated[symbol].lower, 1)), value)
        if stated[symbol].upper <= MAX_TENSOR_BYTES:
            most[symbol] = max(int(stated[symbol].upper), value)
        else:
            most[symbol] = max(GROWTH * value, LEAST_BOUND)
            guessed.append(symbol)
    limits = dict.fromkeys(unstored, MAX_BYTES // 2)
    limits |= dict.fromkeys(byte_counts(graph, values), MAX_TENSOR_BYTES)
    shrink_guesses(most, guessed, values, limits)
    return {x: range(least[x], most[x] + 1) for x in least if least[x] < most[x]}
