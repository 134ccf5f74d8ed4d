"""Edges between numbered nodes, and how they are found in a table or an array."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.endpoints import WEIGHT_NAMES, find_endpoints, name_two_kinds, names_a_direction
from graphpae.graph.ids import number_endpoints, numbered_ids
from graphpae.graph.table import Table, find_name, some

logger = logging.getLogger(__name__)
MAX_NODES = 100_000_000


@dataclass(frozen=True)
class EdgeList:
    """Edges as they were given, repeats and self-loops included.

    Attributes:
        ids: The nodes' ids, [N] of str.
        ends: Each edge's source and target, as positions in `ids`, [E, 2].
        numbered: The ids are only the row numbers of a matrix.
    """

    name: str
    ids: pd.Series
    ends: np.ndarray
    weights: np.ndarray | None = None
    directed: bool | None = None
    numbered: bool = False


def edges_from_table(table: Table, source: str | None, target: str | None, weight: str | None) -> EdgeList:
    """Read one edge a row. Columns that are not named are found; `weight="none"` leaves weights out."""
    frame, are_given = table.frame, bool(source and target)
    source, target = find_endpoints(table, source, target)
    ends, ids = number_endpoints(frame[source], frame[target])
    if ends.size and ends.min() < 0:
        row, side = np.argwhere(ends < 0)[0]
        raise InputError(
            f"{table.place(row)}: the edge has no {(source, target)[side]!r}. Fill it in or remove the row; "
            "a node without edges belongs in the node table."
        )
    if name_two_kinds(source, target):
        _check_kinds_apart(f"{table.name}: {source!r} and {target!r}", ids, ends, are_given)
    others = [name for name in frame.columns if name not in (source, target)]
    weight = _weight_column(table, weight, others)
    directed: bool | None = names_a_direction(source, target) or None
    if (kind := find_name(["type"], others)) and len(frame):  # Gephi declares the direction there.
        declared = {str(value).strip().lower() for value in frame[kind].unique()}
        if declared in ({"directed"}, {"undirected"}):
            directed = declared == {"directed"}
            others.remove(kind)
    found = f"{table.name}: {'directed ' if directed else ''}edges from {source!r} to {target!r}"
    found += f", weighted by {weight!r}" if weight else ""
    if unused := [name for name in others if name != weight]:
        found += f"; unused: {some(unused)}" + ("" if weight else " (--weight names a column of weights)")
    logger.info("%s.", found)
    return EdgeList(table.name, ids, ends, _weights(table, weight) if weight else None, directed)


def _check_kinds_apart(columns: str, ids: pd.Series, ends: np.ndarray, only_warn: bool) -> None:
    sent, received = (np.bincount(side, minlength=len(ids)) for side in ends.T)
    if len(shared := ids[(sent > 0) & (received > 0)]):
        problem = (
            f"{columns} seem to be two kinds of thing, but share ids ({some(shared, 3)}), which would "
            "make one node of two. Set one kind's ids apart, as by a letter in front"
        )
        if not only_warn:
            raise InputError(f"{problem}; or, if they do mean the same nodes, pass --source and --target.")
        logger.warning("%s.", problem)


def _weight_column(table: Table, weight: str | None, others: list[str]) -> str | None:
    if weight is not None:
        return None if str(weight).lower() == "none" and not table.find(weight) else table.column(weight)
    if table.has_header or len(others) != 1:
        return find_name(WEIGHT_NAMES, others)
    # By custom a third number is the weight, unless it is a sign or a Unix time.
    third = table.frame[others[0]]
    return others[0] if third.dtype.kind in "if" and third.between(0, 1e8, inclusive="right").all() else None


def attribute_weights(attributes: Table, weight: str | None) -> np.ndarray | None:
    """Take the weights from a graph's edge attributes. As in NetworkX, an edge without one has 1."""
    names = list(attributes.frame.columns)
    weight = _weight_column(attributes, weight, names)
    if unused := [name for name in names if name not in (weight, "id")]:
        logger.info("%s: unused edge attributes: %s.", attributes.name, some(unused))
    if weight is None:
        return None
    logger.info("%s: edges weighted by %r.", attributes.name, weight)
    return _weights(replace(attributes, frame=attributes.frame[[weight]].fillna(1)), weight)


def _weights(table: Table, name: str) -> np.ndarray:
    cells = table.frame[name]
    weights = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := ~((weights >= 0) & (weights < 1e30))).any():
        row = int(bad.argmax())
        what = (
            "is missing" if pd.isna(cells.iloc[row]) else f"'{cells.iloc[row]}' is not a number of 0 or more"
        )
        raise InputError(f"{table.place(row)}: the weight {what}. Mend it, or pass --weight none.")
    return weights


def edges_from_array(array: np.ndarray | sparse.sparray, name: str, first_id: int = 0) -> EdgeList:
    """Read a square adjacency matrix, or edges as [E, 2], [2, E] or, with weights, [E, 3]."""
    shape = array.shape
    if len(shape) == 2 and shape[0] == shape[1] and array.dtype.kind in "biuf" and not _is_tiny_list(array):
        if shape[0] > MAX_NODES:
            raise InputError(f"{name} has {shape[0]:,} nodes; the limit is {MAX_NODES:,}.")
        entries = sparse.coo_array(array if sparse.issparse(array) else np.asarray(array, dtype=np.float32))
        entries.sum_duplicates()
        entries.eliminate_zeros()
        ids = numbered_ids(shape[0], first_id)
        return EdgeList(name, ids, np.column_stack(entries.coords), entries.data, numbered=True)
    if sparse.issparse(array) or len(shape) != 2 or not (shape[0] == 2 or shape[1] in (2, 3)):
        raise InputError(f"{name} has shape {shape}. Give a square adjacency matrix, or edges as [E, 2].")
    rows = np.asarray(array).T if shape[0] == 2 and shape[1] != 2 else np.asarray(array)
    are_numbers = rows.dtype.kind in "iu" and rows.shape[1] == 2 and rows.size and rows.min() >= 0
    # Small integers are node numbers, so that row i of the result is node i. Large ones are ids.
    if are_numbers and rows.max() < max(1000, 4 * rows.size):
        return EdgeList(name, numbered_ids(int(rows.max()) + 1), rows)
    frame = pd.DataFrame(rows, columns=["source", "target", "weight"][: rows.shape[1]])
    return edges_from_table(Table(frame, name), None, None, None)


def _is_tiny_list(array: np.ndarray | sparse.sparray) -> bool:
    """Two edges are square too, but as an adjacency they would have a weighted self-loop."""
    return (
        not sparse.issparse(array)
        and array.shape == (2, 2)
        and array.dtype.kind in "iu"
        and array.max() > 1
        and bool(array.trace())
    )
