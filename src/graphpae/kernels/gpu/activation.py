"""Bias, activation and dropout in one pass over memory."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels.dropout import DropoutMask
from graphpae.kernels.gpu import tiles
from graphpae.kernels.gpu.tiles import kernel, read
from graphpae.kernels.reference import Activation


@triton.jit
def density(x: tl.tensor) -> tl.tensor:
    return 0.3989422804014327 * tl.exp(-0.5 * x * x)


@triton.jit
def gelu(x: tl.tensor) -> tl.tuple:
    """Return GELU and its slope."""
    below = 0.5 + 0.5 * tl.erf(0.7071067811865476 * x)
    return x * below, below + x * density(x)


@kernel
def _activate(
    states: tl.tensor,
    bias: tl.tensor,
    pool: tl.tensor,
    starts: tl.tensor,
    gradient: tl.tensor,
    out: tl.tensor,
    count: tl.tensor,
    KIND: tl.constexpr,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """Given the `gradient` of the result, write that of the states instead."""
    row, column = tiles.own_rows(ROWS), tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    exists = (row < count) & (column < WIDTH)
    x = read(states, row, (column, exists, WIDTH))
    if bias is not None:
        x += tl.load(bias + column, column < WIDTH).to(tl.float32)
    # A NaN passes through, so that a diverged run is noticed.
    if KIND == "RELU":
        value, slope = tl.where(x < 0, 0.0, x), tl.where(x > 0, 1.0, 0.0)
    elif KIND == "ELU":
        slope = tl.exp(tl.where(x > 0, 0.0, x))
        value = tl.where(x > 0, x, slope - 1)
    elif KIND == "GELU":
        value, slope = gelu(x)
    else:
        value, slope = x, 1.0
    if gradient is not None:
        value = slope * read(gradient, row, (column, exists, WIDTH))
    if pool is not None:
        value *= tl.load(pool + tl.load(starts + row, row < count, 0) + column, exists)
    tl.store(out + row * WIDTH + column, value, exists)


def _run(
    states: Tensor, bias: Tensor | None, kind: Activation, mask: DropoutMask | None, gradient: Tensor | None
) -> Tensor:
    out, (count, width) = torch.empty_like(states), states.shape
    rows, columns = tiles.tile_shape(width)
    dropout = (None, None) if mask is None else (mask.pool, mask.starts)
    grid = (triton.cdiv(count, rows), triton.cdiv(width, columns))
    tiles.launch(
        _activate, grid, states, bias, *dropout, gradient, out, count, kind.name, width, rows, columns
    )
    return out


class Activate(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, states: Tensor, bias: Tensor | None, kind: Activation, mask: DropoutMask | None
    ) -> Tensor:
        ctx.save_for_backward(states, bias)
        ctx.kind, ctx.mask = kind, mask
        return _run(states, bias, kind, mask, None)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        states, bias = ctx.saved_tensors
        out = _run(states, bias, ctx.kind, ctx.mask, gradient.contiguous())
        return out, out.sum(0, dtype=torch.float32) if ctx.needs_input_grad[1] else None, None, None
