"""Shares a graph's nodes between rock and PyTorch.

rock gets runs of nodes, called parts. A node that it cannot compute runs in PyTorch: before the open part if
it needs nothing from that, and else after it, which starts the next.

Views and constants pass between no two of these. Each part that reads one computes it again, at no cost, and
PyTorch makes a view from its base. So a result that eager PyTorch gives as a view is one here too.

    a = x + 1       part 1
    r = rand()      PyTorch, before part 1, which stays open
    b = a * r       part 1
    c = median(b)   PyTorch, after part 1
    d = a.T - c     part 2, which takes a and transposes it again
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import torch
from torch.fx import Graph, Node

from rockc.sizes import Sizes, is_getitem, is_number
from rockc.translation import inlined_tensor, is_update, refusal

aten = torch.ops.aten
CHECKS_OF_THE_TRACE = {aten._assert_tensor_metadata.default}  # which the tracer has already made
CHECKS_OF_THE_DATA = {aten._assert_async.default, aten._assert_async.msg}


@dataclass(eq=False)
class Part:
    device: torch.device
    nodes: list[Node] = field(default_factory=list)


def is_view(node: Node) -> bool:
    if is_getitem(node):
        return is_view(node.all_input_nodes[0])
    return node.target is aten._unsafe_view.default or getattr(node.target, "is_view", False)


def base_of(node: Node) -> Node:
    while is_view(node):
        node = node.all_input_nodes[0]
    return node


def is_retyped_input(node: Node) -> bool:
    """TOSA has no such view. PyTorch makes it at no cost, and a part takes it as an argument."""
    return node.target is aten.view.dtype and base_of(node).op == "placeholder"


def is_work(node: Node, sizes: Sizes) -> bool:
    """A number is computed from the sizes, wherever it is used."""
    is_call = node.op == "call_function" and node.target not in CHECKS_OF_THE_TRACE
    return is_call and not is_number(sizes[node])


class Partition:
    """`refusals` has the devices on which rock computes nothing, and why."""

    def __init__(self, graph: Graph, sizes: Sizes, refusals: Mapping[torch.device, str]) -> None:
        self.sizes, self.refusals = sizes, refusals
        self.steps: list[Part | Node] = []
        self.reasons: dict[Node, str] = {}  # why PyTorch runs a node
        self.constants: set[Node] = set()
        self.views: set[Node] = set()
        self.owners: dict[Node, Part] = {}
        self.open: Part | None = None
        checks = []
        for node in graph.nodes:
            if inlined_tensor(node) is not None:
                self.constants.add(node)
            elif node.target in CHECKS_OF_THE_DATA:
                checks.append(node)  # last, where they split no part
            elif is_work(node, sizes):
                self.place(node)
        self.close()
        self.steps += checks

    def is_computed_in(self, node: Node, part: Part) -> bool:
        is_free = node in self.views or node in self.constants
        return node.op == "call_function" and (is_free or self.owners.get(node) is part)

    def can_read(self, device: torch.device, operand: Node) -> bool:
        """A scalar on the CPU may meet tensors on a GPU."""
        base = base_of(operand)
        return base in self.constants or all(
            layout.device == device or (layout.device.type == "cpu" and not layout.shape)
            for layout in self.sizes.layouts(base)
        )

    def refusal(self, node: Node) -> str | None:
        if is_update(node) and node.all_input_nodes[0].op != "placeholder":
            return "it writes to a tensor that is not an input"
        if reason := refusal(node, self.sizes):
            return reason
        device = self.sizes.layouts(node)[0].device
        if not all(self.can_read(device, operand) for operand in node.all_input_nodes):
            return "it takes a tensor from another device"
        return None

    def place(self, node: Node) -> None:
        if is_getitem(node):
            self.place_getitem(node, node.all_input_nodes[0])
            return
        if is_retyped_input(node):
            self.steps.append(node)
            return
        if reason := self.refusal(node):
            self.leave_to_pytorch(node, reason)
            return
        if all(x in self.constants or is_number(self.sizes[x]) for x in node.all_input_nodes):
            self.constants.add(node)
        device = self.sizes.layouts(node)[0].device
        if is_view(node):
            self.views.add(node)
        elif reason := self.refusals.get(device):
            self.leave_to_pytorch(node, reason)
        else:
            if not self.open or self.open.device != device:
                self.close()
                self.open = Part(device)
            self.join(node, self.open)

    def place_getitem(self, node: Node, source: Node) -> None:
        if source in self.constants:
            self.constants.add(node)
        if source in self.views:
            self.views.add(node)
        elif source in self.owners:
            self.join(node, self.owners[source])
        else:
            self.steps.append(node)

    def join(self, node: Node, part: Part) -> None:
        part.nodes.append(node)
        self.owners[node] = part

    def leave_to_pytorch(self, node: Node, reason: str) -> None:
        operands = [base_of(x) for x in node.all_input_nodes if not is_number(self.sizes[x])]
        schema = getattr(node.target, "_schema", None)
        may_write = schema.is_mutable if schema else bool(operands)
        needs_open_part = any(self.owners[x] is self.open for x in operands if x in self.owners)
        if may_write or needs_open_part:
            self.close()
        self.steps.append(node)
        self.reasons[node] = reason

    def close(self) -> None:
        if self.open:
            self.steps.append(self.open)
        self.open = None
