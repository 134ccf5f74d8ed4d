"""DGI: Veličković et al., "Deep Graph Infomax", ICLR 2019."""

from dataclasses import dataclass

from torch import Tensor

from graphpae.config.section import NOT_NEGATIVE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.corruptions import (
    shuffle_nodes,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.heads import Discriminator, Patience
from graphpae.nn.step import Step


@dataclass(frozen=True)
class DGIConfig(MethodConfig):
    patience: int = setting(
        20, NOT_NEGATIVE, "Stop after this many epochs without a lower loss; 0 never stops."
    )


@register("dgi")
class DGI(Method):
    """Tell real nodes from nodes with shuffled features, by how well they fit the graph's summary."""

    Config = DGIConfig
    title, reference, levels = "Deep Graph Infomax", "Veličković et al., ICLR 2019", NODES
    passes = 1.5

    def __init__(self, encoder: Encoder, config: DGIConfig) -> None:
        super().__init__(encoder, config)
        self.discriminator = Discriminator(encoder.config.width)
        self.patience = Patience(self, config.patience)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        real = self.encoder(batch, step)[-1]
        shuffled = self.encoder(batch, step, shuffle_nodes(batch, step.rng))[-1]
        return {"contrast": self.discriminator(real, shuffled, real, step)}

    def after_epoch(self, losses: dict[str, float]) -> bool:
        return self.patience.is_over(self, losses["contrast"])

    def after_training(self) -> None:
        self.patience.restore(self)
