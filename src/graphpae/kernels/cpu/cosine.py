"""The cosine between rebuilt and true rows."""

import math
from typing import Any

import torch
from numpy import ndarray
from torch import Tensor

from graphpae.kernels.cpu.lanes import LANES, load, store, total, zeros
from graphpae.kernels.cpu.launch import kernel, launch, parts_for, share
from graphpae.kernels.reference import COSINE_EPSILON


@kernel
def _forward(part: int, parts: int, rebuilt: ndarray, target: ndarray, out: ndarray, slopes: ndarray) -> None:
    for row in share(part, parts, len(target)):
        product, own, other = zeros(target), zeros(target), zeros(target)
        for column in range(0, target.shape[1], LANES):
            a, b = load(rebuilt, row, column), load(target, row, column)
            product += a * b
            own += a * a
            other += b * b
        own_square = total(own) + COSINE_EPSILON
        scale = 1 / math.sqrt(own_square * (total(other) + COSINE_EPSILON))
        out[row] = total(product) * scale
        slopes[row, 0], slopes[row, 1] = -out[row] / own_square, scale


@kernel
def _backward(
    part: int, parts: int, rebuilt: ndarray, target: ndarray, slopes: ndarray, out: ndarray
) -> None:
    for row in share(part, parts, len(target)):
        for column in range(0, target.shape[1], LANES):
            along_own = slopes[row, 0] * load(rebuilt, row, column)
            store(out, row, column, along_own + slopes[row, 1] * load(target, row, column))


class RowCosine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rebuilt: Tensor, target: Tensor) -> Tensor:
        out, slopes = torch.empty(len(target)), torch.empty(len(target), 2)
        launch(_forward, parts_for(target.numel()), rebuilt, target, out, slopes)
        ctx.save_for_backward(rebuilt, target, slopes)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rebuilt, target, slopes = ctx.saved_tensors
        out = torch.empty_like(rebuilt)
        launch(_backward, parts_for(out.numel()), rebuilt, target, slopes * gradient[:, None], out)
        return out, None
