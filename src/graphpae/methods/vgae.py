"""VGAE: Kipf and Welling, "Variational Graph Auto-Encoders", NeurIPS 2016 workshop."""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphpae.config.section import POSITIVE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.convolutions import GCNLayer
from graphpae.nn.encoder import Encoder
from graphpae.nn.pairs import Pairs
from graphpae.nn.step import Step


@dataclass(frozen=True)
class VGAEConfig(MethodConfig):
    links: int = setting(100_000, POSITIVE, "The most edges rebuilt in a step, beside as many random pairs.")


@register("vgae")
class VGAE(Method):
    """Draw each node from a Gaussian whose mean is the last layer; dot products must rebuild the edges.

    Departure: random pairs stand in for the class-balanced loss over all pairs.
    """

    Config = VGAEConfig
    title, reference, levels = "Variational graph autoencoder", "Kipf and Welling, 2016", NODES
    passes = 3.5

    def __init__(self, encoder: Encoder, config: VGAEConfig) -> None:
        super().__init__(encoder, config)
        self.log_spread = GCNLayer(encoder.widths[-2:][0], encoder.config.width)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        layers = self.encoder(batch, step)
        mean, log_spread = (
            layers[-1].float(),
            self.log_spread(layers[-2:][0], batch, step).float().clamp(max=10),
        )
        drawn = mean + log_spread.exp() * torch.empty_like(mean).normal_(generator=step.rng)
        pairs = Pairs.draw(batch, None, self.config.links, step.rng)
        divergence = (mean.square() + (2 * log_spread).exp() - 1 - 2 * log_spread).sum(1).mean() / 2
        return {
            "link": pairs.loss(pairs.products(drawn).sum(1)) / 2,
            "divergence": divergence / batch.node_count,
        }
