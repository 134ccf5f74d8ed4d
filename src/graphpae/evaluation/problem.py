"""A fixed test for vectors: the label-free input, the labels, the splits and the probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import joblib
import numpy as np

from graphpae.datasets.dataset import Split
from graphpae.evaluation.basis import Vectors
from graphpae.evaluation.clusters import cluster_rows
from graphpae.evaluation.links import Pairs
from graphpae.evaluation.metrics import METRICS
from graphpae.evaluation.probes import Fitter, ProbeResult, finite_mean, probe
from graphpae.evaluation.results import Row
from graphpae.evaluation.targets import Target
from graphpae.graph.table import some


@dataclass(frozen=True)
class Problem:
    """Made by `prepare`. Embed `data`, then `score` the vectors.

    Attributes:
        data: A Network, SMILES or a Collection, without label columns, the split column or hidden edges.
        hidden: The names of the columns that no embedder may have seen.
        targets: The labels, by the metric that scores them.
        rows: The items that take part.
        splits: Of the items or, in link prediction, of the pairs. Empty for clustering.
        repeats: How many runs one set of vectors gets: splits, or starts of k-means.
        protocol: The task, the probe and the splits, in words and numbers.
    """

    data: Any
    hidden: tuple[str, ...]
    targets: dict[str, list[Target]]
    rows: np.ndarray
    splits: Sequence[Split]
    repeats: int
    fitter: Fitter
    protocol: dict[str, Any]
    pairs: Pairs | None = None

    def score(self, vectors: np.ndarray, name: str = "embedding", fitter: Fitter | None = None) -> list[Row]:
        """Score one vector for each item, [n, D]. The rows come in the same order for any vectors."""
        if not self.splits:
            clustered = (cluster_rows(name, vectors, t, self.rows, self.repeats) for t in self.targets["nmi"])
            return [row for rows in clustered for row in rows]
        return self.probe(self.pairs.vectors(vectors) if self.pairs else vectors, name, fitter)

    def probe(self, inputs: np.ndarray, name: str, fitter: Fitter | None = None) -> list[Row]:
        """Score what the probe itself takes: a row for each item or, in link prediction, each pair."""
        shared, rows = Vectors(inputs), []
        for metric, targets in self.targets.items():
            results = [probe(shared, targets, split, metric, fitter or self.fitter) for split in self.splits]
            rows += [_row(name, metric, group, results) for group in _averaged_together(metric, targets)]
        return rows

    @cached_property
    def digest(self) -> str:
        """A hash of the data, the labels, the splits and the probe."""
        scored = (self.targets, self.rows, self.splits, self.repeats, self.pairs, self.protocol)
        return joblib.hash((self.data, scored))

    @property
    def headings(self) -> list[tuple[str, str]]:
        """The metric and the label of each row that `score` gives."""
        if not self.splits:
            return [(metric, target.name) for target in self.targets["nmi"] for metric in ("nmi", "ari")]
        groups = ((metric, _averaged_together(metric, own)) for metric, own in self.targets.items())
        return [(metric, some(labels, 4)) for metric, own in groups for labels in own]


def _averaged_together(metric: str, targets: list[Target]) -> list[list[str]]:
    """Errors are in each column's own units, so they are not averaged over columns."""
    labels = [target.name for target in targets]
    return [labels] if METRICS[metric].higher_is_better else [[label] for label in labels]


def pool(trainings: Sequence[list[Row]]) -> list[Row]:
    """Join the rows that `score` gave for several trainings."""
    pooled = []
    for rows in zip(*trainings, strict=True):
        first = rows[0]
        scores = tuple(score for row in rows for score in row.scores)
        by_label = {label: finite_mean([row.by_label[label] for row in rows]) for label in first.by_label}
        validation = finite_mean([row.validation for row in rows])
        pooled.append(Row(first.name, first.metric, first.label, scores, validation, by_label))
    return pooled


def _row(name: str, metric: str, labels: list[str], results: list[ProbeResult]) -> Row:
    own = [ProbeResult({label: result.tasks[label] for label in labels}) for result in results]
    scores = tuple(result.test for result in own if np.isfinite(result.test))
    by_label = {label: finite_mean([result.tasks[label].test for result in own]) for label in labels}
    return Row(
        name, metric, some(labels, 4), scores, finite_mean([result.validation for result in own]), by_label
    )
