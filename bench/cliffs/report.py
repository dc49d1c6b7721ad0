"""Models named graphs, and sets each beside the time that one launch with its bytes and FLOPs needs."""

import argparse
import json
import math
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tosa import ELEMENT_BYTES, Function, Type, Value

BYTES = ELEMENT_BYTES | {
    "f8E4M3FN": 1,
    "f8E4M3FNUZ": 1,
    "f8E8M0FNU": 1,
    "f4E2M1FN": 0.5,
    "i4": 0.5,
    "f6E2M3FN": 0.75,
}


@dataclass(frozen=True)
class Chip:
    launch_cycles: int
    bytes_per_cycle: float
    flops_per_cycle: dict[int, int]  # by the bits of the operands


CHIPS = {
    "gfx950": Chip(12000, 6.4e6 / 2400, {16: 1 << 20, 8: 1 << 21, 6: 1 << 22, 4: 1 << 22}),
    "gfx942": Chip(10500, 4.24e6 / 2100, {16: 304 * 2048, 8: 304 * 4096, 6: 304 * 2048, 4: 304 * 2048}),
    "gfx1201": Chip(14850, 544e3 / 2970, {16: 32 * 2048, 8: 32 * 4096, 6: 32 * 2048, 4: 32 * 2048}),
    "gfx1100": Chip(12500, 816e3 / 2500, dict.fromkeys((16, 8, 6, 4), 48 * 1024)),
    "gfx1151": Chip(14500, 218e3 / 2900, dict.fromkeys((16, 8, 6, 4), 20 * 1024)),
}


@dataclass(frozen=True)
class Work:
    result: Value
    flops: int = 0
    bits: int = 16  # of the operands that those take
    bytes: float = 0  # if it needs only a part of its tensors


def given(f: Function, element: str, *shape: int) -> Value:
    return f.argument(Type(shape, element))


def ideal_cycles(work: Work, chip: Chip) -> float:
    tensors = [*work.result.function.arguments, work.result]
    size = work.bytes or sum(x.type.size * BYTES[x.type.element] for x in tensors)
    return chip.launch_cycles + max(size / chip.bytes_per_cycle, work.flops / chip.flops_per_cycle[work.bits])


def output_of(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def model(name: str, work: Work, options: argparse.Namespace, folder: Path) -> float:
    graph, bundle, stats = folder / f"{name}.mlir", folder / name, folder / "stats.json"
    graph.write_text(work.result.function.text(work.result))
    explanation = output_of(
        options.bin / "rock-compile", graph, "--arch", options.arch, "-o", bundle, "--explain"
    )
    inputs = ["--input=random"] * len(work.result.function.arguments)
    output_of(options.bin / "rock-run", bundle, "--estimate", "--stats", stats, *inputs)
    each = [launch["modelled_cycles"] for launch in json.loads(stats.read_text())["launches"]]
    ratio: float = sum(each) / ideal_cycles(work, CHIPS[options.arch])
    spills = sum(map(int, re.findall(r"spills: (\d+)", explanation)))
    print(f"{name:24} {sum(each):9} {ratio:6.2f} {spills:6}  {' '.join(map(str, each))}", flush=True)
    return ratio


def main(description: str, workloads: Mapping[str, Callable[[Function], Work]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of rock's tools")
    parser.add_argument("--arch", default="gfx950", choices=CHIPS)
    parser.add_argument("--only", default="*", help="a pattern of names")
    parser.add_argument("--keep", type=Path, help="a folder for the graphs and their bundles")
    options = parser.parse_args()
    print(f"{'workload':24} {'cycles':>9} {'/ideal':>6} spills  each launch")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        chosen = [name for name in workloads if fnmatch(name, options.only)]
        ratios = [model(name, workloads[name](Function()), options, folder) for name in chosen]
    if ratios:
        print(f"geometric mean {math.prod(ratios) ** (1 / len(ratios)):.2f}, worst {max(ratios):.2f}")
