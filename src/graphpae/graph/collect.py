"""Put many graphs side by side in one collection."""

import logging
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.ids import numbered_ids
from graphpae.graph.network import Attributes, Collection, Network
from graphpae.graph.table import clean_names

logger = logging.getLogger(__name__)


def as_collection(graphs: Any) -> Collection:
    """Convert PyG `Data` or NetworkX graphs, in any iterable or in a dict by id, without changing them.

    `x`, `edge_attr`, `edge_weight` and NetworkX's node and edge attributes are kept; `y` never is.
    Edges lose their direction.
    """
    if isinstance(graphs, Collection):
        return graphs
    if hasattr(graphs, "to_data_list"):
        graphs = graphs.to_data_list()
    single = hasattr(graphs, "is_multigraph") or hasattr(graphs, "edge_stores")
    if single or not (isinstance(graphs, Iterable) or hasattr(graphs, "__getitem__")):
        raise InputError(f"Expected a list of graphs, not one {type(graphs).__name__}. Put it in a list.")
    names = list(graphs) if isinstance(graphs, Mapping) else None
    graphs = list(graphs.values() if names is not None else graphs)
    ids = np.array(list(map(str, names or range(len(graphs)))), object)
    if not graphs:
        raise InputError("The list of graphs is empty. Give at least one.")
    is_networkx = hasattr(graphs[0], "is_multigraph")
    for name, graph in zip(ids, graphs, strict=True):
        if not hasattr(graph, "is_multigraph" if is_networkx else "edge_index"):
            raise InputError(
                f"Graph {name} is a {type(graph).__name__}. Give only PyG Data or only NetworkX graphs."
            )
        if not (len(graph) if is_networkx else graph.num_nodes):
            raise InputError(f"Graph {name} has no nodes. Leave it out.")
    return (_from_networkx if is_networkx else _from_pyg)(ids, graphs)


def collect(
    ids: np.ndarray, owners: np.ndarray, ends: np.ndarray, attributes: Attributes, edge_attributes: Attributes
) -> Collection:
    """Group nodes by graph, keeping their order, and give every edge both directions.

    Self-loops and repeats are dropped. A direction that is not listed takes its reverse's attributes.

    Args:
        owners: Each node's graph, as a position in `ids`, [N].
        ends: Each edge's two nodes, as positions in `owners`, [E, 2].
        attributes, edge_attributes: A row for each node and for each edge, or None.
    """
    count, order = len(owners), np.argsort(owners, kind="stable")
    rows = np.flatnonzero(ends[:, 0] != ends[:, 1])
    sources, targets = np.argsort(order)[ends[rows]].T
    entries, first = np.unique(
        np.concatenate([sources * count + targets, targets * count + sources]), return_index=True
    )
    index_type = sparse.get_index_dtype(maxval=max(count, len(entries)))
    coordinates = tuple(part.astype(index_type) for part in np.divmod(entries, count))
    adjacency = sparse.csr_array((np.ones(len(entries), np.float32), coordinates), (count, count))
    logger.info(f"{len(ids):,} graphs, {count:,} nodes, {len(entries) // 2:,} edges.")
    if dropped := len(ends) - np.count_nonzero(first < len(rows)):
        logger.info(f"Dropped {dropped:,} repeated edges and self-loops.")
    return Collection(
        ids=ids,
        offsets=np.searchsorted(owners[order], np.arange(len(ids) + 1)),
        network=Network(
            numbered_ids(count).to_numpy(object), adjacency, _take(attributes, order), directed=False
        ),
        edge_attributes=_take(edge_attributes, np.tile(rows, 2)[first]),
    )


def _take(attributes: Attributes, rows: np.ndarray) -> Attributes:
    if attributes is None or not attributes.shape[1]:
        return None
    if isinstance(attributes, pd.DataFrame):
        return attributes.iloc[rows].reset_index(drop=True)
    return attributes[rows]


def _from_networkx(ids: np.ndarray, graphs: list[Any]) -> Collection:
    nodes: list[dict] = []
    edges: list[dict] = []
    ends = []
    for graph in graphs:
        number = {node: index for index, node in enumerate(graph, len(nodes))}
        nodes += (data for _, data in graph.nodes(data=True))
        for source, target, data in graph.edges(data=True):
            ends.append((number[source], number[target]))
            edges.append(data)
    owners = np.repeat(np.arange(len(graphs)), list(map(len, graphs)))
    return collect(ids, owners, np.array(ends, np.int64).reshape(-1, 2), _frame(nodes), _frame(edges))


def _frame(records: list[dict]) -> pd.DataFrame:
    frame = pd.DataFrame(records, index=range(len(records))).drop(columns="y", errors="ignore")
    return frame.set_axis(clean_names(frame.columns), axis=1)


def _from_pyg(ids: np.ndarray, graphs: list[Any]) -> Collection:
    counts = np.array([graph.num_nodes for graph in graphs])
    ends = [np.zeros((0, 2), np.int64) if g.edge_index is None else _numpy(g.edge_index).T for g in graphs]
    for name, own, count in zip(ids, ends, counts, strict=True):
        if own.shape[1:] != (2,) or (own.size and not 0 <= own.min() <= own.max() < count):
            raise InputError(f"Graph {name}: edge_index must be [2, E] and stay within the {count:,} nodes.")
    edge_counts = np.array(list(map(len, ends)))
    blocks = [_stack(ids, graphs, key, edge_counts) for key in ("edge_attr", "edge_weight")]
    edge_attributes = np.hstack(blocks)
    joined = np.vstack(ends) + np.repeat(np.cumsum(counts) - counts, edge_counts)[:, None]
    owners = np.repeat(np.arange(len(graphs)), counts)
    return collect(ids, owners, joined, _stack(ids, graphs, "x", counts), edge_attributes)


def _stack(ids: np.ndarray, graphs: list[Any], key: str, counts: np.ndarray) -> np.ndarray:
    """Stack one attribute of all graphs, [rows, width]; the width is 0 if none has it."""
    blocks: list[np.ndarray] = []
    for name, graph, count in zip(ids[counts > 0], compress(graphs, counts), counts[counts > 0], strict=True):
        values = getattr(graph, key, None)
        block = np.zeros((count, 0)) if values is None else _numpy(values)
        if len(block) != count:
            raise InputError(f"Graph {name}: {key} has {len(block):,} rows, but should have {count:,}.")
        blocks.append(block.reshape(count, -1))
        if blocks[-1].shape[1] != blocks[0].shape[1]:
            raise InputError(
                f"Graph {name}: {key} has {blocks[-1].shape[1]} columns, but {blocks[0].shape[1]} in the "
                "graphs before it. Give all graphs the same."
            )
    return np.vstack(blocks, dtype=np.float32) if blocks else np.zeros((0, 0), np.float32)


def _numpy(values: Any) -> np.ndarray:
    if hasattr(values, "detach"):  # A torch tensor.
        return (values.float() if values.is_floating_point() else values).to_dense().numpy(force=True)
    return np.asarray(values)
