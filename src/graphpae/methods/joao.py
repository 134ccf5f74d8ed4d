"""JOAO: You et al., "Graph Contrastive Learning Automated", ICML 2021."""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphpae.config.section import NOT_NEGATIVE, setting
from graphpae.kernels.batch import Batch
from graphpae.kernels.team import averaged
from graphpae.methods.base import register
from graphpae.methods.graphcl import ContrastConfig, GraphCL
from graphpae.nn.augmentations import Augmentation
from graphpae.nn.encoder import Encoder
from graphpae.nn.step import Step

_KINDS = len(Augmentation)


@dataclass(frozen=True)
class JOAOConfig(ContrastConfig):
    pull: float = setting(0.1, NOT_NEGATIVE, "The paper's gamma, which pulls the chances towards equal ones.")


@register("joao")
class JOAO(GraphCL):
    """GraphCL that shifts its augmentations' chances towards those with the highest loss.

    As in the authors' code, the chances are of five augmentations, not of pairs. Departure: each step
    measures one of them in turn, in place of a separate pass after the epoch.
    """

    Config = JOAOConfig
    title, reference = "GraphCL that chooses its augmentations", "You et al., ICML 2021"
    chances: Tensor
    sums: Tensor
    counts: Tensor

    def __init__(self, encoder: Encoder, config: JOAOConfig) -> None:
        super().__init__(encoder, config)
        self.register_buffer("chances", torch.full((_KINDS,), 1 / _KINDS))
        self.register_buffer("sums", torch.zeros(_KINDS))
        self.register_buffer("counts", torch.zeros(_KINDS))

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        kinds = torch.multinomial(self.chances, len(batch.graph_sizes), replacement=True, generator=step.rng)
        clean = self.project(batch, step)
        loss = self.contrast(clean, batch, kinds, step)
        with torch.no_grad():
            measured = self.counts.argmin()
            self.sums[measured] += averaged(self.contrast(clean, batch, measured.expand_as(kinds), step))
            self.counts[measured] += 1
        return {"contrast": loss}

    def after_epoch(self, losses: dict[str, float]) -> bool:
        if self.counts.all():
            pulled = self.chances - self.config.pull * (self.chances - 1 / _KINDS)
            self.chances.copy_(onto_simplex(pulled + self.sums / self.counts))
            self.sums.zero_()
            self.counts.zero_()
        return False


def onto_simplex(point: Tensor) -> Tensor:
    """Return the nearest point that is not negative and sums to 1."""
    excess = point.sort(descending=True).values.cumsum(0) - 1
    return (point - (excess / torch.arange(1, len(point) + 1, device=point.device)).max()).clamp_min(0)
