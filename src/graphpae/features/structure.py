"""Features for nodes that have none, and the scaling of rows."""

import numpy as np
from scipy import sparse

from graphpae.graph.graph import Matrix

_OCTAVES = np.arange(0, 16, 0.5, dtype=np.float32)


def degree_features(adjacency: sparse.csr_array) -> np.ndarray:
    """Softly bin each node's log degree, and the mean of its neighbours': [N, 64].

    The bins are fixed, so a node's features mean the same in any graph.
    """
    degrees = np.diff(adjacency.indptr)
    own = np.log2(1 + degrees, dtype=np.float32)
    around = ((adjacency.astype(bool) @ own.astype(float)) / np.maximum(degrees, 1)).astype(np.float32)
    gaps = np.abs(np.hstack([level.clip(max=_OCTAVES[-1])[:, None] - _OCTAVES for level in (own, around)]))
    return np.maximum(1 - gaps, 0)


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
