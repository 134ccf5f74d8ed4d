"""Clustering: how well k-means, told only the number of classes, finds them."""

import warnings

import numpy as np
from sklearn.preprocessing import normalize

from graphpae.evaluation.metrics import METRICS
from graphpae.evaluation.results import Row
from graphpae.evaluation.targets import Target

FITTED_ROWS = 20_000  # more would barely move the centres, and need ever more iterations


def cluster_rows(name: str, vectors: np.ndarray, target: Target, rows: np.ndarray, repeats: int) -> list[Row]:
    """Cluster the labelled rows' centred, unit-length vectors `repeats` times; give NMI and ARI."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    rows = target.labelled(rows)
    truth = target.values[rows].astype(int)
    points = vectors[rows]
    points = normalize(points - points.mean(axis=0, dtype=np.float64).astype(np.float32), copy=False)
    sample = points[np.sort(np.random.default_rng(0).permutation(len(points))[:FITTED_ROWS])]
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # fewer points than classes
        found = [
            KMeans(len(np.unique(truth)), n_init=3, random_state=seed).fit(sample).predict(points)
            for seed in range(repeats)
        ]
    return [
        Row(name, metric, target.name, tuple(METRICS[metric](truth, clusters) for clusters in found))
        for metric in ("nmi", "ari")
    ]
