"""What loaders hand to a method."""

from dataclasses import dataclass

import torch
from torch import Tensor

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
    """

    edges: Edges
    distances: Tensor
    positions: Tensor
    features: Tensor | SparseRows
    graph_sizes: Tensor
    edge_features: Tensor | None = None
    maskable: int | None = None
    context: Tensor | None = None

    @property
    def node_count(self) -> int:
        return self.edges.row_count

    @property
    def graph_of_node(self) -> Tensor:
        return torch.repeat_interleave(self.graph_sizes, output_size=self.node_count)

    def feature_rows(self, rows: Tensor) -> Tensor:
        """Return some nodes' features, dense."""
        if isinstance(self.features, SparseRows):
            return self.features.dense_rows(rows)
        return self.features.index_select(0, rows)
