"""Writes a module as a bundle for the C runtime. Its weights are constants, and PyTorch runs none of it."""

import tempfile
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node

from rockc.decompositions import decompositions
from rockc.layouts import Layout
from rockc.native import Bundle, RockError
from rockc.partition import CHECKS_OF_THE_DATA, CHECKS_OF_THE_TRACE
from rockc.records import Graph
from rockc.settings import read_settings
from rockc.simulator import DEFAULT_ARCH
from rockc.sizes import Sizes, is_number
from rockc.tosa.function import Unsupported
from rockc.tosa.value import argument, constant
from rockc.translation import Translation


def is_tensor(node: Any, sizes: Sizes) -> bool:
    return isinstance(node, Node) and isinstance(sizes[node], Layout)


class Entry:
    """One function. It takes the module's tensors and then the buffers that it changes, all row-major."""

    def __init__(self, name: str, program: ExportedProgram) -> None:
        self.program, self.sizes = program, Sizes({})
        self.translation = Translation(self.sizes, name)
        self.positions: dict[str, int] = {}  # of the arguments, by the name that an update gives
        self.add_inputs()
        self.add_ops()
        self.add_outputs()

    def add_inputs(self) -> None:
        signature, function = self.program.graph_signature, self.translation.function
        state = self.program.state_dict | self.program.constants
        updated = {spec.target for spec in signature.output_specs}
        inputs = zip(signature.input_specs, self.program.graph.find_nodes(op="placeholder"), strict=True)
        for spec, node in sorted(inputs, key=lambda pair: pair[0].kind is not InputKind.USER_INPUT):
            if not is_tensor(node, self.sizes):
                continue
            if spec.kind == InputKind.USER_INPUT or spec.target in updated:
                self.positions[spec.target or node.name] = len(function.arguments)
                self.translation.values[node] = argument(
                    function, self.sizes[node].shape, self.sizes[node].dtype
                )
            elif node.users and self.sizes[node].count:
                self.translation.values[node] = constant(function, state[spec.target])

    def add_ops(self) -> None:
        checks = CHECKS_OF_THE_DATA | CHECKS_OF_THE_TRACE
        for node in self.program.graph.nodes:
            if node.op != "call_function" or node.target in checks or is_number(self.sizes[node]):
                continue
            try:
                self.translation.add(node)
            except Unsupported as reason:
                raise RockError(f"cannot export {node.target}: {reason}") from None

    def add_outputs(self) -> None:
        translation = self.translation
        outputs = zip(
            self.program.graph_signature.output_specs, self.program.graph.output_node().args[0], strict=True
        )
        for spec, node in sorted(outputs, key=lambda pair: pair[0].kind is not OutputKind.USER_OUTPUT):
            if not is_tensor(node, self.sizes):
                continue
            if spec.kind != OutputKind.USER_OUTPUT:
                translation.updates[len(translation.results)] = self.positions[spec.target]
            translation.results.append(translation.value(node))


def entry_lines(name: str, model: torch.nn.Module, inputs: tuple[Any, ...]) -> Iterator[str]:
    with torch.no_grad():
        program = torch.export.export(model, inputs).run_decompositions(decompositions())
    try:
        return Entry(name, program).translation.lines()
    except Unsupported as reason:
        raise RockError(f"cannot export {name}: {reason}") from None


def export_bundle(
    model: torch.nn.Module,
    inputs: tuple[Any, ...] | Mapping[str, tuple[Any, ...]],
    folder: str | PathLike[str],
    options: Mapping[str, Any],
) -> Graph:
    settings = read_settings(None, {"cache": None, **options})  # the cache would keep the weights again
    entries = inputs if isinstance(inputs, Mapping) else {"main": inputs}
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "graph.mlir")
        with source.open("w") as file:
            for name, examples in entries.items():
                file.writelines(entry_lines(name, model, examples))
        bundle = Bundle(source, settings.flags_for(settings.arch or DEFAULT_ARCH), explain=True)
    bundle.save(folder)
    record = Graph(bundle.launches)
    record.explanation = bundle.explanation
    return record
