"""Vectors that are made only as they are taken."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphpae.graph.graph import dense
from graphpae.views.projection import Blocks, Projection


@dataclass(frozen=True)
class Vectors:
    """The projection of some blocks or, without one, the only block."""

    blocks: Blocks
    projection: Projection | None

    def whole(self) -> np.ndarray:
        return self.projection.apply(self.blocks) if self.projection else dense(*self.blocks.values())

    def chunks(self) -> Iterator[np.ndarray]:
        return self.projection.in_chunks(self.blocks) if self.projection else iter([self.whole()])
