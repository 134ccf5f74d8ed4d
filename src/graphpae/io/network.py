"""Read a network from an edge file and, if there are any, node files."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.assemble import assemble
from graphpae.graph.convert import without_weights
from graphpae.graph.edge_list import EdgeList, edges_from_table
from graphpae.graph.endpoints import EDGE_HEADER_NAMES, named_endpoints
from graphpae.graph.graph import Matrix
from graphpae.graph.ids import as_integers, as_text, positions
from graphpae.graph.network import Network
from graphpae.graph.node_ids import (
    NODE_HEADER_NAMES,
    checked_ids,
    choose_id_column,
    likely_id_columns,
    matched_share,
)
from graphpae.graph.table import Table, clean_names, find_name, some
from graphpae.io.formulas import unguard
from graphpae.io.graph_files import (
    ARRAY_SUFFIXES,
    MARKUP_SUFFIXES,
    read_array_edges,
    read_features,
    read_markup,
)
from graphpae.io.layout import MAX_COLUMNS
from graphpae.io.numbers import numbers_if_all
from graphpae.io.rows import format_suffix
from graphpae.io.tables import read_table

logger = logging.getLogger(__name__)
_TOTALS = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


def read_network(
    edges: Path,
    nodes: Path | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    id_column: str | None = None,
    weight: str | None = None,
    features: Path | None = None,
) -> Network:
    """Read a network, and log how it was read and what it holds.

    Args:
        edges: A table, GraphML, GEXF, or a matrix in Matrix Market, npy or npz form.
        nodes: A table, a feature matrix or JSON feature lists. It replaces a graph file's own attributes.
        source, target, id_column, weight: Column names, where they are not to be found.
            `weight="none"` leaves weights out.
        features: A feature matrix or JSON feature lists, added to the columns of a node table.
    """
    edges = Path(edges)
    if nodes is None:
        nodes, features = features, None
    listed: Table | Matrix | None = None
    doubtful_header: list[str] = []
    if format_suffix(edges) in MARKUP_SUFFIXES:
        edge_list, listed = read_markup(edges, weight)
        id_column = "" if nodes is None else id_column
    elif format_suffix(edges) in ARRAY_SUFFIXES:
        edge_list = without_weights(read_array_edges(edges), weight)
    else:
        edge_list, doubtful_header = _read_edges(edges, source, target, weight)
    if nodes is not None and format_suffix(Path(nodes)) in (*ARRAY_SUFFIXES, ".json"):
        listed = read_features(Path(nodes))
    elif nodes is not None:
        listed, id_column = _read_node_table(Path(nodes), edge_list, id_column)
    if doubtful_header:
        known = [edge_list.ids]
        known += [as_text(listed.frame[id_column])] if isinstance(listed, Table) and id_column else []
        if (positions(pd.Series(doubtful_header[:2], dtype="str"), pd.concat(known)) >= 0).any():
            logger.info("%s: the first row names nodes, so it is an edge after all.", edges)
            edge_list, _ = _read_edges(edges, source, target, weight, headerless=True)
        elif listed is None and as_integers(edge_list.ids) is None:
            logger.warning(
                f"{edges}: took {some(doubtful_header, 3)} as the header. "
                "If that row is an edge, put a header such as source,target above it."
            )
    network = assemble(edge_list, listed, id_column)
    pa.default_memory_pool().release_unused()
    if features is None:
        return network
    if not isinstance(listed, Table):
        raise InputError(f"{nodes} and {features} both hold features. Give one of them, or a node table.")
    return _with_features(network, len(listed.frame), Path(features))


def _read_edges(
    path: Path, source: str | None, target: str | None, weight: str | None, headerless: bool = False
) -> tuple[EdgeList, list[str]]:
    """Give the edges, and the header if nothing in it shows that it is one."""
    table = _read_edge_table(path, source, target, weight, headerless)
    names = list(table.frame.columns)
    is_doubtful = table.has_header and not source and not named_endpoints(names)
    return edges_from_table(table, source, target, weight), names if is_doubtful else []


def _read_edge_table(
    path: Path, source: str | None, target: str | None, weight: str | None, headerless: bool
) -> Table:
    given = [name for name in (source, target) if name is not None]

    def text(names: list[str]) -> list[str]:
        ends = [find_name([name], names) or name for name in given]
        if len(ends) == 2 or (not ends and (ends := list(named_endpoints(names) or ()))):
            return ends
        if names[-1] == f"column_{len(names)}" and names[0] == "column_1":
            return [*ends, *names[:2]]
        return [name for name in names if name != find_name([weight or "weight"], names)]

    header_names = [name for name in (*given, weight) if name and name.lower() != "none"]

    def is_data(cells: list[str]) -> bool | None:
        return True if headerless or cells[-1].endswith("}") else None

    table = read_table(
        path,
        text=text,
        header_names=() if headerless else (*header_names, *EDGE_HEADER_NAMES),
        is_data=is_data,
    )
    frame = table.frame
    # NetworkX ends each line with `{'weight': 2.5}`.
    if not table.has_header and frame.shape[1] == 4 and (frame["column_3"] == "{'weight':").all():
        weights = numbers_if_all(frame["column_4"].str.rstrip("}"))
        return replace(table, frame=frame.iloc[:, :2].assign(column_3=weights))
    return table


def _read_node_table(path: Path, edges: EdgeList, id_column: str | None) -> tuple[Table, str | None]:
    """Read every column that may hold the ids as text, choose one, and turn the others back to numbers."""
    header_names = (*NODE_HEADER_NAMES, *([id_column] if id_column else []))
    candidates: list[str] = []

    def is_data(cells: list[str]) -> bool | None:
        is_node = (edges.ids == cells[0].strip()).any() and not find_name(header_names, cells)
        return True if is_node and cells[:4] != ["0", "1", "2", "3"] else None

    def likely(names: list[str]) -> list[str]:
        candidates[:] = dict.fromkeys([*likely_id_columns(names), names[0]])
        return candidates

    table = read_table(
        path, text=[id_column] if id_column else likely, header_names=header_names, is_data=is_data
    )
    if not table.has_header:
        logger.warning("%s has no header, so a label among its columns would be taken for a feature.", path)
    column = table.column(id_column) if id_column else choose_id_column(table, edges)
    if column is not None and table.frame[column].dtype != "str":
        table = read_table(path, text=[column], header_names=header_names, is_data=is_data)
    frame = table.frame
    for name in candidates:
        if name != column and frame[name].dtype == "str":
            frame[name] = numbers_if_all(frame[name], table.decimal)
    # Vectors that graphpae wrote to CSV can serve as a node table.
    if column is not None and frame[column].dtype == "str" and frame[column].str.startswith("'").any():
        frame[column] = max(frame[column], unguard(frame[column]), key=lambda ids: matched_share(ids, edges))
    return table if column is None else _without_totals(table, column, edges), column


def _without_totals(table: Table, id_column: str, edges: EdgeList) -> Table:
    """Leave out a last row that is called `Total`, has no edge, and adds up a column or holds no number."""
    label = str(table.frame[id_column].iloc[-1]).strip() if len(table.frame) > 2 else ""
    if not _TOTALS.fullmatch(label) or (edges.ids == label).any():
        return table
    numbers = table.frame.select_dtypes("number").astype(float)
    if (
        numbers.iloc[-1].notna().any()
        and not np.isclose(numbers[:-1].sum(), numbers.iloc[-1], rtol=1e-3).any()
    ):
        return table
    logger.warning("%s: left out %r as a row of totals.", table.place(len(table.frame) - 1), label)
    return replace(table, frame=table.frame.iloc[:-1])


def _with_features(network: Network, listed_count: int, path: Path) -> Network:
    """Add a file's features, matched by id or else row by row to the node table's `listed_count` rows."""
    features = read_features(path)
    rows = pd.RangeIndex(len(network.ids))
    if isinstance(features, Table):
        found = positions(pd.Series(network.ids, dtype="str"), checked_ids(features, features.column("id")))
        if (found < 0).any():
            logger.warning("%s lacks %d nodes: %s.", path, (found < 0).sum(), some(network.ids[found < 0]))
        added = features.frame.drop(columns=features.column("id")).reindex(found).set_axis(rows)
    elif features.shape[0] != listed_count:
        raise InputError(
            f"{path} has {features.shape[0]:,} rows for {listed_count:,} listed nodes. Give one each."
        )
    elif features.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"{path} has {features.shape[1]:,} columns; beside a table the limit is {MAX_COLUMNS:,}. "
            "Give it alone, as --nodes."
        )
    elif sparse.issparse(features):
        columns = sparse.csc_array(features, dtype=float)
        arrays = [pd.arrays.SparseArray.from_spmatrix(columns[:, [n]]) for n in range(columns.shape[1])]
        added = pd.DataFrame(dict(enumerate(arrays))).add_prefix("feature_").reindex(rows)
    else:
        added = pd.DataFrame({"features": list(features)}).reindex(rows)
    frame = pd.concat([network.attributes, added], axis=1)
    return replace(network, attributes=frame.set_axis(clean_names(frame.columns), axis=1))
