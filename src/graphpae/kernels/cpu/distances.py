"""Distances along edges: moving them, and the two halves of their encoding."""

import math
from typing import Any

import torch
from numpy import ndarray
from torch import Tensor

from graphpae.kernels.cpu.lanes import LANES, load, store, total, zeros
from graphpae.kernels.cpu.launch import kernel, launch, parts_for, share, share_by_edges
from graphpae.kernels.cpu.maths import exp
from graphpae.kernels.edges import Edges

_PEAK = 1 / math.sqrt(2 * math.pi)


@kernel
def _move(
    part: int,
    parts: int,
    indptr: ndarray,
    sources: ndarray,
    distances: ndarray,
    positions: ndarray,
    offsets: ndarray,
    out: ndarray,
) -> None:
    for row in share_by_edges(part, parts, indptr):
        for edge in range(indptr[row], indptr[row + 1]):
            change = zeros(positions)
            for column in range(0, positions.shape[1], LANES):
                apart = load(positions, row, column) - load(positions, sources[edge], column)
                moved = load(offsets, row, column) - load(offsets, sources[edge], column)
                change += moved * (apart + apart + moved)
            out[edge] = math.sqrt(max(distances[edge] * distances[edge] + total(change), 0.0))


def moved_distances(distances: Tensor, positions: Tensor, offsets: Tensor, edges: Edges) -> Tensor:
    out = torch.empty_like(distances)
    launch(
        _move, parts_for(len(edges) * LANES), edges.indptr, edges.sources, distances, positions, offsets, out
    )
    return out


@kernel
def _bumps(part: int, parts: int, points: ndarray, shapes: ndarray, out: ndarray) -> None:
    for column in range(0, out.shape[1], LANES):
        mean, inverse = load(shapes, 0, column), load(shapes, 1, column)
        for row in share(part, parts, len(points)):
            z = (points[row] - mean) * inverse
            store(out, row, column, _PEAK * inverse * exp(-0.5 * z * z))


@kernel
def _bumps_backward(
    part: int, parts: int, points: ndarray, shapes: ndarray, gradient: ndarray, out: ndarray
) -> None:
    for column in range(0, out.shape[1], LANES):
        mean, inverse = load(shapes, 0, column), load(shapes, 1, column)
        of_mean, of_width = zeros(shapes), zeros(shapes)
        for row in share(part, parts, len(points)):
            z = (points[row] - mean) * inverse
            weighted = load(gradient, row, column) * exp(-0.5 * z * z)
            of_mean += weighted * z
            of_width += weighted * (z * z - 1.0)
        store(out, 2 * part, column, of_mean * _PEAK * inverse * inverse)
        store(out, 2 * part + 1, column, of_width * _PEAK * inverse * inverse)


class Gaussians(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, points: Tensor, means: Tensor, widths: Tensor, dtype: torch.dtype) -> Tensor:
        shapes = torch.stack([means, 1 / widths])
        out = torch.empty(len(points), len(means), dtype=dtype)
        launch(_bumps, parts_for(out.numel()), points, shapes, out)
        ctx.save_for_backward(points, shapes)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        parts = parts_for(gradient.numel())
        out = torch.empty(parts, 2, gradient.shape[1])
        launch(_bumps_backward, parts, *ctx.saved_tensors, gradient.contiguous(), out.flatten(0, 1))
        return None, *out.sum(0), None


@kernel
def _read(part: int, parts: int, table: ndarray, places: ndarray, out: ndarray) -> None:
    for edge in share(part, parts, len(places)):
        lower = max(min(int(places[edge]), len(table) - 2), 0)
        above = places[edge] - lower
        for head in range(table.shape[1]):
            out[edge, head] = table[lower, head] + above * (table[lower + 1, head] - table[lower, head])


@kernel
def _read_backward(part: int, parts: int, places: ndarray, gradient: ndarray, tables: ndarray) -> None:
    for edge in share(part, parts, len(places)):
        lower = max(min(int(places[edge]), tables.shape[1] - 2), 0)
        above = places[edge] - lower
        for head in range(tables.shape[2]):
            tables[part, lower, head] += (1 - above) * gradient[edge, head]
            tables[part, lower + 1, head] += above * gradient[edge, head]


class Interpolate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, places: Tensor) -> Tensor:
        ctx.places, ctx.shape = places, table.shape
        out = torch.empty(len(places), table.shape[1])
        launch(_read, parts_for(out.numel()), table, places, out)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        tables = torch.zeros(parts_for(gradient.numel()), *ctx.shape)
        launch(_read_backward, len(tables), ctx.places, gradient.contiguous(), tables)
        return tables.sum(0), None
