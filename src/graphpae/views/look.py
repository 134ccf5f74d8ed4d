"""What views make of some data."""

from dataclasses import dataclass, field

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
