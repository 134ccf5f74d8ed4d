"""GraphMAE: Hou et al., "Self-Supervised Masked Graph Autoencoders", KDD 2022."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from graphpae.config.section import POSITIVE, SHARE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import Method, MethodConfig, register
from graphpae.nn.convolutions import glorot
from graphpae.nn.corruptions import (
    NodeMask,
    mask_nodes,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.heads import GraphDecoder
from graphpae.nn.losses import (
    scaled_cosine_error,
)
from graphpae.nn.step import Step


@dataclass(frozen=True)
class GraphMAEConfig(MethodConfig):
    mask_ratio: float = setting(0.5, SHARE, "The share of nodes masked in a step.")
    replace_ratio: float = setting(0.05, SHARE, "The share of those that show another node's features.")
    gamma: float = setting(3.0, POSITIVE, "The power of the cosine error.")


@register("graphmae")
class GraphMAE(Method):
    """Mask some nodes' features, mask their states again, and let a graph layer rebuild the features.

    Of an atom only the element is masked and rebuilt.
    """

    Config = GraphMAEConfig
    title, reference = "Masked graph autoencoder", "Hou et al., KDD 2022"
    passes: ClassVar[float] = 1.5

    def __init__(self, encoder: Encoder, config: GraphMAEConfig) -> None:
        super().__init__(encoder, config)
        self.bridge = glorot(encoder.config.width, encoder.config.width)
        self.decoder = GraphDecoder(encoder)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        mask = self.mask(batch, step)
        visible = mask.others(batch.node_count)
        # The masked nodes' last states would only be set to zero, so they are never computed.
        states = self.encoder(batch, step, mask, visible)[-1]
        return {
            "feature": self.rebuilding_error(self.bridged(states, visible, batch, step), mask, batch, step)
        }

    def mask(self, batch: Batch, step: Step) -> NodeMask:
        return mask_nodes(batch, self.config.mask_ratio, self.config.replace_ratio, step.rng)

    def bridged(self, states: Tensor, visible: Tensor, batch: Batch, step: Step) -> Tensor:
        """Map the states of the `visible` nodes for the decoder, and give all others zeros: [N, width]."""
        states = step.product(states, self.bridge)
        return states.new_zeros(batch.node_count, states.shape[1]).index_copy_(0, visible, states)

    def rebuilding_error(self, states: Tensor, mask: NodeMask, batch: Batch, step: Step) -> Tensor:
        hidden = step.once(Batch.feature_rows, batch, mask.rows)[:, : batch.maskable]
        return scaled_cosine_error(self.decoder(states, batch, step, mask.rows), hidden, self.config.gamma)
