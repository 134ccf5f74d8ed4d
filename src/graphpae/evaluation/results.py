"""Scores side by side, and what they amount to."""

from dataclasses import dataclass, field
from importlib import metadata
from platform import python_version
from typing import Any

import numpy as np

from graphpae.config.version import VERSION
from graphpae.evaluation.metrics import METRICS
from graphpae.evaluation.probes import finite_mean
from graphpae.evaluation.targets import Target

_LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn", "pandas", "rdkit")


@dataclass(frozen=True)
class Row:
    """One set of vectors under one metric.

    Attributes:
        label: The label column or columns scored.
        scores: The test score of each run (a training on a split) that could be scored.
        validation: The mean validation score: the one to choose settings by. NaN for clustering.
        by_label: Each column's mean test score.
    """

    name: str
    metric: str
    label: str
    scores: tuple[float, ...]
    validation: float = np.nan
    by_label: dict[str, float] = field(default_factory=dict)

    @property
    def mean(self) -> float:
        return finite_mean(self.scores)

    @property
    def std(self) -> float:
        """The runs' sample standard deviation; 0 for a single run."""
        return float(np.std(self.scores, ddof=1)) if len(self.scores) > 1 else 0.0

    def as_dict(self) -> dict[str, Any]:
        head = {"name": self.name, "metric": self.metric, "mean": self.mean, "std": self.std}
        validation = None if np.isnan(self.validation) else self.validation
        return head | vars(self) | {"scores": list(self.scores), "validation": validation}


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found.

    Attributes:
        rows: For each label and metric in turn, the embedding and then its baselines.
        protocol: The task, probe, kind of split and the splits' sizes.
        notes: What was left out or may bias the scores.
        vectors: The first training's embedding, [n, D].
        colouring: The first label, for a map of the vectors.
        history: Each loss term by epoch; empty for ready vectors, as are `eigenvalues` and `settings`.
    """

    name: str
    kind: str
    rows: list[Row]
    protocol: dict[str, Any]
    notes: list[str]
    vectors: np.ndarray = field(repr=False)
    colouring: Target | None = field(default=None, repr=False)
    history: dict[str, list[float]] = field(default_factory=dict, repr=False)
    eigenvalues: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)
    settings: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def tables(self) -> list[list[Row]]:
        """The rows that compare with each other, the embedding first in each."""
        groups: dict[tuple[str, str], list[Row]] = {}
        for row in self.rows:
            groups.setdefault((row.label, row.metric), []).append(row)
        return list(groups.values())

    def as_dict(self) -> dict[str, Any]:
        """Give everything but the arrays as plain values for JSON."""
        return {
            "name": self.name,
            "kind": self.kind,
            "rows": [row.as_dict() for row in self.rows],
            "verdicts": [verdict(rows) for rows in self.tables if len(rows) > 1],
            **self.protocol,
            "notes": list(self.notes),
            "settings": self.settings,
            "versions": versions(),
        }


def best_row(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: METRICS[row.metric].merit(row.mean))


def shown(score: float) -> str:
    """Write a score with three decimals, or three digits if it is a small error."""
    return f"{score:.3g}" if 0 < abs(score) < 1e-3 else f"{score:,.3f}"


def verdict(rows: list[Row]) -> str:
    """Compare the first row with the best of the others, in plain words."""
    ours, *baselines = rows
    if not baselines:
        return ""
    rival, metric = best_row(baselines), METRICS[ours.metric]
    lead = metric.merit(ours.mean) - metric.merit(rival.mean)
    mine, theirs = shown(ours.mean), shown(rival.mean)
    if mine == theirs:
        text = f"The {ours.name} ties with the best baseline ({rival.name}): {metric.title} {mine}."
    elif lead < 0:
        text = f"A baseline wins ({rival.name}): {metric.title} {theirs} against the {ours.name}'s {mine}."
    else:
        text = f"The {ours.name} beats every baseline: {metric.title} {mine} against {theirs} ({rival.name})."
    if len(ours.scores) == 1:
        text += " This is one run, so a small gap may be chance."
    elif mine != theirs and abs(lead) < max(ours.std, rival.std):
        text += " The gap is smaller than the spread between runs."
    return text


def versions() -> dict[str, str]:
    installed = ((name, package) for name in _LIBRARIES for package in metadata.distributions(name=name))
    return {"python": python_version(), "graphpae": VERSION} | {
        name: package.version for name, package in installed
    }
