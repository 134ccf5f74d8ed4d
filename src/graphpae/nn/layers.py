"""Activations, normalisation and perceptrons, in a step's precision."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.kernels.reference import Activation
from graphpae.nn.batch_norm import normalise
from graphpae.nn.step import Step


class _PReLU(torch.autograd.Function):
    """Torch's own gradient is not vectorised."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(states, slope.to(states.dtype))
        return F.prelu(*ctx.to_save)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        states, slope = ctx.saved_tensors
        above = torch.ops.aten.threshold_backward(gradient, states, 0)
        below = gradient - above
        return above.addcmul_(below, slope), below.mul_(states).sum(1).float().sum()[None]


class Nonlinearity(nn.Module):
    """A bias or batch normalisation, an activation ('none', 'relu', 'elu', 'gelu' or 'prelu'), dropout."""

    def __init__(self, width: int, activation: str, norm: bool = False) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width) if norm else None
        self.bias = None if norm else nn.Parameter(torch.zeros(width))
        self.slope = nn.Parameter(torch.tensor([0.25])) if activation == "prelu" else None
        self.kind = Activation.NONE if activation == "prelu" else Activation[activation.upper()]

    def forward(self, states: Tensor, step: Step, dropout: float = 0.0) -> Tensor:
        if self.norm is not None:
            states = normalise(self.norm, states)
        if self.slope is None:
            return step.activate(states, self.kind, self.bias, dropout)
        return step.activate(_PReLU.apply(step.activate(states, bias=self.bias), self.slope), dropout=dropout)


class Perceptron(nn.Module):
    """Linear layers from sizes[0] to sizes[-1] columns, with a nonlinearity between them."""

    def __init__(
        self, *sizes: int, activation: str = "relu", norm: bool = False, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.hidden = nn.ModuleList(nn.Linear(*pair, bias=False) for pair in pairwise(sizes[:-1]))
        self.between = nn.ModuleList(Nonlinearity(size, activation, norm) for size in sizes[1:-1])
        self.last = nn.Linear(sizes[-2], sizes[-1])

    def forward(self, states: Tensor, step: Step) -> Tensor:
        for linear, between in zip(cast(Iterable[nn.Linear], self.hidden), self.between, strict=True):
            states = between(step.linear(states, linear.weight), step, self.dropout)
        return step.linear(states, self.last.weight, self.last.bias)
