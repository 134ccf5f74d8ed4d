"""S2GAE: Tan et al., "Self-Supervised Graph Autoencoders Are Generalizable Learners", WSDM 2023."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from graphpae.config.section import POSITIVE, SHARE, SWITCH, setting
from graphpae.errors import SettingError
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.corruptions import (
    choose_edges,
    without_edges,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.pairs import Pairs
from graphpae.nn.step import Step


@dataclass(frozen=True)
class S2GAEConfig(MethodConfig):
    mask_ratio: float = setting(0.8, SHARE, "The share of edges removed in a step.")
    whole_links: bool = setting(False, SWITCH, "Remove both directions of a link together.")
    links: int = setting(2048, POSITIVE, "The most edges rebuilt in a step, beside as many random pairs.")


@register("s2gae")
class S2GAE(Method):
    """Remove most edges, and predict them from the products of every layer with every layer.

    Departures: an epoch is one step on a sample of the removed edges, not a pass of the encoder for each
    1,024 of them; no links are held out to stop early; self-loops stay when embedding.
    """

    Config = S2GAEConfig
    title, reference, levels = "Masked edges with a cross-layer decoder", "Tan et al., WSDM 2023", NODES
    joins_layers = True

    def __init__(self, encoder: Encoder, config: S2GAEConfig) -> None:
        super().__init__(encoder, config)
        if len(set(encoder.widths)) > 1:
            raise SettingError(
                "S2GAE multiplies layers, so they must be equally wide. Set 'encoder.hidden' to 0."
            )
        self.link_head = Perceptron(len(encoder.widths) * sum(encoder.widths), 256, 256, 1, dropout=0.5)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        removed = choose_edges(batch, self.config.mask_ratio, step.rng, self.config.whole_links)
        pairs = Pairs.draw(batch, removed, self.config.links, step.rng)
        ends = [pairs.states(states) for states in self.encoder(without_edges(batch, removed), step)]
        crossed = torch.cat([first * second for first, _ in ends for _, second in ends], dim=1)
        return {"link": pairs.loss(self.link_head(crossed, replace(step, steady=False)))}
