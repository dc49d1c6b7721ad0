"""Compiles workloads and counts what their code executes, with rock's tools and its simulator."""

import json
import math
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import Gemm, Problem


class ToolError(Exception):
    """A tool failed. The message has its command and what it said."""


@dataclass(frozen=True)
class Counts:
    """Summed over all waves of all launches."""

    instructions: Counter[str]
    conflict_cycles: int
    bytes_read: int
    bytes_written: int

    def executed(self, pattern: str) -> int:
        return sum(count for name, count in self.instructions.items() if re.match(pattern, name))

    @property
    def overhead(self) -> int:
        """Everything but MFMAs. A packed f32 instruction counts as two, since it takes as long."""
        return self.executed("(?!v_mfma)") + self.executed(r"v_pk_\w+_f32")

    @property
    def mfma_flops(self) -> int:
        shapes = (
            (re.search(r"^v_mfma.*_(\d+)x(\d+)x(\d+)", name), n) for name, n in self.instructions.items()
        )
        return sum(2 * math.prod(map(int, shape.groups())) * n for shape, n in shapes if shape)


@dataclass(frozen=True)
class Measurement:
    counts: Counts
    perf_config: str
    spills: int
    manifest: dict[str, Any]


def read_manifest(bundle: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((bundle / "launch.json").read_text(encoding="utf-8-sig"))
    return manifest


@dataclass(frozen=True)
class Tools:
    folder: Path
    work: Path
    arch: str

    def run(self, tool: str, *arguments: str | Path, text: str = "") -> str:
        command = [str(word) for word in (self.folder / tool, *arguments)]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ToolError(f"{' '.join(command)}\n{done.stdout}{done.stderr}")
        return done.stdout

    def generate(self, flags: str) -> str:
        return self.run("rock-gen", "-arch", self.arch, *flags.split())

    def count(self, bundle: Path, inputs: list[str]) -> Counts:
        stats = self.work / "stats.json"
        self.run("rock-run", bundle, "--estimate", "--stats", stats, *(f"--input={x}" for x in inputs))
        launches = json.loads(stats.read_text())["launches"]
        totals = ("lds_conflict_cycles", "global_bytes_read", "global_bytes_written")
        return Counts(
            sum((Counter(launch["instructions"]) for launch in launches), Counter[str]()),
            *(sum(launch[key] for launch in launches) for key in totals),
        )

    def measure(self, workload: Problem, *options: str) -> Measurement:
        """Counts at full size, and verifies the same configuration at a small size, with all checks on."""
        graph, bundle = self.generate(workload.flags), self.work / "bundle"
        explanation = self.run("rock-compile", "-", "-o", bundle, "--explain", *options, text=graph)
        perf_config = re.findall(r"\b(?:attn:)?v\d:[\d,]+\d", explanation)[0]
        small = self.generate(workload.small().flags)
        self.run("rock-run", "-", "--verify", "--perf-config", perf_config, *options, text=small)

        arguments = re.findall(r"%\w+: tensor<\w+>(?: {rock.values = array<i32: (.*)>})?", graph)
        counts = self.count(bundle, [values.replace(" ", "") or "random" for values in arguments])
        spills = sum(map(int, re.findall(r"spills: (\d+)", explanation)))
        return Measurement(counts, perf_config, spills, read_manifest(bundle))


def operand_sizes(manifest: dict[str, Any]) -> list[int]:
    return [math.prod(manifest["buffers"][index]["shape"]) for index in manifest["inputs"][:2]]


def computes(p: Problem) -> dict[str, object]:
    if isinstance(p, Gemm):
        return {"kind": "gemm", "transpose_a": p.transpose_a, "transpose_b": p.transpose_b}
    return (
        {"kind": "attention", "causal": p.causal}
        if not p.live
        else {"kind": "partial_attention" * (p.live == p.keys)}
    )


def best_peer(tools: Tools, folder: Path, workload: Problem, ours: Measurement) -> Counts | None:
    """Of the bundles in a folder that do the same work on the same chip, the one with the least overhead."""
    found = []
    for bundle in sorted(path.parent for path in folder.glob("*/launch.json")):
        peer = read_manifest(bundle)
        same_work = computes(workload).items() <= peer.get("computes", {}).items()
        if same_work and peer["arch"] == tools.arch and operand_sizes(peer) == operand_sizes(ours.manifest):
            found.append(tools.count(bundle, ["random"] * len(peer["inputs"])))
    return min(found, key=lambda counts: counts.overhead) if found else None
