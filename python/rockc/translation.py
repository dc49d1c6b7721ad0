"""Translates nodes of an FX graph to one TOSA function, by the table of ops."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from rockc.layouts import Layout
from rockc.ops.table import Site, find_row
from rockc.sizes import HostNumber, Sizes, Unknown, is_getitem, is_number, leaves
from rockc.tosa.function import Function, Unsupported, tensor_type
from rockc.tosa.shapes import broadcast
from rockc.tosa.symbols import Pinned, example_of
from rockc.tosa.value import Value, argument, cast, constant, reshape

MAX_INLINED_ELEMENTS = 1 << 16


def is_update(node: Node) -> bool:
    """AOTAutograd leaves one kind of mutation: a copy into an input, after all that reads it."""
    return node.target is torch.ops.aten.copy_.default


def inlined_tensor(node: Node) -> torch.Tensor | None:
    """The contents of a `torch.tensor(...)` in the traced code, which are part of the program."""
    if node.op != "get_attr" or any(
        user.target is not torch.ops.aten.lift_fresh_copy.default for user in node.users
    ):
        return None
    tensor = operator.attrgetter(str(node.target))(node.graph.owning_module)
    return tensor if type(tensor) is torch.Tensor and tensor.numel() <= MAX_INLINED_ELEMENTS else None


def check_known(result: Any) -> None:
    for leaf in leaves(result):
        if isinstance(leaf, Unknown):
            raise Unsupported(leaf.reason)
        if isinstance(leaf, Layout) and leaf.count:
            tensor_type(leaf.shape, leaf.dtype)


def fitted(x: Value, layout: Layout) -> Value:
    """In the layout's type and shape. Equal counts may have different symbols, which a reshape checks."""
    x = cast(x, layout.dtype)
    has_as_many_now = x.count != 1 and example_of(x.count) == example_of(layout.count)
    if x.count == layout.count or has_as_many_now:
        return reshape(x, layout.shape)
    return broadcast(x, layout.shape)


class Translation:
    """A tensor that is used, but was not added, becomes an argument."""

    def __init__(self, sizes: Sizes, name: str = "main") -> None:
        self.sizes = sizes
        self.function = Function(name)
        self.values: dict[Node, Any] = {}
        self.buffers: dict[Node, Value] = {}  # the arguments, in their order
        self.results: list[Value] = []
        self.updates: dict[int, int] = {}  # by result, the argument that it overwrites

    def buffer(self, node: Node) -> Value:
        if node not in self.buffers:
            self.buffers[node] = argument(
                self.function, self.sizes[node].buffer_shape, self.sizes[node].dtype
            )
        return self.buffers[node]

    def nothing(self, layout: Layout) -> Value:
        return Value(self.function, "", layout.shape, layout.dtype)

    def value(self, node: Node) -> Any:
        if node in self.values:
            return self.values[node]
        result = self.sizes[node]
        check_known(result)
        if isinstance(result, HostNumber):
            raise Pinned(result.expression.free_symbols)
        if not isinstance(result, Layout):
            return result
        if not result.count:
            return self.nothing(result)
        tensor = inlined_tensor(node)
        self.values[node] = (
            result.read(self.buffer(node)) if tensor is None else constant(self.function, tensor)
        )
        return self.values[node]

    def add(self, node: Node) -> None:
        if is_getitem(node):
            self.values[node] = self.value(node.all_input_nodes[0])[node.args[1]]
            return
        results = self.translate(node)
        self.values[node] = results if isinstance(self.sizes[node], list) else results[0]

    def wanted_results(self, node: Node) -> dict[int, Layout]:
        """By position. Of several results, only those that something uses."""
        results = self.sizes[node]
        used = {0}
        if isinstance(results, list):
            used = {user.args[1] for user in node.users if is_getitem(user) and user.users}
        return {i: layout for i, layout in enumerate(leaves(results)) if i in used and layout is not None}

    def translate(self, node: Node) -> list[Value | None]:
        row = find_row(node.target)
        if not row:
            raise Unsupported("rock lacks this op")
        check_known(self.sizes[node])
        layouts = leaves(self.sizes[node])
        wanted = self.wanted_results(node)
        computed: Sequence[Value | None] = []
        if any(layout.count for layout in wanted.values()):
            arguments, keywords = map_arg((node.args, node.kwargs), self.value)
            operands = [self.sizes[x] for x in node.all_input_nodes if not is_number(self.sizes[x])]
            computed = leaves(row(Site(self.function, layouts, operands), *arguments, **keywords))
        results: list[Value | None] = []
        for position, layout in enumerate(layouts):
            x = computed[position] if position < len(computed) else None
            if position not in wanted:
                results.append(None)
            elif not layout.count:
                results.append(self.nothing(layout))
            elif x is None:
                raise Unsupported(f"rock lacks its result {position}")
            else:
                results.append(fitted(x, layout))
        return results

    def add_result(self, x: Value, layout: Layout) -> None:
        self.results.append(layout.write(x))

    def add_update(self, x: Value, target: Node) -> None:
        buffer = self.buffer(target)
        self.updates[len(self.results)] = list(self.buffers).index(target)
        self.results.append(self.sizes[target].write(x, buffer))

    def lines(self) -> Iterator[str]:
        return self.function.lines([(x.name, x.type) for x in self.results], self.updates)


def refusal(node: Node, sizes: Sizes) -> str | None:
    """Why rock cannot compute the node, if it cannot."""
    try:
        Translation(sizes).add(node)
    except Unsupported as reason:
        return str(reason)
    except Pinned:
        raise
    except Exception as error:  # a row's own mistake must not stop a program that PyTorch can run
        if symbols := sizes.open_symbols(node):
            raise Pinned(symbols) from error
        return f"rock failed to translate it: {error!r}"
    return None
