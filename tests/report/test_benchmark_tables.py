import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from graphpae.experiments.benchmark import COLUMNS
from graphpae.report.benchmark import print_benchmark, write_benchmark
from graphpae.report.grid import latex_table, markdown_table

NAME = "=a|b [/red] $\\x^$ <i>_c_&amp;"


@pytest.fixture
def table():
    lines = [
        {"row": "supervised", "group": "uses labels", "mean": 0.9, "seconds": 1.0},
        {"row": "dgi", "group": "label-free", "mean": 0.7, "epochs": 12, "planned_epochs": 300},
        {"row": NAME, "group": "label-free", "mean": np.nan, "error": "=no"},
        {"row": "raw features", "group": "baseline", "mean": 0.8},
        {"row": "dgi", "group": "label-free", "mean": 2.0, "metric": "rmse", "label": "size"},
        {"row": "raw features", "group": "baseline", "mean": 3.0, "metric": "rmse", "label": "size"},
    ]
    shared = {"dataset": NAME, "kind": "nodes", "label": "y", "metric": "accuracy", "std": 0.01, "error": ""}
    return pd.DataFrame([shared | line for line in lines], columns=COLUMNS)


def test_the_best_without_labels_is_bold_and_words_stay_words(table, tmp_path):
    paths = [tmp_path / f"table.{end}" for end in ("csv", "md", "tex", "png")]
    write_benchmark(table, *paths)
    assert pd.read_csv(paths[0]).loc[2, ["dataset", "row", "error"]].tolist() == [f"'{NAME}"] * 2 + ["'=no"]
    markdown, latex = paths[1].read_text("utf-8"), paths[2].read_text("utf-8")
    assert "| supervised (uses labels) | 90.0 ± 1.0 |  |" in markdown
    assert "| raw features | **80.0 ± 1.0** | 3.000 ± 0.010 |" in markdown
    assert r"dgi & 70.0 $\pm$ 1.0 & \textbf{2.000 $\pm$ 0.010} \\" in latex
    assert paths[3].read_bytes().startswith(b"\x89PNG")


def test_the_terminal_shows_failures_and_shortened_trainings(table):
    print_benchmark(table, Console(file=(stream := io.StringIO()), width=200))
    assert all(words in stream.getvalue() for words in (NAME, "failed", "12 of 300", "best 80.0"))


@given(st.text("a_*`|\\[]()<>&;#!~:/ ", min_size=1).filter(lambda text: text == text.strip()))
def test_markdown_renders_any_text_as_itself(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown_table([["", "x"], [text, "1"]]))
    cell = [token for token in tokens if token.type == "inline"][2]
    assert [(part.type, part.content) for part in cell.children] == [("text", text)]


def test_latex_runs_no_command_of_the_users():
    line = latex_table([["", "x"], ["[\\input{a}]\n50% & $_#", "1"]]).splitlines()[4]
    assert line == r"{[}\textbackslash{}input\{a\}] 50\% \& \$\_\# & 1 \\"
