"""Ways to damage a batch."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from graphpae.kernels import ops
from graphpae.kernels.batch import Batch


@dataclass(frozen=True)
class NodeMask:
    """Nodes whose features the encoder must not see.

    Attributes:
        rows: Distinct nodes, [M].
        donors: The first len(donors) of them show these nodes' features; the rest show the token.
    """

    rows: Tensor
    donors: Tensor

    @property
    def replaced(self) -> Tensor:
        return self.rows[: len(self.donors)]

    @property
    def blanked(self) -> Tensor:
        return self.rows[len(self.donors) :]

    def others(self, node_count: int) -> Tensor:
        """Return the nodes that are not masked."""
        return self.rows.new_ones(node_count).index_fill_(0, self.rows, 0).nonzero()[:, 0]


def mask_nodes(batch: Batch, ratio: float, replace_ratio: float, rng: torch.Generator | None) -> NodeMask:
    """Mask a share of the nodes, and at least one."""
    rows = some_rows(batch, max(int(ratio * batch.node_count), 1), rng)
    return _with_donors(rows, batch.node_count, replace_ratio, rng)


def mask_marked(marked: Tensor, replace_ratio: float, rng: torch.Generator | None) -> NodeMask:
    """Mask the nodes that a boolean [N] marks."""
    rows = marked.nonzero()[:, 0]
    order = torch.randperm(len(rows), generator=rng, device=rows.device)
    return _with_donors(rows[order], len(marked), replace_ratio, rng)


def _with_donors(rows: Tensor, node_count: int, ratio: float, rng: torch.Generator | None) -> NodeMask:
    return NodeMask(
        rows, torch.randint(node_count, (int(ratio * len(rows)),), generator=rng, device=rows.device)
    )


def offset_positions(batch: Batch, rows: Tensor, noise: float, rng: torch.Generator | None) -> Batch:
    """Move each coordinate of some nodes by up to `noise`."""
    if noise == 0:
        return batch
    drawn = batch.positions.new_empty(len(rows), batch.positions.shape[1]).uniform_(
        -noise, noise, generator=rng
    )
    offsets = torch.zeros_like(batch.positions).index_copy_(0, rows, drawn)
    distances = ops.moved_distances(batch.distances, batch.positions, offsets, batch.edges)
    return replace(batch, distances=distances, positions=offsets.add_(batch.positions))


def shuffle_nodes(batch: Batch, rng: torch.Generator | None) -> NodeMask:
    """Give every node another's features. As a mask, it lets the encoder project them only once."""
    donors = some_rows(batch, batch.node_count, rng)
    return NodeMask(torch.arange(batch.node_count, device=donors.device), donors)


def uniform(batch: Batch, count: int, rng: torch.Generator | None) -> Tensor:
    """Draw `count` numbers from [0, 1) on the batch's device."""
    return torch.rand(count, generator=rng, device=batch.distances.device)


def some_rows(batch: Batch, most: int, rng: torch.Generator | None) -> Tensor:
    """Draw `most` distinct nodes, or all if there are fewer."""
    return torch.randperm(batch.node_count, generator=rng, device=batch.distances.device)[:most]


def scale_nodes(batch: Batch, factors: Tensor) -> Batch:
    """Multiply each node's features by its factor, [N], which may carry a gradient."""
    features = batch.features
    if isinstance(features, Tensor):
        return replace(batch, features=features * factors[:, None])
    values = features.values * factors.index_select(0, features.entries.targets)[:, None]
    return replace(batch, features=replace(features, values=values))


def drop_columns(batch: Batch, ratio: float, rng: torch.Generator | None) -> Batch:
    """Zero some feature columns, the same for all nodes."""
    features = batch.features
    if isinstance(features, Tensor):
        return replace(batch, features=features * (uniform(batch, features.shape[1], rng) >= ratio))
    kept = uniform(batch, features.entries.source_count, rng) >= ratio
    values = features.values * kept.take(features.entries.sources)[:, None]
    return replace(batch, features=replace(features, values=values))


def drop_entries(batch: Batch, ratio: float, rng: torch.Generator | None) -> Batch:
    """Zero single entries of the features."""
    if ratio == 0:
        return batch
    features = batch.features
    values = features if isinstance(features, Tensor) else features.values
    values = values * (uniform(batch, values.numel(), rng) >= ratio).view_as(values)
    return replace(
        batch, features=values if isinstance(features, Tensor) else replace(features, values=values)
    )


def choose_edges(
    batch: Batch, ratio: float, rng: torch.Generator | None, whole_links: bool = False
) -> Tensor:
    """Mark a share of the edges, but no self-loop: boolean [E]. With `whole_links`, both directions alike."""
    edges = batch.edges
    chosen = uniform(batch, len(edges), rng) < ratio
    if whole_links:
        chosen = torch.where(edges.sources < edges.targets, chosen, chosen.take(edges.reversed[1]))
    return chosen & (edges.sources != edges.targets)


def without_edges(batch: Batch, removed: Tensor) -> Batch:
    """Remove the edges that a boolean [E] marks."""
    edges, places = batch.edges_where(~removed)
    return replace(
        batch,
        edges=edges,
        distances=batch.distances.take(places),
        edge_features=None if batch.edge_features is None else batch.edge_features.index_select(0, places),
        edge_weights=None if batch.edge_weights is None else batch.edge_weights.take(places),
    )


def random_view(batch: Batch, feature_drop: float, edge_drop: float, rng: torch.Generator | None) -> Batch:
    """Drop feature columns and edges (Zhu et al., GRACE, 2020)."""
    return without_edges(drop_columns(batch, feature_drop, rng), choose_edges(batch, edge_drop, rng))
