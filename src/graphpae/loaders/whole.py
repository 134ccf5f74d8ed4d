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
    weights = adjacency.data if (adjacency.data != 1).any() else None
    if self_loops:
        # A loop goes where it keeps its row sorted, and weighs as much as its node's edges on average.
        nodes, degrees = np.arange(graph.node_count), np.diff(adjacency.indptr)
        earlier = np.insert(np.cumsum(adjacency.indices < np.repeat(nodes, degrees)), 0, 0)[adjacency.indptr]
        places = adjacency.indptr[:-1] + np.diff(earlier)
        distances = np.insert(distances, places, 0)
        if weights is not None:
            means = np.where(degrees, adjacency.sum(axis=1) / np.maximum(degrees, 1), 1)
            weights = np.insert(weights, places, means)
        indptr = adjacency.indptr + np.arange(graph.node_count + 1)
        adjacency = sparse.csr_array(
            (distances, np.insert(adjacency.indices, places, nodes), indptr), adjacency.shape
        )
    offsets = np.array([0, graph.node_count]) if graph.offsets is None else graph.offsets
    batch = Batch(
        edges=Edges.of(adjacency, device),
        distances=to_device(distances, device),
        positions=to_device(positions.vectors, device),
        features=as_tensor(graph.features, device),
        graph_sizes=to_device(np.diff(offsets).astype(np.int64), device),
        edge_weights=None if weights is None else to_device(weights, device),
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
