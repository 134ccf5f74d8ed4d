"""Vectors that tell which nodes meet on short walks (Grover and Leskovec, KDD 2016, with p = q = 1)."""

import numpy as np
import torch
from scipy import sparse

from graphpae.kernels.edges import Edges
from graphpae.nn.pairs import Pairs, walk

_LENGTH, _RATE = 4, 0.1


@torch.enable_grad()
def node2vec(adjacency: sparse.csr_array, width: int, steps: int, seed: int) -> np.ndarray:
    """Return [N, width]. In each step one walk leaves every node, and meets as many random nodes."""
    rng, links, nodes = (
        torch.Generator().manual_seed(seed),
        Edges.of(adjacency),
        torch.arange(adjacency.shape[0]),
    )
    vectors = (torch.randn(len(nodes), width, generator=rng) / width**0.5).requires_grad_()
    optimiser = torch.optim.Adam([vectors], fused=True)
    for done in range(steps):
        taken = walk(links, nodes, _LENGTH, rng)
        met = torch.stack([links.targets[taken[0]].repeat(_LENGTH), links.sources[taken.flatten()]])
        pairs = Pairs.beside_random(met, taken.flatten(), len(nodes), rng)
        # Summed, so that the gradients stay above Adam's epsilon on any graph.
        (len(nodes) * pairs.loss(pairs.products(vectors).sum(1))).backward()
        optimiser.param_groups[0]["lr"] = _RATE * (1 - done / steps)
        optimiser.step()
        optimiser.zero_grad()
    return vectors.detach().numpy()
