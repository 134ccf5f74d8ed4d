"""Moving rows along edges, with no tensor of messages.

Each thread owns whole output rows, so sums need no atomics and do not depend on the thread count.
"""

from typing import Any

import torch
from numpy import ndarray, uint64
from torch import Tensor

from graphpae.kernels.cpu.lanes import LANES, load, store, total, zeros
from graphpae.kernels.cpu.launch import kernel, launch, parts_for, share, share_by_edges
from graphpae.kernels.edges import Edges


@kernel
def _gather(
    part: int, parts: int, indptr: ndarray, sources: ndarray, weights: ndarray, values: ndarray, out: ndarray
) -> None:
    heads = weights.shape[1]
    for row in share_by_edges(part, parts, indptr):
        for head in range(heads):
            for column in range(0, values.shape[1], LANES):
                sums = zeros(values)
                # Unsigned, so that Numba does not test each index for being negative.
                for edge in range(uint64(indptr[row]), uint64(indptr[row + 1])):
                    sums += weights[edge, uint64(head)] * load(values, sources[edge] * heads + head, column)
                store(out, row * heads + head, column, sums)


@kernel
def _dots(
    part: int, parts: int, indptr: ndarray, sources: ndarray, rows: ndarray, values: ndarray, out: ndarray
) -> None:
    heads = out.shape[1]
    for row in share_by_edges(part, parts, indptr):
        for edge in range(indptr[row], indptr[row + 1]):
            for head in range(heads):
                sums = zeros(values)
                for column in range(0, values.shape[1], LANES):
                    own = load(rows, row * heads + head, column)
                    sums += own * load(values, sources[edge] * heads + head, column)
                out[edge, head] = total(sums)


@kernel
def _add_ends(
    part: int,
    parts: int,
    indptr: ndarray,
    sources: ndarray,
    base: ndarray,
    of_source: ndarray,
    of_target: ndarray,
    out: ndarray,
) -> None:
    for row in share_by_edges(part, parts, indptr):
        for column in range(0, base.shape[1], LANES):
            own = load(of_target, row, column)
            for edge in range(indptr[row], indptr[row + 1]):
                store(
                    out, edge, column, load(base, edge, column) + load(of_source, sources[edge], column) + own
                )


@kernel
def _pick(part: int, parts: int, order: ndarray, values: ndarray, out: ndarray) -> None:
    for row in share(part, parts, len(order)):
        for column in range(values.shape[1]):
            out[row, column] = values[order[row], column]


def _reordered(values: Tensor, order: Tensor) -> Tensor:
    out = torch.empty_like(values)
    launch(_pick, parts_for(values.numel()), order, values, out)
    return out


def _by_head(states: Tensor, heads: int) -> Tensor:
    return states.view(len(states) * heads, states.shape[1] // heads)


def _weighted_sums(indptr: Tensor, sources: Tensor, weights: Tensor, values: Tensor, dtype: Any) -> Tensor:
    heads = weights.shape[1]
    out = torch.empty(len(indptr) - 1, values.shape[1], dtype=dtype)
    parts = parts_for(len(sources) * values.shape[1] + out.numel())
    launch(_gather, parts, indptr, sources, weights, _by_head(values, heads), _by_head(out, heads))
    return out


def sum_by_source(per_edge: Tensor, edges: Edges, dtype: torch.dtype) -> Tensor:
    flipped, order = edges.reversed
    return _weighted_sums(flipped.indptr, order, torch.ones(len(edges), 1), per_edge, dtype)


class Aggregate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, edges: Edges, dtype: torch.dtype) -> Tensor:
        ctx.save_for_backward(weights, values)
        ctx.edges = edges
        return _weighted_sums(edges.indptr, edges.sources, weights, values, dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weights, values = ctx.saved_tensors
        edges, gradient, heads = ctx.edges, gradient.contiguous(), weights.shape[1]
        of_weights = of_values = None
        if ctx.needs_input_grad[0]:
            of_weights = torch.empty_like(weights)
            operands = (_by_head(gradient, heads), _by_head(values, heads), of_weights)
            launch(_dots, parts_for(len(edges) * values.shape[1]), edges.indptr, edges.sources, *operands)
        if ctx.needs_input_grad[1]:
            flipped, order = edges.reversed
            weights = _reordered(weights, order)
            of_values = _weighted_sums(flipped.indptr, flipped.sources, weights, gradient, values.dtype)
        return of_weights, of_values, None, None


class EdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, base: Tensor, of_source: Tensor, of_target: Tensor, edges: Edges) -> Tensor:
        ctx.edges, ctx.dtype = edges, of_source.dtype
        out = torch.empty_like(base)
        launch(
            _add_ends, parts_for(out.numel()), edges.indptr, edges.sources, base, of_source, of_target, out
        )
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        edges, gradient = ctx.edges, gradient.contiguous()
        every_edge = (torch.arange(len(edges)), torch.ones(len(edges), 1))
        of_target = _weighted_sums(edges.indptr, *every_edge, gradient, ctx.dtype)
        return gradient, sum_by_source(gradient, edges, ctx.dtype), of_target, None
