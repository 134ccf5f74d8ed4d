"""Read a collection of graphs from an edge table with a graph column, or from TU files."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from graphpae.errors import InputError
from graphpae.graph.collect import collect
from graphpae.graph.endpoints import EDGE_HEADER_NAMES, named_endpoints
from graphpae.graph.ids import as_text, without_point
from graphpae.graph.network import Collection
from graphpae.graph.node_ids import NODE_HEADER_NAMES, likely_id_columns
from graphpae.graph.table import Table, find_name, is_row_counter, some
from graphpae.io.collections_tu import is_tu, read_tu
from graphpae.io.tables import read_table

__all__ = ["is_tu", "read_grouped_edges", "read_tu"]

logger = logging.getLogger(__name__)


def read_grouped_edges(
    edges: Path,
    nodes: Path | None,
    graph_column: str,
    *,
    source: str | None = None,
    target: str | None = None,
    id_column: str | None = None,
) -> Collection:
    """Read graphs from an edge table and, if there is one, a node table, both with `graph_column`.

    Node ids may repeat between graphs. Graphs come in order of first appearance, the node table first.
    All other columns become edge or node attributes.
    """

    def edge_keys(names: list[str]) -> list[str]:
        others = _other_columns(names, graph_column)
        pair = named_endpoints(others) or (others if len(others) == 2 else (None, None))
        return [name for name in (graph_column, source or pair[0], target or pair[1]) if name]

    def node_keys(names: list[str]) -> list[str]:
        others = _other_columns(names, graph_column)
        return [graph_column, *([id_column] if id_column else (likely_id_columns(others) or others)[:1])]

    keys, edge_attributes = _read_keyed(Path(edges), edge_keys, (graph_column, *EDGE_HEADER_NAMES))
    if keys.frame.shape[1] != 3:
        raise InputError(f"{edges}: cannot tell which columns are the ends. Pass --source and --target.")
    graphs, sources, targets = (cells for _, cells in keys.frame.items())
    sides = without_point(sources, targets), without_point(targets, sources)
    endpoints = pd.concat(pd.DataFrame({"graph": graphs, "node": side}) for side in sides)
    endpoints = endpoints.sort_index(kind="stable")
    listed, attributes = endpoints.iloc[:0], None
    if nodes is not None:
        node_table, attributes = _read_keyed(Path(nodes), node_keys, (graph_column, *NODE_HEADER_NAMES))
        listed = _checked_nodes(node_table)
        for key in ("graph", "node"):
            own, other = listed[key], endpoints[key]
            listed[key], endpoints[key] = without_point(own, other), without_point(other, own)
    mentions = pd.concat([listed, endpoints], ignore_index=True)
    if mentions.empty:
        raise InputError(f"{edges} has no edges. Give it one row for each edge.")
    numbers = mentions.groupby(["graph", "node"], sort=False).ngroup().to_numpy()
    distinct = mentions.drop_duplicates()
    owners, ids = pd.factorize(distinct["graph"])
    if attributes is not None and len(unlisted := distinct.iloc[len(listed) :]):
        examples = some((f"{node} in {graph}" for graph, node in unlisted.head(3).to_numpy()), 3)
        logger.warning(
            f"{len(unlisted):,} nodes without features, seen only in the edges, such as {examples}."
        )
        attributes = attributes.reindex(range(len(distinct)))
    ends = numbers[len(listed) :].reshape(-1, 2)
    return collect(np.asarray(ids, object), owners, ends, attributes, edge_attributes)


def _other_columns(names: list[str], graph_column: str) -> list[str]:
    return [name for name in names if name != find_name([graph_column], names) and not is_row_counter(name)]


def _read_keyed(
    path: Path, keys: Callable[[list[str]], list[str]], header_names: tuple[str, ...]
) -> tuple[Table, pd.DataFrame]:
    """Part a table into the columns that `keys` picks, as ids without gaps, and all the others."""
    table = read_table(
        path,
        text=lambda names: [find_name([key], names) or key for key in keys(names)],
        header_names=header_names,
    )
    columns = list(dict.fromkeys(map(table.column, keys(list(table.frame.columns)))))
    ids = pd.DataFrame({name: as_text(table.frame[name]) for name in columns})
    if len(gaps := np.argwhere(ids.isna().to_numpy())):
        row, column = gaps[0]
        raise InputError(f"{table.place(row)}: {columns[column]!r} is empty. Fill it in or remove the row.")
    logger.info(
        "%s: graphs in %r, nodes in %s.", table.name, columns[0], " and ".join(map(repr, columns[1:]))
    )
    others = [name for name in table.frame.columns if name not in columns and not is_row_counter(name)]
    return replace(table, frame=ids), table.frame[others]


def _checked_nodes(table: Table) -> pd.DataFrame:
    if table.frame.shape[1] != 2:
        raise InputError(f"{table.name} has no column of node ids beside the graph column. Add one.")
    nodes = table.frame.set_axis(["graph", "node"], axis=1)
    if (repeats := nodes.duplicated()).any():
        second = int(repeats.argmax())
        graph, node = nodes.iloc[second]
        first = int(((nodes["graph"] == graph) & (nodes["node"] == node)).argmax())
        raise InputError(
            f"{table.name}, {table.unit}s {table.line(first)} and {table.line(second)}: the node {node!r} "
            f"occurs twice in graph {graph!r}. Keep one row for each node, or name the column of ids."
        )
    return nodes
