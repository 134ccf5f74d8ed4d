"""MaskGAE: Li et al., "What's Behind the Mask: Understanding Masked Graph Modeling", KDD 2023."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from graphpae.config.section import NOT_NEGATIVE, POSITIVE, SHARE, one_of, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.corruptions import (
    choose_edges,
    some_rows,
    without_edges,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.pairs import Pairs, walk
from graphpae.nn.step import Step


@dataclass(frozen=True)
class MaskGAEConfig(MethodConfig):
    masking: str = setting("paths", one_of("paths", "edges"), "Remove short walks, or single edges.")
    mask_ratio: float = setting(0.7, SHARE, "The share of nodes that start a walk, or of edges removed.")
    degree_loss_weight: float = setting(0.004, NOT_NEGATIVE, "Alpha, of predicting a node's removed edges.")
    links: int = setting(100_000, POSITIVE, "The most edges rebuilt in a step, beside as many random pairs.")


@register("maskgae")
class MaskGAE(Method):
    """Remove walks or edges, then predict them, and how many each node lost.

    As in the authors' code, a link is hidden only if both directions were removed. Departure: no links are
    held out to choose an epoch; the last one counts.
    """

    Config = MaskGAEConfig
    title, reference, levels = "Masked edges and paths", "Li et al., KDD 2023", NODES
    passes = 3
    joins_layers = unit_length = True

    def __init__(self, encoder: Encoder, config: MaskGAEConfig) -> None:
        super().__init__(encoder, config)
        self.link_head = Perceptron(encoder.config.width, 32, 1)
        self.degree_head = Perceptron(encoder.config.width, 32, 1, dropout=0.2)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        removed = self.removed_edges(batch, step)
        states = self.encoder(without_edges(batch, removed & removed.take(batch.edges.reversed[1])), step)[-1]
        pairs = Pairs.draw(batch, removed, self.config.links, step.rng)
        products = step.activate(pairs.products(states), dropout=0.2)
        degrees = self.degree_head(states, step).float().relu()
        return {
            "link": pairs.loss(self.link_head(products, replace(step, steady=False))),
            "degree": self.config.degree_loss_weight
            * F.mse_loss(degrees, batch.sum_edges(removed[:, None].float())),
        }

    def removed_edges(self, batch: Batch, step: Step) -> Tensor:
        """Return boolean [E]."""
        if self.config.masking == "edges":
            return choose_edges(batch, self.config.mask_ratio, step.rng)
        links, places = batch.links
        starts = some_rows(batch, int(self.config.mask_ratio * batch.node_count), step.rng)
        taken = places[walk(links, starts, self.encoder.config.layers + 1, step.rng)]
        walked = batch.edges.reversed[1][taken]  # a row lists incoming edges, which a walk runs against
        return torch.zeros_like(batch.distances, dtype=torch.bool).index_fill_(0, walked.flatten(), True)
