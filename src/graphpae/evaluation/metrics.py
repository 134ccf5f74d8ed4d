"""Scores. Accuracy, ROC-AUC and average precision are fractions; errors are in the label's units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn import metrics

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


def _ranking(formula: Callable[..., float]) -> Callable[[np.ndarray, np.ndarray], float]:
    return lambda truth, scores: formula(truth, scores[:, 1] - scores[:, 0])


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", True, ("binary", "multiclass"), _accuracy),
        Metric("roc_auc", "ROC-AUC", True, ("binary",), _ranking(metrics.roc_auc_score)),
        Metric("ap", "average precision", True, ("binary",), _ranking(metrics.average_precision_score)),
        Metric("rmse", "RMSE", False, ("regression",), metrics.root_mean_squared_error),
        Metric("mae", "MAE", False, ("regression",), metrics.mean_absolute_error),
        Metric("nmi", "NMI", True, ("clusters",), metrics.normalized_mutual_info_score),
        Metric("ari", "ARI", True, ("clusters",), metrics.adjusted_rand_score),
    )
}
USUAL_METRIC = {"binary": "roc_auc", "multiclass": "accuracy", "regression": "rmse"}


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise SettingError(f"Unknown metric {name!r}. {suggest(name, METRICS)}")
    return METRICS[name]
