"""A predictor's test scores, by the evaluation's own rules."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphpae.evaluation.basis import Vectors
from graphpae.evaluation.metrics import Metric
from graphpae.evaluation.probes import Candidate
from graphpae.evaluation.problem import Problem
from graphpae.evaluation.results import Row
from graphpae.evaluation.targets import Target
from graphpae.finetuning.tasks import Task, spans


def targets_of(problem: Problem) -> list[Target]:
    return [target for targets in problem.targets.values() for target in targets]


def score_outputs(problem: Problem, tasks: Sequence[Task], outputs: np.ndarray, name: str) -> list[Row]:
    """Score outputs for all items, [n, C], on a problem that has only the split they were learnt on."""
    places = {task.name: (task, columns) for task, columns in spans(tasks)}

    def ready(
        vectors: Vectors, targets: Sequence[Target], train: np.ndarray, query: np.ndarray, metric: Metric
    ) -> Iterator[tuple[int, Candidate]]:
        for index, target in enumerate(targets):
            task, columns = places[target.name]
            yield index, Candidate(task.in_units(outputs[query, columns]))

    return problem.score(outputs, name, ready)
