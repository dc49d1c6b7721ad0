#!/usr/bin/python3
"""Measures how compiles grow with a model, and what the cache saves, as ratios within one run."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from compile_time import warm_rock
from graphs import Graph, Value, decoder_layer

MIB = 1 << 20
REPEATS = 3


def layers(count: int) -> Graph:
    graph = Graph()
    x = graph.argument(1, 128, 512)
    for _ in range(count):
        x = decoder_layer(graph, x, heads=8, weight=graph.argument)
    return graph.returning(x)


def layers_of(ops: int) -> Graph:
    return layers(round(ops / len(layers(1).lines)))


def elementwise(ops: int) -> Graph:
    """One chain with nothing that would end a kernel, whose values have several users."""
    graph, dice = Graph(), random.Random(1)
    values = [graph.argument(64, 256), graph.argument(64, 256)]
    while len(graph.lines) < ops:
        name = dice.choice(["add", "mul", "sub", "maximum"])
        values.append(graph.binary(name, values[-1], dice.choice(values[-4:-1])))
    return graph.returning(values[-1])


def weighty(mebibytes: int) -> Graph:
    """Linear layers as PyTorch exports them, each with a transpose of its weights."""
    graph, side = Graph(), 4096
    x: Value = graph.argument(1, 16, side)
    for _ in range(mebibytes * MIB // (2 * side * side)):
        x = graph.matmul(x, graph.transpose(graph.resource(1, side, side), 0, 2, 1))
    return graph.returning(x)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Compiler:
    tools: Path
    work: Path

    def once(self, source: Path) -> Cost:
        start = time.perf_counter()
        process = subprocess.Popen([self.tools / "rock-compile", source, "-o", self.work / "bundle"])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("error: rock-compile failed")
        return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)

    def seconds(self, graph: Graph) -> float:
        graph.write(self.work / "graph.mlir")
        return min(self.once(self.work / "graph.mlir").seconds for _ in range(REPEATS))

    def from_bytecode(self, graph: Graph) -> Cost:
        text, bytecode = self.work / "graph.mlir", self.work / "graph.mlirbc"
        graph.write(text)
        subprocess.run([self.tools / "rock-opt", text, "--emit-bytecode", "-o", bytecode], check=True)
        text.unlink()
        return self.once(bytecode)


def row(claim: str, measured: str, value: float, limit: float) -> bool:
    print(
        f"| {claim} | {measured} | {value:.4g} | {limit:g} |{'' if value <= limit else ' MISSED'}", flush=True
    )
    return value <= limit


def growth(
    compiler: Compiler, claim: str, make: Callable[[int], Graph], sizes: tuple[int, int], limit: float
) -> bool:
    small, large = (compiler.seconds(make(size)) for size in sizes)
    return row(claim, f"{large:.2f} s / {small:.2f} s", large / small, limit)


def cache_hit(compiler: Compiler) -> bool:
    """It comes last, since it loads the compiler, and a child's peak memory starts at its parent's size."""
    graph, library = compiler.work / "attention.mlir", compiler.tools.parent / "lib" / "libRock.so"
    sizes = "-seq_len_q 512 -seq_len_k 1024 -head_dim_qk 128 -head_dim_v 128"
    flags = f"-operation attention -t f16 -causal -bottom_right {sizes}".split()
    graph.write_bytes(subprocess.check_output([compiler.tools / "rock-gen", *flags]))
    miss, hit = warm_rock(library, graph), warm_rock(library, graph, compiler.work / "cache")
    return row("a cache hit / a compile", f"{hit * 1000:.2f} ms / {miss * 1000:.0f} ms", hit / miss, 0.1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock's tools")
    parser.add_argument("--weights", type=int, default=1024, metavar="MIB", help="for the test of memory")
    options = parser.parse_args()
    print("| What | Measured | Value | At most |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as work:
        compiler = Compiler(options.bin, Path(work))
        held = [
            growth(compiler, "30 equal layers / one", layers, (1, 30), 3),
            growth(compiler, "10,000 ops / 1,000, in layers", layers_of, (1000, 10000), 12),
            growth(compiler, "10,000 ops / 1,000, elementwise", elementwise, (1000, 10000), 12),
        ]
        cost, limit = compiler.from_bytecode(weighty(options.weights)), 2 * options.weights + 500e6 // MIB
        claim = f"peak MiB for {options.weights} MiB of weights"
        held.append(row(claim, f"{cost.seconds:.2f} s", cost.peak_mib, limit))
        held.append(cache_hit(compiler))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
