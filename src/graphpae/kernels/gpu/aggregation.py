"""Moving rows along edges, with no tensor of messages."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels.edges import Edges
from graphpae.kernels.gpu.rows import by_row, read_head, stored
from graphpae.kernels.gpu.tiles import across, each, read


@triton.jit
def _message(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    weights, values, sources = operands
    return read_head(weights, edge, tile) * read(values, tl.load(sources + edge), tile)


@triton.jit
def _returned_message(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    weights, gradient, targets, order = operands
    return read_head(weights, tl.load(order + edge), tile) * read(gradient, tl.load(targets + edge), tile)


@triton.jit
def _product_of_ends(operands: tl.tuple, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    of_source, of_target, sources, targets = operands
    return read(of_source, tl.load(sources + edge), tile) * read(of_target, tl.load(targets + edge), tile)


@triton.jit
def _sum_with_ends(operands: tl.tuple, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    base, of_source, of_target, sources, targets = operands
    total = read(base, edge, tile) + read(of_source, tl.load(sources + edge), tile)
    return total + read(of_target, tl.load(targets + edge), tile)


@triton.jit
def _reordered(operands: tl.tuple, row: tl.tensor, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    values, order = operands
    return read(values, tl.load(order + edge), tile)


def sum_of_sources(values: Tensor, edges: Edges, dtype: torch.dtype) -> Tensor:
    return by_row(_reordered, (values, edges.sources), edges, values.shape[1], dtype)


class Aggregate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, edges: Edges, dtype: torch.dtype) -> Tensor:
        ctx.save_for_backward(weights, values)
        ctx.edges = edges
        return by_row(
            _message, (weights, values, edges.sources), edges, values.shape[1], dtype, weights.shape[1]
        )

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (weights, values), edges, gradient = ctx.saved_tensors, ctx.edges, gradient.contiguous()
        heads, width = weights.shape[1], values.shape[1]
        of_weights = of_values = None
        if ctx.needs_input_grad[0]:
            operands = (values, gradient, edges.sources, edges.targets)
            of_weights = across(_product_of_ends, operands, len(edges), width, heads)
        if ctx.needs_input_grad[1]:
            flipped, order = edges.reversed
            operands = (weights, gradient, flipped.sources, order)
            of_values = by_row(_returned_message, operands, flipped, width, values.dtype, heads)
        return of_weights, of_values, None, None


class EdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, base: Tensor, of_source: Tensor, of_target: Tensor, edges: Edges) -> Tensor:
        ctx.edges, ctx.dtype = edges, of_source.dtype
        return each(_sum_with_ends, (base, of_source, of_target, edges.sources, edges.targets), base)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        gradient, (flipped, order) = gradient.contiguous(), ctx.edges.reversed
        of_source = by_row(_reordered, (gradient, order), flipped, gradient.shape[1], ctx.dtype)
        return gradient, of_source, by_row(stored, (gradient,), ctx.edges, gradient.shape[1], ctx.dtype), None
