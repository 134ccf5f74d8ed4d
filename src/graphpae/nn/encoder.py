"""What every encoder offers."""

from dataclasses import dataclass
from typing import ClassVar, Self

from torch import Tensor, nn

from graphpae.config.settings import EncoderConfig
from graphpae.kernels.batch import Batch
from graphpae.nn.corruptions import NodeMask
from graphpae.nn.distance_encoding import DistanceEncoding
from graphpae.nn.step import Step


@dataclass(frozen=True)
class Shape:
    """The columns of a model's inputs."""

    features: int
    edge_features: int
    positions: int
    maskable: int
    context: int = 0
    level: str = "node"


class Encoder(nn.Module):
    self_loops: ClassVar[bool]
    uses_positions: ClassVar[bool] = True

    def __init__(self, config: EncoderConfig, shape: Shape, edge_width: int) -> None:
        super().__init__()
        self.config, self.shape, self.edge_width = config, shape, edge_width
        self.dual_path = self.uses_positions and config.positions == "edges"
        if self.dual_path:
            self.distance_encoding = DistanceEncoding(config.gaussian_span, edge_width)
        elif self.uses_positions:
            self.position_input = nn.Linear(shape.positions, config.width, bias=False)

    @property
    def widths(self) -> list[int]:
        """The columns of each layer's states."""
        return [self.config.width] * self.config.layers

    def another(self) -> Self:
        """Return an encoder of the same form, with weights of its own."""
        return type(self)(self.config, self.shape)  # type: ignore[call-arg]

    def forward(
        self, batch: Batch, step: Step, mask: NodeMask | None = None, rows: Tensor | None = None
    ) -> list[Tensor]:
        """Follow the feature path and return every layer's node states, [N, widths[layer]].

        Args:
            mask: Nodes whose features are hidden.
            rows: Distinct nodes; the last layer returns only these.
        """
        raise NotImplementedError

    def edge_states(self, batch: Batch, step: Step) -> Tensor:
        """Return the end of the position path, [E, edge_width]."""
        raise NotImplementedError

    def _position_path(self, batch: Batch, step: Step) -> Tensor:
        if self.dual_path:
            return self.distance_encoding(batch, step)
        return batch.distances.new_zeros(len(batch.edges), self.edge_width, dtype=step.dtype)
