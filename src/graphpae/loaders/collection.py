"""Batches of graphs, cut from a collection by array slicing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from graphpae.graph.graph import Graph, dense
from graphpae.graph.slicing import take_graphs
from graphpae.kernels.batch import Batch
from graphpae.loaders.whole import whole_batch
from graphpae.spectral.positions import Positions

_INFERENCE_NODES = 2048  # keeps a batch's states in the CPU's cache


@dataclass(frozen=True)
class CollectionLoader:
    graph: Graph
    positions: Positions
    self_loops: bool
    device: torch.device
    batch_size: int

    @property
    def _offsets(self) -> np.ndarray:
        assert self.graph.offsets is not None
        return self.graph.offsets

    def __len__(self) -> int:
        return math.ceil((len(self._offsets) - 1) / self.batch_size)

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
        order = rng.permutation(len(self._offsets) - 1)
        return map(self.batch, np.split(order, range(self.batch_size, len(order), self.batch_size)))

    def in_order(self) -> Iterator[Batch]:
        starts = np.flatnonzero(np.diff(self._offsets[:-1] // _INFERENCE_NODES)) + 1
        return map(self.batch, np.split(np.arange(len(self._offsets) - 1), starts))

    def batch(self, chosen: np.ndarray) -> Batch:
        graph, nodes, entries = take_graphs(self.graph, chosen)
        positions = replace(
            self.positions, vectors=self.positions.vectors[nodes], distances=self.positions.distances[entries]
        )
        return whole_batch(
            replace(graph, features=dense(graph.features)), positions, self.self_loops, self.device
        )
