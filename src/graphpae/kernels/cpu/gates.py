"""The gated average of GatedGCN. The gates are recomputed in the backward pass, not stored."""

from typing import Any

import torch
from numpy import ndarray
from torch import Tensor

from graphpae.kernels.cpu.aggregation import sum_by_source
from graphpae.kernels.cpu.lanes import LANES, load, store, zeros
from graphpae.kernels.cpu.launch import kernel, launch, parts_for, share_by_edges
from graphpae.kernels.cpu.maths import sigmoid
from graphpae.kernels.edges import Edges
from graphpae.kernels.reference import GATE_EPSILON


@kernel
def _forward(
    part: int,
    parts: int,
    indptr: ndarray,
    sources: ndarray,
    logits: ndarray,
    values: ndarray,
    means: ndarray,
    scales: ndarray,
) -> None:
    for row in share_by_edges(part, parts, indptr):
        for column in range(0, values.shape[1], LANES):
            sums, gates = zeros(values), zeros(values)
            for edge in range(indptr[row], indptr[row + 1]):
                gate = sigmoid(load(logits, edge, column))
                sums += gate * load(values, sources[edge], column)
                gates += gate
            scale = 1.0 / (gates + GATE_EPSILON)
            store(scales, row, column, scale)
            store(means, row, column, sums * scale)


@kernel
def _backward(
    part: int,
    parts: int,
    indptr: ndarray,
    sources: ndarray,
    logits: ndarray,
    values: ndarray,
    means: ndarray,
    scales: ndarray,
    gradient: ndarray,
    of_logits: ndarray,
    of_messages: ndarray,
) -> None:
    for row in share_by_edges(part, parts, indptr):
        for column in range(0, values.shape[1], LANES):
            scaled = load(gradient, row, column) * load(scales, row, column)
            mean = load(means, row, column)
            for edge in range(indptr[row], indptr[row + 1]):
                gate = sigmoid(load(logits, edge, column))
                message = scaled * gate
                store(of_messages, edge, column, message)
                store(
                    of_logits,
                    edge,
                    column,
                    message * (1.0 - gate) * (load(values, sources[edge], column) - mean),
                )


class GatedMean(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, values: Tensor, edges: Edges) -> Tensor:
        means, scales = (values.new_empty(edges.row_count, values.shape[1]) for _ in range(2))
        launch(
            _forward, parts_for(logits.numel()), edges.indptr, edges.sources, logits, values, means, scales
        )
        ctx.save_for_backward(logits, values, means, scales)
        ctx.edges = edges
        return means

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        edges, saved = ctx.edges, ctx.saved_tensors
        of_logits, of_messages = torch.empty_like(saved[0]), torch.empty_like(saved[0])
        operands = (*saved, gradient.contiguous(), of_logits, of_messages)
        launch(_backward, parts_for(of_logits.numel()), edges.indptr, edges.sources, *operands)
        return of_logits, sum_by_source(of_messages, edges, gradient.dtype), None
