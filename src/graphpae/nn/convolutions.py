"""GCN, GAT and GIN layers, without their last bias and activation."""

import torch
from torch import Tensor, nn

from graphpae.kernels import ops
from graphpae.kernels.batch import Batch
from graphpae.kernels.reference import Activation
from graphpae.nn.rows import take
from graphpae.nn.step import Step

_GATHER_COST = 12  # of a multiply-add along an edge, in those of a matrix product


def glorot(*shape: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))


class Convolution(nn.Module):
    """A linear map and a weighted sum over each node's edges, in whichever order costs less."""

    def __init__(self, inputs: int, outputs: int, heads: int = 1) -> None:
        super().__init__()
        self.weight, self.heads = glorot(inputs, outputs), heads

    def forward(
        self, states: Tensor, batch: Batch, step: Step, rows: Tensor | None = None, projected: bool = False
    ) -> Tensor:
        """Return the new states of `rows`, or of all nodes. `projected` states have met `weight` already."""
        if not projected and not self._gathers_first(batch, rows):
            states, projected = step.product(states, self.weight), True
        states = self.spread(states, projected, batch, step, rows)
        return states if projected else step.product(states, self.weight)

    def spread(
        self, states: Tensor, projected: bool, batch: Batch, step: Step, rows: Tensor | None
    ) -> Tensor:
        edges, kept = (batch.edges, None) if rows is None else batch.edges.into(rows)
        weights = self.edge_weights(states, projected, batch, step)
        return ops.aggregate(take(weights, kept), states, edges, step.dtype)

    def edge_weights(self, states: Tensor, projected: bool, batch: Batch, step: Step) -> Tensor:
        """Return [E, heads]."""
        raise NotImplementedError

    def _gathers_first(self, batch: Batch, rows: Tensor | None) -> bool:
        (inputs, outputs), nodes = self.weight.shape, batch.node_count
        share = 1 if rows is None else len(rows) / nodes
        spared = (1 - share) * nodes * inputs * outputs
        return self.heads == 1 and spared > _GATHER_COST * share * len(batch.edges) * (inputs - outputs)


class GCNLayer(Convolution):
    """Kipf and Welling, ICLR 2017. The batch brings the self-loops."""

    def edge_weights(self, states: Tensor, projected: bool, batch: Batch, step: Step) -> Tensor:
        return batch.normalised_weights


class GATLayer(Convolution):
    """Veličković et al., ICLR 2018. The batch brings the self-loops; its edge weights scale the attention."""

    def __init__(self, inputs: int, outputs: int, heads: int = 1, dropout: float = 0.0) -> None:
        super().__init__(inputs, outputs, heads)
        self.attention, self.dropout = glorot(2 * heads, outputs // heads), dropout

    def edge_weights(self, states: Tensor, projected: bool, batch: Batch, step: Step) -> Tensor:
        # Maps projected states to each head's source term, then its target term: [outputs, 2H].
        scorer = torch.cat([torch.block_diag(*end) for end in self.attention.chunk(2)]).T
        terms = step.product(states, scorer if projected else self.weight @ scorer).float()
        edges, (of_source, of_target) = batch.edges, terms.chunk(2, dim=1)
        logits = ops.edge_sum(terms.new_zeros(len(edges), self.heads), of_source, of_target, edges)
        weights = ops.edge_softmax(logits, edges)
        if batch.edge_weights is not None:
            weights = weights * batch.edge_weights[:, None]
            weights = weights / batch.sum_edges(weights).clamp_min(1e-30).index_select(0, edges.targets)
        return step.activate(weights, dropout=self.dropout)


class GINLayer(Convolution):
    """Xu et al., ICLR 2019: a perceptron of a node's state plus its neighbours'.

    Each edge's embedded features join its message, as in Hu et al., ICLR 2020.
    """

    def __init__(self, inputs: int, hidden: int, outputs: int, edge_features: int) -> None:
        super().__init__(inputs, hidden)
        self.of_edges = glorot(edge_features, hidden) if edge_features else None
        self.bias, self.second = nn.Parameter(torch.zeros(hidden)), glorot(hidden, outputs)

    def forward(
        self, states: Tensor, batch: Batch, step: Step, rows: Tensor | None = None, projected: bool = False
    ) -> Tensor:
        hidden = super().forward(states, batch, step, rows, projected)
        if self.of_edges is not None:
            hidden = hidden + step.product(take(batch.edge_feature_sums, rows), self.of_edges)
        return step.product(step.activate(hidden, Activation.RELU, self.bias), self.second)

    def spread(
        self, states: Tensor, projected: bool, batch: Batch, step: Step, rows: Tensor | None
    ) -> Tensor:
        return super().spread(states, projected, batch, step, rows) + take(states, rows)

    def edge_weights(self, states: Tensor, projected: bool, batch: Batch, step: Step) -> Tensor:
        return batch.plain_weights
