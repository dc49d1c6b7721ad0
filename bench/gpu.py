#!/usr/bin/env python3
"""Times rock beside cuBLAS, cuDNN, FlashAttention-2, FlexAttention and torch.compile on one GPU.

`compile` needs rock's tools and no GPU. `time` needs a GPU, PyTorch and libRockRuntime.so, and no LLVM.
"""

import argparse
import json
import multiprocessing
import re
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from measure import ToolError, Tools
from workloads import WORKLOADS, bound_by_memory, select

Results = dict[str, dict[str, Any]]  # by contestant
START_SECONDS = 300  # for PyTorch to load, or a peer to compile


def compile_bundles(options: argparse.Namespace) -> bool:
    tools, failures = Tools(options.bin.absolute(), options.folder, options.arch), 0
    for name, problem in select(options.only).items():
        graph = tools.generate(problem.flags)
        for config in options.perf_config or [None]:
            label = options.label + ("-" + re.sub(r"\W", "_", config) if config else "")
            flags = [*options.option, *(["--perf-config", config] if config else [])]
            try:
                tools.run("rock-compile", "-", "-o", options.folder / name / label, *flags, text=graph)
            except ToolError as error:
                print(f"error: {name}: {error}", file=sys.stderr)
                failures += 1
    return not failures


def serve(pipe: Connection, library: Path, peers: str) -> None:
    """In a process of its own, since a kernel that faults takes the process's GPU state with it."""
    import race
    import torch

    pipe.send(("ready", {"device": torch.cuda.get_device_name(), "torch": str(torch.__version__)}))
    while True:
        workload, bundles, banned = pipe.recv()
        try:
            results = race.race(
                workload, library, bundles, peers, banned, lambda name: pipe.send(("turn", name))
            )
        except Exception as error:
            pipe.send(("failed", f"{type(error).__name__}: {error}"))
            return
        pipe.send(("done", results))


class Referee:
    """Runs the races in a worker. A race is run again without any contestant that crashed or hung it."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.worker: multiprocessing.process.BaseProcess | None = None
        self.machine: dict[str, str] = {}

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.worker = context.Process(target=serve, args=(theirs, self.options.library, self.options.peers))
        self.worker.start()
        theirs.close()
        kind, value = self.receive(START_SECONDS)
        if kind != "ready":
            raise ToolError(f"PyTorch does not start on a GPU: {value}")
        self.machine = value

    def stop(self) -> None:
        if self.worker:
            self.worker.kill()
            self.worker.join()
        self.worker = None

    def receive(self, seconds: float) -> tuple[str, Any]:
        try:
            kind, value = self.pipe.recv() if self.pipe.poll(seconds) else ("failed", f"hung for {seconds} s")
        except (EOFError, OSError):
            return "failed", "the process died"
        return kind, value

    def judge(self, workload: str, bundles: dict[str, Path]) -> Results:
        failures: Results = {}
        while True:
            if not self.worker:
                self.start()
            self.pipe.send((workload, bundles, set(failures)))
            turn = None
            while (message := self.receive(self.options.patience if turn in bundles else START_SECONDS))[
                0
            ] == "turn":
                turn = message[1]
            if message[0] == "done":
                return dict(message[1]) | failures
            self.stop()
            failures[turn or "the reference"] = {"failure": message[1]}
            if not turn:
                return failures


def report(workload: str, results: Results) -> None:
    problem = WORKLOADS[workload]
    work, unit = (problem.needed_bytes, "TB/s") if bound_by_memory(problem) else (problem.flops, "TFLOP/s")
    peers = {
        name: result for name, result in results.items() if not result["rock"] and "failure" not in result
    }
    print(workload)
    for name, result in results.items():
        if "failure" in result:
            print(f"  {name:24} FAILED: {result['failure'][:600]}")
            continue
        result["speed"], result["unit"] = work / result["microseconds"] / 1e6, unit
        line = f"  {name:24} {result['microseconds']:9.1f} us {result['speed']:7.2f} {unit}"
        for key, prefix in (("microseconds", ""), ("microseconds_warm", "; warm L2 {:.1f} us")):
            if key in result:
                line += prefix.format(result[key])
                line += "".join(
                    f", {p[key] / result[key]:.2f}x {n}" for n, p in peers.items() if result["rock"]
                )
        print(f"{line}; {'' if result['right'] else 'WRONG, '}error {result['error']:.1e}")
    sys.stdout.flush()


def time_bundles(options: argparse.Namespace) -> bool:
    entries = {
        name: {
            path.parent.name: path.parent for path in sorted((options.folder / name).glob("*/launch.json"))
        }
        for name in select(options.only)
    }
    if not any(entries.values()):
        raise ToolError(f"{options.folder} holds no bundle of these workloads")
    if not options.library.is_file():
        raise ToolError(f"there is no {options.library}; name libRockRuntime.so with --library")
    options.output.mkdir(parents=True, exist_ok=True)
    referee, workloads, all_right = Referee(options), {}, True
    try:
        for name, bundles in entries.items():
            if bundles:
                workloads[name] = {
                    n: r | {"rock": n in bundles} for n, r in referee.judge(name, bundles).items()
                }
                all_right &= all(workloads[name].get(label, {}).get("right") for label in bundles)
                report(name, workloads[name])
                document = referee.machine | {"workloads": workloads}
                (options.output / "results.json").write_text(json.dumps(document, indent=1) + "\n")
    finally:
        referee.stop()
    print(f"measured on {referee.machine['device']}, with PyTorch {referee.machine['torch']}")
    options.results = options.output / "results.json"
    return draw_chart(options) and all_right


def draw_chart(options: argparse.Namespace) -> bool:
    import chart

    chart.draw(json.loads(options.results.read_text()), options.results.with_suffix(".svg"))
    return True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(required=True)
    build = steps.add_parser("compile", help="write a bundle for each workload, as FOLDER/WORKLOAD/LABEL")
    build.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock's tools")
    build.add_argument("--arch", default="sm_90a")
    build.add_argument("--label", default="rock", help="another one keeps the folder's earlier bundles")
    build.add_argument("--perf-config", action="append", metavar="S", help="one candidate for each")
    build.add_argument(
        "--option", action="append", default=[], help="for rock-compile: --option=--split-kv=4"
    )
    build.set_defaults(step=compile_bundles)
    time = steps.add_parser("time", help="check and time every bundle in FOLDER, and its peers")
    time.add_argument("--library", type=Path, default=Path("build/lib/libRockRuntime.so"))
    time.add_argument(
        "--peers", choices=["all", "quick", "none"], default="all", help="quick: none that compiles"
    )
    time.add_argument(
        "--patience", type=float, default=15, help="seconds after which a bundle counts as hung"
    )
    time.add_argument(
        "-o", "--output", type=Path, default=Path("build/gpu-bench"), help="for results.json and .svg"
    )
    time.set_defaults(step=time_bundles)
    for step in (build, time):
        step.add_argument("folder", type=Path)
        step.add_argument("--only", default="*", metavar="GLOB,...", help="names of workloads")
    draw = steps.add_parser("chart", help="draw the chart of a results.json again, beside it")
    draw.add_argument("results", type=Path)
    draw.set_defaults(step=draw_chart)
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    try:
        return 0 if options.step(options) else 1
    except (OSError, ToolError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
