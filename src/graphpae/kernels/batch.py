"""What loaders hand to a method."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from graphpae.kernels import ops
from graphpae.kernels.edges import Edges, SparseRows


@dataclass(frozen=True)
class Batch:
    """A graph, or several side by side, as tensors on one device.

    Attributes:
        edges: Both directions of every edge, and self-loops if the encoder wants them.
        distances: Between the positions of each edge's ends, [E].
        positions: [N, K].
        features: [N, F].
        graph_sizes: The nodes in each graph, [G].
        edge_features: [E, any].
        maskable: Masking hides only this many leading feature columns; None hides them all.
        context: A further target for training, [N, C] or, for a collection, [G, C].
        edge_weights: Not negative, [E]; None is all ones. The plain encoders read them.
    """

    edges: Edges
    distances: Tensor
    positions: Tensor
    features: Tensor | SparseRows
    graph_sizes: Tensor
    edge_features: Tensor | None = None
    maskable: int | None = None
    context: Tensor | None = None
    edge_weights: Tensor | None = None

    @property
    def node_count(self) -> int:
        return self.edges.row_count

    @property
    def graph_of_node(self) -> Tensor:
        return torch.repeat_interleave(self.graph_sizes, output_size=self.node_count)

    # What follows is kept, so a batch that comes in every step computes it once.

    @cached_property
    def links(self) -> tuple[Edges, Tensor]:
        """The edges without the self-loops, and their places among all edges."""
        return self.edges_where(self.edges.sources != self.edges.targets)

    @cached_property
    def plain_weights(self) -> Tensor:
        """The edge weights, or ones: [E, 1]."""
        weights = torch.ones_like(self.distances) if self.edge_weights is None else self.edge_weights
        return weights[:, None]

    @cached_property
    def normalised_weights(self) -> Tensor:
        """Each weight over the roots of what its two ends receive, [E, 1]."""
        degrees = self.sum_edges(self.plain_weights)[:, 0]
        scale = torch.where(degrees > 0, degrees.rsqrt(), 0)
        return self.plain_weights * (scale.take(self.edges.sources) * scale.take(self.edges.targets))[:, None]

    @cached_property
    def edge_feature_sums(self) -> Tensor:
        """The features of each node's edges, summed: [N, any]."""
        assert self.edge_features is not None
        return self.sum_edges(self.edge_features)

    def sum_edges(self, values: Tensor) -> Tensor:
        """Sum over the edges that each node receives: [E, D] -> float32 [N, D]."""
        each = Edges(self.edges.indptr, torch.arange(len(values), device=values.device), len(values))
        return ops.aggregate(self.distances.new_ones(len(values), 1), values, each, torch.float32)

    def edges_where(self, kept: Tensor) -> tuple[Edges, Tensor]:
        """Return the edges that a boolean [E] keeps, and their places."""
        places, before = kept.nonzero()[:, 0], torch.nn.functional.pad(kept.cumsum(0), (1, 0))
        return Edges(before.take(self.edges.indptr), self.edges.sources.take(places), self.node_count), places

    def feature_rows(self, rows: Tensor) -> Tensor:
        """Return some nodes' features, dense."""
        if isinstance(self.features, SparseRows):
            return self.features.dense_rows(rows)
        return self.features.index_select(0, rows)
