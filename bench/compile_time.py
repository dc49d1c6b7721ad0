"""Times compiles, of rock and of Triton, in a fresh process and within a warm one. No cache is on."""

import ctypes
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import ToolError, Tools

Command = Sequence[str | Path]

TURNS = 15  # each side's fastest counts; taking turns lets a busy spell of the machine slow both
WARM_REPEATS = 3


@dataclass(frozen=True)
class CompileCost:
    fresh_seconds: float
    warm_seconds: float
    peak_megabytes: float


def fresh_process(command: Command) -> tuple[float, float]:
    """Its seconds and its peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise ToolError(" ".join(map(str, command)))
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


class Source(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("data", ctypes.c_void_p), ("bytes", ctypes.c_size_t))


class Options(ctypes.Structure):
    _fields_ = (("at", ctypes.c_void_p), ("count", ctypes.c_int))


def warm_rock(library: Path, graph: Path, cache: Path | None = None) -> float:
    """With a cache, the first compile fills it and the others hit."""
    rock, seconds = ctypes.CDLL(str(library)), []
    option = (ctypes.c_char_p * 2)(b"cache", os.fsencode(cache or ""))
    options = Options(ctypes.addressof(option), cache is not None)
    rock.rockCompile.restype = ctypes.c_void_p
    for _ in range(1 + WARM_REPEATS):
        bundle, start = ctypes.c_void_p(), time.perf_counter()
        if rock.rockCompile(Source(os.fsencode(graph)), options, None, ctypes.byref(bundle)):
            raise ToolError(f"rockCompile refuses {graph}")
        seconds.append(time.perf_counter() - start)
        rock.rockBundleDestroy(bundle)
    return min(seconds[1:])


def of_rock(tools: Tools, graph: Path) -> CompileCost:
    seconds, peak = fresh_process([tools.folder / "rock-compile", graph, "-o", tools.work / "timed"])
    # In a process of its own, so that this one stays small: a child's peak starts at its parent's size.
    library = tools.folder.parent / "lib" / "libRock.so"
    return CompileCost(seconds, float(tools.call([sys.executable, __file__, library, graph])), peak)


def of_triton(tools: Tools, command: Command) -> CompileCost:
    seconds, peak = fresh_process(command)
    warm = json.loads(tools.call([*command, f"--times={1 + WARM_REPEATS}"]))["seconds"][1:]
    return CompileCost(seconds, min(warm), peak)


def best_of(costs: Sequence[CompileCost]) -> CompileCost:
    return CompileCost(
        min(cost.fresh_seconds for cost in costs),
        min(cost.warm_seconds for cost in costs),
        max(cost.peak_megabytes for cost in costs),
    )


def of_both(tools: Tools, flags: str, triton_command: Command) -> tuple[CompileCost, CompileCost]:
    """rock's cost, and Triton's."""
    graph = tools.work / "graph.mlir"
    graph.write_text(tools.generate(flags))
    turns = [(of_rock(tools, graph), of_triton(tools, triton_command)) for _ in range(TURNS)]
    return best_of([ours for ours, _ in turns]), best_of([theirs for _, theirs in turns])


if __name__ == "__main__":
    print(warm_rock(Path(sys.argv[1]), Path(sys.argv[2])))
