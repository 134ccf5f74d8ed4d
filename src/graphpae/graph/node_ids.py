"""Which column of a node table holds the ids."""

import numpy as np
import pandas as pd

from graphpae.errors import InputError
from graphpae.graph.edge_list import EdgeList
from graphpae.graph.ids import as_integers, as_text, positions, unified
from graphpae.graph.table import Table, is_id_like, name_key, some

ID_NAMES = ("id", "node_id", "node", "_id")
NODE_HEADER_NAMES = (*ID_NAMES, "name", "label")


def likely_id_columns(names: list[str]) -> list[str]:
    """List the columns whose names suggest ids, the likeliest first."""
    plain = [name for name in names if name_key(name) in ("id", "nodeid", "node") or ":ID" in name]
    return plain + [
        name for name in names if name not in plain and (is_id_like(name) or name_key(name) == "name")
    ]


def matched_share(cells: pd.Series, edges: EdgeList) -> float:
    """Give the share of the edge list's nodes that a column names."""
    return float(np.mean(positions(edges.ids, as_text(cells)) >= 0)) if len(edges.ids) else 0.0


def choose_id_column(table: Table, edges: EdgeList) -> str | None:
    """Choose the column that names most endpoints; None if the edges refer to row numbers instead."""
    frame = table.frame
    named = likely_id_columns(list(frame.columns))
    if edges.numbered and len(frame) == len(edges.ids):
        return next((name for name in named if frame[name].is_unique), table.find(*ID_NAMES))
    shares = {name: matched_share(frame[name], edges) for name in named}
    if max(shares.values(), default=0) < 0.5 and not any(_is_respelled(frame[n], edges) for n in named):
        others = frame.columns[:200].difference(named, sort=False)
        shares |= {name: matched_share(frame[name], edges) for name in others if _could_be_ids(frame[name])}
    best = max(shares, key=shares.__getitem__, default=None)
    is_convincing = table.find(*ID_NAMES) or shares.get(best or "", 0) >= (0.5 if best in named else 1)
    if not is_convincing and first_row_id(edges, len(frame)) is not None:
        return None
    if best is not None and shares[best] > (0.5 if named and best not in named else 0):
        return best
    if not named and (frame.columns.empty or frame.iloc[:, 0].hasnans or not _could_be_ids(frame.iloc[:, 0])):
        raise InputError(
            f"No column of {table.name} holds the ids in {edges.name} ({some(edges.ids[:3])}). "
            "Add a column 'id'."
        )
    return named[0] if named else frame.columns[0]


def first_row_id(edges: EdgeList, row_count: int) -> int | None:
    """Tell whether the endpoints number `row_count` rows from 0 or from 1; None if they do neither."""
    numbers = as_integers(edges.ids)
    if numbers is None:
        return None if len(edges.ids) else 0
    if numbers.max() < row_count:
        return 0
    return 1 if numbers.max() == row_count and numbers.min() > 0 else None


def checked_ids(table: Table, column: str) -> pd.Series:
    """Give a column as ids, or refuse the first that is blank or repeated."""
    ids = as_text(table.frame[column])
    if ids.hasnans:
        raise InputError(
            f"{table.place(ids.isna().argmax())}: {column!r} is empty. Give the node an id or, "
            "if the row holds units or notes, remove it."
        )
    if (repeats := unified(ids).duplicated()).any():
        second = int(repeats.argmax())
        first = int(positions(ids.iloc[[second]], ids)[0])
        more = f" ({repeats.sum() - 1:,} more rows repeat an id)" if repeats.sum() > 1 else ""
        raise InputError(
            f"{table.name}, {table.unit}s {table.line(first)} and {table.line(second)}: the id "
            f"{ids.iloc[second][:80]!r} occurs twice{more}. Keep one row for each node or, if {column!r} "
            "does not hold the ids, name the column that does."
        )
    return ids


def _is_respelled(cells: pd.Series, edges: EdgeList) -> bool:
    """Tell ids such as `001` for `1`. They are another spelling, and no reason to trust another column."""
    endpoints = pd.to_numeric(edges.ids[:1000], errors="coerce").dropna()
    return bool(len(endpoints) and endpoints.isin(pd.to_numeric(cells, errors="coerce")).mean() >= 0.5)


def _could_be_ids(cells: pd.Series) -> bool:
    """A column of small counts matches numbered nodes by chance, but repeats itself."""
    sample = cells.iloc[:1000]
    return cells.dtype.kind in "iuO" and sample.astype("str").nunique() > 0.7 * len(sample)
