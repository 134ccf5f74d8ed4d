"""SeeGera: Li et al., WWW 2023,
"Self-supervised Semi-implicit Graph Variational Auto-encoders with Masking".
"""

import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.config.section import POSITIVE, RATE, setting
from graphpae.config.settings import PLAIN_ENCODERS
from graphpae.kernels import ops
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import SparseRows
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.convolutions import GCNLayer, glorot
from graphpae.nn.corruptions import (
    choose_edges,
    drop_entries,
    some_rows,
    uniform,
    without_edges,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.inputs import project
from graphpae.nn.layers import Nonlinearity, Perceptron
from graphpae.nn.losses import (
    dot_products,
)
from graphpae.nn.pairs import Pairs
from graphpae.nn.plain import PlainEncoder
from graphpae.nn.step import Step

_BITS = 5


@dataclass(frozen=True)
class SeeGeraConfig(MethodConfig):
    edge_drop: float = setting(0.2, RATE, "The share of links removed in a step.")
    feature_drop: float = setting(0.1, RATE, "The share of feature entries set to zero.")
    warm_up: float = setting(0.6, POSITIVE, "The share of the training over which the prior comes in.")
    links: int = setting(16_384, POSITIVE, "The most edges rebuilt in a step, beside as many random pairs.")
    sample: int = setting(1024, POSITIVE, "The most nodes whose features are rebuilt in a step.")


@register("seegera")
class SeeGera(Method):
    """Draw latents for nodes and for feature columns, around noisy means; rebuild both links and features.

    Departures: samples of links and nodes stand in for the dense losses; the random bits are centred, and
    inference takes their mean; the last epoch counts, not one chosen with labels.
    """

    Config = SeeGeraConfig
    title, reference, levels = "Semi-implicit variational autoencoder", "Li et al., WWW 2023", NODES
    passes = 4
    encoders = PLAIN_ENCODERS  # the random bits join the first product
    encoder: PlainEncoder

    def __init__(self, encoder: Encoder, config: SeeGeraConfig) -> None:
        super().__init__(encoder, config)
        width, features = encoder.config.width, encoder.shape.features
        self.of_bits = nn.Parameter(glorot(features + _BITS, encoder.widths[0]).detach()[:_BITS].clone())
        self.log_variance = encoder.another()
        self.column_mean, self.column_log_variance = (Perceptron(width, width, width) for _ in "ab")
        self.decoder = nn.ModuleList(
            [GCNLayer(2 * width, width), Nonlinearity(width, "relu"), GCNLayer(width, features)]
        )

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        config = self.config
        removed = choose_edges(batch, config.edge_drop, step.rng, whole_links=True)
        seen = without_edges(drop_entries(batch, config.feature_drop, step.rng), removed)
        first = self.encoder.first_product(seen, step)
        means = [self._noisy_mean(first, seen, step) for _ in "ab"]
        log_variance = self.log_variance(seen, step)[-1]
        nodes, node_terms = _draw(means, log_variance, step)
        features = seen.features
        *column_means, column_log_variance = _averages(
            features.T if isinstance(features, Tensor) else features.transposed(),
            [*means, log_variance],
            step,
        )
        columns, column_terms = _draw(
            [self.column_mean(mean, step) for mean in column_means],
            self.column_log_variance(column_log_variance, step),
            step,
        )
        prior = sum(drawn.square().sum() / (2 * len(drawn) ** 2) for drawn in (nodes, columns))
        prior = prior + (node_terms + column_terms) / (len(nodes) + len(columns)) ** 2
        pairs = Pairs.draw(batch, None, config.links, step.rng)
        return {
            "link": pairs.loss(pairs.products(step.cast(nodes)).sum(1)) / 2,
            "feature": self._feature_loss(nodes, columns, seen, step),
            "prior": min(step.progress / config.warm_up, 1) * prior,
        }

    def _noisy_mean(self, first: Tensor, batch: Batch, step: Step) -> Tensor:
        bits = uniform(batch, batch.node_count * _BITS, step.rng).round().view(-1, _BITS) - 0.5
        return self.encoder.propagate(first + step.product(bits, self.of_bits), batch, step)[-1]

    def _feature_loss(self, nodes: Tensor, columns: Tensor, batch: Batch, step: Step) -> Tensor:
        """Class-balanced cross-entropy for features from 0 to 1, and else the squared error."""
        first, between, last = self.decoder
        rows = some_rows(batch, self.config.sample, step.rng)
        states = torch.cat([step.cast(nodes), *_averages(batch.features, [columns], step)], dim=1)
        logits = last(between(first(states, batch, step), step), batch, step, rows).float()
        target = batch.feature_rows(rows)
        if target.min() < 0 or target.max() > 1:
            return F.mse_loss(logits, target)
        share = target.mean().clamp(1e-6, 1 - 1e-6)
        return F.binary_cross_entropy_with_logits(logits, target, pos_weight=(1 - share) / share) / (
            2 - 2 * share
        )


def _averages(weights: Tensor | SparseRows, states: list[Tensor], step: Step) -> list[Tensor]:
    """Multiply states by a matrix whose rows are scaled so that their sizes sum to 1."""
    if isinstance(weights, Tensor):
        weights = F.normalize(weights, p=1)
        return [dot_products(weights, values.T, step).to(step.dtype) for values in states]
    ones = weights.values.new_ones(weights.entries.source_count, 1)
    sizes = ops.aggregate(weights.values.abs(), ones, weights.entries, torch.float32).clamp_min(1e-12)
    weights = replace(weights, values=weights.values / sizes[weights.entries.targets])
    return [project(weights, values, step) for values in states]


def _draw(means: list[Tensor], log_variance: Tensor, step: Step) -> tuple[Tensor, Tensor]:
    """Draw around the first mean. Also returns the summed log density under the mixture of both."""
    first, second = (mean.float() for mean in means)
    log_spread = log_variance.float().clamp(-20, 20) / 2
    noise, spread = torch.empty_like(first).normal_(generator=step.rng), log_spread.exp()
    squares = torch.stack([apart.square().sum(1) for apart in (noise, noise + (first - second) / spread)])
    return first + spread * noise, ((-squares / 2).logsumexp(0) - math.log(2)).sum() - log_spread.sum()
