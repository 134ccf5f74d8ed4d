"""Softmax over each row's edges, with the heads as lanes."""

from typing import Any

import torch
from numpy import ndarray
from torch import Tensor

from graphpae.kernels.cpu.lanes import LANES, if_positive, load, maximum, store, zeros
from graphpae.kernels.cpu.launch import inlined, kernel, launch, parts_for, share_by_edges
from graphpae.kernels.cpu.maths import exp
from graphpae.kernels.edges import Edges
from graphpae.kernels.reference import LEAKY_SLOPE


@inlined
def _leaky(logits: Any) -> Any:
    return maximum(logits, LEAKY_SLOPE * logits)


@kernel
def _forward(part: int, parts: int, indptr: ndarray, logits: ndarray, weights: ndarray) -> None:
    for row in share_by_edges(part, parts, indptr):
        edges = range(indptr[row], indptr[row + 1])
        for column in range(0, logits.shape[1], LANES):
            highest = zeros(logits) - 1e30
            for edge in edges:
                highest = maximum(load(logits, edge, column), highest)
            highest = _leaky(highest)
            sums = zeros(logits)
            for edge in edges:
                weight = exp(_leaky(load(logits, edge, column)) - highest)
                store(weights, edge, column, weight)
                sums += weight
            scale = 1.0 / sums
            for edge in edges:
                store(weights, edge, column, load(weights, edge, column) * scale)


@kernel
def _backward(
    part: int, parts: int, indptr: ndarray, logits: ndarray, weights: ndarray, gradient: ndarray, out: ndarray
) -> None:
    for row in share_by_edges(part, parts, indptr):
        edges = range(indptr[row], indptr[row + 1])
        for column in range(0, logits.shape[1], LANES):
            mean = zeros(logits)
            for edge in edges:
                mean += load(weights, edge, column) * load(gradient, edge, column)
            for edge in edges:
                slope = if_positive(load(logits, edge, column), 1.0, LEAKY_SLOPE)
                store(
                    out,
                    edge,
                    column,
                    slope * load(weights, edge, column) * (load(gradient, edge, column) - mean),
                )


class EdgeSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, edges: Edges) -> Tensor:
        weights = torch.empty_like(logits)
        launch(_forward, parts_for(len(edges) * LANES), edges.indptr, logits, weights)
        ctx.save_for_backward(logits, weights)
        ctx.edges = edges
        return weights

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        out = torch.empty(gradient.shape)
        parts = parts_for(len(out) * LANES)
        launch(_backward, parts, ctx.edges.indptr, *ctx.saved_tensors, gradient.contiguous(), out)
        return out, None
