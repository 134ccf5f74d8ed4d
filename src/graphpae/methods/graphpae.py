"""GraphPAE: Liu et al., "Graph Positional Autoencoders as Self-supervised Learners", KDD 2025."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.config.section import NOT_NEGATIVE, POSITIVE, RATE, SHARE, setting
from graphpae.config.settings import DUAL_PATH_ENCODERS
from graphpae.kernels.backend import on_host
from graphpae.kernels.batch import Batch
from graphpae.methods.base import Method, MethodConfig, register
from graphpae.nn.aside import aside
from graphpae.nn.corruptions import NodeMask, mask_nodes, offset_positions
from graphpae.nn.decoder import Decoder
from graphpae.nn.encoder import Encoder
from graphpae.nn.losses import scaled_cosine_error
from graphpae.nn.rows import pool, take
from graphpae.nn.step import Step


@dataclass(frozen=True)
class GraphPAEConfig(MethodConfig):
    mask_ratio: float = setting(0.25, SHARE, "The share of nodes corrupted in a step.")
    replace_ratio: float = setting(0.0, SHARE, "The share of those that show another node's features.")
    noise: float = setting(0.01, NOT_NEGATIVE, "The largest offset of a corrupted position's coordinate.")
    position_loss_weight: float = setting(0.01, NOT_NEGATIVE, "Alpha; at 0 positions are not rebuilt.")
    gamma: float = setting(2.0, POSITIVE, "The power of the cosine error.")
    context_loss_weight: float = setting(0.0, NOT_NEGATIVE, "Of predicting the context; the paper has none.")
    context_dropout: float = setting(0.5, RATE, "Dropout on the features that predict a node's context.")


@register("graphpae")
class GraphPAE(Method):
    """Hide some nodes' features and move their positions, then rebuild both.

    The default recipes add a context to predict. A node's is its neighbourhood's features, predicted
    from its own by a path that bypasses aggregation: what it learns is the part of the features that
    the graph cares about. A molecule's is its descriptors and fingerprint, predicted from pooled states.
    """

    Config = GraphPAEConfig
    title, reference = "Graph positional autoencoder", "Liu et al., KDD 2025"
    encoders = DUAL_PATH_ENCODERS

    def __init__(self, encoder: Encoder, config: GraphPAEConfig) -> None:
        super().__init__(encoder, config)
        self.works_aside, width = bool(config.position_loss_weight), encoder.config.width
        self.feature_decoder = Decoder(width, width, encoder.shape.maskable)
        if encoder.dual_path:
            self.position_decoder = Decoder(encoder.edge_width, 128, 1)
        else:
            self.position_decoder = Decoder(width, 128, encoder.shape.positions)
        shape, self.context_head = encoder.shape, None
        if config.context_loss_weight and shape.context:
            inputs = shape.features if shape.level == "node" else width * encoder.config.layers
            self.context_head = nn.Linear(inputs, shape.context, bias=False)

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        config = self.config
        mask = mask_nodes(batch, config.mask_ratio, config.replace_ratio, step.rng)
        moved = offset_positions(batch, mask.rows, config.noise, step.rng)
        if not config.position_loss_weight:  # There is no second pass, so the first takes both corruptions.
            return self._feature_losses(moved, mask, step)
        loss = self._distance_loss if self.encoder.dual_path else self._eigenvector_loss
        position = aside(
            lambda own: config.position_loss_weight * loss(batch, moved, mask.rows, own), self, step
        )
        return self._feature_losses(batch, mask, step) | {"position": position()}

    def _feature_losses(self, batch: Batch, mask: NodeMask, step: Step) -> dict[str, Tensor]:
        config = self.config
        pools = self.context_head is not None and self.encoder.shape.level == "graph"
        layers = self.encoder(batch, step, mask, None if pools else mask.rows)
        rebuilt = self.feature_decoder(take(layers[-1], mask.rows if pools else None), step)
        hidden_features = batch.feature_rows(mask.rows)[:, : batch.maskable]
        losses = {"feature": scaled_cosine_error(rebuilt, hidden_features, config.gamma)}
        if batch.context is not None and self.context_head is not None:
            if pools:
                pooled = torch.cat([pool(states, batch.graph_sizes, "sum") for states in layers], dim=1)
                # Sums over the root of the size keep a molecule's size in view, at a steady scale.
                predicted = self.context_head(pooled / (4 * batch.graph_sizes[:, None].sqrt()))
                error = (predicted - batch.context).square().sum(1).mean()
            else:
                error = scaled_cosine_error(self._own_path(batch, step), batch.context, 1)
            losses["context"] = config.context_loss_weight * error
        return losses

    def embed(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        has_own_path = self.context_head is not None and self.encoder.shape.level == "node"
        return ({"context": self._own_path(batch, step)} if has_own_path else {}) | super().embed(batch, step)

    def _own_path(self, batch: Batch, step: Step) -> Tensor:
        assert self.context_head is not None and isinstance(batch.features, Tensor)
        features = step.activate(step.cast(batch.features), dropout=self.config.context_dropout)
        return step.linear(features, self.context_head.weight)

    def _distance_loss(self, clean: Batch, moved: Batch, masked: Tensor, step: Step) -> Tensor:
        """Huber loss over edges that leave a masked node: a link counts once for each masked end."""
        edges = clean.edges
        is_masked = clean.distances.new_zeros(clean.node_count).index_fill_(0, masked, 1)
        states = self.encoder.edge_states(moved, step)
        if on_host(masked):
            masked_ends = is_masked.take(edges.sources.take(edges.pairs)).sum(0)
            touched = masked_ends.nonzero()[:, 0]
            pairs, counts = edges.pairs.index_select(1, touched), masked_ends.take(touched)
            states, distances = take(states, pairs.flatten()), clean.distances.take(pairs[0])
            rebuilt = self.position_decoder(states, step).float().view(2, -1).mean(0)
        else:  # Every edge is decoded, and those that do not count weigh nothing.
            counts = is_masked.take(edges.sources) * (edges.sources != edges.targets)
            one_way, distances = self.position_decoder(states, step).float()[:, 0], clean.distances
            rebuilt = (one_way + take(one_way, edges.reversed[1])) / 2
        errors = F.huber_loss(rebuilt, distances, reduction="none")
        return torch.dot(errors, counts) / counts.sum().clamp_min(1)

    def _eigenvector_loss(self, clean: Batch, moved: Batch, masked: Tensor, step: Step) -> Tensor:
        """For the ablation without the dual path, which has no edge states to decode."""
        rebuilt = self.position_decoder(self.encoder(moved, step, rows=masked)[-1], step)
        return F.huber_loss(rebuilt.float(), clean.positions[masked])
