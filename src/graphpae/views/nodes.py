"""The views of a node: its own features, its neighbours' features, who they are and how many."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.features.structure import degree_features, largest_around, scale_rows, soft_bins
from graphpae.graph.edges import symmetrise
from graphpae.graph.graph import Graph, Matrix, dense
from graphpae.graph.network import Network
from graphpae.views.look import Look
from graphpae.views.neighbours import Neighbours
from graphpae.views.projection import Projection, product
from graphpae.views.shares import node_shares

log = logging.getLogger(__name__)

_CODE_WIDTH = 256  # of the encoder's input
_HOP_WIDTH = 128
_LEADING = 64
_FEW_COLUMNS = 32
_BAG_COLUMNS = 100  # from here on, mostly-zero features are a bag of words
_WITNESSES = 256


@dataclass(frozen=True)
class NodeViews:
    """Attributes:
    column_scales: Of the features; a `bag`'s rows then get length 1.
    neighbours: By direction: "all", or "out" and "in".
    witnesses: Some links by id, to tell this graph from another that numbers its nodes alike.
    code: Compresses the features, or in their absence the structure, for the encoder.
    link_code: Compresses the structure to its few strongest patterns.
    """

    bag: bool
    column_scales: np.ndarray
    neighbours: dict[str, Neighbours]
    witnesses: list[list[str]]
    code: Projection | None = None
    link_code: Projection | None = None

    @classmethod
    def fit(cls, network: Network, features: Matrix, directed: bool) -> "NodeViews":
        links = _links(network.adjacency, directed)
        used = np.asarray((features != 0).sum(axis=0))
        bag = features.shape[1] >= _BAG_COLUMNS and bool(used.mean() < 0.25 * features.shape[0])
        if bag:
            scales = np.sqrt(1 + np.log((1 + features.shape[0]) / (1 + used)))
        else:
            values = dense(features)
            spread = np.maximum(values.std(axis=0, dtype=np.float64), 0.05 * np.ptp(values, axis=0))
            scales = 1 / np.where(spread > 0, spread, np.inf)
        pairs = network.adjacency.tocoo()
        chosen = np.random.default_rng(0).choice(pairs.nnz, min(pairs.nnz, _WITNESSES), replace=False)
        witnesses = [list(network.ids[ends[chosen]]) for ends in (pairs.row, pairs.col)]
        neighbours = {way: Neighbours.fit(own, network.ids) for way, own in links.items()}
        views = cls(bag, scales.astype(np.float32), neighbours, witnesses)
        blocks = views._direct_blocks(links, features, pd.Index(network.ids))
        structure = {name: 1.0 if "neighbours" in name else 0.02 for name in blocks if name != "features/all"}
        code = Projection.fit(blocks, {"features/all": 1.0} if features.shape[1] else structure, _CODE_WIDTH)
        return replace(views, code=code, link_code=Projection.fit(blocks, structure, _LEADING))

    def look(self, network: Network, features: Matrix) -> Look:
        assert self.code is not None and self.link_code is not None
        links, both_ways = _links(network.adjacency, "out" in self.neighbours), symmetrise(network.adjacency)
        blocks = self._direct_blocks(links, features, self._usable_ids(both_ways, pd.Index(network.ids)))
        code, walk = self.code.apply(blocks), scale_rows(both_ways.sqrt(), "sum")
        one_hop = product(walk, code[:, :_HOP_WIDTH])
        for way, own in links.items():
            blocks[f"hops/{way}"] = (
                one_hop if way == "all" else product(scale_rows(own, "sum"), code[:, :_HOP_WIDTH])
            )
        blocks["hops/two"] = product(walk, one_hop)
        blocks["hops/three"] = product(walk, dense(blocks["hops/two"]))
        # Two hops average away the patterns that are chance, and keep those that whole groups share.
        groups = product(walk, product(walk, self.link_code.apply(blocks)))
        blocks["communities"] = groups / np.sqrt(np.square(groups).sum(axis=1, keepdims=True) + 1e-3)
        if self.bag:
            blocks["features/leading"] = code[:, :_LEADING]
            blocks["features/count"] = soft_bins((features != 0).sum(axis=1))  # which rows of length 1 hide
        elif features.shape[1] <= _FEW_COLUMNS:
            blocks["hops/most"] = largest_around(both_ways, dense(blocks["features/all"]))
        context = scale_rows(one_hop + blocks["hops/two"], "length")
        return Look(Graph(both_ways, code, context=context), blocks)

    def weigh(self, look: Look) -> dict[str, float]:
        return node_shares(look, list(self.neighbours))

    def _direct_blocks(
        self, links: dict[str, sparse.csr_array], features: Matrix, ids: pd.Index
    ) -> dict[str, Matrix]:
        if self.bag:
            own = scale_rows(sparse.csr_array(sparse.csr_array(features) * self.column_scales), "length")
        else:
            own = dense(features) * self.column_scales
        blocks: dict[str, Matrix] = {"features/all": own}
        for way, neighbours in self.neighbours.items():
            blocks[f"neighbours/{way}"] = rows = neighbours.rows(links[way], ids)
            blocks[f"twins/{way}"] = neighbours.near_twins(rows)
            blocks[f"degrees/{way}"] = sparse.csr_array(degree_features(links[way]))
        return blocks

    def _usable_ids(self, adjacency: sparse.csr_array, ids: pd.Index) -> pd.Index:
        """Return the ids if they mean what they meant in the fitted graph, and else none."""
        ends = np.array([ids.get_indexer(side) for side in self.witnesses])
        ends = ends[:, (ends >= 0).all(axis=0)]
        by_chance = adjacency.nnz / len(ids) ** 2
        if ends.size and np.mean(adjacency[ends[0], ends[1]] != 0) < min(0.05 + 2 * by_chance, 0.75):
            log.warning("This graph has the fitted graph's ids but not its links, so its nodes count as new.")
            return ids[:0]
        return ids


def _links(adjacency: sparse.csr_array, directed: bool) -> dict[str, sparse.csr_array]:
    """Roots of the weights, so that a few heavy edges do not drown the rest."""
    if directed:
        return {"out": adjacency.sqrt(), "in": adjacency.T.tocsr().sqrt()}
    return {"all": symmetrise(adjacency).sqrt()}
