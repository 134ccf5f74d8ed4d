"""What views make of some data."""

from dataclasses import dataclass, field

import numpy as np

from graphpae.graph.graph import Graph, Matrix


@dataclass(frozen=True)
class Look:
    """The encoder's input, and the blocks of columns that bypass the encoder: a row for each vector.

    Attributes:
        problems: Why some of the items given have no row, by their index.
    """

    graph: Graph
    blocks: dict[str, Matrix] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)

    @property
    def row_count(self) -> int:
        return self.graph.node_count if self.graph.offsets is None else len(self.graph.offsets) - 1

    @property
    def valid(self) -> np.ndarray:
        """Which of the items given have a row, [items] of bool."""
        return ~np.isin(np.arange(self.row_count + len(self.problems)), list(self.problems))

    def with_gaps(self, rows: np.ndarray) -> np.ndarray:
        """Put a row of NaN where each invalid item stood."""
        valid = self.valid
        spread = np.full((len(valid), rows.shape[1]), np.nan, rows.dtype)
        spread[valid] = rows
        return spread
