"""Score the baselines on a problem."""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np

from graphpae.evaluation.baselines import collection_baselines, molecule_baselines, node_baselines
from graphpae.evaluation.forest import forest
from graphpae.evaluation.problem import Problem
from graphpae.evaluation.results import Row
from graphpae.graph.network import Collection, Network

logger = logging.getLogger(__name__)


def baseline_rows(problem: Problem, workers: int = 1, directed: bool | None = None) -> Iterator[list[Row]]:
    """Yield the rows of each baseline that needs no encoder, on the problem's splits and probe."""
    data = problem.data
    if isinstance(data, Network):
        named = node_baselines(data, directed, narrow=problem.pairs is not None or not problem.splits)
    elif isinstance(data, Collection):
        named = collection_baselines(data)
    else:
        named = molecule_baselines(data, workers)
    for name, vectors in named:
        logger.info("Scoring %s.", name)
        yield problem.score(vectors, name)
        if isinstance(data, np.ndarray) and problem.splits:
            logger.info("Scoring %s, random forest.", name)
            yield problem.score(vectors, f"{name}, random forest", partial(forest, jobs=workers))
    if problem.pairs:
        yield problem.probe(problem.pairs.neighbourhoods(data), "common neighbours + degrees")
