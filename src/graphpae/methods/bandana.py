"""Bandana: Zhao et al., "Masked Graph Autoencoder with Non-discrete Bandwidths", WWW 2024."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphpae.config.section import POSITIVE, setting
from graphpae.config.settings import PLAIN_ENCODERS
from graphpae.errors import SettingError
from graphpae.kernels import ops
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.losses import (
    mean_or_zero,
)
from graphpae.nn.pairs import Pairs
from graphpae.nn.plain import PlainEncoder
from graphpae.nn.step import Step


@dataclass(frozen=True)
class BandanaConfig(MethodConfig):
    temperature: float = setting(0.9, POSITIVE, "Tau; the lower, the more a node listens to one neighbour.")
    links: int = setting(4096, POSITIVE, "The most edges scored in a step, beside as many random pairs.")


@register("bandana")
class Bandana(Method):
    """Give each layer's edges random bandwidths in place of a mask, and score the edges after every layer.

    As in the authors' code, a bandwidth weighs its edge's loss. Departures: a step scores a sample of the
    edges, and no links are held out to choose an epoch.
    """

    Config = BandanaConfig
    title, reference, levels = "Edges with random bandwidths", "Zhao et al., WWW 2024", NODES
    passes = 1.5
    encoders = PLAIN_ENCODERS  # the others take no edge weights
    joins_layers = unit_length = True
    encoder: PlainEncoder

    def __init__(self, encoder: Encoder, config: BandanaConfig) -> None:
        super().__init__(encoder, config)
        if len(set(encoder.widths)) > 1:
            raise SettingError(
                "Bandana's layers share a head, so they must be equally wide. Set 'encoder.hidden' to 0."
            )
        self.link_head = Perceptron(encoder.config.width, encoder.config.width, 1)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        bandwidths = self.bandwidths(batch, step)
        layers = self.encoder.propagate(
            self.encoder.first_product(batch, step), batch, step, None, bandwidths
        )
        pairs = Pairs.draw(batch, None, self.config.links, step.rng)
        logits = torch.stack(
            [self.link_head(pairs.products(states), step)[:, 0].float() for states in layers]
        )
        linked, random = logits.tensor_split(2, dim=1)
        return {"link": mean_or_zero(bandwidths[:, pairs.places] * F.softplus(-linked) + F.softplus(random))}

    def bandwidths(self, batch: Batch, step: Step) -> Tensor:
        """Return [layers, E]: a random softmax over each node's incoming edges, and 1 on self-loops."""
        (links, places), layers = batch.links, self.encoder.config.layers
        draws = batch.distances.new_empty(len(links), layers).normal_(generator=step.rng)
        # The shift keeps the draws where the kernel's LeakyReLU changes nothing.
        shares = ops.edge_softmax((draws + 8) / self.config.temperature, links)
        return shares.new_ones(layers, len(batch.edges)).index_copy_(1, places, shares.T)
