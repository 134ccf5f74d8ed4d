"""A whole decoder from a few numbers to one, edge by edge. Its wide hidden layer is never stored."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphpae.kernels.cpu.lanes import LANES, load, store, total, zeros
from graphpae.kernels.cpu.launch import inlined, kernel, launch, parts_for, share
from graphpae.kernels.cpu.maths import gelu
from graphpae.kernels.reference import NORM_EPSILON

# `layers` stacks the weight's rows, the bias and the centred readout. Centring it takes LayerNorm's
# mean out of the dot product.


@inlined
def _hidden(inputs: np.ndarray, row: int, layers: np.ndarray, column: int) -> Any:
    count = inputs.shape[1]
    sums = load(layers, count, column)
    for k in range(count):
        sums += inputs[row, k] * load(layers, k, column)
    return gelu(sums)


@kernel
def _forward(
    part: int, parts: int, inputs: np.ndarray, layers: np.ndarray, out: np.ndarray, moments: np.ndarray
) -> None:
    width = layers.shape[1]
    for row in share(part, parts, len(inputs)):
        sums, squares, product = zeros(layers), zeros(layers), zeros(layers)
        for column in range(0, width, LANES):
            value, _ = _hidden(inputs, row, layers, column)
            sums += value
            squares += value * value
            product += value * load(layers, len(layers) - 1, column)
        mean = total(sums) / width
        scale = 1 / math.sqrt(max(total(squares) / width - mean * mean, 0.0) + NORM_EPSILON)
        out[row] = total(product) * scale
        moments[row, 0], moments[row, 1] = mean, scale


@kernel
def _backward(
    part: int,
    parts: int,
    inputs: np.ndarray,
    layers: np.ndarray,
    out: np.ndarray,
    moments: np.ndarray,
    gradient: np.ndarray,
    of_inputs: np.ndarray,
    of_layers: np.ndarray,
) -> None:
    count, sums = inputs.shape[1], of_layers[part]
    for row in share(part, parts, len(inputs)):
        mean, scale = moments[row, 0], moments[row, 1]
        along = gradient[row] * scale
        shrink = out[row] * scale / layers.shape[1]
        for column in range(0, layers.shape[1], LANES):
            value, slope = _hidden(inputs, row, layers, column)
            change = along * slope * (load(layers, count + 1, column) - shrink * (value - mean))
            store(sums, count, column, load(sums, count, column) + change)
            store(sums, count + 1, column, load(sums, count + 1, column) + along * value)
            for k in range(count):
                store(sums, k, column, load(sums, k, column) + inputs[row, k] * change)
                of_inputs[row, k] += total(change * load(layers, k, column))


class NormedReadout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, readout: Tensor) -> Tensor:
        layers = torch.cat([weight, bias[None], (readout - readout.mean())[None]])
        out, moments = torch.empty(len(inputs)), torch.empty(len(inputs), 2)
        launch(_forward, parts_for(len(inputs) * len(bias)), inputs, layers, out, moments)
        ctx.save_for_backward(inputs, layers, out, moments)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, layers, *_ = saved = ctx.saved_tensors
        parts = parts_for(len(inputs) * layers.shape[1])
        of_inputs, of_layers = torch.zeros_like(inputs), torch.zeros(parts, *layers.shape)
        launch(_backward, parts, *saved, gradient.contiguous(), of_inputs, of_layers)
        sums = of_layers.sum(0)
        return of_inputs, sums[:-2], sums[-2], sums[-1] - sums[-1].mean()
