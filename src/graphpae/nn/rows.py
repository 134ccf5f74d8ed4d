"""Picking and pooling rows."""

from typing import Any

import torch
from torch import Tensor

from graphpae.kernels import ops
from graphpae.kernels.edges import Edges


class _TakeDistinct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, rows: Tensor) -> Tensor:
        ctx.rows, ctx.shape = rows, states.shape
        return states.index_select(0, rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.new_zeros(ctx.shape).index_copy_(0, ctx.rows, gradient), None


def take(states: Tensor, rows: Tensor | None) -> Tensor:
    """Pick distinct rows, or all for None. Their gradient is a copy, far quicker than torch's sum."""
    return states if rows is None else _TakeDistinct.apply(states, rows)


def pool(states: Tensor, sizes: Tensor, how: str) -> Tensor:
    """Take the 'sum', 'mean' or 'max' over each graph's nodes: [N, D] -> float32 [G, D]."""
    if how == "max":
        return torch.segment_reduce(states.float(), "max", lengths=sizes, unsafe=True).masked_fill(
            sizes[:, None] == 0, 0
        )
    nodes = torch.arange(len(states), device=states.device)
    members = Edges(torch.nn.functional.pad(sizes.cumsum(0), (1, 0)), nodes, len(states))
    sums = ops.aggregate(torch.ones(len(states), 1, device=states.device), states, members, torch.float32)
    return sums if how == "sum" else sums / sizes.clamp_min(1)[:, None]
