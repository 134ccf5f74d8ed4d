"""The cosine between rebuilt and true rows."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from graphpae.kernels.gpu.tiles import across, each, read
from graphpae.kernels.reference import COSINE_EPSILON


@triton.jit
def _product(operands: tl.tuple, row: tl.tensor, tile: tl.tuple) -> tl.tensor:
    return read(operands[0], row, tile) * read(operands[1], row, tile)


@triton.jit
def _mixture(operands: tl.tuple, row: tl.tensor, tile: tl.tuple) -> tl.tensor:
    rebuilt, target, along_own, along_target = operands
    return tl.load(along_own + row) * read(rebuilt, row, tile) + tl.load(along_target + row) * read(
        target, row, tile
    )


class RowCosine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rebuilt: Tensor, target: Tensor) -> Tensor:
        pairs = ((rebuilt, target), (rebuilt, rebuilt), (target, target))
        product, own, other = (across(_product, pair, len(target), target.shape[1])[:, 0] for pair in pairs)
        own = own + COSINE_EPSILON
        scale = (own * (other + COSINE_EPSILON)).rsqrt()
        cosines = product * scale
        ctx.save_for_backward(rebuilt, target, -cosines / own, scale)
        return cosines

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rebuilt, target, along_own, along_target = ctx.saved_tensors
        return each(_mixture, (rebuilt, target, along_own * gradient, along_target * gradient), rebuilt), None
