"""A whole decoder from a few numbers to one, edge by edge. Its wide hidden layer is never stored."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels import reference
from graphpae.kernels.gpu import tiles
from graphpae.kernels.gpu.activation import gelu
from graphpae.kernels.gpu.tiles import kernel

_EPSILON = tl.constexpr(reference.NORM_EPSILON)
PROGRAMS = 1024  # of the backward pass; each sums its rows' gradients of the layers

# `layers` stacks the weight's rows, the bias and the readout.


@triton.jit
def _layer(layers: tl.tensor, index: tl.tensor, column: tl.tensor, WIDTH: tl.constexpr) -> tl.tensor:
    return tl.load(layers + index * WIDTH + column, column < WIDTH, 0.0)


@triton.jit
def _hidden(
    inputs: tl.tensor,
    layers: tl.tensor,
    row: tl.tensor,
    column: tl.tensor,
    count: tl.tensor,
    INPUTS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> tl.tuple:
    """Return the normalised hidden layer, and the slope of GELU over the layer's spread."""
    sums = _layer(layers, INPUTS, column, WIDTH)
    for k in tl.static_range(INPUTS):
        sums = sums + tl.load(inputs + row * INPUTS + k, row < count, 0.0) * _layer(layers, k, column, WIDTH)
    value, slope = gelu(sums)
    centred = tl.where(column < WIDTH, value - tl.sum(value, 1)[:, None] / WIDTH, 0.0)
    scale = 1 / tl.sqrt(tl.sum(centred * centred, 1)[:, None] / WIDTH + _EPSILON)
    return centred * scale, slope * scale


@kernel
def _forward(
    inputs: tl.tensor,
    layers: tl.tensor,
    out: tl.tensor,
    count: tl.tensor,
    INPUTS: tl.constexpr,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    row, column = tiles.own_rows(ROWS), tl.arange(0, COLUMNS)[None, :]
    normed, _ = _hidden(inputs, layers, row, column, count, INPUTS, WIDTH)
    tl.store(out + row, tl.sum(normed * _layer(layers, INPUTS + 1, column, WIDTH), 1)[:, None], row < count)


@kernel
def _backward(
    inputs: tl.tensor,
    layers: tl.tensor,
    gradient: tl.tensor,
    of_inputs: tl.tensor,
    of_layers: tl.tensor,
    count: tl.tensor,
    INPUTS: tl.constexpr,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    LAYERS: tl.constexpr,
) -> None:
    column, index = tl.arange(0, COLUMNS)[None, :], tl.arange(0, LAYERS)[:, None]
    readout = _layer(layers, INPUTS + 1, column, WIDTH)
    sums = tl.full((LAYERS, COLUMNS), 0.0, tl.float32)
    first = tl.program_id(0).to(tl.int64) * ROWS
    while first < count:
        row = first + tl.arange(0, ROWS)[:, None]
        normed, slope = _hidden(inputs, layers, row, column, count, INPUTS, WIDTH)
        along = tl.load(gradient + row, row < count, 0.0)
        shrunk = readout - (tl.sum(readout) + normed * tl.sum(normed * readout, 1)[:, None]) / WIDTH
        change = along * slope * shrunk
        sums += tl.where(index == INPUTS, tl.sum(change, 0)[None, :], 0.0)
        sums += tl.where(index == INPUTS + 1, tl.sum(along * normed, 0)[None, :], 0.0)
        for k in tl.static_range(INPUTS):
            own = tl.load(inputs + row * INPUTS + k, row < count, 0.0)
            sums += tl.where(index == k, tl.sum(own * change, 0)[None, :], 0.0)
            of_own = tl.sum(change * _layer(layers, k, column, WIDTH), 1)[:, None]
            tl.store(of_inputs + row * INPUTS + k, of_own, row < count)
        first += tl.num_programs(0) * ROWS
    cell = (tl.program_id(0) * (INPUTS + 2) + index) * WIDTH + column
    tl.store(of_layers + cell, sums, (index < INPUTS + 2) & (column < WIDTH))


def _form(inputs: Tensor, layers: Tensor) -> tuple[int, tuple[int, ...]]:
    """The number of tiles, and the sizes that both kernels take."""
    (count, few), width = inputs.shape, layers.shape[1]
    columns = triton.next_power_of_2(width)
    rows = max(tiles.TILE // columns, 1)
    return triton.cdiv(count, rows), (count, few, width, rows, columns)


class NormedReadout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, readout: Tensor) -> Tensor:
        layers, out = torch.cat([weight, bias[None], readout[None]]), inputs.new_empty(len(inputs))
        ctx.save_for_backward(inputs, layers)
        blocks, sizes = _form(inputs, layers)
        tiles.launch(_forward, (blocks,), inputs, layers, out, *sizes)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, layers = ctx.saved_tensors
        blocks, sizes = _form(inputs, layers)
        of_inputs, of_layers = (
            torch.empty_like(inputs),
            layers.new_empty(min(blocks, PROGRAMS), *layers.shape),
        )
        operands = (inputs, layers, gradient.contiguous(), of_inputs, of_layers)
        tiles.launch(_backward, (len(of_layers),), *operands, *sizes, triton.next_power_of_2(len(layers)))
        sums = of_layers.sum(0)
        return of_inputs, sums[:-2], sums[-2], sums[-1]
