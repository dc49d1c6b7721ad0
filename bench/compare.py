#!/usr/bin/python3
"""Prints, as Markdown tables, what rock's kernels execute in the simulator. Nothing here is timed."""

import argparse
import math
import sys
import tempfile
from pathlib import Path

from measure import Measurement, ToolError, Tools, best_peer
from workloads import Problem, bound_by_memory, select

Row = dict[str, str]


def short(count: int) -> str:
    return f"{count / 1e6:.1f} M" if count >= 1e6 else f"{count:,}"


def print_table(title: str, rows: list[Row]) -> None:
    if rows:
        columns = list(dict.fromkeys(column for row in rows for column in row))
        lines = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
        print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


def compute_row(workload: Problem, ours: Measurement) -> Row:
    return {
        "MFMA work / needed": f"{ours.counts.mfma_flops / workload.flops:.3f}",
        "Conflict cycles": short(ours.counts.conflict_cycles),
    }


def memory_row(workload: Problem, ours: Measurement) -> Row:
    grids = [math.prod(launch["grid"]) for launch in ours.manifest["launches"]]
    return {
        "Workgroups per launch": " + ".join(map(str, grids)),
        "Bytes read / needed": f"{ours.counts.bytes_read / workload.needed_bytes:.3f}",
        "Bytes written": short(ours.counts.bytes_written),
    }


def transposed_row(ours: Measurement, plain: Measurement) -> Row:
    both = ours.counts, plain.counts
    return {
        "LDS instructions, on / off": " / ".join(short(counts.executed("ds_")) for counts in both),
        "Conflict cycles, on / off": " / ".join(short(counts.conflict_cycles) for counts in both),
        "Overhead, on / off": " / ".join(short(counts.overhead) for counts in both),
    }


def report(tools: Tools, workloads: dict[str, Problem], peers: Path | None) -> None:
    compute: list[Row] = []
    memory: list[Row] = []
    transposed: list[Row] = []
    for label, workload in workloads.items():
        print(label, file=sys.stderr)
        ours, name = tools.measure(workload), {"Workload": label}
        row = name | (memory_row if bound_by_memory(workload) else compute_row)(workload, ours)
        row |= {"Spills": str(ours.spills), "Overhead": short(ours.counts.overhead)}
        if peers and (peer := best_peer(tools, peers, workload, ours)):
            row["Best peer's"] = short(peer.overhead)
            row["Ratio"] = f"{ours.counts.overhead / peer.overhead:.2f}"
        (memory if bound_by_memory(workload) else compute).append(row)
        if not bound_by_memory(workload) and ours.counts.executed(r"ds_read\w+_tr_"):
            transposed.append(name | transposed_row(ours, tools.measure(workload, "--lds-transpose=off")))
    print_table("Bound by the matrix units", compute)
    print_table("Bound by memory", memory)
    print_table("Transposed reads", transposed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, nargs="?", help="a folder of bundles built by another compiler")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock's tools")
    parser.add_argument("--arch", default="gfx950")
    parser.add_argument("--only", default="*", metavar="GLOB", help="names of workloads")
    options = parser.parse_args()
    if options.peers and not any(options.peers.glob("*/launch.json")):
        parser.error(f"{options.peers} holds no bundles")
    try:
        with tempfile.TemporaryDirectory() as work:
            report(
                Tools(options.bin.absolute(), Path(work), options.arch), select(options.only), options.peers
            )
    except (OSError, ToolError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
