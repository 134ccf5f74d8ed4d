"""Plain GCN, GAT and GIN encoders, which read no positions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn

from graphpae.config.settings import EncoderConfig
from graphpae.kernels.batch import Batch
from graphpae.nn.convolutions import Convolution, GATLayer, GCNLayer, GINLayer
from graphpae.nn.corruptions import NodeMask
from graphpae.nn.encoder import Encoder, Shape
from graphpae.nn.inputs import project_masked
from graphpae.nn.layers import Nonlinearity
from graphpae.nn.rows import take
from graphpae.nn.step import Step


class PlainEncoder(Encoder):
    """Layers of dropout, a convolution, batch normalisation or a bias, and an activation."""

    uses_positions = False

    def __init__(self, config: EncoderConfig, shape: Shape) -> None:
        super().__init__(config, shape, edge_width=0)
        self.token = nn.Parameter(torch.zeros(1, shape.maskable))
        layers = nn.ModuleList(self._layer(*sizes) for sizes in pairwise([shape.features, *self.widths]))
        self.layers = cast(Sequence[Convolution], layers)
        self.endings = nn.ModuleList(
            Nonlinearity(width, config.activation, config.norm)
            if number < config.layers or config.activate_last
            else Nonlinearity(width, "none")
            for number, width in enumerate(self.widths, start=1)
        )

    @property
    def widths(self) -> list[int]:
        config = self.config
        return [config.hidden or config.width] * (config.layers - 1) + [config.width]

    def forward(
        self, batch: Batch, step: Step, mask: NodeMask | None = None, rows: Tensor | None = None
    ) -> list[Tensor]:
        return self.propagate(self.first_product(batch, step, mask), batch, step, rows)

    def first_product(self, batch: Batch, step: Step, mask: NodeMask | None = None) -> Tensor:
        """Return the features times the first layer's weight, [N, widths[0]]."""
        return project_masked(batch, self.layers[0].weight, self.token, step, self.config.input_dropout, mask)

    def propagate(
        self,
        states: Tensor,
        batch: Batch,
        step: Step,
        rows: Tensor | None = None,
        edge_weights: Tensor | None = None,
    ) -> list[Tensor]:
        """Go on from the first product. `edge_weights`, [layers, E], replace the batch's."""
        outputs: list[Tensor] = []
        early = None if self.config.norm else rows  # a norm's statistics need every row
        for index, (layer, ending) in enumerate(zip(self.layers, self.endings, strict=True)):
            if edge_weights is not None:
                batch = replace(batch, edge_weights=edge_weights[index])
            if outputs:
                states = step.activate(outputs[-1], dropout=self.config.dropout)
            wanted = early if index == len(self.layers) - 1 else None
            outputs.append(ending(layer(states, batch, step, wanted, projected=not outputs), step))
        return [*outputs[:-1], take(outputs[-1], rows if early is None else None)]

    def _layer(self, inputs: int, outputs: int) -> Convolution:
        raise NotImplementedError


class GCNEncoder(PlainEncoder):
    self_loops = True

    def _layer(self, inputs: int, outputs: int) -> Convolution:
        return GCNLayer(inputs, outputs)


class GATEncoder(PlainEncoder):
    self_loops = True

    def _layer(self, inputs: int, outputs: int) -> Convolution:
        return GATLayer(inputs, outputs, self.config.heads, self.config.edge_dropout)


class GINEncoder(PlainEncoder):
    self_loops = False

    def _layer(self, inputs: int, outputs: int) -> Convolution:
        return GINLayer(inputs, outputs, outputs, self.shape.edge_features)
