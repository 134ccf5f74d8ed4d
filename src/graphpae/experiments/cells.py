"""Training and scoring one cell of a table, resumably."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphpae.datasets.catalogue import find_entry
from graphpae.estimators.load import embedder_class
from graphpae.evaluation.columns import with_labels
from graphpae.evaluation.prepare import prepare
from graphpae.evaluation.problem import Problem
from graphpae.evaluation.subject import as_subject
from graphpae.experiments.records import Record
from graphpae.io.vectors import write_vectors
from graphpae.kernels.machine import using_threads

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    """A table's row on one data set. With `keeps_vectors`, its vectors are saved beside its scores."""

    row: str
    dataset: str
    preset: str | None
    settings: Mapping[str, Any] = field(default_factory=dict)
    keeps_vectors: bool = False

    @property
    def kind(self) -> Any:
        return find_entry(self.dataset).kind


@dataclass(frozen=True)
class Runner:
    """Keeps each finished run in `folder`, named by its settings, and never repeats one."""

    folder: Path
    probe: str
    epoch_share: float = 1.0
    repeats: int | None = None
    threads: int | None = None
    device: str = "auto"

    def run(self, cell: Cell, seed: int) -> dict[str, Any]:
        estimator = embedder_class(cell.kind)
        embedder = estimator(cell.preset, settings=cell.settings, seed=seed, device=self.device)
        epochs = embedder.resolved_config().train.epochs
        embedder.set_params(epochs=max(round(epochs * self.epoch_share), min(epochs, 1)))
        asked = {"dataset": cell.dataset, "probe": self.probe, "repeats": self.repeats}
        record = Record(self.folder, cell.dataset, asked | {"settings": embedder.resolved_config().as_dict()})
        if finished := record.read():
            return finished
        self.folder.mkdir(parents=True, exist_ok=True)
        with using_threads(self.threads):
            problem, started = problem_of(cell.dataset, self.probe, self.repeats), time.monotonic()
            vectors = embedder.fit_transform(problem.data)
            seconds, row = time.monotonic() - started, problem.score(vectors)[0]
        if cell.keeps_vectors and seed == 0:
            write_vectors(
                self.folder / f"{cell.dataset}.npz", [(pd.DataFrame({"id": problem.data.ids}), vectors)]
            )
        scores = {"metric": row.metric, "test": row.scores, "validation": row.validation}
        result = record.write(scores | {"seconds": seconds})
        log.info(
            "%s, %s, seed %d: %s %.4f in %.0f s.", cell.dataset, cell.row, seed, row.metric, row.mean, seconds
        )
        return result

    def summarise(self, cell: Cell, seeds: int) -> dict[str, Any]:
        """Give a cell's mean and spread over all its seeds and splits."""
        runs = [self.run(cell, seed) for seed in range(seeds)]
        scores = np.concatenate([run["test"] for run in runs])
        return {
            "row": cell.row,
            "dataset": cell.dataset,
            "metric": runs[0]["metric"],
            "mean": scores.mean(),
            "std": scores.std(),
            "validation": np.mean([run["validation"] for run in runs]),
            "seeds": seeds,
            "splits": len(runs[0]["test"]),
            "epochs": runs[0]["settings"]["train"]["epochs"],
            "seconds": np.mean([run["seconds"] for run in runs]),
        }


@lru_cache(maxsize=1)
def problem_of(dataset: str, probe: str, repeats: int | None) -> Problem:
    """A molecule set has one split of its own, so `repeats` limits only the splits of graphs."""
    subject = with_labels(as_subject(dataset), None)
    return prepare(subject, probe=probe, repeats=repeats if subject.kind == "nodes" else None)
