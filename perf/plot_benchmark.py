"""Draws each loader's speed, in the first epoch and later, from `feedline bench --json`."""

import argparse
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from msgspec import Struct

from feedline._engine.files import replacing
from feedline._tools.bench.report import FORMAT
from feedline._tools.bench.results import Entry, Summary
from feedline._tools.common.errors import CommandError
from feedline._tools.common.machine import Machine

# Mid-tones on a clear ground, which read on white and on black alike.
INK = "#7d8590"
OURS, PEERS = "#2f81f7", "#8c959f"
STYLE: Any = {
    "font.size": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "feedline",
    "text.parse_math": False,
    "text.color": INK,
    "ytick.color": INK,
}
#: Each bar's figure, label, offset within its pair and opacity.
BARS = [
    ("first_epoch_images_per_second", "first epoch", -0.2, 0.45),
    ("images_per_second", "later epochs", 0.2, 1.0),
]


class Result(Struct):
    entry: Entry
    summary: Summary


class Run(Struct):
    """The fields that the plot needs, which every version of the format has."""

    benchmark: str
    machine: Machine
    results: list[Result]


def draw(results: list[Result], title: str) -> Figure:
    results = sorted(results, key=lambda each: -each.summary.images_per_second)
    names = [str(each.entry) for each in results]
    colours = [OURS if each.entry.library == "feedline" else PEERS for each in results]
    figure = Figure(figsize=(7.5, 0.7 + 0.36 * len(results)), layout="constrained")
    axes = figure.subplots()
    for key, label, offset, opacity in BARS:
        bars = axes.barh(
            [row + offset for row in range(len(results))],
            [getattr(each.summary, key) for each in results],
            height=0.38,
            color=colours,
            alpha=opacity,
            label=label,
        )
        axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=8)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xticks([])
    axes.margins(x=0.08)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title(title, loc="left", fontsize=10)
    figure.legend(loc="outside lower right", ncols=len(BARS), frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("svg", type=Path)
    parser.add_argument(
        "--without", default="validation", help="pipelines to leave out (default: %(default)s)"
    )
    options = parser.parse_args()
    try:
        run = FORMAT.read(options.json, Run)
    except CommandError as error:
        sys.exit(str(error))
    left_out = options.without.split(",")
    results = [each for each in run.results if each.entry.pipeline not in left_out]
    hardware = run.machine.card or f"{run.machine.cores} cores of {run.machine.processor}"
    title = f"{run.benchmark.upper()} images/s on {hardware}"
    if not results:
        sys.exit(f"--without leaves nothing of {options.json} to draw")
    if options.svg.exists() and options.svg.samefile(options.json):
        sys.exit(f"cannot write {options.svg} (it is the input); name another file")
    with matplotlib.rc_context(STYLE), replacing(options.svg) as file:
        kind = options.svg.suffix[1:] or "svg"
        draw(results, title).savefig(file, format=kind, transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    main()
