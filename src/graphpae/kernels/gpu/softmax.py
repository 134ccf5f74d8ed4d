"""Softmax of LeakyReLU over each row's edges."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels import reference
from graphpae.kernels.edges import Edges
from graphpae.kernels.gpu.rows import by_row
from graphpae.kernels.gpu.tiles import each, read

_SLOPE = tl.constexpr(reference.LEAKY_SLOPE)


@triton.jit
def _leaky(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    logits = read(operands[0], edge, tile)
    return tl.where(logits > 0, logits, _SLOPE * logits)


@triton.jit
def _exponential(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    return tl.exp(_leaky(operands, row, edge, tile) - read(operands[1], row, tile))


@triton.jit
def _weight(operands: tl.tuple, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    _, _, totals, targets = operands
    row = tl.load(targets + edge)
    return _exponential(operands, row, edge, tile) / read(totals, row, tile)


@triton.jit
def _product(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    return read(operands[0], edge, tile) * read(operands[1], edge, tile)


@triton.jit
def _of_logit(operands: tl.tuple, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    logits, weights, gradient, means, targets = operands
    centred = read(gradient, edge, tile) - read(means, tl.load(targets + edge), tile)
    return tl.where(read(logits, edge, tile) > 0, 1.0, _SLOPE) * read(weights, edge, tile) * centred


class EdgeSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, edges: Edges) -> Tensor:
        highest = by_row(_leaky, (logits,), edges, logits.shape[1], highest=True)
        totals = by_row(_exponential, (logits, highest), edges, logits.shape[1])
        weights = each(_weight, (logits, highest, totals, edges.targets), logits)
        ctx.save_for_backward(logits, weights)
        ctx.edges = edges
        return weights

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (logits, weights), edges, gradient = ctx.saved_tensors, ctx.edges, gradient.contiguous()
        means = by_row(_product, (weights, gradient), edges, logits.shape[1])
        return each(_of_logit, (logits, weights, gradient, means, edges.targets), logits), None
