"""A benchmark's table in the terminal, as CSV, Markdown and LaTeX, and as a plot."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console

from graphpae.evaluation.metrics import METRICS
from graphpae.io.atomic import written_whole
from graphpae.io.formulas import guard
from graphpae.report.benchmark_plot import benchmark_figure
from graphpae.report.grid import Best, grid_of, latex_table, markdown_table, score_text
from graphpae.report.terminal import print_table, print_title

_COSTS = {"seconds": "Seconds", "peak_mib": "Peak MiB", "epochs": "Epochs"}
_SCORES = "Mean ± standard deviation of the test score; the best without labels is bold"


def print_benchmark(table: pd.DataFrame, console: Console | None = None) -> None:
    console = console or Console()
    for column, own in _worded(table).groupby("column", sort=False):
        print_title(str(column), console)
        lines = [
            [line.name, "best " * line.is_best + line.score, *(getattr(line, cost) for cost in _COSTS)]
            for line in own.itertuples()
        ]
        print_table([["Vectors", "Score", *_COSTS.values()], *lines], console)


def write_benchmark(table: pd.DataFrame, csv: Path, markdown: Path, latex: Path, plot: Path) -> None:
    worded = _worded(table)
    grids = list(_grids(worded))
    words = ("dataset", "label", "row", "error")
    guarded = table.assign(**{name: guard(table[name].astype("str")) for name in words})
    for path, text in (
        (csv, guarded.to_csv(index=False, lineterminator="\n", float_format="%.6g")),
        (markdown, "\n".join(f"{title}.\n\n{markdown_table(cells)}" for title, cells in grids)),
        (latex, "\n".join(f"% {title}.\n{latex_table(cells)}" for title, cells in grids)),
    ):
        with written_whole(path) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")
    with written_whole(plot) as draft:
        benchmark_figure(worded).savefig(draft, dpi=110)


def _grids(worded: pd.DataFrame) -> Iterator[tuple[str, list[list[str]]]]:
    """Each kind of data has methods and baselines of its own, and so its own tables."""
    for kind, own in worded.groupby("kind", sort=False):
        scores = [Best(line.score) if line.is_best else line.score for line in own.itertuples()]
        title = str(kind).capitalize()
        yield f"{title}. {_SCORES}", grid_of(list(own["name"]), list(own["column"]), scores)
        timed = own[own["seconds"] != ""]
        costs = [" / ".join(filter(None, cost)) for cost in timed[list(_COSTS)].itertuples(index=False)]
        if costs:
            title += ". " + " / ".join(_COSTS.values())
            yield title, grid_of(list(timed["name"]), list(timed["dataset"]), costs)


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    """Add what is shown: `column`, `name`, `score` and `is_best`; and turn the costs into text."""
    several = table.groupby("dataset")["label"].transform("nunique") > 1
    titles = table["metric"].map(lambda name: METRICS[name].title)
    column = table["dataset"] + (": " + table["label"]).where(several, "") + " (" + titles + ")"
    merit = table["mean"] * table["metric"].map(lambda name: 1 if METRICS[name].higher_is_better else -1)
    merit = merit.mask(table["group"] == "uses labels")
    epochs = _whole(table["epochs"])
    shortened = table["epochs"] < table["planned_epochs"]
    return table.assign(
        column=column,
        name=table["row"] + np.where(table["group"] == "uses labels", " (uses labels)", ""),
        score=[
            "failed" if line.error else score_text(line.metric, line.mean, line.std)
            for line in table.itertuples()
        ],
        is_best=merit == merit.groupby(column).transform("max"),
        seconds=["" if np.isnan(value) else f"{value:,.1f}" for value in table["seconds"]],
        peak_mib=_whole(table["peak_mib"]),
        epochs=epochs.mask(shortened, epochs + " of " + _whole(table["planned_epochs"])),
    )


def _whole(values: pd.Series) -> pd.Series:
    return values.map(lambda value: "" if np.isnan(value) else f"{value:,.0f}").astype("str")
