"""The dual-path encoder in its graph attention form."""

import math
from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from graphpae.config.settings import EncoderConfig
from graphpae.kernels import ops
from graphpae.kernels.backend import on_host
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import Edges, SparseRows
from graphpae.kernels.reference import Activation
from graphpae.nn.corruptions import NodeMask
from graphpae.nn.encoder import Encoder, Shape
from graphpae.nn.rows import take
from graphpae.nn.step import Step

_GATHER_COST = 12  # of a multiply-add along an edge, in those of a matrix product


class AttentionLayer(nn.Module):
    def __init__(self, inputs: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.weight = nn.Parameter(nn.init.xavier_normal_(torch.empty(inputs, width), math.sqrt(2)))
        # Xavier's rule as torch applies it to a vector of shape [1, heads, width / heads].
        self.attention = nn.Parameter(torch.randn(2, width) * math.sqrt(4 / (width + width // heads)))
        self.bias = nn.Parameter(torch.zeros(width))

    def scorer(self, step: Step) -> Tensor:
        """Map projected states to each head's source term, then its target term: [width, 2H]."""
        heads = torch.eye(self.heads, device=self.bias.device).repeat_interleave(
            len(self.bias) // self.heads, 0
        )
        return (self.attention.T[:, :, None] * heads[:, None]).flatten(1).to(step.dtype)

    def forward(
        self, states: Tensor, projected: bool, path: Tensor, edges: Edges, step: Step, rows: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Return the node states before their bias, and the position path."""
        if rows is not None and not on_host(rows):  # counting their edges would wait for the device
            states, path = self(states, projected, path, edges, step, None)
            return take(states, rows), path
        reached, kept = (edges, None) if rows is None else edges.into(rows)
        spared_products = (edges.row_count - reached.row_count) * len(self.bias)
        if not projected and spared_products <= _GATHER_COST * len(reached) * (self.heads - 1):
            states, projected = step.product(states, self.weight), True
        path = self.edge_states(states, projected, path, edges, step)
        weights = ops.edge_softmax(take(path, kept), reached)
        if projected:
            return ops.aggregate(weights, states, reached, step.dtype), path
        # Few rows are wanted: gather the inputs once for each head, and project only those rows.
        gathered = ops.aggregate(weights.T.reshape(-1, 1), states, reached.repeated(self.heads), step.dtype)
        by_head = zip(
            gathered.chunk(self.heads), step.cast(self.weight).chunk(self.heads, dim=1), strict=True
        )
        return torch.cat([step.product(inputs, weight) for inputs, weight in by_head], dim=1), path

    def edge_states(self, states: Tensor, projected: bool, path: Tensor, edges: Edges, step: Step) -> Tensor:
        """Add this layer's attention terms to the position path. That needs no projection of the states."""
        scorer = step.once(AttentionLayer.scorer, self, step)
        if not projected:
            scorer = step.once(torch.mm, step.cast(self.weight), scorer)
        of_source, of_target = step.product(states, scorer).float().chunk(2, dim=1)
        return ops.edge_sum(path, of_source, of_target, edges)


class AttentionEncoder(Encoder):
    self_loops = True

    def __init__(self, config: EncoderConfig, shape: Shape) -> None:
        super().__init__(config, shape, edge_width=config.heads)
        self.token = nn.Parameter(torch.zeros(1, shape.maskable))
        inputs = [shape.features] + [config.width] * (config.layers - 1)
        layers = nn.ModuleList(AttentionLayer(count, config.width, config.heads) for count in inputs)
        self.layers = cast(Sequence[AttentionLayer], layers)

    def forward(
        self, batch: Batch, step: Step, mask: NodeMask | None = None, rows: Tensor | None = None
    ) -> list[Tensor]:
        outputs, states, path = self._all_but_last(batch, step, mask)
        last = self.layers[-1]
        states, _ = last(states, not outputs, path, batch.edges, step, rows)
        return [*outputs, step.activate(states, bias=last.bias)]

    def edge_states(self, batch: Batch, step: Step) -> Tensor:
        outputs, states, path = self._all_but_last(batch, step, None)
        return self.layers[-1].edge_states(states, not outputs, path, batch.edges, step)

    def _all_but_last(
        self, batch: Batch, step: Step, mask: NodeMask | None
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        states, path = self._first_product(batch, step, mask), self._position_path(batch, step).float()
        outputs: list[Tensor] = []
        for layer in self.layers[:-1]:
            states, path = layer(states, not outputs, path, batch.edges, step, None)
            states = step.activate(states, Activation.ELU, layer.bias, self.config.dropout)
            outputs.append(states)
        return outputs, states, path

    def _first_product(self, batch: Batch, step: Step, mask: NodeMask | None) -> Tensor:
        dropout, weight = self.config.dropout, self.layers[0].weight
        if dropout:
            states = _project(batch.features, weight, step, dropout)
        else:
            states = step.once(_project, batch.features, weight, step, 0.0)
        if mask is not None:
            states = states.index_copy(0, mask.rows, self._stand_ins(batch, step, mask, states))
        return states if self.dual_path else states + step.linear(batch.positions, self.position_input.weight)

    def _stand_ins(self, batch: Batch, step: Step, mask: NodeMask, states: Tensor) -> Tensor:
        """Project what the masked nodes show."""
        shown: Tensor = self.token
        if batch.maskable is not None:
            visible = batch.feature_rows(mask.blanked)[:, batch.maskable :]
            shown = torch.cat([shown.expand(len(visible), -1), visible], dim=1)
        elif self.config.dropout:
            shown = shown.to(step.dtype).expand(len(mask.blanked), -1)
        blanks = _project(shown, self.layers[0].weight, step, self.config.dropout).expand(
            len(mask.blanked), -1
        )
        return torch.cat([states[mask.donors], blanks]) if len(mask.donors) else blanks


def _project(features: Tensor | SparseRows, weight: Tensor, step: Step, dropout: float) -> Tensor:
    if isinstance(features, SparseRows):
        values = step.activate(features.values, dropout=dropout)
        return ops.aggregate(values, step.cast(weight), features.entries, step.dtype)
    return step.product(step.activate(step.cast(features), dropout=dropout), weight)
