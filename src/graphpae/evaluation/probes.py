"""Linear probes on fixed vectors. Test labels are read once, after every choice is made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from graphpae.evaluation.basis import Vectors
from graphpae.evaluation.metrics import Metric, find_metric
from graphpae.evaluation.targets import Target

if TYPE_CHECKING:
    from graphpae.datasets.dataset import Split

STRENGTHS = np.logspace(-3, 4, 22)


@dataclass(frozen=True)
class Candidate:
    """One fitted probe's predictions for the query rows, [query, classes] or [query, 1]."""

    predicted: np.ndarray
    strength: float = np.nan
    scaling: str = "none"


# Given targets that share their training rows, and the query rows: candidates, each with its target's index.
Fitter = Callable[
    [Vectors, Sequence[Target], np.ndarray, np.ndarray, Metric], Iterator[tuple[int, Candidate]]
]


@dataclass(frozen=True)
class TaskScore:
    """One label column's scores, NaN where it cannot be scored, and what was chosen for it."""

    validation: float = np.nan
    test: float = np.nan
    strength: float = np.nan
    scaling: str = "none"


@dataclass(frozen=True)
class ProbeResult:
    """Scores by label column; `validation` and `test` are means over the columns that can be scored."""

    tasks: dict[str, TaskScore]

    @property
    def validation(self) -> float:
        return finite_mean([task.validation for task in self.tasks.values()])

    @property
    def test(self) -> float:
        return finite_mean([task.test for task in self.tasks.values()])

    @property
    def strength(self) -> float:
        """The penalty chosen; with several columns, the median of theirs."""
        return float(pd.Series([task.strength for task in self.tasks.values()]).median())


def finite_mean(scores: Sequence[float]) -> float:
    finite = [score for score in scores if np.isfinite(score)]
    return float(np.mean(finite)) if finite else np.nan


def ridge(
    vectors: Vectors, targets: Sequence[Target], train: np.ndarray, query: np.ndarray, metric: Metric
) -> Iterator[tuple[int, Candidate]]:
    """Ridge regression on numbers or one-hot classes, over a wide range of strengths."""
    for scaling in ("common", "columns") if vectors.unevenly_scaled(train) else ("common",):
        basis = vectors.basis(train, query, scaling)
        strengths = STRENGTHS * (vectors.values.shape[1] if scaling == "columns" else 1)
        for index, target in enumerate(targets):
            outputs = target.outputs(train)
            # A million rows' predictions at every strength would not fit in memory together.
            for part in np.array_split(
                strengths, min(len(strengths), len(query) * outputs.shape[1] // 10**6 + 1)
            ):
                for strength, predicted in zip(part, basis.ridge(outputs, part), strict=True):
                    yield index, Candidate(predicted, float(strength), scaling)


def probe(
    vectors: np.ndarray | Vectors,
    labels: pd.DataFrame | pd.Series | Sequence[Target],
    split: "Split",
    metric: str,
    fitter: Fitter = ridge,
) -> ProbeResult:
    """Fit on the training rows, choose on the validation rows, and score the test rows.

    Rows without a label or without a finite vector are left out, column by column.

    Args:
        vectors: [n, D]. Wrap them in `Vectors` once to share work between splits.
        labels: Clean columns with NaN for gaps; they are classes unless the metric is an error.
        split: Row indices.
        metric: "accuracy", "roc_auc", "ap", "rmse" or "mae".
        fitter: The kind of probe.
    """
    scorer = find_metric(metric)
    if not isinstance(vectors, Vectors):
        vectors = Vectors(np.asarray(vectors))
    if isinstance(labels, pd.DataFrame | pd.Series):
        columns = pd.DataFrame(labels).items()
        labels = [Target.of(column, "regression" not in scorer.kinds) for _, column in columns]
    train, validation, test = (
        rows[vectors.present[rows]] for rows in (split.train, split.validation, split.test)
    )
    scores = {target.name: TaskScore() for target in labels}
    for rows, targets in _by_training_rows(labels, train):
        best: dict[int, tuple[tuple[float, ...], Candidate]] = {}
        judges = [_Judge(target, validation, scorer) for target in targets]
        for index, candidate in fitter(vectors, targets, rows, np.concatenate([validation, test]), scorer):
            merit = judges[index].merit(candidate)
            if index not in best or merit > best[index][0]:
                best[index] = merit, candidate
        for index, (_, chosen) in best.items():
            scores[targets[index].name] = TaskScore(
                _score(targets[index], validation, chosen.predicted[: len(validation)], scorer),
                _score(targets[index], test, chosen.predicted[len(validation) :], scorer),
                chosen.strength,
                chosen.scaling,
            )
    return ProbeResult(scores)


def can_score(target: Target, split: "Split", metric: str) -> bool:
    """Say whether `probe` gives this column a test score, whatever the vectors."""
    flat = np.zeros((len(split.test), len(target.classes) or 1))
    learnable = bool(_by_training_rows([target], split.train))
    return learnable and not np.isnan(_score(target, split.test, flat, find_metric(metric)))


def _by_training_rows(targets: Sequence[Target], train: np.ndarray) -> list[tuple[np.ndarray, list[Target]]]:
    """Group the targets that can be learnt by their gaps: each group needs one factorisation."""
    groups: dict[bytes, tuple[np.ndarray, list[Target]]] = {}
    for target in targets:
        rows = target.labelled(train)
        if len(rows) and np.ptp(target.values[rows]) > 0:
            groups.setdefault(rows.tobytes(), (rows, []))[1].append(target)
    return list(groups.values())


def _score(target: Target, rows: np.ndarray, predicted: np.ndarray, metric: Metric) -> float:
    known = ~np.isnan(target.values[rows])
    return metric(target.values[rows][known], predicted[known])


class _Judge:
    """Knows one target's validation labels, and no others."""

    def __init__(self, target: Target, validation: np.ndarray, metric: Metric) -> None:
        self.places, self.metric = np.flatnonzero(~np.isnan(target.values[validation])), metric
        rows = validation[self.places]
        self.truth, self.outputs = target.values[rows], target.outputs(rows)

    def merit(self, candidate: Candidate) -> tuple[float, ...]:
        """Rank by the metric, then by squared error; with no validation label at all, prefer strength 1."""
        predicted = candidate.predicted.take(self.places, axis=0)
        error = np.square(self.outputs - predicted).sum()
        return self.metric.merit(self.metric(self.truth, predicted)), -error, -abs(np.log(candidate.strength))
