"""Bias, activation and dropout in one pass over memory."""

from typing import Any

import torch
from numpy import ndarray
from torch import Tensor

from graphpae.kernels.cpu.lanes import LANES, if_positive, load, maximum, store
from graphpae.kernels.cpu.launch import inlined, kernel, launch, parts_for, share
from graphpae.kernels.cpu.maths import exp, gelu
from graphpae.kernels.dropout import DropoutMask
from graphpae.kernels.reference import Activation

_RELU, _ELU, _GELU = int(Activation.RELU), int(Activation.ELU), int(Activation.GELU)
_KEEP_ALL = DropoutMask(torch.empty(1, 0), torch.empty(0, dtype=torch.int64))


@inlined
def _value_and_slope(x: Any, kind: int) -> Any:
    if kind == _RELU:
        return maximum(x, 0.0), if_positive(x, 1.0, 0.0)
    if kind == _ELU:
        slope = exp(if_positive(x, 0.0, x))
        return if_positive(x, x, slope - 1.0), slope
    if kind == _GELU:
        return gelu(x)
    return x, if_positive(x, 1.0, 1.0)


@kernel
def _forward(
    part: int,
    parts: int,
    states: ndarray,
    bias: ndarray,
    kind: int,
    pool: ndarray,
    starts: ndarray,
    out: ndarray,
) -> None:
    for row in share(part, parts, len(states)):
        for column in range(0, states.shape[1], LANES):
            value, _ = _value_and_slope(load(states, row, column) + load(bias, 0, column), kind)
            if len(starts):
                value *= load(pool, 0, starts[row] + column)
            store(out, row, column, value)


@kernel
def _backward(
    part: int,
    parts: int,
    states: ndarray,
    bias: ndarray,
    kind: int,
    pool: ndarray,
    starts: ndarray,
    gradient: ndarray,
    out: ndarray,
    of_bias: ndarray,
) -> None:
    for row in share(part, parts, len(states)):
        for column in range(0, states.shape[1], LANES):
            _, slope = _value_and_slope(load(states, row, column) + load(bias, 0, column), kind)
            slope *= load(gradient, row, column)
            if len(starts):
                slope *= load(pool, 0, starts[row] + column)
            store(out, row, column, slope)
            if len(of_bias):
                store(of_bias, 2 * part, column, load(of_bias, 2 * part, column) + slope)


class Activate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, bias: Tensor | None, kind: int, mask: DropoutMask | None) -> Tensor:
        mask = mask or _KEEP_ALL
        ctx.save_for_backward(states, torch.zeros(1, states.shape[1]) if bias is None else bias[None])
        ctx.settings = (int(kind), mask.pool, mask.starts)
        out = torch.empty_like(states)
        launch(_forward, parts_for(out.numel()), *ctx.to_save, *ctx.settings, out)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        states, bias = ctx.saved_tensors
        out, parts = torch.empty_like(states), parts_for(states.numel())
        # Spare rows keep the threads off each other's cache lines.
        of_bias = torch.zeros(2 * parts * ctx.needs_input_grad[1], states.shape[1])
        launch(_backward, parts, states, bias, *ctx.settings, gradient.contiguous(), out, of_bias)
        return out, of_bias.sum(0) if ctx.needs_input_grad[1] else None, None, None
