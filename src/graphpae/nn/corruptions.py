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


def mask_nodes(batch: Batch, ratio: float, replace_ratio: float, rng: torch.Generator | None) -> NodeMask:
    """Mask a share of the nodes, and at least one."""
    order = torch.randperm(batch.node_count, generator=rng, device=batch.distances.device)
    rows = order[: max(int(ratio * batch.node_count), 1)]
    donors = torch.randint(
        batch.node_count, (int(replace_ratio * len(rows)),), generator=rng, device=rows.device
    )
    return NodeMask(rows, donors)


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
