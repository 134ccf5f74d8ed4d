"""Vectors that need no training. They come one at a time, so that few are in memory at once."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_range_finder

from graphpae.features.encoder import FeatureEncoder
from graphpae.graph.direction import is_directed
from graphpae.graph.edges import symmetrise
from graphpae.graph.graph import Matrix, dense
from graphpae.graph.network import Collection, Network

logger = logging.getLogger(__name__)
Named = Iterator[tuple[str, np.ndarray]]
CODE_RANK = 512
LARGEST_DEGREE = 32


def node_baselines(network: Network, directed: bool | None = None, narrow: bool = False) -> Named:
    """Yield features, their means over one and two hops, a code of the adjacency, and directed forms.

    Args:
        directed: None lets the edges decide.
        narrow: Cut each block to 256 columns, for uses that multiply the rows.
    """
    count = len(network.ids)
    width = 128 if count > 250_000 else 256 if narrow or count > 50_000 else 1024
    rank = min(CODE_RANK, width)
    features = _features(network)
    # With few rows the probe works on their kernel, and any width is cheap.
    if features.shape[1] > width and (narrow or count > 6000 or count * features.shape[1] > 5e7):
        logger.info("The baselines use the features' %d leading singular vectors.", width)
        features = _low_rank(features, width)
    features = _dense(features)
    linked = symmetrise(network.adjacency)
    if features.size:
        yield "raw features", features
        one_hop = _mean_of_neighbours(linked, features)
        hops = _join(features, one_hop, _mean_of_neighbours(linked, one_hop))
        yield "propagated features", hops
    code = _low_rank(normalize(linked), rank)
    yield "adjacency code", code
    if features.size:
        yield "propagated + adjacency", _join(hops, code)
        del hops, one_hop
    if is_directed(network.adjacency) if directed is None else directed:
        for side, edges in (("out", network.adjacency), ("in", network.adjacency.T.tocsr())):
            if features.size:
                yield f"features of {side}-neighbours", _mean_of_neighbours(edges, features)
            yield f"adjacency code, {side}-edges", _low_rank(normalize(edges), rank)


def molecule_baselines(smiles: np.ndarray, workers: int) -> Named:
    """Yield log counts of ECFP, RDKit's descriptors (signed log, standardised) and both."""
    from graphpae.chem.descriptors import DESCRIPTOR_NAMES, describe

    raw, counts = describe(smiles, workers, DESCRIPTOR_NAMES)
    fingerprints = counts.log1p().toarray()
    yield "count ECFP", fingerprints
    logs = pd.DataFrame(np.sign(raw) * np.log1p(np.abs(raw)))
    spread = logs.std()
    described = ((logs - logs.mean()) / spread.where(spread > 1e-9)).fillna(0).to_numpy(np.float32)
    yield "descriptors", described
    yield "ECFP + descriptors", _join(fingerprints, described)


def collection_baselines(collection: Collection) -> Named:
    """Yield each graph's mean and summed node features, its counts of each degree, and both."""
    network, sizes = collection.network, np.diff(collection.offsets)
    count = len(network.ids)
    members = sparse.csr_array((np.ones(count, np.float32), np.arange(count), collection.offsets))

    def pooled(rows: Matrix) -> np.ndarray:
        sums = _dense(members @ rows)
        return _join(sums / np.maximum(sizes, 1)[:, None], np.sign(sums) * np.log1p(np.abs(sums)))

    degrees = np.minimum(np.diff(network.adjacency.indptr), LARGEST_DEGREE)
    histogram = pooled(sparse.csr_array((np.ones(count, np.float32), degrees, np.arange(count + 1))))
    yield "degree histogram", histogram
    if (features := _features(network)).shape[1]:
        summary = pooled(features)
        yield "pooled features", summary
        yield "pooled features + degrees", _join(summary, histogram)


def _features(network: Network) -> Matrix:
    return FeatureEncoder.fit(network.attributes, ()).transform(network.attributes, len(network.ids))


def _dense(matrix: Any) -> np.ndarray:
    return np.asarray(dense(matrix), np.float32)


def _mean_of_neighbours(adjacency: sparse.csr_array, features: np.ndarray) -> np.ndarray:
    return normalize(adjacency, "l1") @ features


def _low_rank(matrix: Matrix, rank: int) -> np.ndarray:
    """Give the rows along their leading singular vectors, by a randomised SVD."""
    if matrix.shape[1] <= rank:
        return _dense(matrix)
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if is_wide else matrix
    basis = randomized_range_finder(tall, size=rank + 10, n_iter=2, random_state=0)
    small = tall.T @ basis
    # The SVD of this block would take half the time, and grow faster than the rows; its Gram matrix is tiny.
    chunks = (rows.astype(np.float64) for rows in np.array_split(small, len(small) // 8192 + 1))
    squares, axes = np.linalg.eigh(np.asarray(sum(rows.T @ rows for rows in chunks)))
    squares, axes = squares[::-1][:rank].clip(0), axes[:, ::-1][:, :rank]
    return small @ _dense(axes) if is_wide else basis @ _dense(axes * np.sqrt(squares))


def _join(*blocks: np.ndarray) -> np.ndarray:
    """Put blocks side by side, each with the same total variance."""
    return np.hstack([block / (np.sqrt(block.var(axis=0).sum()) or 1) for block in blocks], dtype=np.float32)
