"""The views of a graph in a collection: its nodes' features and degrees, pooled."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphpae.features.structure import degree_features
from graphpae.graph.graph import Graph, Matrix
from graphpae.views.look import Look


@dataclass(frozen=True)
class GraphViews:
    def look(self, graph: Graph) -> Look:
        assert graph.offsets is not None
        sizes = np.diff(graph.offsets)
        # Dividing by the root of the size keeps both what a graph is made of and how large it is.
        shares = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes).astype(np.float32)
        members = sparse.csr_array(
            (shares, np.arange(graph.node_count), graph.offsets), (len(sizes), graph.node_count)
        )
        blocks: dict[str, Matrix] = {"features": members @ graph.features}
        return Look(graph, blocks | {"degrees": members @ degree_features(graph.adjacency)})

    def weigh(self, look: Look) -> dict[str, float]:
        return {"features": 1.0, "degrees": 1.0, "encoder": 2.0}
