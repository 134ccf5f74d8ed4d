"""CCA-SSG: Zhang et al., "From Canonical Correlation Analysis to Self-supervised GNNs", NeurIPS 2021."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphpae.config.section import NOT_NEGATIVE, RATE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.corruptions import (
    random_view,
)
from graphpae.nn.losses import (
    dot_products,
)
from graphpae.nn.step import Step


@dataclass(frozen=True)
class CCAConfig(MethodConfig):
    feature_drop: float = setting(0.1, RATE, "The share of feature columns that a view lacks.")
    edge_drop: float = setting(0.4, RATE, "The share of edges that a view lacks.")
    decorrelation_loss_weight: float = setting(1e-3, NOT_NEGATIVE, "Lambda; a wider encoder wants less.")


@register("cca-ssg")
class CCASSG(Method):
    """Make each column agree between two damaged views, and differ from the other columns.

    Departure: an epsilon keeps a constant column finite.
    """

    Config = CCAConfig
    title, reference, levels = "Canonical correlation of two views", "Zhang et al., NeurIPS 2021", NODES
    passes = 2.5

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        config, count = self.config, batch.node_count
        views = (random_view(batch, config.feature_drop, config.edge_drop, step.rng) for _ in "ab")
        first, second = (_standardised(self.encoder(view, step)[-1].float()) for view in views)
        identity = torch.eye(first.shape[1], device=first.device)
        correlations = torch.stack([dot_products(z.T, z.T, step) / count for z in (first, second)])
        return {
            "invariance": -(first * second).sum() / count,
            "decorrelation": config.decorrelation_loss_weight * (correlations - identity).square().sum(),
        }


def _standardised(states: Tensor) -> Tensor:
    return F.batch_norm(states, None, None, training=True, eps=1e-12) if len(states) > 1 else 0 * states
