"""Join edges and node attributes into a network. Files and objects in memory both end here."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from graphpae.errors import InputError
from graphpae.graph.edge_list import EdgeList
from graphpae.graph.edges import adjacency_from_edges
from graphpae.graph.graph import Matrix
from graphpae.graph.ids import as_integers, numbered_ids, positions
from graphpae.graph.network import Attributes, Network
from graphpae.graph.node_ids import checked_ids, choose_id_column, first_row_id
from graphpae.graph.table import Table, counted, some

logger = logging.getLogger(__name__)


def assemble(edges: EdgeList, nodes: Table | Matrix | None, id_column: str | None = None) -> Network:
    """Order the nodes as `nodes` lists them, then those seen only in `edges`, and log a summary.

    Args:
        nodes: A table, or a matrix whose rows the endpoints refer to by number.
    """
    ids, ends, attributes = edges.ids, edges.ends, None
    if nodes is not None:
        listed, attributes = _listed_nodes(edges, nodes, id_column)
        if edges.numbered:
            edges = replace(edges, ids=_ids_of_matrix_rows(edges, listed))
        numbers = positions(edges.ids, listed).copy()
        unlisted = edges.ids[numbers < 0]
        numbers[numbers < 0] = np.arange(len(listed), len(listed) + len(unlisted))
        ids, ends = pd.concat([listed, unlisted], ignore_index=True), numbers[edges.ends]
        if len(unlisted):
            _report_unlisted(edges, unlisted, listed)
            attributes = None if attributes is None else attributes.reindex(range(len(ids)))
    if ids.empty:
        raise InputError(f"{edges.name} has no edges. Give it one row for each edge: a source and a target.")
    if len(rounded := ids[ids.str.fullmatch(r"\d[.,]\d+E\+\d\d")]):
        logger.warning(
            f"A spreadsheet seems to have rounded long ids ({some(rounded, 3)}), which can merge nodes. "
            "Export them again as text."
        )
    if not len(ends):
        logger.warning("%s has no edges, so every node stands alone.", edges.name)
    adjacency = adjacency_from_edges(ends[:, 0], ends[:, 1], len(ids), edges.weights)
    network = Network(ids.to_numpy(object), adjacency, attributes, edges.directed)
    if logger.isEnabledFor(logging.INFO):
        _summarise(network)
    return network


def _listed_nodes(
    edges: EdgeList, nodes: Table | Matrix, id_column: str | None
) -> tuple[pd.Series, Attributes]:
    if isinstance(nodes, Table):
        column = choose_id_column(nodes, edges) if id_column is None else nodes.column(id_column)
        if column is not None:
            if column:  # A graph file's own ids are in no column.
                logger.info("%s: ids in %r.", nodes.name, column)
            attributes = nodes.frame.drop(columns=column)
            return checked_ids(nodes, column), attributes if attributes.shape[1] else None
        logger.info("%s has no column of ids, so edges refer to its rows by number.", nodes.name)
    attributes = nodes.frame if isinstance(nodes, Table) else nodes
    count = attributes.shape[0]
    if edges.numbered and count == len(edges.ids):
        return edges.ids, attributes
    if edges.numbered or (first := first_row_id(edges, count)) is None:
        raise InputError(
            f"The features have {count:,} rows and no ids, but {edges.name} has {len(edges.ids):,} nodes "
            f"({some(edges.ids, 3)}). Number its nodes by row from 0, or give a node table with ids."
        )
    if first:
        logger.info("The endpoints number the feature rows from 1.")
    return numbered_ids(count, first), attributes


def _ids_of_matrix_rows(edges: EdgeList, listed: pd.Series) -> pd.Series:
    """Take ids that count the rows, from 0 or 1, as row numbers; any others name the rows in order."""
    if len(listed) != len(edges.ids):
        if as_integers(listed) is not None:
            return edges.ids
        raise InputError(
            f"{edges.name} has {len(edges.ids):,} rows for {len(listed):,} nodes. Give one each."
        )
    numbers = as_integers(listed)
    if numbers is not None and numbers.min() <= 1 and np.ptp(numbers) == len(numbers) - 1:
        return numbered_ids(len(numbers), numbers.min())
    return listed


def _report_unlisted(edges: EdgeList, unlisted: pd.Series, listed: pd.Series) -> None:
    if len(unlisted) == len(edges.ids) and len(listed):
        logger.warning(
            f"NO id in {edges.name} ({some(unlisted[:3])}) is in the node table ({some(listed[:3])}), "
            "so no node has both edges and features. Check their spelling and the id column."
        )
    else:
        logger.warning(
            f"{counted(len(unlisted), 'node')} without features, seen only in the edges: {some(unlisted)}."
        )


def _summarise(network: Network) -> None:
    pattern = network.adjacency.astype(bool)
    both = sparse.csr_array(pattern + pattern.T)
    components = csgraph.connected_components(network.adjacency, connection="weak", return_labels=False)
    isolated = network.ids[np.diff(both.indptr) == 0]
    sizes = {"node": len(network.ids), "edge": both.nnz // 2, "component": components}
    summary = ", ".join(counted(count, noun) for noun, count in sizes.items())
    logger.info("%s.", summary + (f"; {len(isolated):,} isolated: {some(isolated)}" if len(isolated) else ""))
