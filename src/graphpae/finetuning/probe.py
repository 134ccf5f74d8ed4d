"""A linear probe on the frozen vectors, kept as weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from graphpae.evaluation.basis import Vectors
from graphpae.evaluation.probes import STRENGTHS
from graphpae.finetuning.tasks import Lesson, Task, spans

_MOST_ROWS = 100_000
_JUDGED_ROWS = 10_000
_STRENGTHS = STRENGTHS[STRENGTHS > 9e-3]  # Below, leaving a row out drowns in float32's rounding.


@dataclass(frozen=True)
class Probe:
    """Ridge regression on numbers or one-hot classes; for classes its scores are calibrated into logits.

    Attributes:
        weights: [D, C].
    """

    weights: np.ndarray
    biases: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, lesson: Lesson) -> "Probe":
        """Choose each task's strength on the validation rows and on each training row, left out in turn."""
        rng = np.random.default_rng(0)
        train = rng.permutation(lesson.train)[:_MOST_ROWS]
        validation = rng.permutation(lesson.validation)[:_JUDGED_ROWS]
        fitted, ridge = [], None
        for task, labels in zip(lesson.tasks, lesson.labels.T, strict=True):
            rows, checked = (part[~np.isnan(labels[part])] for part in (train, validation))
            if ridge is None or not np.array_equal(rows, ridge.rows):
                ridge = _Ridge.of(vectors, rows)
            fitted.append(_fit_task(ridge, task, labels, vectors[checked], task.outputs(labels[checked])))
        weights, biases = (np.hstack(part).astype(np.float32) for part in zip(*fitted, strict=True))
        return cls(weights, biases)

    def outputs(self, tasks: Sequence[Task], vectors: np.ndarray) -> np.ndarray:
        scores = vectors @ self.weights + self.biases
        for task, columns in spans(tasks):
            if task.classes:
                scores[:, columns] = special.softmax(scores[:, columns], axis=1)
        return scores


@dataclass(frozen=True)
class _Ridge:
    """Some rows along their principal axes: `coordinates` is `(vectors[rows] - mean) @ axes`."""

    rows: np.ndarray
    mean: np.ndarray
    axes: np.ndarray
    coordinates: np.ndarray
    energy: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, rows: np.ndarray) -> "_Ridge":
        own = vectors[rows]
        basis = Vectors(own).basis(np.arange(len(rows)), np.arange(0), "none")
        mean, coordinates = own.mean(axis=0), basis.coordinates()[0]
        axes = (own - mean).T @ (coordinates / basis.energy) if basis.train_axes is None else basis.train_axes
        return cls(rows, mean, axes, coordinates, basis.energy)


def _fit_task(
    ridge: _Ridge, task: Task, labels: np.ndarray, checked: np.ndarray, answers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    outputs = task.outputs(labels[ridge.rows])
    centre, count = outputs.mean(axis=0), len(outputs)
    moments, checked = ridge.coordinates.T @ (outputs - centre), (checked - ridge.mean) @ ridge.axes
    judged, own = ridge.coordinates[:_JUDGED_ROWS], outputs[:_JUDGED_ROWS] - centre
    squares, truth = np.square(judged), np.vstack([own, answers - centre])

    def held_out(strength: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients, and centred predictions for rows that did not shape them."""
        inverse = (1 / (ridge.energy + strength)).astype(np.float32)
        coefficients = moments * inverse[:, None]
        # Leaving a row out also moves the mean, against the row. That is no signal, so it is not counted.
        leverage = (squares @ inverse * count / max(count - 1, 1))[:, None]
        left_out = (judged @ coefficients - leverage * own) / np.maximum(1 - leverage, 1e-4)
        return coefficients, np.vstack([left_out, checked @ coefficients])

    def merit(candidate: tuple[np.ndarray, np.ndarray]) -> float:
        predicted = candidate[1]
        if task.classes:  # Calibration will mend the scale, so only the direction counts.
            return float((predicted * truth).sum() / (np.linalg.norm(predicted) + 1e-30))
        return -float(np.square(predicted - truth).sum())

    coefficients, predicted = max(map(held_out, _STRENGTHS * ridge.energy.sum() / count), key=merit)
    weights = ridge.axes @ coefficients
    sharpness, biases = _calibration(predicted, truth + centre) if task.classes else (1.0, centre)
    return sharpness * weights, biases - sharpness * ridge.mean @ weights


def _calibration(scores: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Fit softmax(sharpness * scores + biases) to one-hot classes, smoothed by one imagined row."""
    size = float(scores.std()) or 1.0
    scores = scores.astype(np.float64) / size
    truth = (truth * len(truth) + 1 / truth.shape[1]) / (len(truth) + 1)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(values[0] * scores + values[1:], axis=1)
        wrong = np.exp(logs) - truth
        return -(truth * logs).sum(), np.append((wrong * scores).sum(), wrong.sum(axis=0))

    bounds = [(1e-3, None)] + [(None, None)] * truth.shape[1]
    found = optimize.minimize(loss, np.ones(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return found[0] / size, found[1:]
