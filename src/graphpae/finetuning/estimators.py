"""Classifiers and regressors for scikit-learn. `Finetuner` describes their parameters."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score

from graphpae.config.settings import Kind
from graphpae.finetuning.finetuner import Finetuner
from graphpae.finetuning.labelled import labelled_subject, subject_of_kind
from graphpae.finetuning.tasks import Task, spans


class _OfOneTask(Finetuner):
    """Every label is of the same sort, so predictions fit one array."""

    def predict(self, data: Any, nodes: Any = None) -> np.ndarray:
        """Give [items], or [items, labels] for several. An invalid molecule gets NaN or, as a class, None."""
        columns = [self._decided(task, own) for task, own in self._by_task(data, nodes)]
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def score(self, data: Any, y: Any = None, *, nodes: Any = None) -> float:
        """Give the accuracy or R², as the mean over the labels. Gaps and invalid molecules are left out."""
        subject, scores = labelled_subject(data, y, nodes, self.kind, ())[0], []
        for name, (task, own) in zip(subject.labels, self._by_task(subject, None), strict=True):
            cells = subject.table.frame[name]
            known = cells.notna().to_numpy() & ~np.isnan(own[:, 0])
            truth, predicted = cells[known].to_numpy(), self._decided(task, own[known])
            scores.append(np.mean(truth == predicted) if task.classes else r2_score(truth, predicted))
        return float(np.mean(scores))

    def _by_task(self, data: Any, nodes: Any) -> list[tuple[Task, np.ndarray]]:
        outputs = self._outputs(subject_of_kind(data, nodes, self.kind).data)
        return [(task, outputs[:, columns]) for task, columns in spans(self.predictor_.tasks)]

    @staticmethod
    def _decided(task: Task, outputs: np.ndarray) -> np.ndarray:
        if not task.classes:
            return task.in_units(outputs[:, 0])
        classes, invalid = np.array(task.classes)[outputs.argmax(axis=1)], np.isnan(outputs[:, 0])
        return np.where(invalid, np.array(None), classes) if invalid.any() else classes


class Classifier(ClassifierMixin, _OfOneTask):
    task = "classification"
    score = _OfOneTask.score

    @property
    def classes_(self) -> Any:
        """The classes, in the order of `predict_proba`'s columns; a list of them for several labels."""
        return _one_or_list([np.array(task.classes) for task in self.predictor_.tasks])

    def predict_proba(self, data: Any, nodes: Any = None) -> Any:
        """Give [items, classes]; a list of them for several labels."""
        wide = [own.astype(np.float64) for _, own in self._by_task(data, nodes)]
        return _one_or_list([own / own.sum(axis=1, keepdims=True) for own in wide])


class Regressor(RegressorMixin, _OfOneTask):
    task = "regression"
    score = _OfOneTask.score


class NodeClassifier(Classifier):
    """Predicts classes for each node of a graph."""

    kind = "nodes"


class NodeRegressor(Regressor):
    """Predicts numbers for each node of a graph."""

    kind = "nodes"


class NodePredictor(Finetuner):
    """Predicts classes and numbers together, with `predict_frame`, for each node of a graph."""

    kind = "nodes"


class MoleculeClassifier(Classifier):
    """Predicts classes for each molecule."""

    kind = "molecules"


class MoleculeRegressor(Regressor):
    """Predicts numbers for each molecule."""

    kind = "molecules"


class MoleculePredictor(Finetuner):
    """Predicts classes and numbers together, with `predict_frame`, for each molecule."""

    kind = "molecules"


class GraphClassifier(Classifier):
    """Predicts classes for each graph of a collection."""

    kind = "graphs"


class GraphRegressor(Regressor):
    """Predicts numbers for each graph of a collection."""

    kind = "graphs"


class GraphPredictor(Finetuner):
    """Predicts classes and numbers together, with `predict_frame`, for each graph of a collection."""

    kind = "graphs"


def finetuner_class(kind: Kind, task: str = "auto") -> type[Finetuner]:
    """Find the estimator for "classification", "regression", or "auto" for labels of either sort."""
    parent = {"classification": Classifier, "regression": Regressor}.get(task, Finetuner)
    return next(own for own in parent.__subclasses__() if getattr(own, "kind", None) == kind)


def _one_or_list(items: list[np.ndarray]) -> Any:
    return items[0] if len(items) == 1 else items
