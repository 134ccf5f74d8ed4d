"""GraphMAE2: Hou et al., "A Decoding-Enhanced Masked Self-Supervised Graph Learner", WWW 2023."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphpae.config.section import NOT_NEGATIVE, SHARE, between, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import register
from graphpae.methods.graphmae import GraphMAE, GraphMAEConfig
from graphpae.nn.corruptions import (
    NodeMask,
    some_rows,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.heads import Teacher
from graphpae.nn.layers import Nonlinearity, Perceptron
from graphpae.nn.losses import (
    scaled_cosine_error,
)
from graphpae.nn.step import Step


@dataclass(frozen=True)
class GraphMAE2Config(GraphMAEConfig):
    decodings: int = setting(3, between(0, 64), "K, random re-maskings; 0 re-masks once as GraphMAE does.")
    remask_ratio: float = setting(0.5, SHARE, "The share of states that each one replaces by a token.")
    latent_loss_weight: float = setting(1.0, NOT_NEGATIVE, "Lambda, of predicting the teacher.")
    momentum: float = setting(0.996, SHARE, "What the teacher keeps of itself in a step.")


@register("graphmae2")
class GraphMAE2(GraphMAE):
    """GraphMAE that decodes under several random masks, and predicts a teacher that sees the clean graph.

    The authors publish no graph-level form; here it is the node-level loss on a batch of graphs.
    """

    Config = GraphMAE2Config
    title, reference = "GraphMAE with re-masking and a teacher", "Hou et al., WWW 2023"
    passes = 2.5

    def __init__(self, encoder: Encoder, config: GraphMAE2Config) -> None:
        super().__init__(encoder, config)
        width = encoder.config.width
        self.decoder_token = nn.Parameter(torch.zeros(1, width))
        self.projector = Perceptron(width, 256, width, activation="prelu")
        self.activation, self.predictor = Nonlinearity(width, "prelu"), Perceptron(width, width)
        self.teacher, self.teachers_projector = Teacher(encoder), Teacher(self.projector)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        config, mask = self.config, self.mask(batch, step)
        states = self.encoder(batch, step, mask)[-1]
        predicted = self.predictor(self.activation(self.projector(states, step), step), step)
        target = self.teachers_projector(self.teacher(batch, step)[-1], step).float()
        errors = [
            self.rebuilding_error(seen, mask, batch, step)
            for seen in self._remasked(states, mask, batch, step)
        ]
        return {
            "feature": torch.stack(errors).sum(),
            "latent": config.latent_loss_weight * scaled_cosine_error(predicted, target, 1),
        }

    def after_step(self, progress: float) -> None:
        self.teacher.follow(self.encoder, self.config.momentum)
        self.teachers_projector.follow(self.projector, self.config.momentum)

    def _remasked(self, states: Tensor, mask: NodeMask, batch: Batch, step: Step) -> list[Tensor]:
        states, count = step.product(states, self.bridge), int(self.config.remask_ratio * batch.node_count)
        token = step.cast(self.decoder_token).expand(count, -1)
        drawn = [
            states.index_copy(0, some_rows(batch, count, step.rng), token)
            for _ in range(self.config.decodings)
        ]
        return drawn or [states.index_fill(0, mask.rows, 0)]
