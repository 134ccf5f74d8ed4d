"""The decoder of features and of distances."""

import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.kernels import ops
from graphpae.kernels.reference import Activation
from graphpae.nn.step import Step

_FEW_INPUTS = 16  # up to here the fused kernel beats matrix products


class Decoder(nn.Module):
    """Linear, GELU, LayerNorm, linear."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.first, self.norm, self.last = (
            nn.Linear(inputs, hidden),
            nn.LayerNorm(hidden),
            nn.Linear(hidden, outputs),
        )

    def forward(self, states: Tensor, step: Step) -> Tensor:
        first, norm, last = self.first, self.norm, self.last
        if first.in_features <= _FEW_INPUTS and last.out_features == 1:
            fused = ops.normed_readout(
                states.float(), first.weight.T, first.bias, norm.weight * last.weight[0]
            )
            return fused[:, None] + last(norm.bias)
        hidden = step.activate(step.linear(states, first.weight), Activation.GELU, first.bias)
        hidden = F.layer_norm(hidden, norm.normalized_shape, step.cast(norm.weight), step.cast(norm.bias))
        return step.linear(hidden, last.weight, last.bias)
