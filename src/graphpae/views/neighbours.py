"""Who a node's neighbours are, told by their ids, and which nodes have nearly the same ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.features.structure import scale_rows

_MOST_IDS = 30_000
_CANDIDATES = 8192
_MOST_TWINS = 2048
_NEAR = 0.6  # the least cosine between twins' rows
_SHARPNESS = 8
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Neighbours:
    """One direction of a graph's links.

    Attributes:
        ids: The best-linked nodes, which serve as columns. New nodes are placed by their links to these.
        rarity: Each column's weight: sharing a hub says less than sharing a minor node.
        twins: The rows of some nodes that have a near copy.
    """

    ids: list[str]
    rarity: np.ndarray
    twins: sparse.csr_array

    @classmethod
    def fit(cls, links: sparse.csr_array, ids: np.ndarray) -> "Neighbours":
        degrees = np.bincount(links.indices, minlength=len(ids))
        columns = np.sort(
            np.argsort(-degrees, kind="stable")[: min(np.count_nonzero(degrees > 1), _MOST_IDS)]
        )
        rarity = (degrees[columns] ** -0.25).astype(np.float32)
        plain = cls(list(ids[columns]), rarity, sparse.csr_array((0, len(columns)), dtype=np.float32))
        return cls(plain.ids, rarity, _find_twins(plain.rows(links, pd.Index(ids))))

    def rows(self, links: sparse.csr_array, ids: pd.Index) -> sparse.csr_array:
        """Give each node's links to the known ids, at length 1: [N, ids]."""
        nodes = ids.get_indexer(self.ids)
        known = np.flatnonzero(nodes >= 0)
        chooser = sparse.csr_array(
            (self.rarity[known], (nodes[known], known)), (links.shape[1], len(self.ids))
        )
        return scale_rows((links @ chooser).sorted_indices(), "length")

    def near_twins(self, rows: sparse.csr_array) -> sparse.csr_array:
        """Say how close each row comes to each twin, sharply: [N, twins], at length 1 or less."""
        closeness = _near_cosines(rows, self.twins).power(_SHARPNESS)
        lengths = np.sqrt((closeness * closeness).sum(axis=1))
        return sparse.csr_array(sparse.diags_array(1 / np.maximum(lengths, 1)) @ closeness, dtype=np.float32)


def _find_twins(rows: sparse.csr_array) -> sparse.csr_array:
    """Pick distinct rows with a near copy, those with the most copies first."""
    rng = np.random.default_rng(0)
    # One shared neighbour is no pattern, and a hub's many leaves would make the search quadratic.
    rows = rows[rng.permutation(np.flatnonzero(np.diff(rows.indptr) > 1))[:_CANDIDATES]]
    _, distinct = np.unique(rows @ rng.random(rows.shape[1]), return_index=True)
    copies = _near_cosines(rows[distinct], rows).power(_SHARPNESS).sum(axis=1) - 1
    best = np.argsort(-copies, kind="stable")[: min(np.count_nonzero(copies > 0.05), _MOST_TWINS)]
    return rows[distinct[best]]


def _near_cosines(rows: sparse.csr_array, others: sparse.csr_array) -> sparse.csr_array:
    columns, parts = others.T.tocsr(), []
    for start in range(0, max(rows.shape[0], 1), _ROWS_AT_ONCE):
        cosines = rows[start : start + _ROWS_AT_ONCE] @ columns
        cosines.data[cosines.data < _NEAR] = 0
        cosines.eliminate_zeros()
        parts.append(cosines.copy())  # the copy frees the room of the entries dropped
    return sparse.vstack(parts, format="csr")
