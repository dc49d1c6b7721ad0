"""What the scripts share: their options, and how they report."""

import argparse
import sys
from collections import Counter
from pathlib import Path

import rockc


def read_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="where rock's tools are")
    parser.add_argument("--work", type=Path, default=Path("build/models"), help="where to put the files")
    parser.add_argument("--arch", default="gfx950")
    parser.add_argument(
        "--device", default="cpu", help="PyTorch's; on the CPU, the simulator runs the kernels"
    )
    parser.add_argument("--half", action="store_true", help="compute in f16, where the script can")
    return parser.parse_args()


def launches(graph: rockc.Graph) -> Counter[str]:
    """By kind: gemm, attention, map, reduce or combine."""
    return Counter(kernel.partition("_")[0] for kernel in graph.launches)


def report(claim: str, holds: bool) -> None:
    print(f"{'ok' if holds else 'FAILED'}: {claim}", flush=True)
    if not holds:
        sys.exit(1)
