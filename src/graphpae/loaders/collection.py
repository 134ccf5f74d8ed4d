"""Batches of graphs, cut from a collection by array slicing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from graphpae.graph.graph import dense
from graphpae.graph.slicing import take_graphs
from graphpae.kernels.batch import Batch
from graphpae.kernels.team import team
from graphpae.loaders.shares import batch_count, own_share
from graphpae.loaders.whole import WholeLoader

_INFERENCE_NODES = 2048  # keeps a batch's states in the CPU's cache


@dataclass(frozen=True)
class CollectionLoader(WholeLoader):
    batch_size: int
    steady = False

    @property
    def _offsets(self) -> np.ndarray:
        assert self.graph.offsets is not None
        return self.graph.offsets

    def __len__(self) -> int:
        return batch_count(len(self._offsets) - 1, self.batch_size)

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
        order = rng.permutation(len(self._offsets) - 1)
        cuts = np.arange(1, len(self)) * max(self.batch_size, team().size)
        return (self.batch(own_share(chosen)) for chosen in np.split(order, cuts))

    def in_order(self) -> Iterator[Batch]:
        """In a team, only this process's run of the batches."""
        starts = np.flatnonzero(np.diff(self._offsets[:-1] // _INFERENCE_NODES)) + 1
        batches = np.split(np.arange(len(self._offsets) - 1), starts)
        return map(self.batch, batches[team().share(len(batches))])

    def batch(self, chosen: np.ndarray) -> Batch:
        graph, nodes, entries = take_graphs(self.graph, chosen)
        return self._batch_of(replace(graph, features=dense(graph.features)), nodes, entries)
