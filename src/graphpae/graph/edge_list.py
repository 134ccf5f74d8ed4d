"""Edges between numbered nodes, and how they are found in a table or an array."""

import logging
import re
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.ids import as_text, number_endpoints, numbered_ids
from graphpae.graph.table import Table, find_name, is_row_counter, some

logger = logging.getLogger(__name__)
MAX_NODES = 100_000_000

_ENDS = [("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("src", "tgt")]
_ENDS += [("source", "destination"), ("origin", "destination"), ("sender", "receiver")]
_ENDPOINT_PAIRS = (
    *((left + tail, right + tail) for tail in ("", "id", "node", "nodeid") for left, right in _ENDS),
    *((stem + a, stem + b) for stem in ("node", "id", "nodeid") for a, b in ("12", "ab")),
    *(("startid", "endid"), ("startnode", "endnode"), ("u", "v"), ("head", "tail")),
)
_WEIGHT_NAMES = ("weight", "weights", "edge_weight")
EDGE_HEADER_NAMES = (*(name for pair in _ENDPOINT_PAIRS for name in pair if len(name) > 1), *_WEIGHT_NAMES)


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


def named_endpoints(names: list[str]) -> tuple[str, str] | None:
    """Find the source and target columns by their usual names."""
    plain = {re.sub(r"^\w*(:(START|END)_ID).*", r"\1", name): name for name in names[:1000]}
    for pair in _ENDPOINT_PAIRS:
        source, target = (find_name([name], plain) for name in pair)
        if source and target:
            return plain[source], plain[target]
    return (plain["_start"], plain["_end"]) if {"_start", "_end"} <= plain.keys() else None


def edges_from_table(table: Table, source: str | None, target: str | None, weight: str | None) -> EdgeList:
    """Read one edge a row. Columns that are not named are found; `weight="none"` leaves weights out."""
    frame = table.frame
    source, target = _endpoints(table, source, target)
    ends, ids = number_endpoints(frame[source], frame[target])
    if ends.size and ends.min() < 0:
        row, side = np.argwhere(ends < 0)[0]
        raise InputError(
            f"{table.place(row)}: the edge has no {(source, target)[side]!r}. Fill it in or remove the row; "
            "a node without edges belongs in the node table."
        )
    others = [name for name in frame.columns if name not in (source, target)]
    weight = _weight_column(table, weight, others)
    directed = None
    if (kind := find_name(["type"], others)) and len(frame):  # Gephi declares the direction there.
        declared = {str(value).strip().lower() for value in frame[kind].unique()}
        if declared in ({"directed"}, {"undirected"}):
            directed = declared == {"directed"}
            others.remove(kind)
    found = f"{table.name}: edges from {source!r} to {target!r}"
    found += f", weighted by {weight!r}" if weight else ""
    if unused := [name for name in others if name != weight]:
        found += f"; unused: {some(unused)}" + ("" if weight else " (--weight names a column of weights)")
    logger.info("%s.", found)
    return EdgeList(table.name, ids, ends, _weights(table, weight) if weight else None, directed)


def _endpoints(table: Table, source: str | None, target: str | None) -> tuple[str, str]:
    names = list(table.frame.columns)
    if len(names) < 2:
        raise InputError(
            f"{table.place(0)}: found one column, but an edge needs a source and a target. "
            "Separate them by a comma, a semicolon, a tab or a space."
        )
    given = [table.column(name) for name in (source, target) if name is not None]
    if len(given) == 2:
        if given[0] == given[1]:
            raise InputError(f"The source and the target are both {given[0]!r}. Name two columns.")
        return given[0], given[1]
    pair = named_endpoints(names)
    if pair is None or not set(given) <= set(pair):
        pair = _likely_endpoints(table, given)
    if given and given[0] != pair[source is None]:
        return pair[1], pair[0]
    return pair


def _likely_endpoints(table: Table, given: list[str]) -> tuple[str, str]:
    frame = table.frame
    names = list(frame.columns)
    is_square = len(names) > 3 and len(frame) in (len(names), len(names) - 1)
    if is_square and (not table.has_header or as_text(frame[names[0]]).tolist() == names[1:]):
        raise InputError(f"{table.name} looks like an adjacency matrix. List its edges, or save it as .npy.")
    if len(names) == 2 and (weight := table.find(*_WEIGHT_NAMES)):
        raise InputError(f"{table.name} has one column beside {weight!r}. It needs a source and a target.")
    if table.has_header:
        extra = {table.find("edge_id", "id"), table.find(*_WEIGHT_NAMES)}
        likely = [name for name in names if name not in extra and not is_row_counter(name)]
        names = likely if len(likely) >= 2 else names
    names = [*given, *(name for name in names[:12] if name not in given)]
    if len(names) == 2 or not table.has_header:
        return names[0], names[1]
    # The two ends draw on the same ids. Where none do, as with buyers and goods, take the first two.
    values = {name: set(as_text(frame[name].iloc[:50_000]).dropna()) for name in names}
    pairs = [pair for pair in combinations(names, 2) if set(given) <= set(pair)]
    shared = {(a, b): len(values[a] & values[b]) for a, b in pairs}
    shared = {(a, b): n for (a, b), n in shared.items() if n > 2 and n > 0.3 * len(values[a] | values[b])}
    pair = pairs[0] if pairs[0] in shared else max(shared, key=shared.__getitem__, default=pairs[0])
    logger.warning("%s: took %r and %r as the ends; if wrong, pass --source and --target.", table.name, *pair)
    return pair


def _weight_column(table: Table, weight: str | None, others: list[str]) -> str | None:
    if weight is not None:
        return None if str(weight).lower() == "none" and not table.find(weight) else table.column(weight)
    if table.has_header or len(others) != 1:
        return find_name(_WEIGHT_NAMES, others)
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
