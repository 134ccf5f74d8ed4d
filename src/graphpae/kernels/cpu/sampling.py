"""Sampling a few hops around some nodes. The work depends on the sample's size, never on a degree."""

import numpy as np
from numpy import ndarray
from scipy import sparse

from graphpae.kernels.cpu.launch import kernel


def sample_links(
    adjacency: sparse.csr_array, seeds: ndarray, fanout: tuple[int, ...], rng: np.random.Generator
) -> tuple[ndarray, ndarray, ndarray]:
    """Follow up to fanout[h] distinct links of each node that is first met after h hops.

    They are evenly spaced from a random start, so each link of a node is as likely as the others.

    Returns:
        The nodes met, seeds first; each link's ends as places among them, [2, links]; and its entry.
    """
    most = int(min(len(seeds) * np.cumprod(fanout, dtype=float).sum(), adjacency.nnz))
    nodes = np.empty(min(len(seeds) + most, adjacency.shape[0]), np.int64)
    nodes[: len(seeds)] = seeds
    links, starts = np.empty((3, most), np.int64), rng.random(len(nodes))
    node_count, link_count = _walk(
        adjacency.indptr, adjacency.indices, np.array(fanout), starts, len(seeds), nodes, links
    )
    return nodes[:node_count], links[:2, :link_count], links[2, :link_count]


@kernel
def _walk(
    indptr: ndarray,
    indices: ndarray,
    fanout: ndarray,
    starts: ndarray,
    met: int,
    nodes: ndarray,
    links: ndarray,
) -> tuple[int, int]:
    places = np.full(len(indptr) - 1, -1, np.int32)
    for place in range(met):
        places[nodes[place]] = place
    expanded = found = 0
    for count in fanout:
        frontier, expanded = range(expanded, met), met
        for place in frontier:
            first = np.int64(indptr[nodes[place]])
            degree = indptr[nodes[place] + 1] - first
            start, draws = int(starts[place] * degree), min(count, degree)
            for draw in range(draws):
                entry = first + (start + draw * degree // draws) % degree
                neighbour = indices[entry]
                if places[neighbour] < 0:
                    places[neighbour], nodes[met] = met, neighbour
                    met += 1
                links[0, found], links[1, found], links[2, found] = place, places[neighbour], entry
                found += 1
    return met, found
