"""Personalised PageRank, without its dense matrix."""

from typing import Any

import torch
from torch import Tensor

from graphpae.config.settings import EncoderConfig
from graphpae.kernels import ops
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import Edges
from graphpae.nn.convolutions import Convolution
from graphpae.nn.encoder import Shape
from graphpae.nn.plain import GCNEncoder
from graphpae.nn.rows import take
from graphpae.nn.step import Step


def diffuse(start: Tensor, weights: Tensor, edges: Edges, teleport: float, hops: int) -> Tensor:
    """Approach teleport * (I - (1 - teleport) W)^-1 start; each hop scales the error by 1 - teleport."""
    states, onward = start, (1 - teleport) * weights
    for _ in range(hops):
        states = ops.aggregate(onward, states, edges, start.dtype).add_(start, alpha=teleport)
    return states


class _Symmetric(torch.autograd.Function):
    """A symmetric diffusion is its own gradient, so no hop's states are kept."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, *how: Any) -> Tensor:
        ctx.how = how
        return diffuse(states, *how)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return diffuse(gradient, *ctx.how), *[None] * len(ctx.how)


class DiffusionLayer(Convolution):
    def __init__(self, inputs: int, outputs: int, teleport: float, hops: int) -> None:
        super().__init__(inputs, outputs)
        self.teleport, self.hops = teleport, hops

    def spread(
        self, states: Tensor, projected: bool, batch: Batch, step: Step, rows: Tensor | None
    ) -> Tensor:
        return take(
            _Symmetric.apply(states, batch.normalised_weights, batch.edges, self.teleport, self.hops), rows
        )


class DiffusionEncoder(GCNEncoder):
    """A GCN on the PageRank matrix of a batch whose edges run both ways."""

    def __init__(self, config: EncoderConfig, shape: Shape, teleport: float, hops: int) -> None:
        self.teleport, self.hops = teleport, hops
        super().__init__(config, shape)

    def _layer(self, inputs: int, outputs: int) -> Convolution:
        return DiffusionLayer(inputs, outputs, self.teleport, self.hops)
