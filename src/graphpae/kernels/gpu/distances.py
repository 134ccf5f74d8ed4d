"""Distances along edges: moving them, and the two halves of their encoding."""

from typing import Any

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels.edges import Edges, grouped
from graphpae.kernels.gpu.activation import density
from graphpae.kernels.gpu.aggregation import sum_of_sources
from graphpae.kernels.gpu.tiles import across, each, read


@triton.jit
def _change_of_square(operands: tl.tuple, edge: tl.tensor, tile: tl.tuple) -> tl.tensor:
    positions, offsets, sources, targets = operands
    source, target = tl.load(sources + edge), tl.load(targets + edge)
    apart = read(positions, target, tile) - read(positions, source, tile)
    moved = read(offsets, target, tile) - read(offsets, source, tile)
    return moved * (2 * apart + moved)


def moved_distances(distances: Tensor, positions: Tensor, offsets: Tensor, edges: Edges) -> Tensor:
    operands = (positions, offsets, edges.sources, edges.targets)
    changes = across(_change_of_square, operands, len(edges), positions.shape[1])[:, 0]
    return changes.addcmul_(distances, distances).clamp_min_(0).sqrt_()


@triton.jit
def _standardised(operands: tl.tuple, row: tl.tensor, tile: tl.tuple) -> tl.tuple:
    """For operands that begin with the points, the means and the widths. Also returns 1 / width."""
    inverse = 1 / tl.load(operands[2] + tile[0], tile[0] < tile[2], 1.0)
    return (
        tl.load(operands[0] + row) - tl.load(operands[1] + tile[0], tile[0] < tile[2], 0.0)
    ) * inverse, inverse


@triton.jit
def _bump(operands: tl.tuple, row: tl.tensor, tile: tl.tuple) -> tl.tensor:
    z, inverse = _standardised(operands, row, tile)
    return density(z) * inverse


@triton.jit
def _of_mean(operands: tl.tuple, row: tl.tensor, tile: tl.tuple) -> tl.tensor:
    z, inverse = _standardised(operands, row, tile)
    return read(operands[3], row, tile) * density(z) * z * inverse * inverse


@triton.jit
def _of_width(operands: tl.tuple, row: tl.tensor, tile: tl.tuple) -> tl.tensor:
    z, inverse = _standardised(operands, row, tile)
    return read(operands[3], row, tile) * density(z) * (z * z - 1) * inverse * inverse


class Gaussians(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, points: Tensor, means: Tensor, widths: Tensor, dtype: torch.dtype) -> Tensor:
        ctx.save_for_backward(points, means, widths)
        return each(_bump, (points, means, widths), means.expand(len(points), -1), dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        operands = (*ctx.saved_tensors, gradient.contiguous())
        return (
            None,
            *(each(term, operands, gradient, torch.float32).sum(0) for term in (_of_mean, _of_width)),
            None,
        )


def _intervals(places: Tensor, rows: int) -> tuple[Tensor, Tensor]:
    """The row below each place, [E], and how far above it the place lies, [E, 1]."""
    lower = places.long().clamp_(0, rows - 2)
    return lower, (places - lower)[:, None]


class Interpolate(torch.autograd.Function):
    """Torch would add a row's gradients one after another, and most edges share a few rows."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, places: Tensor) -> Tensor:
        ctx.save_for_backward(places)
        ctx.rows = len(table)
        lower, above = _intervals(places, len(table))
        return torch.lerp(table[lower], table[1:][lower], above)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        lower, above = _intervals(ctx.saved_tensors[0], ctx.rows)
        readers = Edges(*grouped(lower, ctx.rows - 1), len(lower))
        shares = torch.cat([gradient * (1 - above), gradient * above], dim=1)
        of_lower, of_upper = sum_of_sources(shares.contiguous(), readers, gradient.dtype).chunk(2, dim=1)
        return F.pad(of_lower, (0, 0, 0, 1)) + F.pad(of_upper, (0, 0, 1, 0)), None
