"""Labels as a predictor learns them, and its outputs in the user's terms.

Every part of a predictor gives the same outputs, [rows, C]: for each task in turn, one standardised number
or a probability for each class.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graphpae.evaluation.targets import Target

log = logging.getLogger(__name__)
_SPAN_FOR_LOGARITHMS = 100  # from the 5th percentile to the 95th


@dataclass(frozen=True)
class Task:
    """One label column.

    Attributes:
        classes: Words, numbers or booleans, as the user gave them; empty for regression.
        centre, scale: The training rows' mean and standard deviation, for regression.
        logarithmic: The label is learnt as its logarithm, to which `centre` and `scale` then belong.
    """

    name: str
    classes: list[Any] = field(default_factory=list)
    centre: float = 0.0
    scale: float = 1.0
    logarithmic: bool = False

    @classmethod
    def of(cls, target: Target, train: np.ndarray, cells: pd.Series | None = None) -> "Task":
        """Learn the scale from the training rows. `cells`, the column as given, keeps the classes' type."""
        if not target.classes:
            known = target.values[target.labelled(train)]
            low, high = np.quantile(known, [0.05, 0.95])
            if logarithmic := bool(known.min() > 0 and high >= _SPAN_FOR_LOGARITHMS * low):
                log.info("%r is positive and spans decades, so it is learnt on a log scale.", target.name)
                known = np.log(known)
            return cls(target.name, [], float(known.mean()), float(known.std()) or 1.0, logarithmic)
        first = np.unique(target.values, return_index=True)[1][: len(target.classes)]
        given = target.classes if cells is None else cells.iloc[first].tolist()
        return cls(target.name, list(map(_plain_class, given, target.classes)))

    @property
    def width(self) -> int:
        return len(self.classes) or 1

    def outputs(self, labels: np.ndarray) -> np.ndarray:
        """Turn known labels, [rows], into the outputs that would be exactly right, [rows, width]."""
        return (
            (labels[:, None] == np.arange(self.width)).astype(np.float32) if self.classes else labels[:, None]
        )

    def in_units(self, outputs: np.ndarray) -> np.ndarray:
        values = outputs.astype(np.float64) * self.scale + self.centre
        return np.exp(values) if self.logarithmic else values

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Undo `in_units`. What has no logarithm becomes a gap."""
        return (
            (np.log(np.where(values > 0, values, np.nan)) if self.logarithmic else values) - self.centre
        ) / self.scale


def _plain_class(given: Any, name: str) -> Any:
    given = given.item() if isinstance(given, np.generic) else given
    if isinstance(given, float):
        return int(given) if given.is_integer() else given
    return given if isinstance(given, int) else name


def spans(tasks: Sequence[Task]) -> Iterator[tuple[Task, slice]]:
    """Pair each task with its columns of the outputs."""
    start = 0
    for task in tasks:
        yield task, slice(start, start := start + task.width)


@dataclass(frozen=True)
class Lesson:
    """All that fitting may know of the labels.

    Attributes:
        labels: Float32, [n, tasks]: a class's index or a standardised number. NaN in gaps, and in every
            row that is neither a training nor a validation row.
    """

    tasks: list[Task]
    labels: np.ndarray
    train: np.ndarray
    validation: np.ndarray

    @classmethod
    def of(
        cls,
        targets: Sequence[Target],
        train: np.ndarray,
        validation: np.ndarray,
        frame: pd.DataFrame | None = None,
    ) -> "Lesson":
        """Take the targets that have a training label. `frame` holds their columns as given."""
        taught = [target for target in targets if len(target.labelled(train))]
        tasks = [Task.of(target, train, None if frame is None else frame[target.name]) for target in taught]
        labels = np.full((len(targets[0].values), len(tasks)), np.nan, np.float32)
        rows = np.r_[train, validation]
        for index, (task, target) in enumerate(zip(tasks, taught, strict=True)):
            labels[rows, index] = task.scaled(target.values[rows])
        return cls(tasks, labels, train, validation)

    def among(self, valid: np.ndarray) -> "Lesson":
        """Number only the valid rows, [n] of bool. Every row that is taught must be one."""
        places = valid.cumsum() - 1
        return Lesson(self.tasks, self.labels[valid], places[self.train], places[self.validation])


def errors(
    tasks: Sequence[Task], outputs: np.ndarray, labels: np.ndarray
) -> Iterator[tuple[np.ndarray, int]]:
    """Yield each task's errors, [..., rows, width] with 0 in gaps, and how many rows have its label."""
    for (task, columns), column in zip(spans(tasks), labels.T, strict=True):
        known = ~np.isnan(column)
        yield np.where(known[:, None], outputs[..., columns] - task.outputs(column), 0), int(known.sum())


def as_frame(tasks: Sequence[Task], outputs: np.ndarray, spreads: np.ndarray | None = None) -> pd.DataFrame:
    """Give a column named after each label, then its probabilities and spread. NaN rows stay empty."""
    columns, valid = [], ~np.isnan(outputs[:, 0])
    for task, span in spans(tasks):
        own, best = outputs[:, span], outputs[:, span].argmax(axis=1)
        if task.classes:
            names = np.array([str(name) for name in task.classes], object)
            columns.append(pd.Series(np.where(valid, names[best], None), name=task.name, dtype="str"))
            columns += [
                pd.Series(p, name=f"{task.name}_p_{name}") for name, p in zip(names, own.T, strict=True)
            ]
        else:
            columns.append(pd.Series(task.in_units(own[:, 0]), name=task.name))
        if spreads is not None:
            spread = spreads[:, span][np.arange(len(best)), best] * task.scale
            spread = spread * task.in_units(own[:, 0]) if task.logarithmic else spread
            columns.append(pd.Series(spread, name=f"{task.name}_spread"))
    return pd.concat(columns, axis=1)
