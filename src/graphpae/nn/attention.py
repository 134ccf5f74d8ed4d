"""The dual-path encoder in its graph attention form."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import torch
from torch import Tensor, nn

from graphpae.config.settings import EncoderConfig
from graphpae.kernels import ops
from graphpae.kernels.backend import on_host
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import Edges
from graphpae.kernels.reference import Activation
from graphpae.nn.chunks import Chunks
from graphpae.nn.corruptions import NodeMask
from graphpae.nn.encoder import Encoder, Shape
from graphpae.nn.inputs import project_masked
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
        """Add this layer's attention terms to the position path."""
        return ops.edge_sum(path, *self.terms(states, projected, step), edges)

    def terms(self, states: Tensor, projected: bool, step: Step) -> tuple[Tensor, Tensor]:
        """Each node's term as a source and as a target, [N, H]. They need no projection of the states."""
        scorer = step.once(AttentionLayer.scorer, self, step)
        if not projected:
            scorer = step.once(torch.mm, step.cast(self.weight), scorer)
        of_source, of_target = step.product(states, scorer).float().chunk(2, dim=1)
        return of_source.contiguous(), of_target.contiguous()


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
        if step.steady and step.rng is None and mask is None and rows is None and not torch.is_grad_enabled():
            return self._in_chunks(batch, step)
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
        states = project_masked(batch, self.layers[0].weight, self.token, step, self.config.dropout, mask)
        return states if self.dual_path else states + step.linear(batch.positions, self.position_input.weight)

    def _in_chunks(self, batch: Batch, step: Step) -> list[Tensor]:
        """Inference layer by layer. Beside the outputs it holds only the path and one head's product."""
        chunks = Chunks(batch.edges)
        parts = (
            replace(batch, edges=own.edges, distances=batch.distances[own.entries]) for own in chunks.own
        )
        paths = [self._position_path(part, step).float() for part in parts]
        # A step of its own, so that this product is not kept.
        states = self._first_product(batch, Step(step.dtype, steady=True), None)
        outputs: list[Tensor] = []
        for layer in self.layers:
            of_source, of_target = layer.terms(states, not outputs, step)
            for index, own in enumerate(chunks.own):
                paths[index] = ops.edge_sum(paths[index], of_source, of_target[own.rows], own.edges)
            kind = Activation.NONE if layer is self.layers[-1] else Activation.ELU
            out, width = states.new_empty(len(states), len(layer.bias)), len(layer.bias) // layer.heads
            for head in range(layer.heads):
                columns = slice(head * width, (head + 1) * width)
                values = (
                    step.linear(states, layer.weight.T[columns])
                    if outputs
                    else states[:, columns].contiguous()
                )
                for own, path in zip(chunks.own, paths, strict=True):
                    weights = ops.edge_softmax(path[:, head, None], own.edges)
                    sums = ops.aggregate(weights, values, own.edges, step.dtype)
                    out[own.rows, columns] = step.activate(sums, kind, layer.bias[columns])
                del values
            chunks.exchange(states := out)
            outputs.append(states)
        return outputs
