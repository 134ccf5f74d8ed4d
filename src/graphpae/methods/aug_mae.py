"""AUG-MAE: Wang et al., AAAI 2024,
"Rethinking Graph Masked Autoencoders through Alignment and Uniformity".
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.config.section import NOT_NEGATIVE, POSITIVE, SHARE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import register
from graphpae.methods.graphmae import GraphMAE, GraphMAEConfig
from graphpae.nn.convolutions import glorot
from graphpae.nn.corruptions import (
    NodeMask,
    mask_marked,
    mask_nodes,
    scale_nodes,
    uniform,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.losses import (
    reversed_gradient,
)
from graphpae.nn.rows import pool, take
from graphpae.nn.step import Step


@dataclass(frozen=True)
class AugMAEConfig(GraphMAEConfig):
    first_share: float = setting(0.9, SHARE, "The share of nodes that the adversary decides at first.")
    last_share: float = setting(1.0, SHARE, "That share at the end.")
    pace: float = setting(1.0, POSITIVE, "Eta, the power of the progress between the two.")
    balance_loss_weight: float = setting(
        1.0, NOT_NEGATIVE, "Beta; it keeps the adversary near half the nodes."
    )
    uniformity_loss_weight: float = setting(5e-3, NOT_NEGATIVE, "Lambda, of spreading the vectors.")
    adversary_lr_factor: float = setting(0.1, NOT_NEGATIVE, "The adversary's share of the learning rate.")


@register("aug-mae")
class AugMAE(GraphMAE):
    """GraphMAE whose masks an adversary makes ever harder, and whose vectors are spread over a sphere.

    Departures: one pass trains both sides through a reversed gradient, where the authors alternate; the
    uniformity is taken to first order in its small weight, which needs no pairs.
    """

    Config = AugMAEConfig
    title, reference = "GraphMAE with adversarial masks", "Wang et al., AAAI 2024"
    passes = 3

    def __init__(self, encoder: Encoder, config: AugMAEConfig) -> None:
        super().__init__(encoder, config)
        width = encoder.config.width
        self.adversary = nn.ModuleList([encoder.another(), Perceptron(width, 1)])
        self.spreader = glorot(width, max(width // 4, 1))

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        config = self.config
        share = config.first_share + step.progress**config.pace * (config.last_share - config.first_share)
        picks = self._picks(batch, step)
        followed = picks * (uniform(batch, batch.node_count, step.rng) < share)
        mask = self._mask_with(followed.detach() > 0.5, config.mask_ratio * (1 - share), batch, step)
        visible, step = mask.others(batch.node_count), replace(step, steady=False)
        states = self.encoder(scale_nodes(batch, 1 - reversed_gradient(followed)), step, mask)[-1]
        bridged = self.bridged(take(states, visible), visible, batch, step)
        crowding = (1 - share) * self._crowding(states, mask, batch, step)
        imbalance = 1 / torch.sin(math.pi * picks.mean().clamp(0.01, 0.99)) - 1
        return {
            "feature": self.rebuilding_error(bridged, mask, batch, step),
            "uniformity": config.uniformity_loss_weight * crowding,
            "balance": config.balance_loss_weight * imbalance,
        }

    def parameter_groups(self) -> list[dict[str, Any]]:
        others = [value for name, value in self.named_parameters() if not name.startswith("adversary.")]
        return [
            {"params": others},
            {"params": [*self.adversary.parameters()], "lr_factor": self.config.adversary_lr_factor},
        ]

    def _picks(self, batch: Batch, step: Step) -> Tensor:
        """Return 1 for each node that the adversary would mask and else 0, with a soft choice's gradient."""
        encoder, head = self.adversary
        noise = uniform(batch, batch.node_count, step.rng).logit(1e-6)
        soft = (head(encoder(batch, step)[-1], step)[:, 0].float() + noise).sigmoid()
        return soft.detach().round() + (soft - soft.detach())

    def _mask_with(self, picked: Tensor, ratio: float, batch: Batch, step: Step) -> NodeMask:
        """Add a share of random nodes, and at least one, to those that a boolean [N] marks."""
        picked = picked.index_fill(0, mask_nodes(batch, ratio, 0, step.rng).rows, True)
        return mask_marked(picked, self.config.replace_ratio, step.rng)

    def _crowding(self, states: Tensor, mask: NodeMask, batch: Batch, step: Step) -> Tensor:
        """The mean of 2 (cosine - 1) over all pairs of nodes, or of graphs."""
        if self.encoder.shape.level == "graph":
            states = pool(states.index_fill(0, mask.rows, 0), batch.graph_sizes, "mean")
        directions = F.normalize(step.product(states, self.spreader).float().relu())
        return 2 * (directions.mean(0).square().sum() - 1)
