"""A whole graph as one batch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from scipy import sparse

from graphpae.graph.graph import Graph, dense
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import Edges, as_tensor
from graphpae.kernels.machine import to_device
from graphpae.spectral.positions import Positions


def whole_batch(graph: Graph, positions: Positions, self_loops: bool, device: torch.device) -> Batch:
    adjacency, distances = graph.adjacency, positions.distances
    if self_loops:
        # Carrying each entry's number through the sum tells where its distance goes.
        numbered = sparse.csr_array(
            (np.arange(2, adjacency.nnz + 2), adjacency.indices, adjacency.indptr), adjacency.shape
        )
        adjacency = numbered + sparse.eye_array(graph.node_count, dtype=np.int64, format="csr")
        distances = np.insert(distances, 0, 0)[adjacency.data - 1]
    offsets = np.array([0, graph.node_count]) if graph.offsets is None else graph.offsets
    batch = Batch(
        edges=Edges.of(adjacency, device),
        distances=to_device(distances, device),
        positions=to_device(positions.vectors, device),
        features=as_tensor(graph.features, device),
        graph_sizes=to_device(np.diff(offsets).astype(np.int64), device),
        maskable=graph.maskable,
        context=None if graph.context is None else to_device(graph.context, device),
    )
    if graph.edge_features is None or self_loops:
        return batch
    return replace(batch, edge_features=to_device(dense(graph.edge_features), device))


@dataclass(frozen=True)
class WholeLoader:
    """One batch an epoch. Other loaders cut parts from the same graph."""

    graph: Graph
    positions: Positions
    self_loops: bool
    device: torch.device

    steady: ClassVar[bool] = True  # whether every batch is the same

    def __len__(self) -> int:
        return 1

    def shuffled(self, rng: np.random.Generator) -> Iterable[Batch]:
        return [self._whole]

    def in_order(self) -> Iterable[Batch]:
        return [self._whole]

    @cached_property
    def _whole(self) -> Batch:
        return whole_batch(self.graph, self.positions, self.self_loops, self.device)

    def _batch_of(self, part: Graph, nodes: np.ndarray, entries: np.ndarray) -> Batch:
        """Make a batch of a part of the graph, given the places that its nodes and edges had."""
        own = self.positions
        positions = replace(own, vectors=own.vectors[nodes], distances=own.distances[entries])
        return whole_batch(part, positions, self.self_loops, self.device)
