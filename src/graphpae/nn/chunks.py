"""Working through a large graph's rows a chunk at a time, shared among the processes of a team."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from graphpae.kernels.edges import Edges
from graphpae.kernels.team import team

CHUNK_WORK = 1 << 19  # edges, with a row counted as several
_ROW_WORK = 16


@dataclass(frozen=True)
class Chunk:
    """Some successive rows, the places of their edges, and those edges. Sources keep their numbers."""

    rows: slice
    entries: slice
    edges: Edges


class Chunks:
    """Attributes:
    own: The chunks that fall to this process.
    """

    def __init__(self, edges: Edges) -> None:
        indptr = edges.indptr.cpu()
        work = indptr + _ROW_WORK * torch.arange(len(indptr))
        count = (int(work[-1]) // (CHUNK_WORK * team().size) + 1) * team().size
        self.cuts = torch.searchsorted(work, torch.arange(count + 1) * work[-1] // count).tolist()
        self.own = []
        for first, last in list(pairwise(self.cuts))[team().share(count)]:
            entries = slice(int(indptr[first]), int(indptr[last]))
            part = Edges(
                edges.indptr[first : last + 1] - entries.start, edges.sources[entries], edges.source_count
            )
            self.own.append(Chunk(slice(first, last), entries, part))

    def exchange(self, out: Tensor) -> None:
        """Fill in the rows that the other processes have computed."""
        for rank in range(team().size if team().size > 1 else 0):
            theirs = team().share(len(self.cuts) - 1, rank)
            torch.distributed.broadcast(out[self.cuts[theirs.start] : self.cuts[theirs.stop]], rank)
