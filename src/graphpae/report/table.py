"""An evaluation's scores as tables."""

from rich.console import Console
from rich.text import Text

from graphpae.evaluation.metrics import METRICS
from graphpae.evaluation.results import Evaluation, Row, best_row, shown, verdict
from graphpae.report.terminal import print_table, print_title


def score_cells(rows: list[Row]) -> list[list[str]]:
    """Give a header and then one line for each row."""
    title = METRICS[rows[0].metric].title
    order = "higher" if METRICS[rows[0].metric].higher_is_better else "lower"
    lines = [["", f"{title} ({order} is better)", "Runs", ""]]
    for row in rows:
        score = shown(row.mean) + (f" ± {shown(row.std)}" if len(row.scores) > 1 else "")
        is_best = len(rows) > 1 and row.mean == best_row(rows).mean
        lines.append([row.name, score, str(len(row.scores)), "best" if is_best else ""])
    return lines


def label_cells(rows: list[Row]) -> list[list[str]]:
    """Give each of several label columns' scores for the embedding and the best baseline, under a header."""
    if len(rows[0].by_label) < 2:
        return []
    pair = [rows[0], best_row(rows[1:])] if rows[1:] else rows
    lines = [[label, *(shown(row.by_label[label]) for row in pair)] for label in rows[0].by_label]
    return [["Label", *(row.name for row in pair)], *lines]


def print_scores(evaluation: Evaluation, console: Console | None = None) -> None:
    console = console or Console()
    for rows in evaluation.tables:
        print_title(f"{evaluation.name}: {rows[0].label}", console)
        for cells in filter(None, (score_cells(rows), label_cells(rows))):
            print_table(cells, console)
        if text := verdict(rows):
            console.print(Text(text), soft_wrap=True)
