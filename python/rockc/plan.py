"""Compiles a graph for a range of sizes, to a list of steps: calls of rock's parts, and PyTorch's ops."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch.fx import Graph, Node
from torch.utils._pytree import tree_leaves

from rockc import records
from rockc.calls import Calls, Numbers
from rockc.devices import open_targets
from rockc.native import RockError
from rockc.partition import Part, Partition, base_of, is_view
from rockc.settings import Settings
from rockc.sizes import Sizes, is_getitem
from rockc.targets import Buffers, Target
from rockc.tosa.function import Unsupported
from rockc.tosa.symbols import Pinned
from rockc.translation import Translation, is_update


class CompiledPart(NamedTuple):
    calls: Calls
    inputs: list[Node]
    outputs: list[Node]
    updates: list[Node]


def is_host_scalar(tensor: torch.Tensor) -> bool:
    return bool(tensor.device.type == "cpu" and not tensor.dim())


class Plan:
    """`is_guarded` promises that the graph's arguments have the strides that they were traced with."""

    def __init__(self, graph: Graph, sizes: Sizes, settings: Settings, is_guarded: bool) -> None:
        self.graph, self.sizes, self.is_guarded = graph, sizes, is_guarded
        devices = {layout.device for node in graph.nodes for layout in sizes.layouts(node)}
        targets = open_targets(devices, settings)
        self.has_gpu = any(device.type != "cpu" for device in devices)
        self.targets = {device: target for device, target in targets.items() if isinstance(target, Target)}
        refusals = {device: reason for device, reason in targets.items() if isinstance(reason, str)}
        self.partition = Partition(graph, sizes, refusals)
        self.record = records.Graph()
        self.needed: set[Node] = set()  # the tensors that must exist in memory
        self.steps: list[CompiledPart | Node] = []

        # From the last step to the first, since a part stores only what later steps take.
        self.need_operands(graph.output_node())
        for step in reversed(self.partition.steps):
            if isinstance(step, Part):
                self.add_part(step)
            else:
                self.add_node(step, self.partition.reasons.get(step))
        self.steps.reverse()

    def serves(self, values: Mapping[Any, Any]) -> bool:
        has_its_constants = all(values[symbol] == value for symbol, value in self.sizes.fixed.items())
        if not has_its_constants or not self.sizes.symbols.admit(values):
            return False
        numbers: Numbers = tuple(values.values())
        return all(step.calls.accept(numbers) for step in self.steps if isinstance(step, CompiledPart))

    def need_operands(self, node: Node) -> None:
        self.needed.update(map(base_of, node.all_input_nodes))

    def is_fallback(self, node: Node) -> bool:
        """Whether to report it. Work on sizes or on the host's scalars, and a final view, cost nothing."""
        is_final_view = is_view(node) and all(user.op == "output" for user in node.users)
        if is_getitem(node) or is_final_view or str(node.target).startswith("aten.sym_"):
            return False
        examples = tree_leaves([x.meta.get("val") for x in (node, *node.all_input_nodes)])
        tensors = [x for x in examples if isinstance(x, torch.Tensor)]
        return any(not (self.has_gpu and is_host_scalar(tensor)) for tensor in tensors)

    def add_node(self, node: Node, reason: str | None) -> None:
        if node in self.partition.constants and node not in self.needed:
            return
        self.steps.append(node)
        self.need_operands(node)
        if reason and self.is_fallback(node):
            self.record.reasons.setdefault(str(node.target), reason)

    def add_part(self, part: Part) -> None:
        """A tensor of no elements needs no kernel."""
        nodes = [node for node in part.nodes if any(layout.count for layout in self.sizes.layouts(node))]
        updates = [node for node in nodes if is_update(node)]
        outputs = [node for node in nodes if node in self.needed and not is_update(node)]
        if not outputs and not updates:
            return
        try:
            compiled = self.compile(part, outputs, updates)
        except (RockError, Unsupported) as error:
            if symbols := set().union(*map(self.sizes.open_symbols, part.nodes)):
                records.log.info("rock compiles a graph for each set of sizes: %s", error)
                raise Pinned(symbols) from error
            for node in reversed(part.nodes):
                self.add_node(node, f"rock could not compile its part: {str(error).splitlines()[0]}")
            return
        self.steps.append(compiled)
        self.needed.update(map(base_of, compiled.inputs))

    def nodes_behind(self, results: list[Node], part: Part) -> list[Node]:
        """All that the part computes to get these results, in the graph's order."""
        wanted, found = set(results), []
        for node in reversed(self.graph.nodes):
            if node in wanted and self.partition.is_computed_in(node, part):
                found.append(node)
                wanted.update(node.all_input_nodes)
        return found[::-1]

    def is_sure(self, node: Node, part: Part) -> bool:
        """Whether an input is known to come with the traced strides, on the part's device."""
        return self.is_guarded and node.op == "placeholder" and self.sizes[node].device == part.device

    def compile(self, part: Part, outputs: list[Node], updates: list[Node]) -> CompiledPart:
        translation = Translation(self.sizes)
        for node in self.nodes_behind(outputs + updates, part):
            translation.add(node)
        for node in outputs:
            translation.add_result(translation.value(node), self.sizes[node])
        for node in updates:
            translation.add_update(translation.value(node), node.all_input_nodes[0])
        inputs, text = list(translation.buffers), "".join(translation.lines())
        buffers = Buffers(
            inputs=[self.sizes[node] for node in inputs],
            outputs=[self.sizes[node] for node in outputs],
            updated=list(translation.updates.values()),
        )
        target = self.targets[part.device]
        symbols = list(translation.function.symbols)
        flags = target.flags + self.sizes.symbols.flags(symbols)
        bundle, make_runner = target.load(text, flags)
        self.record.launches[:0] = bundle.launches
        self.record.sources.insert(0, (text, flags))
        unsure = [position for position, node in enumerate(inputs) if not self.is_sure(node, part)]
        calls = Calls(target, make_runner, buffers, unsure, list(self.sizes.symbols.examples), symbols)
        calls.at(tuple(self.sizes.symbols.examples.values()))  # which the bundle may refuse
        return CompiledPart(calls, inputs, outputs, updates)
