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

REPEATS = 5  # of which the fastest counts


@dataclass(frozen=True)
class CompileCost:
    fresh_seconds: float
    warm_seconds: float
    peak_megabytes: float


def fresh_process(command: Sequence[str | Path]) -> tuple[float, float]:
    """Its seconds and its peak megabytes."""
    runs = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise ToolError(" ".join(map(str, command)))
        runs.append((time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6))
    return min(runs)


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
    for _ in range(1 + REPEATS):
        bundle, start = ctypes.c_void_p(), time.perf_counter()
        if rock.rockCompile(Source(os.fsencode(graph)), options, None, ctypes.byref(bundle)):
            raise ToolError(f"rockCompile refuses {graph}")
        seconds.append(time.perf_counter() - start)
        rock.rockBundleDestroy(bundle)
    return min(seconds[1:])


def of_rock(tools: Tools, flags: str) -> CompileCost:
    graph = tools.work / "graph.mlir"
    graph.write_text(tools.generate(flags))
    seconds, peak = fresh_process([tools.folder / "rock-compile", graph, "-o", tools.work / "timed"])
    # In a process of its own, so that this one stays small: a child's peak starts at its parent's size.
    library = tools.folder.parent / "lib" / "libRock.so"
    return CompileCost(seconds, float(tools.call([sys.executable, __file__, library, graph])), peak)


def of_triton(tools: Tools, command: Sequence[str | Path]) -> CompileCost:
    seconds, peak = fresh_process(command)
    warm = json.loads(tools.call([*command, f"--times={1 + REPEATS}"]))["seconds"][1:]
    return CompileCost(seconds, min(warm), peak)


if __name__ == "__main__":
    print(warm_rock(Path(sys.argv[1]), Path(sys.argv[2])))
