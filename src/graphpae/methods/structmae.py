"""StructMAE: Liu et al., IJCAI 2024,
"Where to Mask: Structure-Guided Masking for Graph Masked Autoencoders".
"""

import math
from dataclasses import dataclass

from torch import Tensor

from graphpae.config.section import NOT_NEGATIVE, setting
from graphpae.kernels.batch import Batch
from graphpae.methods.base import GRAPHS, register
from graphpae.methods.graphmae import GraphMAE, GraphMAEConfig
from graphpae.nn.augmentations import ranks
from graphpae.nn.corruptions import (
    NodeMask,
    mask_marked,
    uniform,
)
from graphpae.nn.diffusion import diffuse
from graphpae.nn.step import Step


@dataclass(frozen=True)
class StructMAEConfig(GraphMAEConfig):
    bonus: float = setting(0.5, NOT_NEGATIVE, "Beta, added to the uniform draw of a graph's central nodes.")


@register("structmae")
class StructMAE(GraphMAE):
    """GraphMAE that masks at random at first, and later prefers each graph's central nodes.

    This is variant P, which ranks by PageRank. Variant L, with a learnt ranking, is not offered.
    """

    Config = StructMAEConfig
    title, reference, levels = "GraphMAE with masks guided by PageRank", "Liu et al., IJCAI 2024", GRAPHS

    def mask(self, batch: Batch, step: Step) -> NodeMask:
        config, size = self.config, batch.graph_sizes[batch.graph_of_node]
        central = (
            ranks(batch, -pagerank(batch)) < (config.mask_ratio * math.sqrt(step.progress) * size).long()
        )
        scores = uniform(batch, batch.node_count, step.rng) + config.bonus * central
        masked = ranks(batch, -scores) < (config.mask_ratio * size).long()
        masked[scores.argmax()] = True  # tiny graphs may give none
        return mask_marked(masked, config.replace_ratio, step.rng)


def pagerank(batch: Batch) -> Tensor:
    """Return [N], each graph's up to a factor."""
    links, _ = batch.links
    weights = links.indptr.diff().reciprocal().take(links.sources)[:, None]
    return diffuse(weights.new_ones(batch.node_count, 1), weights, links, 0.15, 30)[:, 0]
