"""Turning each edge's distance into the start of the position path."""

import math

import torch
from torch import Tensor, nn

from graphpae.kernels import ops
from graphpae.kernels.backend import on_host
from graphpae.kernels.batch import Batch
from graphpae.kernels.reference import Activation
from graphpae.nn.step import Step

GAUSSIANS = 128
_GRID = 4096
_NARROW = 32  # outputs; reading a wider table is no quicker than the MLP
_CHUNK, _GPU_CHUNK = 1 << 13, 1 << 19


class DistanceEncoding(nn.Module):
    """An MLP of learnt Gaussians of the distance."""

    def __init__(self, span: float, outputs: int) -> None:
        super().__init__()
        self.means = nn.Parameter(torch.rand(GAUSSIANS) * span)
        self.widths = nn.Parameter(torch.rand(GAUSSIANS) * span)
        self.first, self.last = nn.Linear(GAUSSIANS, GAUSSIANS), nn.Linear(GAUSSIANS, outputs)

    def forward(self, batch: Batch, step: Step) -> Tensor:
        """Return [E, outputs]. Inference is exact; training on many edges reads a table."""
        distances = batch.distances
        if step.rng is None or len(distances) <= 2 * _GRID or self.last.out_features > _NARROW:
            chunks = distances.split(_CHUNK if on_host(distances) else _GPU_CHUNK)
            return torch.cat([self._encode(chunk, step) for chunk in chunks])
        # Most distances are short, so the grid is even in their square root. Rounding its reach up
        # to a power of two lets the clean and the noisy pass share one table.
        longest = distances.max()
        reach = 2.0 ** (math.frexp(longest)[1] if on_host(longest) else longest.frexp().exponent)
        table = step.once(DistanceEncoding._table, self, reach, step)
        return ops.interpolate(table, (distances / reach).sqrt_().mul_(_GRID - 1))

    def _table(self, reach: float | Tensor, step: Step) -> Tensor:
        return self._encode(
            torch.linspace(0, 1, _GRID, device=self.means.device).square() * reach, step
        ).float()

    def _encode(self, distances: Tensor, step: Step) -> Tensor:
        bumps = ops.gaussians(distances, self.means, self.widths.abs() + 1e-5, step.dtype)
        hidden = step.activate(step.linear(bumps, self.first.weight), Activation.GELU, self.first.bias)
        return step.linear(hidden, self.last.weight, self.last.bias)
