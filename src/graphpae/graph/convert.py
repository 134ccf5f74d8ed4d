"""Networks from objects in memory."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.assemble import assemble
from graphpae.graph.edge_list import (
    MAX_NODES,
    EdgeList,
    attribute_weights,
    edges_from_array,
    edges_from_table,
)
from graphpae.graph.graph import Matrix
from graphpae.graph.ids import as_text, numbered_ids
from graphpae.graph.network import Network
from graphpae.graph.table import Table, clean_names, some

MAX_MATRIX_COLUMNS = 10_000_000


def as_network(
    graph: Any,
    nodes: Any = None,
    *,
    source: str | None = None,
    target: str | None = None,
    id_column: str | None = None,
    weight: str | None = None,
) -> Network:
    """Convert a graph without changing it. DataFrames give what `read_network` gives for their files.

    Args:
        graph: A `Network`, an edge DataFrame, a square NumPy or SciPy adjacency, edges as [E, 2] or
            [2, E], a NetworkX graph, a PyG `Data`, or any of these paired with `nodes` in a tuple.
        nodes: A DataFrame with the ids in a column or the index, or a matrix with a row for each node.
            It takes the place of the attributes that the graph carries.
        source, target, id_column, weight: Column names, where they are not to be found.
            `weight="none"` leaves weights out.
    """
    if isinstance(graph, tuple) and len(graph) == 2 and nodes is None and _is_whole(graph[0]):
        graph, nodes = graph
    if isinstance(graph, Network) and nodes is None:
        return graph
    own: Table | Matrix | None = None
    if isinstance(graph, Network):
        edges = edges_from_array(graph.adjacency, "The network")
        edges = replace(edges, ids=pd.Series(graph.ids, dtype="str"), directed=graph.directed, numbered=False)
    elif isinstance(graph, pd.DataFrame) and len(graph) > 3 and graph.index.equals(graph.columns):
        edges = edges_from_array(graph.to_numpy(float), "The adjacency table")
        edges = replace(edges, ids=as_text(graph.index.to_series()).reset_index(drop=True), numbered=False)
    elif isinstance(graph, pd.DataFrame):
        edges = edges_from_table(_table(graph, "The edge table"), source, target, weight)
    elif hasattr(graph, "is_multigraph"):
        edges, own = from_networkx(graph, "The graph", weight)
    elif hasattr(graph, "edge_index"):
        edges, own = _from_pyg(graph)
    elif hasattr(graph, "shape") or isinstance(graph, list | tuple):
        edges = edges_from_array(_array(graph), "The graph")
    else:
        raise InputError(
            f"Cannot read a graph from a {type(graph).__name__}. Give an edge DataFrame, an adjacency "
            "matrix, a NetworkX graph or a PyG Data."
        )
    if nodes is None:
        return assemble(without_weights(edges, weight), own, "" if isinstance(own, Table) else None)
    if isinstance(nodes, pd.DataFrame | pd.Series):
        return assemble(without_weights(edges, weight), _node_table(pd.DataFrame(nodes)), id_column)
    if isinstance(graph, Network) or hasattr(graph, "is_multigraph"):
        edges = replace(edges, numbered=True)  # The rows follow the graph's own order.
    return assemble(without_weights(edges, weight), feature_matrix(_array(nodes), "The features"))


def without_weights(edges: EdgeList, weight: str | None) -> EdgeList:
    """Honour `weight="none"` for sources that have no columns."""
    return replace(edges, weights=None) if str(weight).lower() == "none" and weight is not None else edges


def feature_matrix(array: Any, name: str) -> Matrix:
    """Check that an array holds one row of numbers for each node."""
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf":
        raise InputError(
            f"{name}: expected numbers of shape [nodes, features], not {array.dtype} of shape {array.shape}. "
            "Give text and categories in a table."
        )
    array = array.reshape(-1, 1) if array.ndim == 1 else array
    if array.shape[0] > MAX_NODES or array.shape[1] > MAX_MATRIX_COLUMNS:
        raise InputError(
            f"{name} has shape {array.shape}; the limit is {MAX_NODES:,} by {MAX_MATRIX_COLUMNS:,}."
        )
    return sparse.csr_array(array) if sparse.issparse(array) else np.asarray(array)


def from_networkx(graph: Any, name: str, weight: str | None) -> tuple[EdgeList, Table]:
    """Give a graph's edges, and its nodes' attributes with the ids in a column named by the empty string."""
    ids = pd.Series([str(node).strip() for node in graph], dtype="str")
    if not ids.is_unique:
        raise InputError(
            f"{name}: distinct nodes are spelled alike ({some(ids[ids.duplicated()])}). Rename them."
        )
    number = {node: index for index, node in enumerate(graph)}
    rows = list(graph.edges(data=True))
    ends = np.array([(number[a], number[b]) for a, b, _ in rows], dtype=np.int64).reshape(-1, 2)
    columns = pd.DataFrame([data for _, _, data in rows], index=range(len(rows)))
    weights = attribute_weights(replace(_table(columns, name), unit="edge"), weight)
    attributes = _table(pd.DataFrame([data for _, data in graph.nodes(data=True)], index=ids.index), name)
    attributes.frame[""] = ids
    return EdgeList(name, ids, ends, weights, graph.is_directed()), attributes


def _from_pyg(data: Any) -> tuple[EdgeList, Matrix | None]:
    if data.edge_index is None:
        raise InputError("The PyG Data has no edge_index. Set it to the edges, [2, E].")
    ends = _array(data.edge_index).T
    if ends.size and not 0 <= ends.min() <= ends.max() < data.num_nodes:
        raise InputError(f"edge_index reaches outside the {data.num_nodes:,} nodes. Check x and num_nodes.")
    weights = getattr(data, "edge_weight", None)
    weights = None if weights is None else _array(weights).ravel()
    edges = EdgeList("The PyG Data", numbered_ids(data.num_nodes), ends, weights, numbered=True)
    return edges, None if data.x is None else feature_matrix(_array(data.x), "x")


def _is_whole(first: Any) -> bool:
    """Tell `(edges, nodes)` from `(sources, targets)` and from two edges."""
    if isinstance(first, list | tuple):
        return bool(first) and np.ndim(first[0]) == 1
    return getattr(first, "ndim", 2) == 2


def _array(values: Any) -> Any:
    if hasattr(values, "detach"):  # A torch tensor.
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values
        if "sparse" not in str(values.layout):
            return values.numpy()
        values = values.to_sparse_coo().coalesce()
        return sparse.csr_array(
            (values.values().numpy(), tuple(values.indices().numpy())), tuple(values.shape)
        )
    try:
        return values if sparse.issparse(values) else np.asarray(values)
    except ValueError as error:
        raise InputError("The rows differ in length. Give each the same number of values.") from error


def _table(frame: pd.DataFrame, name: str) -> Table:
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    return Table(
        frame.set_axis(clean_names(frame.columns), axis=1).reset_index(drop=True), name, None, has_header
    )


def _node_table(frame: pd.DataFrame) -> Table:
    """Make the index a column, unless it only counts the rows or is left over from filtering them."""
    index = frame.index
    counts_rows = index.name is None and index.equals(pd.RangeIndex(len(frame)))
    has_ids = any(str(name).lower() in ("id", "node", "node_id") for name in frame.columns)
    if not counts_rows and not (has_ids and index.name is None and index.dtype.kind == "i"):
        name = str(index.name) if index.name is not None else "index_id"
        if name not in frame.columns:
            frame = pd.concat([index.to_flat_index().to_series(name=name, index=index), frame], axis=1)
    return _table(frame, "The node table")
