"""A graph as the methods see it: numbers only."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class Graph:
    """One graph, or the disjoint union of a collection.

    Attributes:
        adjacency: Symmetric float32 weights, [N, N], with sorted indices and no self-loops.
        features: Float32, [N, F].
        offsets: In a collection, graph g owns the nodes from offsets[g] up to offsets[g + 1].
        edge_features: Float32, one row for each stored entry of the adjacency, in its order.
        maskable: Masking hides only this many leading feature columns; None hides them all.
        context: A further target for training: float32, a row for each node or, in a collection, each graph.
    """

    adjacency: sparse.csr_array
    features: Matrix
    offsets: np.ndarray | None = None
    edge_features: Matrix | None = None
    maskable: int | None = None
    context: np.ndarray | None = None

    @property
    def node_count(self) -> int:
        return self.adjacency.shape[0]


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
