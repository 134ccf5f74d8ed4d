"""Graphs as users bring them: with ids, and with columns that are not yet numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

# A DataFrame, a NumPy matrix or a SciPy CSR array, with one row an item; None if there is nothing.
Attributes = Any


@dataclass(frozen=True)
class Network:
    """One graph.

    Attributes:
        ids: The nodes' ids as typed, in input order, [N] of str objects.
        adjacency: Float32 weights, [N, N], row = source, in the direction given. Indices are sorted;
            there are no repeats and no self-loops. An unweighted edge is 1.
        attributes: Every node column but the id, labels included.
        directed: What the source declares; None if it does not say, as an edge table does not.
    """

    ids: np.ndarray
    adjacency: sparse.csr_array
    attributes: Attributes = None
    directed: bool | None = None


@dataclass(frozen=True)
class Collection:
    """Many undirected graphs, side by side in one network.

    Attributes:
        ids: The graphs' ids, [G] of str objects.
        offsets: Graph g owns the nodes from offsets[g] up to offsets[g + 1], [G + 1].
        network: Their disjoint union, with a symmetric adjacency.
        edge_attributes: One row for each stored entry of the adjacency, in its order.
    """

    ids: np.ndarray
    offsets: np.ndarray
    network: Network
    edge_attributes: Attributes = None
