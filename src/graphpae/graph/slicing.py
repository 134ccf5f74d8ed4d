"""Taking graphs out of a collection."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphpae.graph.graph import Graph


def spans(offsets: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the ranges from offsets[c] up to offsets[c + 1]. Returns their members and new offsets."""
    counts = offsets[chosen + 1] - offsets[chosen]
    joined = np.concatenate([[0], np.cumsum(counts)])
    return np.arange(joined[-1]) + np.repeat(offsets[chosen] - joined[:-1], counts), joined


def take_graphs(collection: Graph, chosen: np.ndarray) -> tuple[Graph, np.ndarray, np.ndarray]:
    """Return the chosen graphs in that order, with the places their nodes and edges had."""
    assert collection.offsets is not None
    adjacency = collection.adjacency
    nodes, offsets = spans(collection.offsets, chosen)
    entries, indptr = spans(adjacency.indptr, nodes)
    indices = adjacency.indices[entries] + np.repeat(np.arange(len(nodes)) - nodes, np.diff(indptr))
    taken = replace(
        collection,
        adjacency=sparse.csr_array((adjacency.data[entries], indices, indptr), (len(nodes), len(nodes))),
        features=collection.features[nodes],
        offsets=offsets,
        context=None if collection.context is None else collection.context[chosen],
        edge_features=None if collection.edge_features is None else collection.edge_features[entries],
    )
    return taken, nodes, entries
