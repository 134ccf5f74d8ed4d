"""One HTML page with no script and nothing to fetch. It is built as a tree, so text is always escaped."""

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from graphpae.evaluation.results import Evaluation, verdict, versions
from graphpae.io.atomic import written_whole
from graphpae.report import plots
from graphpae.report.table import label_cells, score_cells

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 46rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d0d7de; }
table { border-collapse: collapse; width: 100%; margin: 0.8rem 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 0.2rem 0.6rem; border-bottom: 1px solid #e6e9ed; }
td:first-child { overflow-wrap: anywhere; }
.scores tbody tr:first-child { font-weight: 600; background: #f0f6fc; }
.verdict { border-left: 4px solid #0969da; padding: 0.3rem 0.8rem; }
.key { display: inline-block; margin-right: 1rem; }
img { width: 100%; }
"""


def write_report(evaluation: Evaluation, path: Path) -> None:
    """Write the page whole or not at all."""
    page = render(evaluation)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def render(evaluation: Evaluation) -> str:
    title = f"graphpae evaluation: {evaluation.name}"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        _tag("title", title),
        _tag("style", _STYLE),
    )
    sections = (_scores(evaluation), _figures(evaluation), _record(evaluation))
    body = _tag("body", _tag("h1", title), *(part for section in sections for part in section))
    return "<!DOCTYPE html>\n" + tostring(_tag("html", head, body, lang="en"), "unicode", method="html")


def _scores(evaluation: Evaluation) -> Iterator[Element]:
    yield _tag("h2", "Scores")
    for rows in evaluation.tables:
        yield _tag("h3", rows[0].label)
        if text := verdict(rows):
            yield _tag("p", text, **{"class": "verdict"})
        yield _table(score_cells(rows), "scores")
        if cells := label_cells(rows):
            yield _table(cells, "labels")
    if evaluation.notes:
        yield _tag("h2", "Notes")
        yield _tag("ul", *(_tag("li", note) for note in evaluation.notes))


def _figures(evaluation: Evaluation) -> Iterator[Element]:
    figure, legend = plots.map_figure(evaluation.vectors, evaluation.colouring)
    coloured = f", coloured by {evaluation.colouring.name}" if evaluation.colouring else ""
    yield _tag("h2", "Map")
    yield _tag(
        "p", f"Up to {plots.MAP_POINTS:,} vectors in two dimensions{coloured}. Only nearness has meaning."
    )
    yield _image(figure, "A map of the embedding")
    keys = ((_tag("span", "● ", style=f"color: {to_hex(colour)}"), name) for name, colour in legend)
    yield _tag("p", *(_tag("span", dot, _tag("span", name), **{"class": "key"}) for dot, name in keys))
    if history := {term: values for term, values in evaluation.history.items() if len(values)}:
        yield _tag("h2", "Loss")
        yield _image(plots.loss_figure(history), "Each loss term by epoch")
    if evaluation.eigenvalues.size:
        yield _tag("h2", "Spectrum")
        yield _tag(
            "p", "The lowest eigenvalues of the normalised Laplacian, whose eigenvectors give the positions."
        )
        yield _image(plots.spectrum_figure(evaluation.eigenvalues), "The lowest Laplacian eigenvalues")


def _record(evaluation: Evaluation) -> Iterator[Element]:
    for title, values in (
        ("Protocol", evaluation.protocol),
        ("Settings", evaluation.settings),
        ("Versions", versions()),
    ):
        if values:
            yield _tag("h2", title)
            yield _table([["Name", "Value"], *_flatten(values)], "record")


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield [f"{prefix}{name}", ", ".join(map(str, value)) if isinstance(value, list) else str(value)]


def _table(cells: list[list[str]], style: str) -> Element:
    header = _tag("tr", *(_tag("th", cell) for cell in cells[0]))
    lines = (_tag("tr", *(_tag("td", cell) for cell in line)) for line in cells[1:])
    return _tag("table", _tag("thead", header), _tag("tbody", *lines), **{"class": style})


def _image(figure: Figure, description: str) -> Element:
    data = base64.b64encode(plots.as_png(figure)).decode()
    return _tag("img", src=f"data:image/png;base64,{data}", alt=description)


def _tag(tag: str, /, *content: Element | str, **attributes: str) -> Element:
    """Make an element that holds either text or other elements."""
    element = Element(tag, attributes)
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if isinstance(part, Element))
    return element
