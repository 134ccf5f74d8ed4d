"""Link prediction: hide some edges, then tell them from pairs of nodes that have none."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from graphpae.errors import InputError
from graphpae.evaluation.targets import Target
from graphpae.graph.edges import symmetrise
from graphpae.graph.network import Network

HIDDEN_SHARE = 0.15
MOST_HIDDEN = 20_000
FEWEST_HIDDEN = 5


@dataclass(frozen=True)
class Pairs:
    """Hidden edges, then as many unlinked pairs. Direction is ignored.

    The probe's own training pairs are among them, so that no pair it meets was ever seen as an edge.

    Attributes:
        ends: Node numbers, [2, pairs].
    """

    ends: np.ndarray

    @property
    def target(self) -> Target:
        return Target("links", np.repeat([1.0, 0.0], self.ends.shape[1] // 2), ("no", "yes"))

    def vectors(self, nodes: np.ndarray) -> np.ndarray:
        """Describe each pair by the products of its ends' centred, unit-length vectors, and by their sum."""
        mean = nodes.mean(axis=0, dtype=np.float64).astype(np.float32)
        products = normalize(nodes[self.ends[0]] - mean) * normalize(nodes[self.ends[1]] - mean)
        return np.hstack([products, products.sum(axis=1, keepdims=True)])

    def neighbourhoods(self, network: Network) -> np.ndarray:
        """Describe each pair by common neighbours, their Adamic-Adar sum and the ends' degrees."""
        linked = symmetrise(network.adjacency).sign()
        degrees = linked.sum(axis=1)
        weights = np.stack([np.ones(len(degrees)), 1 / np.log(np.maximum(degrees, 2))], axis=1)
        chunks = np.array_split(self.ends, self.ends.shape[1] // 1000 + 1, axis=1)  # hubs' rows are long
        common = np.vstack([linked[first].multiply(linked[second]) @ weights for first, second in chunks])
        return np.log1p(np.hstack([common, np.sort(degrees[self.ends.T], axis=1)]))


def hide_edges(network: Network, seed: int) -> tuple[Network, Pairs]:
    """Return the network without some edges, in either direction, and the pairs to score."""
    rng = np.random.default_rng(seed)
    count = len(network.ids)
    upper = sparse.triu(symmetrise(network.adjacency), k=1).tocoo()
    edges = _pair_numbers(upper.row, upper.col, count)
    unlinked_count = count * (count - 1) // 2 - len(edges)
    size = min(int(HIDDEN_SHARE * len(edges)), MOST_HIDDEN, unlinked_count // 2)
    if size < FEWEST_HIDDEN:
        raise InputError(
            f"The graph has {len(edges):,} edges and {unlinked_count:,} unlinked pairs: too few to predict "
            "links. Use a larger graph, or score a --label."
        )
    hidden = rng.choice(edges, size, replace=False)
    unlinked = np.empty(0, np.int64)
    while len(unlinked) < size:
        first, second = rng.integers(count, size=(2, 4 * size + len(edges) // 4))
        drawn = _pair_numbers(first, second, count)[first != second]
        unlinked = np.union1d(unlinked, drawn[~np.isin(drawn, edges)])
    pairs = np.concatenate([hidden, rng.choice(unlinked, size, replace=False)])
    stored = network.adjacency.tocoo()
    visible = network.adjacency.copy()
    visible.data[np.isin(_pair_numbers(stored.row, stored.col, count), hidden)] = 0
    visible.eliminate_zeros()
    return replace(network, adjacency=visible), Pairs(np.stack(np.divmod(pairs, count)))


def _pair_numbers(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    return np.minimum(first, second).astype(np.int64) * count + np.maximum(first, second)
