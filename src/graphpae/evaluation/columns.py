"""Which columns are labels, and how they are kept from the features."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphpae.errors import InputError, suggest
from graphpae.evaluation.joining import index_ids
from graphpae.evaluation.subject import Subject
from graphpae.features.encoder import LABEL_NAMES
from graphpae.graph.ids import positions
from graphpae.graph.network import Collection, Network
from graphpae.graph.table import clean_names, find_name, name_key


def with_labels(subject: Subject, labels: Any) -> Subject:
    """Settle which columns are the labels.

    Args:
        labels: Column names, or values with a row for each item; None for a data set's own, or else for
            a column with a name such as `label`.
    """
    if labels is None:
        found = find_name(LABEL_NAMES, [*subject.table.frame.columns, *feature_columns(subject.data)])
        if subject.labels or not found:
            return subject
        labels = found
    labels = [labels] if isinstance(labels, str) else labels
    is_words = isinstance(labels, list | tuple) and all(isinstance(name, str) for name in labels)
    # As many words as items are values, unless they all name columns.
    if not is_words or (len(labels) == len(subject.ids) and not all(map(subject.table.find, labels))):
        frame = _label_frame(labels, subject)
        return replace(_with_frame(subject, frame), labels=tuple(frame.columns))
    for name in labels:
        subject = with_column(subject, name)
    return replace(subject, labels=tuple(dict.fromkeys(map(subject.table.column, labels))))


def with_column(subject: Subject, name: str) -> Subject:
    """See that the table has this column. A collection may carry it on each graph's nodes or edges."""
    if subject.table.find(name):
        return subject
    if subject.kind == "graphs":
        collection = subject.data
        edge_offsets = collection.network.adjacency.indptr[collection.offsets]
        places = (
            (collection.network.attributes, collection.offsets),
            (collection.edge_attributes, edge_offsets),
        )
        for frame, offsets in places:
            if found := find_name([name], getattr(frame, "columns", ())):
                graphs = np.arange(len(subject.ids))
                groups = frame[found].groupby(np.repeat(graphs, np.diff(offsets)))
                if (mixed := groups.nunique() > 1).any():
                    place = subject.table.place(mixed.idxmax())
                    raise InputError(f"{place}: {found!r} has several values. Give each graph one.")
                return _with_frame(subject, groups.first().reindex(graphs).to_frame())
    if known := list(dict.fromkeys([*subject.table.frame.columns, *feature_columns(subject.data)])):
        raise InputError(f"{subject.name} has no column {name!r}. {suggest(name, known)}")
    raise InputError(f"{subject.name} has no column {name!r}. Give a table that has it, as with --nodes.")


def feature_columns(data: Any) -> list[str]:
    """Name the columns that an embedder would read."""
    return [str(name) for frame in _frames(data) for name in frame.columns]


def among(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """Pick the columns that are one of the names, however spelled, or a repeat of one such as `label.1`."""
    keys = set(map(name_key, names))
    return [one for one in columns if {name_key(one), name_key(re.sub(r"\.\d+$", "", str(one)))} & keys]


def without_columns(data: Any, names: Sequence[str]) -> Any:
    """Take these columns out of a network or a collection."""

    def dropped(frame: Any) -> Any:
        return frame.drop(columns=among(frame.columns, names)) if isinstance(frame, pd.DataFrame) else frame

    if isinstance(data, Collection):
        network = without_columns(data.network, names)
        return replace(data, network=network, edge_attributes=dropped(data.edge_attributes))
    return replace(data, attributes=dropped(data.attributes)) if isinstance(data, Network) else data


def _frames(data: Any) -> Iterator[pd.DataFrame]:
    holders = getattr(data, "network", data), data
    for holder, field in zip(holders, ("attributes", "edge_attributes"), strict=True):
        if isinstance(frame := getattr(holder, field, None), pd.DataFrame):
            yield frame


def _with_frame(subject: Subject, frame: pd.DataFrame) -> Subject:
    others = subject.table.frame.drop(columns=frame.columns, errors="ignore")
    return replace(subject, table=replace(subject.table, frame=others.join(frame)))


def _label_frame(labels: Any, subject: Subject) -> pd.DataFrame:
    """Line the values up with the items: by id where their index holds ids, else by position."""
    labels = pd.Series(labels).rename_axis("id") if isinstance(labels, dict) else labels
    is_indexed = isinstance(labels, pd.Series | pd.DataFrame)
    frame = pd.DataFrame(labels if is_indexed or isinstance(labels, list) else np.asarray(labels))
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = ["label"] if frame.shape[1] == 1 else [f"label_{n}" for n in frame.columns]
    if is_indexed and subject.kind != "molecules" and (ids := index_ids(frame.index, subject)) is not None:
        frame = frame.reset_index(drop=True).reindex(positions(pd.Series(subject.ids, dtype="str"), ids))
    if len(frame) != len(subject.ids):
        raise InputError(
            f"There are {len(frame):,} labels for {len(subject.ids):,} {subject.kind}. Give one each, "
            "with NaN for a gap."
        )
    return frame.set_axis(clean_names(frame.columns), axis=1).reset_index(drop=True)
