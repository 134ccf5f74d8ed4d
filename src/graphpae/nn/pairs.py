"""Pairs of nodes: links, random pairs and random walks."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from graphpae.kernels import ops
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import Edges
from graphpae.nn.losses import jensen_shannon


@dataclass(frozen=True)
class Pairs:
    """Linked pairs of nodes, followed by as many random pairs.

    Attributes:
        ends: [2, pairs].
        places: Of the linked pairs among the edges that they were drawn from.
    """

    ends: Tensor
    places: Tensor
    node_count: int

    @classmethod
    def draw(cls, batch: Batch, marked: Tensor | None, most: int, rng: torch.Generator | None) -> "Pairs":
        """Take the edges that a boolean [E] marks, or all but the self-loops; past `most`, a sample."""
        edges, places = batch.edges, batch.links[1] if marked is None else marked.nonzero()[:, 0]
        if len(places) > most:
            places = places[torch.randint(len(places), (most,), generator=rng, device=places.device)]
        return cls.beside_random(
            torch.stack([edges.sources[places], edges.targets[places]]), places, batch.node_count, rng
        )

    @classmethod
    def beside_random(
        cls, linked: Tensor, places: Tensor, node_count: int, rng: torch.Generator | None
    ) -> "Pairs":
        random = torch.randint(node_count, linked.shape, generator=rng, device=linked.device)
        return cls(torch.cat([linked, random], dim=1), places, node_count)

    def states(self, states: Tensor) -> tuple[Tensor, ...]:
        """Return the states of the first ends and of the second ends, each [pairs, D]."""
        ones = torch.ones(len(self._picks), 1, device=states.device)
        return ops.aggregate(ones, states, self._picks, states.dtype).unflatten(0, self.ends.shape).unbind()

    def products(self, states: Tensor) -> Tensor:
        """Multiply the two ends' states, column by column: [N, D] -> [pairs, D]."""
        return torch.mul(*self.states(states))

    def loss(self, logits: Tensor) -> Tensor:
        """The mean cross-entropy of the linked pairs plus that of the random ones."""
        return jensen_shannon(*logits.flatten().tensor_split(2))

    @cached_property
    def _picks(self) -> Edges:
        """Picking rows as an aggregation, whose gradient is quick and the same in every run."""
        return Edges(
            torch.arange(self.ends.numel() + 1, device=self.ends.device), self.ends.flatten(), self.node_count
        )


def walk(links: Edges, starts: Tensor, length: int, rng: torch.Generator | None) -> Tensor:
    """Return the edges that uniform walks take, [length, walks]. Starts without a link are left out."""
    degrees = links.indptr.diff()
    nodes, taken = starts[degrees[starts] > 0], []
    for _ in range(length):
        draws = torch.randint(1 << 62, nodes.shape, generator=rng, device=nodes.device)
        taken.append(links.indptr[nodes] + draws % degrees[nodes])
        nodes = links.sources[taken[-1]]
    return torch.stack(taken)
