"""InfoGraph: Sun et al., ICLR 2020, "Unsupervised and Semi-supervised Graph-Level Representation
Learning via Mutual Information Maximization".
"""

import torch
from torch import Tensor

from graphpae.kernels.batch import Batch
from graphpae.methods.base import GRAPHS, Method, MethodConfig, register
from graphpae.nn.encoder import Encoder
from graphpae.nn.heads import SkipHead
from graphpae.nn.losses import (
    local_global_loss,
)
from graphpae.nn.rows import pool
from graphpae.nn.step import Step


@register("infograph")
class InfoGraph(Method):
    """Tell each node's own graph from the batch's other graphs."""

    title, reference, levels = "Mutual information of nodes and graphs", "Sun et al., ICLR 2020", GRAPHS
    joins_layers = True

    def __init__(self, encoder: Encoder, config: MethodConfig) -> None:
        super().__init__(encoder, config)
        self.node_head, self.graph_head = (SkipHead(self.width, self.width, "relu") for _ in "ab")

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        nodes = torch.cat(self.encoder(batch, step), dim=1)
        graphs = self.graph_head(pool(nodes, batch.graph_sizes, "sum"), step)
        return {"contrast": local_global_loss(self.node_head(nodes, step), graphs, batch.graph_of_node)}
