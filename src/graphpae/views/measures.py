"""What can be measured of a graph without labels, to decide how much each view of it counts."""

import numpy as np
from scipy import sparse

from graphpae.features.structure import scale_rows
from graphpae.graph.graph import Matrix, dense

_SAMPLE = 1500
_HALVINGS = 3


def reliability(rows: Matrix) -> float:
    """Say how well one random half of the columns agrees with the other on which rows are alike, 0 to 1.

    It is near 0 for noise, and near 1 where the columns repeat one pattern.
    """
    rng = np.random.default_rng(0)
    sample = rows[rng.permutation(rows.shape[0])[:_SAMPLE]]
    agreements = []
    for _ in range(_HALVINGS):
        side = rng.random(rows.shape[1]) < 0.5
        one, other = (_likeness(sample[:, np.flatnonzero(half)]) for half in (side, ~side))
        agreements.append(np.vdot(one, other) / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-12))
    return float(np.clip(np.mean(agreements), 0, 1))


def _likeness(rows: Matrix) -> np.ndarray:
    """The centred cosines between different rows."""
    unit = scale_rows(rows if sparse.issparse(rows) else rows - rows.mean(axis=0), "length")
    cosines = dense(unit @ unit.T)
    cosines -= cosines.mean(axis=0)
    cosines -= cosines.mean(axis=1, keepdims=True)
    np.fill_diagonal(cosines, 0)
    return cosines


def alikeness(own: np.ndarray, around: np.ndarray) -> float:
    """The mean cosine between a node's centred features and its neighbours' mean, 0 to 1."""
    return float(np.clip(np.vdot(scale_rows(own, "length"), scale_rows(around, "length")) / len(own), 0, 1))
