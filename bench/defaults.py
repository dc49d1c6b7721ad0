#!/usr/bin/python3
"""Sets rock's default configuration beside the tuner's best, on shapes from real models.

Costs are timed if a GPU of the chip is here, and else modelled. For a GPU elsewhere: --emit DIR, then there
`sh DIR/time.sh`, then here --timings DIR.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from measure import ToolError, Tools
from workloads import Attention, Gemm, Problem

SHAPES: dict[str, Problem] = {
    "llama8b-qkv-prefill": Gemm(2048, 6144, 4096),
    "llama8b-gate-prefill": Gemm(512, 14336, 4096),
    "llama8b-down-prefill": Gemm(512, 4096, 14336),
    "llama8b-down-batch32": Gemm(32, 4096, 14336),
    "llama8b-out-decode": Gemm(1, 4096, 4096),
    "llama8b-head-batch8": Gemm(8, 128256, 4096),
    "llama8b-attention-prefill": Attention(1, 2048, 2048, kv_heads=8, causal=True),
    "llama8b-attention-chunk": Attention(1, 256, 4096, kv_heads=8, causal=True),
    "llama8b-attention-decode": Attention(16, 1, 4096, kv_heads=8, live=3000),
    "llama70b-out-batch128": Gemm(128, 8192, 8192),
    "llama70b-attention-decode": Attention(1, 1, 16384, heads=64, kv_heads=8, live=16384),
    "phi3-qkv-prefill": Gemm(1000, 9216, 3072),
    "phi3-down-decode": Gemm(1, 3072, 8192),
    "phi3-attention-prefill": Attention(1, 1000, 1000, head_size=96, causal=True),
    "phi3-attention-decode": Attention(1, 1, 2048, head_size=96, live=2001),
    "qwen7b-gate-batch64": Gemm(64, 18944, 3584),
    "qwen7b-attention-prefill": Attention(2, 512, 512, heads=28, kv_heads=4, causal=True),
    "smollm-gate-prefill": Gemm(128, 1536, 576),
    "gpt2-up-prefill": Gemm(1024, 3072, 768, transpose_b=False),
    "gpt2-up-gradient": Gemm(768, 3072, 4096, transpose_a=True, transpose_b=False),
    "gpt2-attention-prefill": Attention(4, 1024, 1024, head_size=64, heads=12, kv_heads=12, causal=True),
    "bert-qkv": Gemm(4096, 2304, 768),
    "bert-down": Gemm(384, 768, 3072),
    "bert-attention": Attention(8, 384, 384, head_size=64, heads=12, kv_heads=12),
    "minilm-up": Gemm(256, 1536, 384),
    "vit-up": Gemm(1576, 3072, 768),
    "vit-attention": Attention(8, 197, 197, head_size=64, heads=12, kv_heads=12),
    "whisper-up": Gemm(1500, 5120, 1280),
    "whisper-attention": Attention(1, 1500, 1500, head_size=64, heads=20, kv_heads=20),
    "sdxl-attention-cross": Attention(2, 4096, 77, head_size=64, heads=10, kv_heads=10),
}

TIME_ALL = 'for shape in "$(dirname "$0")"/*/; do sh "$shape/time.sh" > "$shape/timings.txt"; done\n'


def row(name: str, tuning: Path) -> float:
    """The first trial is the default."""
    trials = json.loads(tuning.read_text())["trials"]
    unit = "microseconds" if "microseconds" in trials[0] else "modelled_cycles"
    costs: dict[str, float] = {trial["perf_config"]: trial[unit] or math.inf for trial in trials}
    default, best = trials[0]["perf_config"], min(costs, key=costs.__getitem__)
    ratio, both = (
        costs[default] / costs[best],
        f"{costs[default]:g} / {costs[best]:g} {unit.replace('_', ' ')}",
    )
    print(f"| {name} | {both} | {ratio:.2f} | {default} | {best} |", flush=True)
    return ratio


def report(tools: Tools, names: list[str], options: argparse.Namespace) -> None:
    ratios = []
    if not options.emit:
        print("| Shape | Default / best | Ratio | Default | Best |\n| --- | --- | --- | --- | --- |")
    for name in names:
        graph, tuning = tools.work / f"{name}.mlir", tools.work / f"{name}.json"
        graph.write_text(tools.generate(SHAPES[name].flags))
        if options.emit:
            tools.run("rock-tune", graph, f"--trials={options.trials}", "--emit", options.emit / name)
            (options.emit / "time.sh").write_text(TIME_ALL)
            continue
        timings = ["--timings", options.timings / name / "timings.txt"] if options.timings else []
        tools.run("rock-tune", graph, f"--trials={options.trials}", "--no-verify", "-o", tuning, *timings)
        ratios.append(row(name, tuning))
    if ratios:
        print(f"\nGeometric mean over {len(ratios)} shapes: {statistics.geometric_mean(ratios):.3f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock's tools")
    parser.add_argument("--arch", default="gfx950")
    parser.add_argument("--only", default="*", metavar="GLOB,...", help="names of shapes")
    parser.add_argument("--trials", type=int, default=40, help="for each shape")
    parser.add_argument("--emit", type=Path, metavar="DIR")
    parser.add_argument("--timings", type=Path, metavar="DIR")
    options = parser.parse_args()
    names = [name for name in SHAPES if any(fnmatch(name, glob) for glob in options.only.split(","))]
    if not names:
        parser.error(f"--only matches none of: {', '.join(SHAPES)}")
    try:
        with tempfile.TemporaryDirectory() as work:
            report(Tools(options.bin.absolute(), Path(work), options.arch), names, options)
    except (OSError, ToolError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
