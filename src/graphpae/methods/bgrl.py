"""BGRL: Thakoor et al., "Large-Scale Representation Learning on Graphs via Bootstrapping", ICLR 2022."""

import math
from dataclasses import dataclass

from torch import Tensor

from graphpae.config.section import RATE, SHARE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.corruptions import (
    random_view,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.heads import Teacher
from graphpae.nn.layers import Perceptron
from graphpae.nn.losses import (
    scaled_cosine_error,
)
from graphpae.nn.step import Step


@dataclass(frozen=True)
class BGRLConfig(MethodConfig):
    feature_drop: float = setting(0.4, RATE, "The share of feature columns that a view lacks.")
    edge_drop: float = setting(0.4, RATE, "The share of edges that a view lacks.")
    momentum: float = setting(0.99, SHARE, "What the teacher keeps of itself in a step; it rises to 1.")


@register("bgrl")
class BGRL(Method):
    """From one damaged view, predict what a slowly following teacher makes of another.

    Departures: both views have the same rates, and Adam without a warm-up replaces AdamW.
    """

    Config = BGRLConfig
    title, reference, levels = "Bootstrapped graph latents", "Thakoor et al., ICLR 2022", NODES
    passes = 3
    unit_length = True

    def __init__(self, encoder: Encoder, config: BGRLConfig) -> None:
        super().__init__(encoder, config)
        self.predictor = Perceptron(encoder.config.width, 512, encoder.config.width, activation="prelu")
        self.teacher = Teacher(encoder.another())

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        views = [random_view(batch, self.config.feature_drop, self.config.edge_drop, step.rng) for _ in "ab"]
        errors = [
            scaled_cosine_error(
                self.predictor(self.encoder(seen, step)[-1], step), self.teacher(other, step)[-1].float(), 1
            )
            for seen, other in (views, views[::-1])
        ]
        return {"latent": errors[0] + errors[1]}

    def after_step(self, progress: float) -> None:
        self.teacher.follow(
            self.encoder, 1 - (1 - self.config.momentum) * (1 + math.cos(math.pi * progress)) / 2
        )
