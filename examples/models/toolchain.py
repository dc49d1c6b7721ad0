"""Exports PyTorch modules to TOSA, and compiles and runs them with rock's tools."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch_mlir import fx, ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_importer import FxImporter

Entry = tuple[torch.nn.Module, tuple[torch.Tensor, ...]]


def export(entries: dict[str, Entry], path: Path) -> None:
    """Writes a function for each entry, in the generic form: TOSA's own syntax changes between releases."""
    context = ir.Context()
    torch_dialect.register_dialect(context)
    importer = FxImporter(context=context)
    for position, (name, (module, inputs)) in enumerate(entries.items(), start=1):
        for part in module.modules():  # the importer cannot find a buffer that the state leaves out
            part._non_persistent_buffers_set.clear()
        level = "tosa" if position == len(entries) else "raw"  # lowering takes the whole module at once
        with torch.no_grad():
            exported = fx.export_and_import(
                module.eval(), *inputs, func_name=name, fx_importer=importer, output_type=level
            )
    with path.open("wb") as file:
        exported.operation.print(file=file, binary=True, print_generic_op_form=True)


class Toolchain:
    """One model's folder, with its graph and its bundle."""

    def __init__(self, name: str, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="where rock's tools are")
        parser.add_argument("--work", type=Path, default=Path("build/models"), help="where to put the files")
        parser.add_argument("--arch", default="gfx950")
        parser.add_argument("--half", action="store_true", help="compute in f16, where the script can")
        self.options = parser.parse_args()
        self.folder: Path = self.options.work / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.bundle = self.folder / "bundle"

    def call(self, tool: str, *arguments: str | Path) -> None:
        done = subprocess.run(
            [self.options.bin / tool, *arguments], capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stderr)

    def compile(self, entries: dict[str, Entry], *flags: str) -> None:
        graph = self.folder / "graph.mlir"
        export(entries, graph)
        self.call("rock-compile", graph, "--arch", self.options.arch, "-o", self.bundle, *flags)

    def entry(self, name: str) -> dict[str, list[Any]]:
        description = json.loads((self.bundle / "launch.json").read_text())
        return dict(description.get("entries", {}).get(name, description))

    def launches(self, name: str = "main") -> Counter[str]:
        """By kind: gemm, attention, map, reduce or combine."""
        return Counter(launch["kernel"].partition("_")[0] for launch in self.entry(name)["launches"])

    def run(self, *inputs: torch.Tensor, name: str = "main") -> list[torch.Tensor]:
        arguments: list[str | Path] = [] if name == "main" else ["--entry", name]
        for position, tensor in enumerate(inputs):
            np.save(self.folder / f"input{position}.npy", tensor.numpy())
            arguments += ["--input", self.folder / f"input{position}.npy"]
        outputs = [
            self.folder / f"output{position}.npy" for position in range(len(self.entry(name)["outputs"]))
        ]
        for path in outputs:
            arguments += ["--output", path]
        self.call("rock-run", self.bundle, *arguments)
        return [torch.from_numpy(np.load(path)) for path in outputs]


def report(claim: str, holds: bool) -> None:
    print(f"{'ok' if holds else 'FAILED'}: {claim}", flush=True)
    if not holds:
        sys.exit(1)
