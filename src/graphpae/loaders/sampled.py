"""Batches of sampled neighbourhoods, for graphs too large to train on whole."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphpae.kernels.batch import Batch
from graphpae.kernels.cpu.sampling import sample_links
from graphpae.kernels.team import team
from graphpae.loaders.shares import batch_count, own_share
from graphpae.loaders.whole import WholeLoader


def read_fanout(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.replace(",", " ").split()))


@dataclass(frozen=True)
class SampledLoader(WholeLoader):
    """Trains on the links met within a few hops of some seed nodes, and embeds the whole graph."""

    batch_size: int
    fanout: tuple[int, ...]
    steady = False

    def __len__(self) -> int:
        return batch_count(self.graph.node_count, self.batch_size)

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
        order = rng.permutation(self.graph.node_count)
        own_rng = rng.spawn(team().size)[team().rank]
        return (self.around(own_share(seeds), own_rng) for seeds in np.array_split(order, len(self)))

    def around(self, seeds: np.ndarray, rng: np.random.Generator) -> Batch:
        graph, adjacency = self.graph, self.graph.adjacency
        nodes, ends, entries = sample_links(adjacency, seeds, self.fanout, rng)
        # Either direction's entry serves both, as weights and distances are symmetric.
        numbered = sparse.csr_array((entries + 1, tuple(ends)), (len(nodes), len(nodes)))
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
