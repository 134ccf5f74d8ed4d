import io
from html.parser import HTMLParser

import numpy as np
import pytest
from rich.console import Console

from graphpae.evaluation.results import Evaluation, Row
from graphpae.evaluation.targets import Target
from graphpae.report.page import render
from graphpae.report.plots import map_figure
from graphpae.report.table import print_scores

MARKUP = "</title><script>alert(1)</script> [/red] $\\x^$ :smile:"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)


@pytest.fixture
def evaluation():
    by_label = {MARKUP: 0.6, "other\x1b[2J": 0.7}
    rows = [
        Row("embedding", "roc_auc", MARKUP, (0.6, 0.7), by_label=by_label),
        Row("count ECFP", "roc_auc", MARKUP, (0.8, 0.9), by_label=by_label),
    ]
    vectors = np.random.default_rng(0).normal(size=(40, 5))
    target = Target(MARKUP, np.arange(40.0) % 2, (MARKUP + "!", "b"))
    training = {"feature": [2.0, 1.0]}, np.linspace(0, 1, 5), {"train": {"lr": 0.01}}
    return Evaluation(
        MARKUP, "molecules", rows, {"split": MARKUP}, [MARKUP + "?"], vectors, target, *training
    )


def test_the_page_is_self_contained_and_users_text_stays_text(evaluation):
    page = Page(render(evaluation))
    assert "script" not in dict(page.tags)
    sources = [value for _, own in page.tags for name, value in own.items() if name in ("src", "href")]
    assert len(sources) == 3 and all(source.startswith("data:image/png") for source in sources)
    assert {MARKUP, MARKUP + "!", MARKUP + "?", "0.650 ± 0.071", "train.lr", "numpy"} <= set(page.text)
    assert any(text.startswith("A baseline wins (count ECFP)") for text in page.text)


def test_the_terminal_obeys_neither_markup_nor_control_characters(evaluation):
    stream = io.StringIO()
    print_scores(evaluation, Console(file=stream, width=200))
    assert stream.getvalue().count(MARKUP) == 3 and "\x1b" not in stream.getvalue()
    assert "0.850 ± 0.071" in stream.getvalue()


@pytest.mark.parametrize("vectors", [np.ones((24, 3)), np.arange(24.0)[:, None]])
def test_the_map_draws_degenerate_vectors_and_folds_rare_classes(vectors):
    values = np.r_[np.arange(12), np.arange(3, 12), [np.nan] * 3]
    figure, legend = map_figure(vectors, Target("y", values, tuple("abcdefghijkl")))
    assert [name for name, _ in legend] == [*"defghijkl", "other classes", "no label"]
    points = np.vstack([dots.get_offsets() for dots in figure.axes[0].collections])
    assert points.shape == (24, 2) and np.isfinite(points).all()
