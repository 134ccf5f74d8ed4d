"""GraphCL's ways to change each graph of a batch."""

from dataclasses import replace
from enum import IntEnum

import torch
import torch.nn.functional as F
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from torch import Tensor

from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import Edges
from graphpae.nn.corruptions import choose_edges, uniform, without_edges


class Augmentation(IntEnum):
    NODES = 0
    SUBGRAPH = 1
    EDGES = 2
    FEATURES = 3
    NONE = 4


def ranks(batch: Batch, scores: Tensor) -> Tensor:
    """Number each graph's nodes from 0, by rising score: [N]."""
    graphs, order = batch.graph_of_node, scores.argsort(stable=True)
    order = order[graphs[order].argsort(stable=True)]
    starts = batch.graph_sizes.cumsum(0) - batch.graph_sizes
    return torch.empty_like(order).index_copy_(
        0, order, torch.arange(len(order), device=order.device) - starts[graphs]
    )


def augment(
    batch: Batch, kinds: Tensor, ratio: float, subgraph_ratio: float, rng: torch.Generator | None
) -> Batch:
    """Give each graph its own augmentation, [G]. Every graph keeps at least one node.

    A share `ratio` of its nodes or links is dropped, or of its nodes' features overwritten with noise;
    or it shrinks to a connected part with `subgraph_ratio` of its nodes.
    """
    assert isinstance(batch.features, Tensor)
    kind, size = (values[batch.graph_of_node] for values in (kinds, batch.graph_sizes))
    rank = ranks(batch, uniform(batch, batch.node_count, rng))
    chosen = rank < (ratio * size).long()
    noisy = (chosen & (kind == Augmentation.FEATURES)).nonzero()[:, 0]
    noise = batch.features.new_empty(len(noisy), batch.features.shape[1]).normal_(0.5, 0.5, generator=rng)
    kept = ~(chosen & (kind == Augmentation.NODES))
    if (shrinks := kind == Augmentation.SUBGRAPH).any():
        times = _arrival_times(batch, (shrinks & (rank == 0)).nonzero()[:, 0], rng)
        kept &= ~shrinks | (times.isfinite() & (ranks(batch, times) <= subgraph_ratio * (size - 1)))
    cut = (
        choose_edges(batch, ratio, rng, whole_links=True) & (kind == Augmentation.EDGES)[batch.edges.targets]
    )
    return _part(replace(batch, features=batch.features.index_copy(0, noisy, noise)), kept, cut)


def _arrival_times(batch: Batch, seeds: Tensor, rng: torch.Generator | None) -> Tensor:
    """With exponential delays on the edges, nodes arrive as if a random edge of the frontier were taken."""
    edges, delays = batch.edges, 1e-6 - torch.log1p(-uniform(batch, len(batch.edges), rng))
    parts = tuple(part.cpu().numpy() for part in (delays, edges.sources.int(), edges.indptr.int()))
    matrix = sparse.csr_array(parts, shape=(batch.node_count, batch.node_count))
    return torch.from_numpy(dijkstra(matrix, indices=seeds.cpu().numpy(), min_only=True)).to(seeds.device)


def _part(batch: Batch, kept: Tensor, cut: Tensor) -> Batch:
    """Keep some nodes, and the edges between them that are not cut."""
    batch = without_edges(batch, cut | ~(kept[batch.edges.sources] & kept[batch.edges.targets]))
    nodes, before, edges = kept.nonzero()[:, 0], F.pad(kept.cumsum(0), (1, 0)), batch.edges
    return replace(
        batch,
        edges=Edges(F.pad(edges.indptr[nodes + 1], (1, 0)), before[edges.sources], len(nodes)),
        positions=batch.positions[nodes],
        features=batch.feature_rows(nodes),
        graph_sizes=before[F.pad(batch.graph_sizes.cumsum(0), (1, 0))].diff(),
    )
