"""Fitting on one split of labelled data, and reporting the test scores beside the evaluation's baselines."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone

from graphpae.errors import InputError
from graphpae.evaluation.columns import among, feature_columns, without_columns
from graphpae.evaluation.compare import baseline_rows
from graphpae.evaluation.evaluate import train_and_score
from graphpae.evaluation.labels import read_targets
from graphpae.evaluation.notes import Notes, repeats_silenced
from graphpae.evaluation.prepare import prepare
from graphpae.evaluation.problem import Problem
from graphpae.evaluation.results import Evaluation, Row
from graphpae.evaluation.subject import Subject
from graphpae.evaluation.targets import Target
from graphpae.finetuning.predictor import Predictor
from graphpae.finetuning.recipe import Recipe, Start
from graphpae.finetuning.scoring import score_outputs, targets_of
from graphpae.finetuning.tasks import Lesson


@dataclass(frozen=True)
class Trial:
    """A predictor that has seen no test label, and its scores.

    Attributes:
        rows: A row for each metric and numeric label.
        parts: The same for each part alone.
    """

    subject: Subject
    problem: Problem
    targets: list[Target]
    recipe: Recipe
    start: Start
    predictor: Predictor
    rows: list[Row]
    parts: dict[str, list[Row]]
    notes: Notes

    @classmethod
    def run(cls, recipe: Recipe, subject: Subject, ignore: Sequence[str], **options: Any) -> "Trial":
        """Train on the first split. `options` are `prepare`'s `task`, `metric` and `split`."""
        notes = Notes()
        problem = prepare(subject, repeats=1, seed=recipe.seed, ignore=ignore, notes=notes, **options)
        recipe.refuse_columns([*problem.hidden, *ignore])
        targets, (split,) = _all_targets(subject, problem, notes), problem.splits
        start = recipe.start(problem.data)
        lesson = Lesson.of(targets, split.train, split.validation, subject.table.frame)
        predictor, outputs = recipe.fit(start, lesson)

        def score(own: np.ndarray, name: str) -> list[Row]:
            return score_outputs(problem, predictor.tasks, start.look.with_gaps(own), name)

        rows = score(predictor.mixed(outputs)[0], "predictor")
        parts = {part: score(own.mean(axis=0), part) for part, own in outputs.items()}
        return cls(subject, problem, targets, recipe, start, predictor, rows, parts, notes)

    def refitted(self) -> Predictor:
        """Fit again, with the test rows among the training rows. The scores do not measure the result."""
        train, validation, test = self.problem.splits[0]
        lesson = Lesson.of(self.targets, np.r_[train, test], validation, self.subject.table.frame)
        return self.recipe.fit(self.start, lesson, use_validation=True)[0]

    def evaluation(self, baselines: bool = True) -> Evaluation:
        columns, base, problem = [self.rows], self.start.base, self.problem
        if baselines:
            embedder, seeds = self.recipe.embedder, [self.recipe.seed]
            if hasattr(embedder, "model_"):  # The baselines get only the columns that the model gets.
                offered = feature_columns(problem.data)
                unused = set(offered) - set(among(offered, embedder.feature_columns_))
                problem = replace(problem, data=without_columns(problem.data, sorted(unused)))
            with repeats_silenced():
                workers = embedder.threads or joblib.cpu_count()
                directed = getattr(embedder, "directed", None)
                columns += baseline_rows(problem, workers, directed)
                untrained = clone(embedder).set_params(epochs=0, verbose=False)
                columns.append(train_and_score(problem, untrained, seeds, "untrained encoder")[0])
        return Evaluation(
            self.subject.name,
            self.subject.kind,
            [row for alike in zip(*columns, strict=True) for row in alike],
            problem.protocol | {"seeds": [self.recipe.seed], "parts": self._described_parts()},
            list(self.notes),
            self.start.look.with_gaps(self.start.vectors),
            self.targets[0],
            base.history,
            base.eigenvalues,
            base.config.as_dict() | {"finetune": asdict(self.predictor.config)},
        )

    def _described_parts(self) -> list[dict[str, Any]]:
        return [
            {"name": part, "share": self.predictor.shares[part], "rows": [row.as_dict() for row in rows]}
            for part, rows in self.parts.items()
        ]


def _all_targets(subject: Subject, problem: Problem, notes: Notes) -> list[Target]:
    """Add the labels that this split's test rows cannot score: they can still be learnt."""
    targets = {target.name: target for target in targets_of(problem)}
    if others := [name for name in subject.labels if name not in targets]:
        task = subject.task if problem.protocol["task"] == "auto" else problem.protocol["task"]
        with suppress(InputError):  # `prepare` has named those that are of no use at all.
            targets |= {target.name: target for target in read_targets(subject.table, others, task, notes)}
    return [targets[name] for name in subject.labels if name in targets]
