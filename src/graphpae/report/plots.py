"""The report's figures. They are drawn without pyplot, so no display or global state is involved."""

import io
import warnings

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphpae.evaluation.targets import Target

MAP_POINTS = 2000
COLOURS = [colormaps["tab10"](index) for index in (0, 1, 2, 3, 4, 5, 6, 8, 9)]  # grey is kept for "others"
OTHERS, UNLABELLED = (0.4, 0.4, 0.4, 1.0), (0.8, 0.8, 0.8, 1.0)
Colour = tuple[float, float, float, float]


def as_png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=144, metadata={"Software": None})
    return stream.getvalue()


def loss_figure(history: dict[str, list[float]]) -> Figure:
    """Draw each loss term on its own axes, because their sizes differ by orders of magnitude."""
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    for axes, (term, values) in zip(
        figure.subplots(1, len(history), squeeze=False)[0], history.items(), strict=True
    ):
        axes.plot(np.arange(1, len(values) + 1), values, marker="." if len(values) < 30 else "")
        axes.set_title(term, parse_math=False)
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def spectrum_figure(eigenvalues: np.ndarray) -> Figure:
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    axes = figure.subplots()
    values = np.sort(np.ravel(eigenvalues))
    axes.plot(np.arange(1, len(values) + 1), values, marker="." if len(values) < 300 else "")
    axes.set(xlabel="rank", ylabel="eigenvalue")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def map_figure(vectors: np.ndarray, target: Target | None) -> tuple[Figure, list[tuple[str, Colour]]]:
    """Draw a sample of the vectors in two dimensions.

    The legend is returned, not drawn: a browser has the fonts for users' class names, and matplotlib may not.
    """
    rows = np.flatnonzero(np.isfinite(vectors).all(axis=1))
    rows = np.random.default_rng(0).permutation(rows)[:MAP_POINTS]
    x, y = _two_dimensions(vectors[rows]).T
    values = target.values[rows] if target else np.zeros(len(rows))
    known = ~np.isnan(values)
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    axes.set(xticks=[], yticks=[])
    size = 10 if len(rows) > 300 else 36
    axes.scatter(x[~known], y[~known], s=size, color=UNLABELLED, linewidths=0)
    legend: list[tuple[str, Colour]] = []
    if target and not target.classes:
        figure.colorbar(axes.scatter(x[known], y[known], s=size, c=values[known], linewidths=0))
    else:
        codes = values[known].astype(int)
        commonest = np.argsort(-np.bincount(codes), kind="stable")[: min(len(COLOURS), len(set(codes)))]
        palette = dict(zip(sorted(commonest), COLOURS, strict=False))
        axes.scatter(
            x[known], y[known], s=size, color=[palette.get(code, OTHERS) for code in codes], linewidths=0
        )
        legend = [(target.classes[code], colour) for code, colour in palette.items()] if target else []
        legend += [("other classes", OTHERS)] if len(set(codes)) > len(palette) else []
    return figure, legend + ([] if known.all() else [("no label", UNLABELLED)])


def _two_dimensions(vectors: np.ndarray) -> np.ndarray:
    from sklearn.manifold import TSNE
    from sklearn.utils.extmath import randomized_svd

    # Equal vectors share one point; t-SNE would scatter them.
    whole_rows = np.ascontiguousarray(vectors).view(f"V{vectors.itemsize * vectors.shape[1]}")
    _, first, place = np.unique(whole_rows, return_index=True, return_inverse=True)
    distinct = vectors[first]
    left, values, _ = randomized_svd(distinct - distinct.mean(axis=0), 50, random_state=0)
    points = np.pad(left * values / (values[0] or 1), ((0, 0), (0, 1)))
    if len(points) > 30:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            points = TSNE(perplexity=min(30, len(points) / 4), max_iter=500, random_state=0).fit_transform(
                points
            )
    return points[place.ravel(), :2]
