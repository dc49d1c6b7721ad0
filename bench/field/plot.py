#!/usr/bin/env python3
"""Draws the whole models among contest.py's results: how fast each contestant is beside Inductor."""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

COLOURS = {"rock": "#c2410c", "inductor": "#64748b", "eager": "#cbd5e1"}
LABELS = {"rock": "rock", "inductor": "Inductor", "eager": "eager PyTorch"}
BAR = 0.27  # of the distance between two models


def draw(device: str, models: dict[str, dict[str, float]], path: Path) -> None:
    figure = Figure(figsize=(8.5, 1.2 + 0.48 * len(models)), layout="constrained")
    axes = figure.subplots()
    for place, contestant in enumerate(COLOURS):
        rows = [row + (place - 1) * BAR for row in range(len(models))]
        speeds = [times["inductor"] / times[contestant] for times in models.values()]
        bars = axes.barh(rows, speeds, height=BAR, color=COLOURS[contestant], label=LABELS[contestant])
        labels = [f"{times[contestant] / 1000:.2f} ms" for times in models.values()]
        axes.bar_label(bars, labels, padding=3, size=8)
    axes.set_yticks(range(len(models)), list(models), size=9)
    axes.set_ylim(len(models) - 0.5, -0.5)
    axes.margins(x=0.1)
    axes.set_xlabel("times as fast as Inductor; longer is better", size=9)
    axes.set_title(f"Whole models, measured on {device}", size=10)
    axes.legend(frameon=False, fontsize=9, loc="lower right")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rock"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what contest.py --results wrote")
    parser.add_argument("chart", type=Path, help="an .svg")
    options = parser.parse_args()
    results = json.loads(options.results.read_text())
    models = {
        name.removeprefix("model-"): times
        for name, times in results["microseconds"].items()
        if name.startswith("model-") and COLOURS.keys() <= times.keys()
    }
    if not models:
        parser.error(f"{options.results} has no model that all three ran rightly")
    draw(results["device"], models, options.chart)


if __name__ == "__main__":
    main()
