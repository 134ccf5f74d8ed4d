"""The "Supervised" row of a comparison: the same encoder, trained from scratch on each split's labels."""

from dataclasses import replace
from typing import Any

from graphpae.config.resolve import flatten
from graphpae.errors import SettingError
from graphpae.evaluation.problem import Problem, pool
from graphpae.evaluation.results import Row
from graphpae.finetuning.recipe import Recipe
from graphpae.finetuning.scoring import score_outputs, targets_of
from graphpae.finetuning.settings import scratch_settings
from graphpae.finetuning.tasks import Lesson
from graphpae.kernels.machine import using_threads
from graphpae.training.retention import one_job


def supervised_rows(problem: Problem, embedder: Any, name: str = "supervised") -> list[Row]:
    """Train an unfitted embedder's encoder under a head on each split, and score it as `Problem.score` does.

    Its `train` settings and its dropout apply. `train.seconds` is shared among the splits.
    """
    if problem.pairs or not problem.splits:
        raise SettingError("Supervised training needs labels and splits; links and clusters have none.")
    config = embedder.resolved_config()
    settings = scratch_settings(flatten(config.as_dict())) | {
        "seconds": config.train.seconds / len(problem.splits)
    }
    recipe, trainings = Recipe.of(embedder, settings, True, 1, config.train.seed), []
    with using_threads(embedder.threads), one_job():
        start = recipe.start(problem.data)
        for split in problem.splits:
            predictor, outputs = recipe.fit(
                start, Lesson.of(targets_of(problem), split.train, split.validation)
            )
            predicted = start.look.with_gaps(predictor.mixed(outputs)[0])
            trainings.append(
                score_outputs(replace(problem, splits=[split]), predictor.tasks, predicted, name)
            )
    return pool(trainings)
