"""Keeping large graphs' positions on disk, by content."""

import hashlib

import numpy as np
from scipy import sparse

from graphpae.config.settings import PositionConfig
from graphpae.io.array_cache import CacheEntry
from graphpae.spectral.positions import DENSE_NODES, Positions, compute_positions

_RECIPE = 2  # raise it when compute_positions changes its result


def cached_positions(adjacency: sparse.csr_array, config: PositionConfig) -> Positions:
    if adjacency.shape[0] <= DENSE_NODES:
        return compute_positions(adjacency, config)
    digest = hashlib.sha256(f"{_RECIPE} {config} {adjacency.shape} {adjacency.indices.dtype}".encode())
    for part in (adjacency.indptr, adjacency.indices, adjacency.data):
        digest.update(np.ascontiguousarray(part).data)
    entry = CacheEntry("positions", digest.hexdigest()[:32])
    if stored := entry.read():
        return Positions(**stored)
    positions = compute_positions(adjacency, config)
    entry.write(vars(positions))
    return positions
