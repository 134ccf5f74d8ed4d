"""Laplacian positions, and the distances between the positions of linked nodes.

Only linked nodes are ever compared, so each component is solved alone and has all K columns to itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphpae.config.settings import PositionConfig
from graphpae.graph.slicing import spans
from graphpae.spectral.iterative import ROUGH_RESIDUAL, block_size, lowest_eigenpairs

DENSE_NODES = 600
_TIE = 1e-8  # eigenvalues this close are one repeated eigenvalue
_CHUNK = 1 << 22  # numbers in a temporary array


@dataclass(frozen=True)
class Positions:
    """Attributes:
    vectors: [N, K]. Signs and bases are arbitrary; small components leave columns at zero.
    distances: One for each stored entry of the adjacency. They do not depend on node order.
    eigenvalues: The lowest ones of the largest component.
    """

    vectors: np.ndarray
    distances: np.ndarray
    eigenvalues: np.ndarray

    @classmethod
    def none(cls, adjacency: sparse.csr_array) -> "Positions":
        """For a model that reads none."""
        vectors = np.zeros((adjacency.shape[0], 0), np.float32)
        return cls(vectors, np.zeros(adjacency.nnz, np.float32), np.zeros(0))


def normalised(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Return D^-1/2 A D^-1/2 in float64, with the same stored entries."""
    degrees = adjacency @ np.ones(adjacency.shape[0])
    scale = np.where(degrees > 0, degrees, 1) ** -0.5
    values = adjacency.data * np.repeat(scale, np.diff(adjacency.indptr)) * scale[adjacency.indices]
    return sparse.csr_array((values, adjacency.indices, adjacency.indptr), adjacency.shape)


def compute_positions(adjacency: sparse.csr_array, config: PositionConfig) -> Positions:
    """Place the nodes of a symmetric graph without self-loops."""
    walk = normalised(adjacency)
    vectors = np.zeros((walk.shape[0], config.count), np.float32)
    distances, eigenvalues = np.zeros(walk.nnz, np.float32), np.zeros(1)
    place = np.zeros(walk.shape[0], np.int64)  # of a node within its group of components
    first = 0 if config.trivial else 1
    for members in _components_by_size(adjacency):
        nodes, size = members.ravel(), members.shape[1]
        place[nodes] = np.arange(len(nodes))
        entries, indptr = spans(walk.indptr, nodes)
        rows, columns = np.repeat(place[nodes], np.diff(indptr)), place[walk.indices[entries]]
        # With all its eigenvectors, every node of a component is equally far from every other.
        wanted = min(config.count, size // 2 + config.trivial)
        if size <= max(DENSE_NODES, 3 * block_size(wanted)):
            laplacians = np.tile(np.eye(size), (len(members), 1))
            laplacians[rows, columns % size] = -walk.data[entries]
            values, bases = np.linalg.eigh(laplacians.reshape(-1, size, size))
        else:
            part = sparse.csr_array((walk.data[entries], columns, indptr), (size, size))
            tolerance = max(config.tolerance, ROUGH_RESIDUAL * (0 < config.rough_above < size))
            values, bases = (x[None] for x in lowest_eigenpairs(part, first + wanted + 1, tolerance))
        weights = _column_weights(values[:, first:], wanted, complete=values.shape[1] == size)
        if config.relative:
            weights *= np.sqrt(size / np.maximum(np.square(weights).sum(1, keepdims=True), 1))
        placed = (bases[..., first : first + weights.shape[1]] * weights[:, None]).reshape(len(nodes), -1)
        vectors[nodes, : min(config.count, placed.shape[1])] = placed[:, : config.count]
        step = _CHUNK // max(placed.shape[1], 1)
        for chunk in (slice(start, start + step) for start in range(0, len(entries), step)):
            apart = placed[rows[chunk]] - placed[columns[chunk]]
            distances[entries[chunk]] = np.sqrt(np.einsum("ek,ek->e", apart, apart))
        eigenvalues = values[0, : first + wanted].clip(0)
    return Positions(vectors, distances, eigenvalues)


def _components_by_size(adjacency: sparse.csr_array) -> Iterator[np.ndarray]:
    """Yield the nodes of equally large components, [components, size], smallest first. Skips lone nodes."""
    _, component = connected_components(
        adjacency, connection="strong"
    )  # symmetric, so no transpose is needed
    sizes = np.bincount(component)[component]
    order = np.lexsort((component, sizes))
    for size, start, count in zip(
        *np.unique(sizes[order], return_index=True, return_counts=True), strict=True
    ):
        if size > 1:
            members = order[start : start + count].reshape(-1, size)
            step = max(_CHUNK // size**2, 1) if size <= DENSE_NODES else 1
            yield from (members[at : at + step] for at in range(0, len(members), step))


def _column_weights(values: np.ndarray, wanted: int, complete: bool) -> np.ndarray:
    """Weigh eigenvectors so that no repeated eigenvalue is cut: [B, V] -> [B, columns in use].

    An eigenspace that straddles the cut shares the free columns evenly or, if the spectrum is not
    `complete` and so may hold only part of it, is left out.
    """
    if not values.size:
        return values.copy()
    edge = values[:, min(wanted - 1 if complete else wanted, values.shape[1] - 1), None]
    weights = (values < edge - _TIE).astype(np.float64)
    if complete:
        tied = np.abs(values - edge) <= _TIE
        weights += tied * np.sqrt((wanted - weights.sum(1, keepdims=True)) / tied.sum(1, keepdims=True))
    return weights[:, : np.count_nonzero(weights, axis=1).max()]
