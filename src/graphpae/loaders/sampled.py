"""Batches of sampled neighbourhoods, for graphs too large to train on whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphpae.kernels.batch import Batch
from graphpae.loaders.whole import WholeLoader


@dataclass(frozen=True)
class SampledLoader(WholeLoader):
    """Trains on the links met within a few hops of some seed nodes, and embeds the whole graph."""

    batch_size: int
    fanout: tuple[int, ...]
    steady = False

    def __len__(self) -> int:
        return math.ceil(self.graph.node_count / self.batch_size)

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
        order = rng.permutation(self.graph.node_count)
        return (self.around(seeds, rng) for seeds in np.array_split(order, len(self)))

    def around(self, seeds: np.ndarray, rng: np.random.Generator) -> Batch:
        graph, adjacency = self.graph, self.graph.adjacency
        nodes, frontier, hops = np.sort(seeds), seeds, []
        for count in self.fanout:
            hops.append(sample_entries(adjacency.indptr, frontier, count, rng))
            frontier = np.setdiff1d(adjacency.indices[hops[-1][1]], nodes)
            nodes = np.union1d(nodes, frontier)
        rows, entries = map(np.concatenate, zip(*hops, strict=True))
        ends = (np.searchsorted(nodes, rows), np.searchsorted(nodes, adjacency.indices[entries]))
        # Either direction's entry serves both, as weights and distances are symmetric.
        numbered = sparse.csr_array((entries + 1, ends), (len(nodes), len(nodes)))
        numbered = numbered.maximum(numbered.T).sorted_indices()
        entries = numbered.data - 1
        part = replace(
            graph,
            adjacency=sparse.csr_array(
                (adjacency.data[entries], numbered.indices, numbered.indptr), numbered.shape
            ),
            features=graph.features[nodes],
            context=None if graph.context is None else graph.context[nodes],
        )
        return self._batch_of(part, nodes, entries)


def sample_entries(
    indptr: np.ndarray, rows: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw up to `count` distinct entries of each row, evenly spaced from a random start.

    The work does not depend on the degrees. Returns each entry's row, and its place.
    """
    degrees = (indptr[rows + 1] - indptr[rows]).astype(np.int64)
    which, draw = np.nonzero(np.arange(count) < degrees[:, None])
    starts = rng.integers(np.maximum(degrees, 1))
    steps = draw * degrees[which] // np.minimum(degrees, count)[which]
    return rows[which], indptr[rows[which]] + (starts[which] + steps) % degrees[which]
