"""What methods put on top of an encoder, or beside it."""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from graphpae.kernels.batch import Batch
from graphpae.kernels.reference import Activation
from graphpae.nn.convolutions import GATLayer, GINLayer, glorot
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.losses import jensen_shannon
from graphpae.nn.step import Step


class GraphDecoder(nn.Module):
    """One layer from states to features: a GAT after an encoder with self-loops, and else a GIN."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        config, shape = encoder.config, encoder.shape
        self.layer = (
            GATLayer(config.width, shape.maskable, dropout=config.edge_dropout)
            if encoder.self_loops
            else GINLayer(config.width, config.width, shape.maskable, shape.edge_features)
        )
        self.bias, self.dropout = nn.Parameter(torch.zeros(shape.maskable)), config.dropout

    def forward(self, states: Tensor, batch: Batch, step: Step, rows: Tensor) -> Tensor:
        states = self.layer(step.activate(states, dropout=self.dropout), batch, step, rows)
        return step.activate(states, bias=self.bias)


class Discriminator(nn.Module):
    """A bilinear form that tells a graph's nodes from corrupted ones, given the graph's summary."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight, self.bias = glorot(width, width), nn.Parameter(torch.zeros(1))

    def forward(self, real: Tensor, corrupted: Tensor, summarised: Tensor, step: Step) -> Tensor:
        """Return the mean cross-entropy. The summary is the sigmoid of the mean of `summarised`."""
        summary = (summarised.sum(0).float() / len(summarised)).sigmoid()
        direction = (self.weight @ summary)[None]
        return (
            jensen_shannon(*(step.linear(states, direction, self.bias) for states in (real, corrupted))) / 2
        )


class SkipHead(nn.Module):
    """Three activated linear layers, plus one that skips them."""

    def __init__(self, inputs: int, width: int, activation: str) -> None:
        super().__init__()
        self.layers = Perceptron(inputs, width, width, width, activation=activation)
        self.skip = nn.Linear(inputs, width)

    def forward(self, states: Tensor, step: Step) -> Tensor:
        deep = step.activate(self.layers(states, step), Activation.RELU)
        return deep + step.linear(states, self.skip.weight, self.skip.bias)


class Teacher(nn.Module):
    """A copy of a module that has no gradient, and follows a student's weights by a moving average."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = copy.deepcopy(module).requires_grad_(False)

    def forward(self, *inputs: Any) -> Any:
        return self.module(*inputs)

    def follow(self, student: nn.Module, momentum: float) -> None:
        for own, theirs in zip(self.module.parameters(), student.parameters(), strict=True):
            own.lerp_(theirs, 1 - momentum)


class Patience(nn.Module):
    """Remembers the weights of the epoch with the lowest loss. Make it after the model's other parts."""

    weights: Tensor
    lowest: Tensor
    waited: Tensor

    def __init__(self, model: nn.Module, epochs: int) -> None:
        super().__init__()
        self.epochs = epochs
        self.register_buffer("weights", parameters_to_vector(model.parameters()).detach())
        self.register_buffer("lowest", torch.tensor([math.inf]))
        self.register_buffer("waited", torch.zeros(1))

    def is_over(self, model: nn.Module, loss: float) -> bool:
        self.waited += 1
        if loss < self.lowest or not self.epochs:
            self.weights.copy_(parameters_to_vector(model.parameters()))
            self.lowest.fill_(loss)
            self.waited.zero_()
        return 0 < self.epochs <= int(self.waited)

    def restore(self, model: nn.Module) -> None:
        parameters = list(model.parameters())
        for parameter, best in zip(
            parameters, self.weights.split([p.numel() for p in parameters]), strict=True
        ):
            parameter.copy_(best.view_as(parameter))
