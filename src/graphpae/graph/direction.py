"""Whether the direction in which edges are listed means anything."""

import logging

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

logger = logging.getLogger(__name__)
_MIN_ONE_WAY_EDGES = 50
_MIN_SIGMAS = 6.0
_MIN_UNEVENNESS = 1.1  # In a large graph, a trifle is significant too.
_MIN_CYCLE_SHARE = 0.1


def is_directed(adjacency: sparse.csr_array) -> bool:
    """Decide from the edges that have no reverse, and log why. Node order and weights play no part.

    A list that names each friendship once points its edges either at random or along some order of the
    nodes. A graph is directed if neither explains it.
    """
    pattern = adjacency.astype(bool)
    one_way = sparse.csr_array(pattern > pattern.T)
    if one_way.nnz == 0:
        directed, reason = False, "every edge is listed both ways"
    elif one_way.nnz < max(_MIN_ONE_WAY_EDGES, 0.02 * pattern.nnz):
        directed, reason = False, f"only {one_way.nnz:,} edges go one way, too few to learn from"
    elif not _is_uneven(one_way):
        directed, reason = False, "edges point either way as if by chance"
    elif (share := _cycle_share(one_way)) < _MIN_CYCLE_SHARE:
        directed, reason = False, "edges follow one order of the nodes, as in a sorted list"
    else:
        directed, reason = (
            True,
            f"nodes differ in how much they send, and {share:.0%} of one-way edges lie on cycles",
        )
    verdict, flag = ("directed", "--undirected") if directed else ("undirected", "--directed")
    logger.info("Taken as %s: %s (%s overrides).", verdict, reason, flag)
    return directed


def _is_uneven(one_way: sparse.csr_array) -> bool:
    """Compare each node's surplus of outgoing edges with what coin flips would give."""
    sent, received = np.diff(one_way.indptr), np.bincount(one_way.indices, minlength=one_way.shape[0])
    degree = (sent + received).astype(float)
    telling = degree > 1
    surplus = np.sum((sent - received)[telling].astype(float) ** 2 / degree[telling])
    # Under coin flips each term has mean 1 and variance 2 - 2 / degree.
    expected, spread = telling.sum(), np.sqrt(np.sum(2 - 2 / degree[telling]))
    return bool(surplus > max(expected + _MIN_SIGMAS * spread, _MIN_UNEVENNESS * expected))


def _cycle_share(one_way: sparse.csr_array) -> float:
    _, component = csgraph.connected_components(one_way, connection="strong")
    return float(np.mean(np.repeat(component, np.diff(one_way.indptr)) == component[one_way.indices]))
