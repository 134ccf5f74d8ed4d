"""From lists of edges to adjacency matrices."""

import logging

import numpy as np
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.table import counted

logger = logging.getLogger(__name__)


def adjacency_from_edges(
    sources: np.ndarray, targets: np.ndarray, node_count: int, weights: np.ndarray | None = None
) -> sparse.csr_array:
    """Build the adjacency that `Network` describes, and log what was merged or dropped.

    Repeats of a weighted edge add up. Self-loops and edges of weight 0 are dropped.

    Args:
        sources, targets: Node numbers below `node_count`, [E].
        weights: Finite and not negative, [E].
    """
    index_type = np.int32 if max(node_count, 2 * len(sources)) < 2**31 else np.int64
    sources, targets = np.asarray(sources, dtype=index_type), np.asarray(targets, dtype=index_type)
    kept = sources != targets
    loops = len(kept) - int(kept.sum())
    if weights is None:
        values = np.ones(len(kept), dtype=bool)
    else:
        with np.errstate(over="ignore"):
            values = np.asarray(weights, dtype=np.float32)
        if not (np.isfinite(values) & (values >= 0)).all():
            raise InputError("Edge weights must be finite and not negative. Mend them or leave them out.")
        if weightless := np.count_nonzero(kept & (values == 0)):
            logger.warning("Dropped %s edges of weight 0.", f"{weightless:,}")
        kept &= values > 0
    if not kept.all():
        sources, targets, values = sources[kept], targets[kept], values[kept]
    adjacency = sparse.csr_array((values, (sources, targets)), shape=(node_count, node_count))
    adjacency.sum_duplicates()
    if logger.isEnabledFor(logging.INFO) and (pairs := pair_count(adjacency)) < len(kept):
        logger.info(
            f"Of {len(kept):,} edge rows, {pairs:,} edges remain: "
            f"{counted(len(sources) - pairs, 'repeat')} (either way) and {counted(loops, 'self-loop')}."
        )
    return adjacency.astype(np.float32, copy=False)


def pair_count(adjacency: sparse.csr_array) -> int:
    """Count the pairs of nodes that are joined, one way or both."""
    pattern = adjacency.astype(bool, copy=False)
    return (pattern + pattern.T).nnz // 2


def symmetrise(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Give every edge its reverse. A pair joined both ways takes the larger weight, so 1 stays 1."""
    both = sparse.csr_array(adjacency.maximum(adjacency.T), dtype=np.float32)
    both.sort_indices()
    return both
