"""Values by row and data set, as Markdown and LaTeX tables in which users' words stay words."""

import re
from collections.abc import Callable, Iterator

import pandas as pd

from graphpae.evaluation.metrics import METRICS
from graphpae.evaluation.results import shown
from graphpae.report.terminal import printable

_LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a line, these two would belong to the line break before
    "*": "{*}",
    "±": r"$\pm$",
}


class Best(str):
    """A cell that is set in bold."""


def as_markdown(scores: pd.DataFrame) -> str:
    """Lay out `row`, `dataset`, `metric`, `mean` and `std`."""
    texts = [score_text(*cell) for cell in scores[["metric", "mean", "std"]].itertuples(index=False)]
    columns = scores["dataset"] + " (" + scores["metric"] + ")"
    return markdown_table(grid_of(list(scores["row"]), list(columns), texts))


def score_text(metric: str, mean: float, spread: float) -> str:
    """Fractions become percentages."""
    show = (lambda value: f"{100 * value:.1f}") if METRICS[metric].higher_is_better else shown
    return show(mean) + (f" ± {show(spread)}" if spread > 0 else "")


def grid_of(rows: list[str], columns: list[str], texts: list[str]) -> list[list[str]]:
    """Put each text in its row and column, both in order of appearance, under a header."""
    cells, header = dict(zip(zip(rows, columns, strict=True), texts, strict=True)), dict.fromkeys(columns)
    lines = [[row, *(cells.get((row, column), "") for column in header)] for row in dict.fromkeys(rows)]
    return [["", *header], *lines]


def markdown_table(cells: list[list[str]]) -> str:
    header, *lines = _set(cells, _markdown_text, "**{}**".format)
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, ["---"] * len(header), *lines))


def latex_table(cells: list[list[str]]) -> str:
    """Needs the package booktabs."""
    escapes = str.maketrans(_LATEX)
    typeset = _set(cells, lambda text: text.translate(escapes), "\\textbf{{{}}}".format)
    header, *lines = (" & ".join(line) + r" \\" for line in typeset)
    start = "\\begin{tabular}{l" + "r" * (len(cells[0]) - 1) + "}"
    return "\n".join([start, r"\toprule", header, r"\midrule", *lines, r"\bottomrule", "\\end{tabular}\n"])


def _set(
    cells: list[list[str]], escape: Callable[[str], str], bold: Callable[[str], str]
) -> Iterator[list[str]]:
    for line in cells:
        yield [(bold if isinstance(cell, Best) else str)(escape(printable(cell))) for cell in line]


def _markdown_text(text: str) -> str:
    # An underscore inside a word is plain already.
    return re.sub(r"[\\`*\[\]<>|&~$@]|:(?!\s)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
