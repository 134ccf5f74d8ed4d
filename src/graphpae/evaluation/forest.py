"""A random forest in a probe's place: the baseline that chemists reach for first."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphpae.evaluation.basis import Vectors
from graphpae.evaluation.metrics import Metric
from graphpae.evaluation.probes import Candidate
from graphpae.evaluation.targets import Target

TREES = 100
ROWS_A_TREE = 10_000


def forest(
    vectors: Vectors,
    targets: Sequence[Target],
    train: np.ndarray,
    query: np.ndarray,
    metric: Metric,
    jobs: int = -1,
) -> Iterator[tuple[int, Candidate]]:
    """Fit one forest a target; there is nothing to choose."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    shared = {"n_jobs": jobs, "random_state": 0, "max_samples": min(len(train), ROWS_A_TREE)}
    inputs, queries = np.asfortranarray(vectors.values[train]), vectors.values[query]
    for index, target in enumerate(targets):
        truth = target.values[train]
        if target.classes:
            model = RandomForestClassifier(TREES, **shared).fit(inputs, truth.astype(int))
            predicted = np.zeros((len(query), len(target.classes)))
            # One thread sums the trees in a fixed order, so that ties fall the same way in every run.
            predicted[:, model.classes_] = model.set_params(n_jobs=1).predict_proba(queries)
        else:
            model = RandomForestRegressor(TREES, max_features=1 / 3, **shared).fit(inputs, truth)
            predicted = model.set_params(n_jobs=1).predict(queries)[:, None]
        yield index, Candidate(predicted)
