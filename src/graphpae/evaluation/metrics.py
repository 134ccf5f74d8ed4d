"""Scores. Accuracy, ROC-AUC and average precision are fractions; errors are in the label's units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphpae.errors import SettingError, suggest


@dataclass(frozen=True)
class Metric:
    """One way to score predictions.

    Attributes:
        kinds: The kinds of task it can score.
        formula: Takes the truth, [n], and a score for each class, [n, classes], or a number, [n, 1].
    """

    name: str
    title: str
    higher_is_better: bool
    kinds: tuple[str, ...]
    formula: Callable[[np.ndarray, np.ndarray], float]

    def __call__(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        """Score the predictions; NaN without rows, or when a ranking has one class only."""
        ranks = self.kinds == ("binary",)
        if len(truth) == 0 or (ranks and truth.min() == truth.max()):
            return np.nan
        return float(self.formula(truth, predicted))

    def merit(self, score: float) -> float:
        """Turn a score so that more is better; a missing score is the worst."""
        if np.isnan(score):
            return -np.inf
        return score if self.higher_is_better else -score


def _accuracy(truth: np.ndarray, scores: np.ndarray) -> float:
    return np.mean(truth == scores.argmax(axis=1))


def _roc_auc(truth: np.ndarray, scores: np.ndarray) -> float:
    """The share of pairs in the right order. scikit-learn's checks would take most of a probe's time."""
    margins = scores[:, 1] - scores[:, 0]
    negatives, positives = np.sort(margins[truth == 0]), np.sort(margins[truth == 1])
    below = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    return below / (2 * len(negatives) * len(positives))


def _average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    return _library("average_precision_score", truth, scores[:, 1] - scores[:, 0])


def _rmse(truth: np.ndarray, numbers: np.ndarray) -> float:
    return np.sqrt(np.square(truth - numbers[:, 0]).mean())


def _mae(truth: np.ndarray, numbers: np.ndarray) -> float:
    return np.abs(truth - numbers[:, 0]).mean()


def _library(name: str, truth: np.ndarray, predicted: np.ndarray) -> float:
    from sklearn import metrics

    return getattr(metrics, name)(truth, predicted)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", True, ("binary", "multiclass"), _accuracy),
        Metric("roc_auc", "ROC-AUC", True, ("binary",), _roc_auc),
        Metric("ap", "average precision", True, ("binary",), _average_precision),
        Metric("rmse", "RMSE", False, ("regression",), _rmse),
        Metric("mae", "MAE", False, ("regression",), _mae),
        Metric("nmi", "NMI", True, ("clusters",), partial(_library, "normalized_mutual_info_score")),
        Metric("ari", "ARI", True, ("clusters",), partial(_library, "adjusted_rand_score")),
    )
}
USUAL_METRIC = {"binary": "roc_auc", "multiclass": "accuracy", "regression": "rmse"}


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise SettingError(f"Unknown metric {name!r}. {suggest(name, METRICS)}")
    return METRICS[name]
