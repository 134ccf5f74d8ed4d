"""Whether the direction in which edges are listed means anything."""

import logging

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

logger = logging.getLogger(__name__)
_MIN_ONE_WAY_EDGES = 50
_MIN_SIGMAS = 6.0
_MIN_UNEVENNESS = 1.1  # In a large graph, a trifle is significant too.
_FEW = 0.02


def is_directed(adjacency: sparse.csr_array) -> bool:
    """Decide from the edges that have no reverse, and log why. Node order and weights play no part.

    A list that names each friendship once points its edges either at random or along some order of the
    nodes. A graph is directed if neither explains it. Such a list has no mutual links, so where there are
    some, fewer cycles are evidence enough.
    """
    pattern = adjacency.astype(bool)
    one_way = sparse.csr_array(pattern > pattern.T)
    mutual = (pattern.nnz - one_way.nnz) / max(1, pattern.nnz + one_way.nnz)
    if one_way.nnz == 0:
        directed, reason = False, "every edge is listed both ways"
    elif one_way.nnz < max(_MIN_ONE_WAY_EDGES, _FEW * pattern.nnz):
        directed, reason = False, "too few edges go one way to learn from"
    elif not _is_uneven(one_way):
        directed, reason = False, "edges point either way as if by chance"
    elif mutual >= _FEW and _cycle_share(one_way) >= 0.01:
        directed, reason = (
            True,
            f"{mutual:.0%} of links are mutual, and the others follow neither chance nor a sorting",
        )
    elif _cycle_share(one_way) >= 0.1 and _backward_share(one_way) >= 0.1:
        directed, reason = (
            True,
            "some nodes mostly send and others mostly receive, and no sorting explains it",
        )
    else:
        directed, reason = (
            False,
            "edges follow one order of the nodes, as in a sorted list, but also in citations",
        )
    verdict, flag = ("directed", "--undirected") if directed else ("undirected", "--directed")
    logger.info("Taken as %s: %s (%s overrides).", verdict, reason, flag)
    return directed


def _is_uneven(one_way: sparse.csr_array) -> bool:
    """Compare each node's surplus of outgoing edges with what coin flips would give."""
    sent, received = _degrees(one_way)
    degree = sent + received
    telling = degree > 1
    surplus = np.sum((sent - received)[telling] ** 2 / degree[telling])
    # Under coin flips each term has mean 1 and variance 2 - 2 / degree.
    expected, spread = telling.sum(), np.sqrt(np.sum(2 - 2 / degree[telling]))
    return bool(surplus > max(expected + _MIN_SIGMAS * spread, _MIN_UNEVENNESS * expected))


def _degrees(one_way: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    received = np.bincount(one_way.indices, minlength=one_way.shape[0])
    return np.diff(one_way.indptr).astype(float), received.astype(float)


def _backward_share(one_way: sparse.csr_array) -> float:
    """Rank the nodes by the share of their edges that they send, and count the edges that go up the ranks.

    A few flipped rows put most of a dense sorted list on cycles, but leave this small.
    """
    sent, received = _degrees(one_way)
    rank = (sent + 0.5) / (sent + received + 1)
    return float(np.mean(np.repeat(rank, np.diff(one_way.indptr)) < rank[one_way.indices]))


def _cycle_share(one_way: sparse.csr_array) -> float:
    _, component = csgraph.connected_components(one_way, connection="strong")
    return float(np.mean(np.repeat(component, np.diff(one_way.indptr)) == component[one_way.indices]))
