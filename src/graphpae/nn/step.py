"""What the passes of one training or inference step share."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from graphpae.kernels import ops
from graphpae.kernels.dropout import draw_mask
from graphpae.kernels.products import compiles_each_shape, linear
from graphpae.kernels.reference import Activation


@dataclass
class Step:
    """Attributes:
    dtype: Of states and matrix products. Weights stay float32.
    rng: Draws dropout and corruptions; None at inference.
    steady: Every step has the same batch, and so the same shapes.
    progress: The share of the training that is done.
    helper: A second thread, for `aside`.
    """

    dtype: torch.dtype = torch.float32
    rng: torch.Generator | None = None
    steady: bool = False
    progress: float = 0.0
    helper: Executor | None = None
    _known: dict[tuple[Any, ...], tuple[Any, Tensor]] = field(default_factory=dict)

    def once(self, compute: Callable[..., Tensor], *inputs: Any) -> Tensor:
        """Call a function at most once on the same objects in this step."""
        key = (compute, *(value if isinstance(value, float) else id(value) for value in inputs))
        if key not in self._known:
            self._known[key] = (
                [x for x in inputs if x is not self],
                compute(*inputs),
            )  # held, so no id is reused
        return self._known[key][1]

    def cast(self, weight: Tensor) -> Tensor:
        return self.once(Tensor.to, weight, self.dtype)

    def activate(
        self,
        states: Tensor,
        kind: Activation = Activation.NONE,
        bias: Tensor | None = None,
        dropout: float = 0.0,
    ) -> Tensor:
        mask = draw_mask(states, dropout, self.rng)
        if kind == Activation.NONE and bias is None and mask is None:
            return states
        return ops.activate(states, bias, kind, mask)

    def linear(self, states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        """Apply a weight of shape [outputs, inputs]."""
        cast_bias = None if bias is None else self.cast(bias)
        return self._on_padded(lambda rows: linear(rows, self.cast(weight), cast_bias), states)

    def product(self, states: Tensor, weight: Tensor) -> Tensor:
        """Apply a weight of shape [inputs, outputs]."""
        return self._on_padded(lambda rows: rows @ self.cast(weight), states)

    def _on_padded(self, multiply: Callable[[Tensor], Tensor], states: Tensor) -> Tensor:
        # Compiling a product takes longer than running it, and each one compiled stays in memory.
        # So row counts are rounded up to a few.
        rows, states = len(states), states.to(self.dtype)
        spare = -rows % (1 << max(rows.bit_length() - 5, 5))
        if self.steady or not spare or not compiles_each_shape(states, self.dtype):
            return multiply(states)
        return _Resize.apply(multiply(_Resize.apply(states, rows + spare)), rows)


class _Resize(torch.autograd.Function):
    """Cut rows off, without a copy, or append rows of zeros."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, rows: int) -> Tensor:
        ctx.rows = len(states)
        return _resized(states, rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _resized(gradient, ctx.rows), None


def _resized(states: Tensor, rows: int) -> Tensor:
    if rows <= len(states):
        return states[:rows]
    return torch.cat([states, states.new_zeros(rows - len(states), states.shape[1])])
