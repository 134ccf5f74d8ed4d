"""The dual-path encoder in its GatedGCN form."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.config.settings import EncoderConfig
from graphpae.kernels import ops
from graphpae.kernels.backend import on_host
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import Edges
from graphpae.kernels.reference import Activation
from graphpae.nn.batch_norm import normalise
from graphpae.nn.corruptions import NodeMask
from graphpae.nn.encoder import Encoder, Shape
from graphpae.nn.rows import take
from graphpae.nn.step import Step

_COLUMN_STEP = 32


@dataclass(frozen=True)
class States:
    """Rows that stand for `values @ table`, where there is a table.

    Embedded inputs have fewer columns before their embedding than after it, so the first layer
    multiplies its weights into the table instead.
    """

    values: Tensor
    table: Tensor | None = None

    def linear(self, linear: nn.Linear, step: Step, outputs: int | None = None) -> Tensor:
        weight = step.cast(linear.weight)
        if self.table is not None:
            weight = step.once(F.linear, weight, step.cast(self.table))
        if outputs in (None, len(weight)):  # even a full slice would copy its gradient
            return step.linear(self.values, weight, linear.bias)
        return step.linear(self.values, weight[:outputs], linear.bias[:outputs])


class GatedLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_nodes = nn.Linear(
            width, 4 * width
        )  # the target's and source's gate terms, own state, message
        self.of_edges = nn.Linear(width, width)
        self.node_norm, self.edge_norm = nn.BatchNorm1d(width), nn.BatchNorm1d(width)

    def edge_update(self, nodes: States, links: States, edges: Edges, step: Step, parts: int) -> list[Tensor]:
        """Return the new edge states, then what is left of the first `parts` node products."""
        products = nodes.linear(self.of_nodes, step, parts * self.of_edges.in_features)
        of_target, of_source, *rest = products.chunk(parts, dim=1)
        return [ops.edge_sum(links.linear(self.of_edges, step), of_source, of_target, edges), *rest]


class GatedEncoder(Encoder):
    self_loops = False

    def __init__(self, config: EncoderConfig, shape: Shape) -> None:
        super().__init__(config, shape, edge_width=config.width)
        # The last column embeds the mask token. Edges without features all get the same embedding.
        self.node_table = _table(config.width, shape.features + 1)
        self.edge_table = _table(config.width, max(shape.edge_features, 1))
        self.layers = nn.ModuleList(GatedLayer(config.width) for _ in range(config.layers))

    def forward(
        self, batch: Batch, step: Step, mask: NodeMask | None = None, rows: Tensor | None = None
    ) -> list[Tensor]:
        *outputs, last = self._run(batch, step, mask, stop_at_edges=False)
        return [*outputs, take(last, rows)]

    def edge_states(self, batch: Batch, step: Step) -> Tensor:
        return self._run(batch, step, None, stop_at_edges=True)[-1]

    def _run(self, batch: Batch, step: Step, mask: NodeMask | None, stop_at_edges: bool) -> list[Tensor]:
        config, edges = self.config, batch.edges
        nodes, path = self._node_inputs(batch, step, mask), self._position_path(batch, step)
        features = batch.edge_features
        links = self._embedded(
            path.new_ones(len(edges), 1) if features is None else features, self.edge_table, step
        )
        scale = batch.graph_sizes.rsqrt()[batch.graph_of_node, None]
        outputs = []
        for layer in cast(Iterable[GatedLayer], self.layers):
            last = layer is self.layers[-1]
            updated, *products = layer.edge_update(
                nodes, links, edges, step, 2 if last and stop_at_edges else 4
            )
            path = path + updated
            if not products:
                return [step.activate(path, dropout=config.edge_dropout)]
            own, messages = products
            states = normalise(
                layer.node_norm, (own + ops.gated_mean(path, messages, edges)) * step.cast(scale)
            )
            outputs.append(
                step.activate(states, Activation.NONE if last else Activation.RELU, dropout=config.dropout)
            )
            if not last:
                updated = step.activate(
                    normalise(layer.edge_norm, updated), Activation.RELU, dropout=config.edge_dropout
                )
                nodes, links, path = (
                    States(outputs[-1]),
                    States(updated),
                    step.activate(path, dropout=config.edge_dropout),
                )
        return outputs

    def _node_inputs(self, batch: Batch, step: Step, mask: NodeMask | None) -> States:
        features = batch.features
        if not isinstance(features, Tensor):
            features = batch.feature_rows(torch.arange(batch.node_count, device=batch.distances.device))
        shown = F.pad(features.to(step.dtype), (0, 1))
        if mask is not None:
            shown[mask.replaced] = shown[mask.donors]
            shown[:, : self.shape.maskable].index_fill_(0, mask.blanked, 0)
            shown[:, -1].index_fill_(0, mask.blanked, 1)
        if self.dual_path:
            return self._embedded(shown, self.node_table, step)
        return States(
            step.linear(shown, self.node_table) + step.linear(batch.positions, self.position_input.weight)
        )

    def _embedded(self, features: Tensor, table: Tensor, step: Step) -> States:
        if features.shape[1] > 2 * _COLUMN_STEP and step.rng is not None and on_host(features):
            # A batch has few of the elements and charges. Rounding their count up keeps the shapes few.
            unused = features.abs().amax(0) == 0
            count = -(-int((~unused).sum()) // _COLUMN_STEP) * _COLUMN_STEP
            columns = unused.argsort(stable=True)[: max(count, 1)]
            features, table = features.index_select(1, columns), table.index_select(1, columns)
        if features.shape[1] < self.config.width:
            return States(features, step.once(Tensor.t, table))
        return States(step.linear(features, table))


def _table(width: int, columns: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, columns)))
