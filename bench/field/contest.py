#!/usr/bin/env python3
"""Times torch.compile(backend="rock") on a GPU, beside the best of eager PyTorch, Inductor and libraries.

Each contestant is captured in a CUDA graph, and timed between two events after a flush of the L2 cache. They
take turns, and the figure is the median. A result is right if rounding explains how far it is from eager
PyTorch's. A wrong one scores 0, and so does a graph of which rock left a part to PyTorch.
"""

import argparse
import json
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import rockc
import torch
import torch.nn.functional as F
from catalogue import FIELD
from torch import Tensor
from work import Work

BOUNDS = {torch.float32: 1e-3, torch.float16: 1.5e-2, torch.bfloat16: 8e-2}  # of a row's largest magnitude
ROW, INEXACT = 256, 0.08


def is_right(got: Tensor, want: Tensor, exact: bool) -> bool:
    """A row is ROW neighbours. Its scale is its largest magnitude, or the median row's if that is more."""
    if got.shape != want.shape or got.dtype != want.dtype:
        return False
    error, size = (
        F.pad(t.abs().flatten(), (0, -want.numel() % ROW)).view(-1, ROW)
        for t in (got.float() - want, want.float())
    )
    if not exact:
        return bool(error.sum() <= INEXACT * size.sum())
    scale = size.amax(-1, keepdim=True)
    return bool((error <= BOUNDS.get(want.dtype, 0) * scale.maximum(scale.median())).all())


def replayed(graph: torch.cuda.CUDAGraph, output: Tensor, work: Work) -> Tensor:
    """From spoiled memory, so that what the graph does not write shows."""
    output.fill_(torch.nan if output.is_floating_point() else -1)
    work.spoil()
    graph.replay()
    return output


def captured(run: Callable[[], Tensor]) -> tuple[torch.cuda.CUDAGraph, Tensor, float]:
    """Also gives the seconds of the first call, which compiles."""
    start = time.perf_counter()
    run()
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = run()
    return graph, output, seconds


def microseconds(graphs: dict[str, torch.cuda.CUDAGraph]) -> dict[str, float]:
    flush = torch.empty(64 << 20, dtype=torch.int32, device="cuda")
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(3):
        for name, graph in graphs.items():
            events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(7)]
            for start, end in events:
                flush.zero_()
                start.record()
                graph.replay()
                end.record()
            torch.cuda.synchronize()
            samples[name] += [start.elapsed_time(end) * 1e3 for start, end in events]
    return {name: statistics.median(values) for name, values in samples.items()}


def race(name: str, work: Work, backend: str, compilers: list[str]) -> tuple[float, dict[str, float]]:
    """The fastest rival's time over the back end's, or 0 if that failed; and each right time."""
    torch._dynamo.reset()
    earlier = len(rockc.graphs())
    functions = {"eager": work.function, **work.libraries}
    functions |= {key: torch.compile(work.function, backend=key, dynamic=False) for key in compilers}
    graphs, outputs, notes = {}, {}, []
    for key, function in functions.items():
        try:
            graphs[key], outputs[key], seconds = captured(partial(function, *work.inputs))
            notes += [f"{key} compiled in {seconds:.1f} s"] if key in compilers else []
        except Exception as error:
            notes.append(f"{key} FAILED: {' '.join(str(error).split())[:200]}")
    times = microseconds(graphs)
    want = work.function(*work.inputs)
    wrong = [
        key for key in times if not is_right(replayed(graphs[key], outputs[key], work), want, work.exact)
    ]
    fallbacks = sorted({op for graph in rockc.graphs()[earlier:] for op in graph.fallbacks})
    notes += [f"PyTorch ran {', '.join(fallbacks)}"] if fallbacks else []
    rivals = [value for key, value in times.items() if key != backend and key not in wrong]
    counts = backend in times and backend not in wrong and not fallbacks
    ratio = min(rivals) / times[backend] if rivals and counts else 0
    figures = ", ".join(f"{key} {value:.1f}{' WRONG' * (key in wrong)}" for key, value in times.items())
    print(f"{name:26} {ratio:5.2f}x  {figures} us; {'; '.join(notes)}", flush=True)
    return ratio, {key: value for key, value in times.items() if key not in wrong}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], metavar="GLOB")
    parser.add_argument("--backend", default="rock")
    parser.add_argument(
        "--no-inductor", action="store_true", help="leave out the rival that is slow to compile"
    )
    parser.add_argument("--results", type=Path, metavar="FILE", help="save the times as JSON, for plot.py")
    options = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    compilers = list(dict.fromkeys([options.backend, *([] if options.no_inductor else ["inductor"])]))
    for compiler in compilers:  # so that no workload pays for their start
        torch.compile(torch.sin, backend=compiler)(torch.ones(8, device="cuda"))
    groups, times = defaultdict(list), {}
    for name, build in FIELD.items():
        if any(fnmatch(name, glob) for glob in options.names):
            torch.manual_seed(0)
            with torch.no_grad():
                with torch.device("cuda"):
                    work = build()
                ratio, times[name] = race(name, work, options.backend, compilers)
            groups[name.partition("-")[0]].append(ratio)
    if options.results:
        options.results.write_text(
            json.dumps({"device": torch.cuda.get_device_name(), "microseconds": times})
        )
    for group, ratios in groups.items():
        mean = statistics.geometric_mean(ratios) if all(ratios) else 0
        ahead = sum(ratio >= 1 for ratio in ratios)
        print(f"{group}: geometric mean {mean:.2f}, worst {min(ratios):.2f}, {ahead} of {len(ratios)} ahead")
    print(f"measured on {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}")
    return not all(all(ratios) for ratios in groups.values())


if __name__ == "__main__":
    sys.exit(main())
