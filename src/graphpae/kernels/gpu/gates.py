"""The gated average of GatedGCN. Neither the gates nor the messages are stored."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels import reference
from graphpae.kernels.edges import Edges
from graphpae.kernels.gpu.rows import by_row
from graphpae.kernels.gpu.tiles import each, read

_EPSILON = tl.constexpr(reference.GATE_EPSILON)


@triton.jit
def _gate(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    return 1 / (1 + tl.exp(-read(operands[0], edge, tile)))


@triton.jit
def _share(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    """For operands that begin with the logits and each row's total of gates."""
    return _gate(operands, row, edge, tile) / (read(operands[1], row, tile) + _EPSILON)


@triton.jit
def _message(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    _, _, values, sources = operands
    return _share(operands, row, edge, tile) * read(values, tl.load(sources + edge), tile)


@triton.jit
def _returned_message(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    _, _, gradient, targets, order = operands
    target = tl.load(targets + edge)
    return _share(operands, target, tl.load(order + edge), tile) * read(gradient, target, tile)


@triton.jit
def _of_logit(operands: tl.tuple, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    _, _, values, means, gradient, sources, targets = operands
    row = tl.load(targets + edge)
    slope = _share(operands, row, edge, tile) * (1 - _gate(operands, row, edge, tile))
    return (
        slope
        * read(gradient, row, tile)
        * (read(values, tl.load(sources + edge), tile) - read(means, row, tile))
    )


class GatedMean(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, values: Tensor, edges: Edges) -> Tensor:
        totals = by_row(_gate, (logits,), edges, values.shape[1])
        # Kept in float32, as the gradient subtracts them from values that may be nearly the same.
        means = by_row(_message, (logits, totals, values, edges.sources), edges, values.shape[1])
        ctx.save_for_backward(logits, totals, values, means)
        ctx.edges = edges
        return means.to(values.dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        logits, totals, values, means = ctx.saved_tensors
        edges, (flipped, order), gradient = ctx.edges, ctx.edges.reversed, gradient.contiguous()
        of_logits = each(
            _of_logit, (logits, totals, values, means, gradient, edges.sources, edges.targets), logits
        )
        operands = (logits, totals, gradient, flipped.sources, order)
        return of_logits, by_row(_returned_message, operands, flipped, values.shape[1], values.dtype), None
