#!/usr/bin/python3
"""Sets rock beside Triton for an AMD chip, as Markdown tables. Only the compiles are timed.

Instructions and bytes are counted by the simulator, and cycles are modelled by it. In each column,
Triton's figure is the best of its configurations.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import compile_time
from measure import Counts, Measurement, ToolError, Tools
from triton_configs import Config, configs_of
from workloads import Problem, bound_by_memory, select

Row = dict[str, str]


@dataclass(frozen=True)
class Rival:
    config: Config
    command: list[str | Path]
    counts: Counts
    spills: int


def short(count: int) -> str:
    digits = 1 if count >= 1e7 else 2
    return f"{count / 1e6:.{digits}f} M" if count >= 1e6 else f"{count:,}"


def against(ours: int, theirs: list[int]) -> str:
    return f"{short(ours)} / {short(min(theirs))} = {ours / min(theirs):.2f}" if theirs else short(ours)


def print_table(title: str, rows: list[Row]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


def rivals_of(tools: Tools, python: Path, name: str, problem: Problem, ours: Measurement) -> list[Rival]:
    """Triton's kernels must first give upstream MLIR's results, at the small size."""
    rivals, bundle = [], tools.work / "triton"
    for index, config in enumerate(configs_of(problem, tools.arch)):
        command: list[str | Path] = [python, Path(__file__).with_name("triton_peer.py"), name, tools.arch]
        command += [str(index), bundle]
        if index == 0:
            tools.run(
                "rock-run", "-", "--verify", "--export", bundle, text=tools.generate(problem.small().flags)
            )
            tools.call([*command, "--small"])
            tools.run("rock-run", bundle, "--verify", "--no-check")
        spills = json.loads(tools.call(command))["spills"]
        rivals.append(Rival(config, command, tools.count(bundle, ours.inputs), spills))
    return rivals


def code_row(problem: Problem, ours: Measurement, rivals: list[Rival]) -> Row:
    counts = ours.counts
    row = {
        "Overhead": against(counts.overhead, [rival.counts.overhead for rival in rivals]),
        "Modelled cycles": against(counts.cycles, [rival.counts.cycles for rival in rivals]),
        "Spills": str(ours.spills),
        "Conflict cycles": short(counts.conflict_cycles),
    }
    if not bound_by_memory(problem):
        return row | {"Matrix work / needed": f"{counts.matrix_flops / problem.flops:.3f}"}
    return row | {
        "Workgroups per launch": " + ".join(map(str, ours.workgroups)),
        "Bytes read / needed": f"{counts.bytes_read / problem.needed_bytes:.3f}",
        "Bytes written": short(counts.bytes_written),
    }


def transposed_row(ours: Measurement, plain: Measurement) -> Row:
    both = ours.counts, plain.counts
    return {
        "LDS instructions": " / ".join(short(counts.executed("ds_")) for counts in both),
        "Conflict cycles": " / ".join(short(counts.conflict_cycles) for counts in both),
        "Overhead": " / ".join(short(counts.overhead) for counts in both),
        "Modelled cycles": " / ".join(short(counts.cycles) for counts in both),
    }


def compile_row(tools: Tools, problem: Problem, rival: Rival) -> Row:
    ours, theirs = compile_time.of_both(tools, problem.flags, rival.command)
    times = {
        "Fresh process": (theirs.fresh_seconds, ours.fresh_seconds),
        "Warm process": (theirs.warm_seconds, ours.warm_seconds),
    }
    return {key: f"{a * 1e3:.0f} / {b * 1e3:.0f} ms = {a / b:.1f}" for key, (a, b) in times.items()} | {
        "Peak memory": f"{theirs.peak_megabytes:.0f} / {ours.peak_megabytes:.0f} MB",
        "Triton's fastest code": f"{rival.config}, {rival.spills} spills",
    }


def report(tools: Tools, options: argparse.Namespace) -> None:
    tables: dict[str, list[Row]] = defaultdict(list)
    for name, problem in select(options.only).items():
        print(tools.arch, name, file=sys.stderr)
        ours, label = tools.measure(problem), {"Workload": name}
        rivals = rivals_of(tools, options.triton, name, problem, ours) if options.triton else []
        bound = "memory" if bound_by_memory(problem) else "the matrix units"
        tables[f"bound by {bound}, rock{' / Triton' * bool(options.triton)}"].append(
            label | code_row(problem, ours, rivals)
        )
        if options.brief:
            continue
        if not bound_by_memory(problem) and ours.counts.executed(r"ds_read\w+_tr_"):
            plain = tools.measure(problem, "--lds-transpose=off")
            tables["transposed reads, on / off"].append(label | transposed_row(ours, plain))
        if rivals:
            fastest = min(rivals, key=lambda rival: rival.counts.cycles)
            tables["compiling, Triton / rock"].append(label | compile_row(tools, problem, fastest))
    for title, rows in sorted(tables.items()):
        print_table(f"{tools.arch}: {title}", rows)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--triton", type=Path, metavar="PYTHON", help="one that has Triton 3.6; else rock runs alone"
    )
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock's tools")
    parser.add_argument("--arch", default="gfx950,gfx942,gfx1201,gfx1100", metavar="CHIP,...")
    parser.add_argument("--only", default="*", metavar="GLOB,...", help="names of workloads")
    parser.add_argument("--brief", action="store_true", help="leave out transposed reads and compile times")
    options = parser.parse_args()
    try:
        for arch in options.arch.split(","):
            with tempfile.TemporaryDirectory() as work:
                report(Tools(options.bin.absolute(), Path(work), arch), options)
    except (OSError, ToolError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
