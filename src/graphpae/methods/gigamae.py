"""GiGaMAE: Shi et al., CIKM 2023,
"Generalizable Graph Masked Autoencoder via Collaborative Latent Space Reconstruction".
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from graphpae.config.section import POSITIVE, SHARE, between, setting
from graphpae.config.settings import Config as Settings
from graphpae.graph.graph import Graph, Matrix
from graphpae.kernels.batch import Batch
from graphpae.methods.base import NODES, Method, MethodConfig, register
from graphpae.nn.corruptions import (
    choose_edges,
    scale_nodes,
    some_rows,
    uniform,
    without_edges,
)
from graphpae.nn.encoder import Encoder
from graphpae.nn.layers import Perceptron
from graphpae.nn.losses import (
    cosines,
    info_nce,
)
from graphpae.nn.node2vec import node2vec
from graphpae.nn.rows import take
from graphpae.nn.step import Step

_WALKS = 64  # columns of the node2vec target
# Of the structural, the feature and the joint target, for nodes that lost edges, features or both.
_WEIGHTS = ((4, 1, 1), (1, 4, 1), (2, 2, -1))


@dataclass(frozen=True)
class GiGaMAEConfig(MethodConfig):
    mask_ratio: float = setting(0.7, SHARE, "The share of nodes whose features are set to zero.")
    edge_drop: float = setting(0.7, SHARE, "The share of edges removed in a step.")
    temperature: float = setting(0.7, POSITIVE, "Tau, of the contrast.")
    components: int = setting(192, between(1, 4096), "The most principal components in the feature target.")
    sample: int = setting(1024, POSITIVE, "The most nodes contrasted in a step.")


@register("gigamae")
class GiGaMAE(Method):
    """Mask features and edges, then recover each node's node2vec vector and principal components.

    Departures: a step contrasts a sample of the nodes; the components are a fixed number of true ones;
    node2vec takes 50 steps on the whole graph; the rate follows `train.schedule`.
    """

    Config = GiGaMAEConfig
    title, reference, levels = "Masked recovery of node2vec and PCA", "Shi et al., CIKM 2023", NODES
    unit_length = True

    def __init__(self, encoder: Encoder, config: GiGaMAEConfig) -> None:
        super().__init__(encoder, config)
        width, both = encoder.config.width, max(encoder.shape.context, _WALKS + 1)
        self.heads = nn.ModuleList(
            Perceptron(width, 2 * width, columns, norm=True) for columns in (_WALKS, both - _WALKS, both)
        )

    @classmethod
    def prepare(cls, graph: Graph, settings: Settings) -> Graph:
        config, seed = cls.settings_of(settings), settings.train.seed
        targets = [
            node2vec(graph.adjacency, _WALKS, 50, seed),
            _whitened(graph.features, config.components, seed),
        ]
        return replace(graph, context=np.hstack(targets, dtype=np.float32))

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        assert batch.context is not None
        config, rng = self.config, step.rng
        blank = uniform(batch, batch.node_count, rng) < config.mask_ratio
        removed = choose_edges(batch, config.edge_drop, rng)
        cut = torch.zeros_like(blank).index_fill_(0, batch.edges.sources[removed], True)
        rows = some_rows(batch, config.sample, rng)
        seen = without_edges(scale_nodes(batch, (~blank).float()), removed)
        states = self.encoder(seen, step, None, rows)[-1]
        groups = [(cut + 2 * blank.long())[rows].eq(number).nonzero()[:, 0] for number in (1, 2, 3)]
        both, varying, losses = batch.context[rows], replace(step, steady=False), {}
        targets = {"structure": both[:, :_WALKS], "feature": both[:, _WALKS:], "joint": both}
        for (name, target), head, *weights in zip(targets.items(), self.heads, *_WEIGHTS, strict=True):
            predicted = head(states, step)
            errors = [self._contrast(target[group], take(predicted, group), varying) for group in groups]
            losses[name] = torch.stack(errors) @ target.new_tensor(weights)
        return losses

    def _contrast(self, target: Tensor, predicted: Tensor, step: Step) -> Tensor:
        """Each target must find its own prediction among the others, and among the other targets."""
        among_targets = cosines(target, target, step).fill_diagonal_(-math.inf)
        logits = torch.cat([cosines(target, predicted, step), among_targets], dim=1)
        return info_nce(logits / self.config.temperature)


def _whitened(features: Matrix, most: int, seed: int) -> np.ndarray:
    """The leading principal components, each of variance 1 or, past the features' rank, 0."""
    from sklearn.utils.extmath import randomized_svd

    # Centring would fill a sparse matrix, so it is done on the axes, with one more for the mean.
    axes, sizes, _ = randomized_svd(features, min(most + 1, *features.shape), n_iter=2, random_state=seed)
    axes, spreads, _ = np.linalg.svd((axes - axes.mean(0)) * sizes, full_matrices=False)
    return (axes * (spreads > 1e-5 * sizes[0]))[:, :most] * math.sqrt(len(axes))
