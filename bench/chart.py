"""Draws the GPU benchmark's results: for each workload, a bar for rock and one for each peer."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

ROCK_COLOUR, PEER_COLOUR = "#c2410c", "#a8b1bd"
GAP = 0.6  # between workloads, in bars


def bars_of(results: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Of rock's bundles, the default one if it is there, or else the fastest. A wrong result gets no bar."""
    ours = {name: result for name, result in results.items() if result["rock"] and result.get("right")}
    best = sorted(ours, key=lambda name: (name != "rock", ours[name]["microseconds"]))[:1]
    peers = {name: result for name, result in results.items() if not result["rock"] and "speed" in result}
    return {name: ours[name] for name in best} | peers


def draw(document: dict[str, Any], path: Path) -> None:
    groups = {name: bars for name, results in document["workloads"].items() if (bars := bars_of(results))}
    figure = Figure(
        figsize=(8.5, 1.1 + 0.19 * sum(len(bars) + GAP for bars in groups.values())), layout="constrained"
    )
    axes = figure.subplots()
    row, middles = 0.0, []
    for bars in groups.values():
        fastest = max(result["speed"] for result in bars.values())
        middles.append(row + (len(bars) - 1) / 2)
        for name, result in bars.items():
            share, digits = result["speed"] / fastest, 0 if result["unit"] == "TFLOP/s" else 2
            axes.barh(row, share, height=0.88, color=ROCK_COLOUR if result["rock"] else PEER_COLOUR)
            axes.text(0.008, row, name, va="center", size=8, color="white" if result["rock"] else "black")
            label = f"{result['speed']:.{digits}f} {result['unit']}, {result['microseconds']:,.1f} µs"
            axes.text(max(share, 0.22) + 0.008, row, label, va="center", size=8)
            row += 1
        row += GAP
    axes.set_yticks(middles, list(groups), size=9)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"], size=8)
    axes.set(xlim=(0, 1.3), ylim=(row - GAP, -1))
    axes.set_xlabel("speed as a share of the fastest; longer is better", size=9)
    axes.set_title(f"f16, measured on {document['device']} with a cold L2 cache", size=10)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rock"}):
        figure.savefig(path, metadata={"Date": None})
