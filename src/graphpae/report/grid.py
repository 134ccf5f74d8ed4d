"""Scores by row and data set, as a Markdown table."""

import pandas as pd

_ERRORS = ("rmse", "mae")


def as_markdown(scores: pd.DataFrame) -> str:
    """Lay out `row`, `dataset`, `metric`, `mean` and `std`. Fractions become percentages."""
    table = scores.assign(
        text=[_text(*cell) for cell in scores[["metric", "mean", "std"]].itertuples(index=False)],
        column=scores["dataset"] + " (" + scores["metric"] + ")",
    )
    grid = table.pivot(index="row", columns="column", values="text")
    grid = grid.reindex(index=table["row"].unique(), columns=table["column"].unique()).fillna("")
    lines = [["", *grid.columns], ["---"] * (len(grid.columns) + 1), *grid.itertuples()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _text(metric: str, mean: float, spread: float) -> str:
    show = "{:.3f}".format if metric in _ERRORS else lambda value: f"{100 * value:.1f}"
    return show(mean) + (f" ± {show(spread)}" if spread > 0 else "")
