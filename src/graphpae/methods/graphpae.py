"""GraphPAE: Liu et al., "Graph Positional Autoencoders as Self-supervised Learners", KDD 2025."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphpae.config.section import NOT_NEGATIVE, POSITIVE, SHARE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import Method, MethodConfig, register
from graphpae.nn.corruptions import mask_nodes, offset_positions
from graphpae.nn.decoder import Decoder
from graphpae.nn.encoder import Encoder
from graphpae.nn.losses import scaled_cosine_error
from graphpae.nn.rows import take
from graphpae.nn.step import Step


@dataclass(frozen=True)
class GraphPAEConfig(MethodConfig):
    mask_ratio: float = setting(0.25, SHARE, "The share of nodes corrupted in a step.")
    replace_ratio: float = setting(0.0, SHARE, "The share of those that show another node's features.")
    noise: float = setting(0.01, NOT_NEGATIVE, "The largest offset of a corrupted position's coordinate.")
    position_loss_weight: float = setting(0.01, NOT_NEGATIVE, "Alpha; at 0 positions are not rebuilt.")
    gamma: float = setting(2.0, POSITIVE, "The power of the cosine error.")


@register("graphpae")
class GraphPAE(Method):
    """Hide some nodes' features and move their positions, then rebuild both."""

    Config = GraphPAEConfig

    def __init__(self, encoder: Encoder, config: GraphPAEConfig) -> None:
        super().__init__(encoder, config)
        width = encoder.config.width
        self.feature_decoder = Decoder(width, width, encoder.shape.maskable)
        if encoder.dual_path:
            self.position_decoder = Decoder(encoder.edge_width, 128, 1)
        else:
            self.position_decoder = Decoder(width, 128, encoder.shape.positions)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        config = self.config
        mask = mask_nodes(batch, config.mask_ratio, config.replace_ratio, step.rng)
        moved = offset_positions(batch, mask.rows, config.noise, step.rng)
        # Without a position loss there is no second pass, so the first takes both corruptions.
        states = self.encoder(batch if config.position_loss_weight else moved, step, mask, mask.rows)[-1]
        hidden_features = batch.feature_rows(mask.rows)[:, : batch.maskable]
        losses = {
            "feature": scaled_cosine_error(self.feature_decoder(states, step), hidden_features, config.gamma)
        }
        if config.position_loss_weight:
            loss = self._distance_loss if self.encoder.dual_path else self._eigenvector_loss
            losses["position"] = config.position_loss_weight * loss(batch, moved, mask.rows, step)
        return losses

    def _distance_loss(self, clean: Batch, moved: Batch, masked: Tensor, step: Step) -> Tensor:
        """Huber loss over edges that leave a masked node: a link counts once for each masked end."""
        edges = clean.edges
        is_masked = clean.distances.new_zeros(clean.node_count).index_fill_(0, masked, 1)
        masked_ends = is_masked.take(edges.sources.take(edges.pairs)).sum(0)
        touched = masked_ends.nonzero()[:, 0]
        pairs, counts = edges.pairs.index_select(1, touched), masked_ends.take(touched)
        states = take(self.encoder.edge_states(moved, step), pairs.flatten())
        rebuilt = self.position_decoder(states, step).float().view(2, -1).mean(0)
        errors = F.huber_loss(rebuilt, clean.distances.take(pairs[0]), reduction="none")
        return torch.dot(errors, counts) / counts.sum().clamp_min(1)

    def _eigenvector_loss(self, clean: Batch, moved: Batch, masked: Tensor, step: Step) -> Tensor:
        """For the ablation without the dual path, which has no edge states to decode."""
        rebuilt = self.position_decoder(self.encoder(moved, step, rows=masked)[-1], step)
        return F.huber_loss(rebuilt.float(), clean.positions[masked])
