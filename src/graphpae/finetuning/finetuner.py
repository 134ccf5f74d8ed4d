"""What all classifiers and regressors share."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from graphpae.config.resolve import flatten
from graphpae.config.settings import Kind
from graphpae.errors import InputError, SettingError
from graphpae.estimators.load import embedder_class
from graphpae.evaluation.columns import without_columns
from graphpae.evaluation.labels import read_targets
from graphpae.evaluation.notes import Notes
from graphpae.evaluation.results import Evaluation
from graphpae.evaluation.splits import random_split
from graphpae.evaluation.subject import Subject
from graphpae.finetuning.labelled import labelled_subject, subject_of_kind
from graphpae.finetuning.predictor import Predictor
from graphpae.finetuning.recipe import Recipe
from graphpae.finetuning.settings import SHORT_PRETRAINING, split_settings
from graphpae.finetuning.tasks import Lesson, as_frame
from graphpae.finetuning.trial import Trial
from graphpae.graph.table import listed_names, some
from graphpae.kernels.machine import choose_device, using_threads
from graphpae.training.progress import showing_messages
from graphpae.training.retention import one_job

log = logging.getLogger(__name__)
_SHARES = (0.85, 0.15, 0)  # of `fit`, which tests on nothing
_CHUNK = 10_000  # molecules held as graphs at once


class Finetuner(BaseEstimator):
    """Learns to predict labels. Parameters are stored as given, and checked in `fit`.

    `data` and `nodes` are what the embedder of this kind takes. `y` holds a row of labels for each item,
    with NaN or None for a gap, or names columns of the table. Items without a label still take part
    in pre-training.

    Args:
        model: A fitted embedder or its folder, to start from. None pre-trains on the data first.
        from_scratch: Pre-train nothing, and train only the network.
        epochs: The most passes over the labels; 0 leaves the network out.
        ensemble: From 2 up, that many networks and sets of trees, and a spread for each prediction.
        settings: The embedder's, and those of the group `finetune`; also `set_params(finetune__lr=0.001)`.
        preset, method, seed, ignore, directed, threads, device, max_memory, verbose: As for the embedder.
    """

    kind: ClassVar[Kind]
    task: ClassVar[str] = "auto"
    predictor_: Predictor

    def __init__(
        self,
        preset: str | None = None,
        *,
        method: str | None = None,
        model: Any = None,
        from_scratch: bool = False,
        epochs: int | None = None,
        ensemble: int = 1,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        ignore: str | Sequence[str] | None = None,
        directed: bool | None = None,
        threads: int | None = None,
        device: str = "auto",
        max_memory: str | float | None = None,
        verbose: bool = False,
    ) -> None:
        self.preset, self.method, self.model, self.from_scratch = preset, method, model, from_scratch
        self.epochs, self.ensemble, self.seed, self.settings = epochs, ensemble, seed, settings
        self.ignore, self.directed = ignore, directed
        self.threads, self.device, self.max_memory, self.verbose = threads, device, max_memory, verbose

    def set_params(self, **params: Any) -> Self:
        nested = {key.replace("__", "."): value for key, value in params.items() if "__" in key}
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        self.settings = flatten(self.settings or {}) | nested if nested else self.settings
        return self

    def __sklearn_clone__(self) -> Self:
        """A plain clone would forget what `model` has learnt."""
        params = self.get_params(deep=False)
        return type(self)(model=params.pop("model"), **clone(params, safe=False))

    def recipe(self) -> Recipe:
        """Check the parameters and open the base model, as `fit` will."""
        if not isinstance(self.settings or {}, Mapping):
            raise SettingError(
                f"settings must be a dict such as {{'finetune.lr': 0.001}}, not {self.settings!r}."
            )
        settings, own = split_settings(flatten(self.settings or {}))
        own |= {} if self.epochs is None else {"epochs": self.epochs}
        if self.directed is not None and self.kind != "nodes":
            raise SettingError(f"Direction is for the nodes of one graph, not for {self.kind}. Leave it out.")
        given: dict[str, Any] = {"preset": self.preset, "method": self.method, "directed": self.directed}
        given = {name: value for name, value in given.items() if value is not None}
        if self.model is None:
            if self.kind != "nodes" and not (given or self.from_scratch or "method.name" in settings):
                settings = SHORT_PRETRAINING | settings
            embedder = embedder_class(self.kind)(settings=settings, seed=self.seed, **given, **self._where())
            seed = embedder.resolved_config().train.seed
        elif clashes := [*given, *settings, *["from_scratch"] * bool(self.from_scratch)]:
            raise SettingError(
                f"With a base model only the 'finetune' settings apply. Leave out {some(clashes)}."
            )
        else:
            embedder, seed = self._base_embedder(), self.seed or 0
        return Recipe.of(embedder, own, bool(self.from_scratch), self.ensemble, seed)

    def fit(self, data: Any, y: Any = None, *, nodes: Any = None) -> Self:
        """Learn from all labels. Some rows are first held out, to stop the network and to weigh the parts."""
        with self.running():
            recipe, notes = self.recipe(), Notes()
            subject, hidden = labelled_subject(data, y, nodes, self.kind, listed_names(self.ignore))
            recipe.refuse_columns([*subject.labels, *hidden])
            targets = read_targets(subject.table, list(subject.labels), self._task_of(subject), notes)
            start = recipe.start(without_columns(subject.data, [*subject.labels, *hidden]))
            known = np.any([~np.isnan(target.values) for target in targets], axis=0)
            _report(start.look.problems, len(known), "are left out")
            rows = np.flatnonzero(known & start.look.valid)
            train, validation, _ = random_split(targets, rows, np.arange(len(known)), recipe.seed, _SHARES)
            lesson = Lesson.of(targets, train, validation, subject.table.frame)
            if lacking := set(subject.labels) - {task.name for task in lesson.tasks}:
                raise InputError(
                    f"Nothing can be learnt of {some(sorted(lacking))}. Leave it out, or add labels."
                )
            self.predictor_ = recipe.fit(start, lesson, use_validation=True)[0]
        return self

    def fit_and_score(
        self,
        data: Any,
        y: Any = None,
        *,
        nodes: Any = None,
        split: Any = None,
        metric: str | None = None,
        baselines: bool = True,
    ) -> Evaluation:
        """Learn from one split and score it, as the command does. The options are `evaluate`'s."""
        with self.running():
            subject, hidden = labelled_subject(data, y, nodes, self.kind, listed_names(self.ignore))
            trial = Trial.run(self.recipe(), subject, hidden, task=self.task, metric=metric, split=split)
            self.predictor_ = trial.predictor
            return trial.evaluation(baselines)

    def predict_frame(self, data: Any, nodes: Any = None) -> pd.DataFrame:
        """Give the table that `graphpae predict` writes, indexed by id or SMILES."""
        subject = subject_of_kind(data, nodes, self.kind)
        index = pd.Index(subject.ids, name="smiles" if self.kind == "molecules" else "id")
        return self.as_frame(self._outputs(subject.data)).set_axis(index)

    def output_rows(self, data: Any) -> tuple[np.ndarray, dict[int, str]]:
        """Give outputs with their spreads beside them, [items, 2C], and the reason for each row of NaN.

        Args:
            data: A Network, an array of SMILES or a Collection.
        """
        predictor, parts, problems = self._fitted(), [], dict[int, str]()
        embedder = embedder_class(self.kind).of_model(predictor.base, "", **self._where())
        width, is_chunked = 2 * sum(task.width for task in predictor.tasks), self.kind == "molecules"
        with self.running():
            for start in range(0, max(len(data), 1), _CHUNK) if is_chunked else [0]:
                look = embedder.look(data[start : start + _CHUNK] if is_chunked else data)
                rows = np.empty((0, width), np.float32)
                if look.row_count:
                    rows = np.hstack(
                        predictor.mixed(predictor.part_outputs(look, choose_device(self.device)))
                    )
                parts.append(look.with_gaps(rows))
                problems |= {start + index: reason for index, reason in look.problems.items()}
        return np.vstack(parts), problems

    def as_frame(self, rows: np.ndarray) -> pd.DataFrame:
        """Name what `output_rows` gave, and bring it into the labels' units."""
        (outputs, spreads), predictor = np.hsplit(rows, 2), self._fitted()
        return as_frame(predictor.tasks, outputs, spreads if predictor.ensemble > 1 else None)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the fitted model to a new folder, or over an earlier model. `graphpae.load` opens it."""
        self._fitted().save(Path(folder))

    @property
    def shares_(self) -> dict[str, float]:
        """What each part counts in a prediction."""
        return self.predictor_.shares

    @contextmanager
    def running(self) -> Iterator[None]:
        with using_threads(self.threads), showing_messages(self.verbose), one_job():
            yield

    def _outputs(self, data: Any) -> np.ndarray:
        rows, problems = self.output_rows(data)
        _report(problems, len(rows), "get no prediction")
        return rows

    def _base_embedder(self) -> Any:
        kind = embedder_class(self.kind)
        if isinstance(self.model, str | os.PathLike):
            return kind.load(self.model, **self._where())
        if not hasattr(self.model, "model_"):
            raise SettingError(
                "model must be a fitted embedder or a model folder. Fit it first, or leave it out."
            )
        return kind.of_model(copy(self.model.model_), "The embedder", **self._where())

    def _task_of(self, subject: Subject) -> str:
        return subject.task if self.task == "auto" else self.task

    def _where(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("threads", "device", "max_memory", "verbose")}

    def _fitted(self) -> Predictor:
        check_is_fitted(self, "predictor_")
        return self.predictor_


def _report(problems: dict[int, str], count: int, fate: str) -> None:
    if problems:
        reasons = some(f"index {index}: {reason}" for index, reason in problems.items())
        log.warning("%d of %d rows hold no valid molecule and %s: %s", len(problems), count, fate, reasons)
