"""How much each view of a node counts, from what can be measured without labels."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from graphpae.features.structure import scale_rows
from graphpae.graph.graph import Matrix, dense
from graphpae.views.look import Look
from graphpae.views.projection import product

log = logging.getLogger(__name__)

_COMPARED = 64  # leading directions of the features
_SAMPLE = 1500
_HALVINGS = 3


def node_shares(look: Look, directions: Sequence[str]) -> dict[str, float]:
    """Give each block, and each kind of the method's outputs, its share of the vector."""
    blocks, code = look.blocks, dense(look.graph.features)[:, :_COMPARED]
    columns, weights, best_linked = blocks["features/all"].shape[1], {}, 0.0
    for way in directions:
        rows, twins = blocks[f"neighbours/{way}"], blocks[f"twins/{way}"]
        linked = reliability(rows) * np.mean(rows.sum(axis=1) > 0)
        weights[f"neighbours/{way}"] = share = max(linked**2 / (1.2 - linked), 0.005)
        weights[f"twins/{way}"] = 2 * share * np.square(twins.data).sum() / rows.shape[0]
        weights[f"degrees/{way}"] = 0.1 * share + 0.04 / len(directions)
        best_linked = max(best_linked, linked)
    # A few columns cost a probe little, and cannot show their worth by agreeing with each other.
    few = min(1, 10 / columns) if columns else 0
    reliable = reliability(blocks["features/all"]) if columns else 0
    own = max(reliable, few**0.5)
    least = 0.01 + few**2 / 2
    alike = alikeness(code, product(scale_rows(look.graph.adjacency, "sum"), code))
    weights |= {name: max(0.03 * own, least) for name in blocks if name.startswith("hops")}
    weights |= {f"hops/{way}": max(0.2 * own / len(directions), least) for way in directions}
    weights |= {"features/all": own, "features/leading": 0.5 * own, "features/count": 0.1}
    # Where the neighbours' ids are reliable, they already say much of what smoothing would.
    weights["encoder/last"] = 8 * alike**2 * (1 - best_linked) + least
    weights |= {"encoder": least, "context": 0.7 * alike + 0.01}
    # Nothing measurable says whether labels follow the communities, so they always get a share.
    weights["communities"] = 0.13 * sum(weights.values())
    log.info(
        f"Reliability of the features {reliable:.2f} and of the neighbours' ids {best_linked:.2f}; "
        f"linked nodes are alike by {alike:.2f}."
    )
    return {name: float(weight) for name, weight in weights.items()}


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
