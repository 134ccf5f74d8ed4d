"""MVGRL: Hassani and Khasahmadi, "Contrastive Multi-View Representation Learning on Graphs", ICML 2020."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from graphpae.config.section import SHARE, between, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import Method, MethodConfig, register
from graphpae.nn.corruptions import (
    NodeMask,
    shuffle_nodes,
)
from graphpae.nn.diffusion import DiffusionEncoder
from graphpae.nn.encoder import Encoder
from graphpae.nn.heads import Discriminator, SkipHead
from graphpae.nn.losses import (
    local_global_loss,
)
from graphpae.nn.rows import pool
from graphpae.nn.step import Step


@dataclass(frozen=True)
class MVGRLConfig(MethodConfig):
    teleport: float = setting(0.2, SHARE, "Alpha, the chance that PageRank's walk returns to its start.")
    hops: int = setting(10, between(1, 1000), "Iterations of PageRank.")


@register("mvgrl")
class MVGRL(Method):
    """Encode the graph and its PageRank diffusion apart; each view's nodes must fit the other's summary.

    Departures: the diffusion is iterated on the whole graph, not inverted and cut into windows; all
    epochs are run; the graph-level encoders learn, which in the authors' code they do not.
    """

    Config = MVGRLConfig
    title, reference = "Contrast of a graph with its diffusion", "Hassani and Khasahmadi, ICML 2020"
    passes = 3

    def __init__(self, encoder: Encoder, config: MVGRLConfig) -> None:
        super().__init__(encoder, config)
        own, shape, width = encoder.config, encoder.shape, encoder.config.width
        self.diffused = DiffusionEncoder(
            replace(own, hidden=encoder.widths[0]), shape, config.teleport, config.hops
        )
        if shape.level == "node":
            self.discriminator = Discriminator(width)
        else:
            self.node_head = SkipHead(width, width, own.activation)
            self.graph_head = SkipHead(sum(encoder.widths), width, own.activation)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        views = self._views(batch, step)
        if self.encoder.shape.level == "node":
            shuffled = self._views(batch, step, shuffle_nodes(batch, step.rng))
            crossed = zip(views, shuffled, reversed(views), strict=True)
            losses = [
                self.discriminator(real[-1], fake[-1], other[-1], step) / 2 for real, fake, other in crossed
            ]
        else:
            graphs = [self._graphs(layers, batch, step, "sum") for layers in views]
            losses = [
                local_global_loss(self.node_head(layers[-1], step), other, batch.graph_of_node)
                for layers, other in zip(views, reversed(graphs), strict=True)
            ]
        return {"contrast": losses[0] + losses[1]}

    def embed(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        near, far = self._views(batch, step)
        return {"encoder/last": near[-1] + far[-1]}

    def embed_graphs(self, batch: Batch, step: Step, pooling: str) -> Tensor:
        return torch.add(*(self._graphs(layers, batch, step, pooling) for layers in self._views(batch, step)))

    def _views(self, batch: Batch, step: Step, mask: NodeMask | None = None) -> list[list[Tensor]]:
        return [self.encoder(batch, step, mask), self.diffused(batch, step, mask)]

    def _graphs(self, layers: list[Tensor], batch: Batch, step: Step, pooling: str) -> Tensor:
        return self.graph_head(pool(torch.cat(layers, dim=1), batch.graph_sizes, pooling), step)
