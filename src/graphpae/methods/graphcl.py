"""GraphCL: You et al., "Graph Contrastive Learning with Augmentations", NeurIPS 2020."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from graphpae.config.section import POSITIVE, RATE, SHARE, between, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import GRAPHS, Method, MethodConfig, register
from graphpae.nn.augmentations import augment
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.losses import (
    cosines,
)
from graphpae.nn.rows import pool
from graphpae.nn.step import Step


@dataclass(frozen=True)
class ContrastConfig(MethodConfig):
    drop_ratio: float = setting(0.1, RATE, "The share of nodes or links that an augmentation changes.")
    subgraph_ratio: float = setting(0.2, SHARE, "The share of nodes that a subgraph keeps.")
    temperature: float = setting(0.2, POSITIVE, "Tau, of the contrast.")


@dataclass(frozen=True)
class GraphCLConfig(ContrastConfig):
    augmentations: int = setting(
        2, between(1, 4), "How many of node drop, subgraph, link drop and noise are used."
    )


@register("graphcl")
class GraphCL(Method):
    """Find each graph's augmented copy among those of the whole batch.

    As in the authors' code for TU sets, one view is the clean graph and the denominator leaves the copy out.
    Departure: a subgraph grows past its first node's neighbours.
    """

    Config: ClassVar[type[MethodConfig]] = GraphCLConfig
    title, reference, levels = "Contrast of augmented graphs", "You et al., NeurIPS 2020", GRAPHS
    passes = 2
    joins_layers = True

    def __init__(self, encoder: Encoder, config: ContrastConfig) -> None:
        super().__init__(encoder, config)
        self.projector = Perceptron(self.width, self.width, self.width)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        sizes = batch.graph_sizes
        kinds = torch.randint(self.config.augmentations, sizes.shape, generator=step.rng, device=sizes.device)
        return {"contrast": self.contrast(self.project(batch, step), batch, kinds, step)}

    def project(self, batch: Batch, step: Step) -> Tensor:
        return self.projector(
            pool(torch.cat(self.encoder(batch, step), dim=1), batch.graph_sizes, "sum"), step
        )

    def contrast(self, clean: Tensor, batch: Batch, kinds: Tensor, step: Step) -> Tensor:
        """Return the loss of the `clean` projections against copies under the augmentations `kinds`, [G]."""
        config = self.config
        copies = self.project(augment(batch, kinds, config.drop_ratio, config.subgraph_ratio, step.rng), step)
        logits = cosines(clean, copies, step) / config.temperature
        if len(logits) == 1:
            return 0 * logits.sum()
        return (logits.clone().fill_diagonal_(-math.inf).logsumexp(1) - logits.diagonal()).mean()
