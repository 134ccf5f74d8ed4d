"""Features that come from a node's links, and the scaling of rows."""

import numpy as np
from scipy import sparse

from graphpae.graph.graph import Matrix

_OCTAVES = np.arange(0, 16, 0.5, dtype=np.float32)


def soft_bins(counts: np.ndarray) -> np.ndarray:
    """Spread each count over neighbouring half-octaves: [N, 32].

    The bins are fixed, so they mean the same in any graph.
    """
    levels = np.log2(1 + counts, dtype=np.float32).clip(max=_OCTAVES[-1])
    return np.maximum(1 - np.abs(levels[:, None] - _OCTAVES), 0)


def degree_features(adjacency: sparse.csr_array) -> np.ndarray:
    """Bin each node's degree, and the geometric mean of its neighbours': [N, 64]."""
    degrees = np.diff(adjacency.indptr)
    around = np.expm1((adjacency.astype(bool) @ np.log1p(degrees)) / np.maximum(degrees, 1))
    return np.hstack([soft_bins(degrees), soft_bins(around)])


def scale_rows(matrix: Matrix, how: str) -> Matrix:
    """Bring each row's 'sum' of sizes or its 'length' to 1, or for 'none' do nothing. Zero rows stay."""
    if how == "none":
        return matrix
    sizes = abs(matrix).sum(axis=1) if how == "sum" else np.sqrt((matrix * matrix).sum(axis=1))
    scale = (1 / np.where(sizes > 1e-30, sizes, 1)).astype(np.float32)
    if isinstance(matrix, np.ndarray):
        return matrix * scale[:, None]
    values = matrix.data * np.repeat(scale, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def largest_around(adjacency: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Each column's largest value among a node's neighbours, or its own value if it has none."""
    largest, linked = values.copy(), np.flatnonzero(np.diff(adjacency.indptr))
    for column in range(values.shape[1]):
        largest[linked, column] = np.maximum.reduceat(
            values[adjacency.indices, column], adjacency.indptr[linked]
        )
    return largest
