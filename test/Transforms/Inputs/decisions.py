#!/usr/bin/python3
"""Prints what the compiler decides for graphs of production size: their launches, tiles and counts of ops.

Nothing is timed or modelled, and LLVM's back end takes no part.
"""

import argparse
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "bench"))
sys.path.insert(0, str(Path(__file__).parents[3] / "bench" / "cliffs"))

import experts
import low_bit
from report import Work, output_of
from tosa import Function
from workloads import WORKLOADS

from draw import draw

CHIPS = ["gfx950", "sm_90a", "gfx942", "gfx1201", "sm_90a", "gfx1100", "gfx90a"]
RANDOM_GRAPHS = 70

# Each kind of op, by a pattern of the names of the threadwise level.
KINDS = {
    "matrix": r"rock\.\w*mma",
    "global": r"rock\.threadwise_(load|store|load_to_lds|bulk_load)$",
    "lds": r"vector\.(load|store)|memref\.(load|store)|rock\.\w*transpose",
    "barrier": r"rock\.(barrier|threadwise_wait|threadwise_signal)$",
    "other": r".",
}


@dataclass(frozen=True)
class Case:
    name: str
    chip: str
    graph: str


def text_of(work: Work) -> str:
    return work.result.function.text(work.result)


def main_graphs(tools: Path) -> Iterator[tuple[str, str]]:
    for name, problem in WORKLOADS.items():
        yield name, output_of(tools / "rock-gen", *shlex.split(problem.flags))
    for path in sorted(Path(__file__).parents[2].glob("Models/Inputs/*.mlir")):
        yield f"small-{path.stem}", path.read_text()


def other_graphs() -> Iterator[tuple[str, str]]:
    for name, (make, sizes) in low_bit.WORKLOADS.items():
        yield name, text_of(make(Function(), *sizes))
    for name, make_layer in experts.WORKLOADS.items():
        yield name, text_of(make_layer(Function()))
    for seed in range(RANDOM_GRAPHS):
        yield f"random-{seed}", draw(seed).tosa()


def cases(tools: Path) -> Iterator[Case]:
    """The main graphs take every chip, and the others take the chips in turn."""
    for name, graph in main_graphs(tools):
        yield from (Case(name, chip, graph) for chip in dict.fromkeys(CHIPS))
    for (name, graph), chip in zip(other_graphs(), cycle(CHIPS)):
        yield Case(name, chip, graph)


def count_ops(function: str) -> str:
    names = re.findall(r"^ +(?:%\S+ = )?(\w+\.[\w.]+)", function, re.MULTILINE)
    counts = Counter(
        next(kind for kind, pattern in KINDS.items() if re.match(pattern, name)) for name in names
    )
    return ", ".join(f"{counts[kind]} {kind}" for kind in KINDS if counts[kind])


def describe(case: Case, tools: Path) -> str:
    pipeline = f"--rock-pipeline=arch={case.chip} until=threadwise"
    module = output_of(tools / "rock-opt", pipeline, text=case.graph)
    functions = dict(re.findall(r"gpu\.func @(\w+)(.*?)\n    }\n", module, re.DOTALL))
    launches = re.findall(
        r"gpu\.launch_func +@\w+::@(\w+) blocks in \(%c(\d+).*?threads in \(%c(\d+)(.*)", module
    )
    lines = [f"{case.name} on {case.chip}, in {len(launches)}"]
    for kernel, workgroups, lanes, attributes in launches:
        if kernel not in functions:  # an earlier launch has described it
            continue
        tiling = re.search(r'"perf_config: (.*?)"', attributes)
        stem = kernel.rpartition("_")[0]
        lines.append(f"  {stem} {workgroups} x {lanes}: {count_ops(functions.pop(kernel))}")
        if tiling:
            lines.append(f"    {tiling[1]}")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of rock's tools")
    options = parser.parse_args()
    with ThreadPoolExecutor(2) as pool:
        print("\n".join(pool.map(lambda case: describe(case, options.bin), cases(options.bin))))


if __name__ == "__main__":
    main()
