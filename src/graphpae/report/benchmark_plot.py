"""A benchmark's scores, ranked, in one panel for each data set and score."""

import math
import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from graphpae.evaluation.metrics import METRICS
from graphpae.report.terminal import printable

_STYLES = {"label-free": ("tab:blue", "o"), "uses labels": ("tab:orange", "s"), "baseline": ("0.45", "D")}
_MOST_PANELS = 36


def benchmark_figure(worded: pd.DataFrame) -> Figure:
    """Takes a benchmark's table with the `column`, `name`, `score` and `seconds` that are shown."""
    panels = list(worded.groupby("column", sort=False))[:_MOST_PANELS]
    across = min(len(panels), 3)
    lines = [panels[start : start + across] for start in range(0, len(panels), across)]
    heights = [1.0 + 0.19 * max(len(own) for _, own in line) for line in lines]
    figure = Figure(figsize=(max(5.2 * across, 6), math.fsum(heights) + 0.4), layout="constrained")
    grid = figure.add_gridspec(len(lines), across, height_ratios=heights)
    for index, (title, own) in enumerate(panels):
        _draw(figure.add_subplot(grid[divmod(index, across)]), str(title), own)
    keys = [
        Line2D([], [], color=colour, marker=marker, linestyle="", label=group)
        for group, (colour, marker) in _STYLES.items()
        if group in set(worded["group"])
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def _draw(axes: Axes, title: str, own: pd.DataFrame) -> None:
    is_fraction = METRICS[own["metric"].iloc[0]].higher_is_better
    own, scale = own.sort_values("mean", ascending=not is_fraction), 100 if is_fraction else 1
    for place, line in enumerate(own.itertuples()):
        colour, marker = _STYLES[line.group]
        axes.errorbar(scale * line.mean, place, xerr=scale * line.std, color=colour, marker=marker, ms=4.5)
    places = range(len(own))
    axes.set_yticks(places, [printable(name)[:40] for name in own["name"]], parse_math=False, fontsize=9)
    notes = ["failed" if line.error else line.seconds and f"{line.seconds} s" for line in own.itertuples()]
    right = axes.secondary_yaxis("right")
    right.set_yticks(places, notes, fontsize=8, color="0.35")
    right.tick_params(length=0)
    axes.set_ylim(len(own) - 0.4, -0.6)
    axes.set_title(textwrap.fill(printable(title)[-90:], 36), parse_math=False, fontsize=11)
    axes.set_xlabel("%, higher is better" if is_fraction else "lower is better", fontsize=9)
    axes.grid(color="0.92")
