"""What is evaluated: nodes, molecules or graphs, with a table in which labels can be looked up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphpae.datasets.dataset import Dataset, Split
from graphpae.errors import InputError
from graphpae.graph.collect import as_collection
from graphpae.graph.convert import as_network
from graphpae.graph.network import Collection, Network
from graphpae.graph.table import Table, clean_names, find_name


@dataclass(frozen=True)
class Subject:
    """Items to embed and score.

    Attributes:
        kind: "nodes", "molecules" or "graphs".
        data: A Network, an array of SMILES or a Collection.
        table: One row for each item.
        labels: The table's columns that are scored.
        task, metric, splits: What a named data set prescribes.
    """

    name: str
    kind: str
    data: Any
    table: Table
    labels: tuple[str, ...] = ()
    task: str = "auto"
    metric: str | None = None
    splits: Sequence[Split] = ()

    @property
    def ids(self) -> np.ndarray:
        return self.data if self.kind == "molecules" else self.data.ids


@dataclass(frozen=True)
class _TableById(Table):
    """A network keeps no line numbers, so messages name the item."""

    ids: Any = None

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.ids[row]!r}"


def as_subject(data: Any, nodes: Any = None, kind: str | None = None) -> Subject:
    """Take a data set or its name, a file, or what an embedder of that kind takes. None finds the kind."""
    if isinstance(data, Subject):
        return data
    if isinstance(data, str) and not Path(data).suffix and not Path(data).is_file():
        from graphpae.datasets.load import load_dataset

        data = load_dataset(data)
    if isinstance(data, Dataset):
        subject = subject_of(data.data, data.name, data.labels)
        labels = () if data.labels is None else tuple(subject.table.frame.columns)
        return replace(subject, labels=labels, task=data.task, metric=data.metric, splits=data.splits)
    if isinstance(data, str | PathLike):
        return _read(Path(data), nodes)
    kind = kind or ("nodes" if nodes is not None else _kind(data))
    if kind == "nodes":
        return subject_of(as_network(data, nodes), "The graph")
    if kind == "graphs":
        return subject_of(as_collection(data), "The collection")
    frame = data if isinstance(data, pd.DataFrame) else None
    if frame is not None:
        table = Table(_tidy(frame), "The table")
        data = table.frame.iloc[:, 0] if frame.shape[1] == 1 else table.frame[table.column("smiles")]
    return subject_of(np.fromiter(data, object), "The table", frame)


def subject_of(data: Any, name: str, frame: pd.DataFrame | None = None) -> Subject:
    """Wrap a Network, a Collection, an array of SMILES or a MoleculeTable.

    Args:
        frame: One row for each item; by default a network's own attributes.
    """
    if isinstance(data, Network | Collection):
        kind = "nodes" if isinstance(data, Network) else "graphs"
        frame = _tidy(getattr(data, "attributes", None) if frame is None else frame, len(data.ids))
        return Subject(name, kind, data, _TableById(frame, name, unit=kind[:-1], ids=data.ids))
    if isinstance(data, np.ndarray):
        return Subject(name, "molecules", data, Table(_tidy(frame, len(data)), name))
    return Subject(name, "molecules", data.smiles, data)


def _read(path: Path, nodes: Any) -> Subject:
    from graphpae.io.collections import is_tu, read_tu
    from graphpae.io.molecules import holds_molecules, read_molecules
    from graphpae.io.network import read_network

    if nodes is not None and not isinstance(nodes, str | PathLike):
        raise InputError("Give the edges and the nodes both as paths, or both as tables.")
    if is_tu(path):
        collection, labels = read_tu(path)
        return subject_of(collection, str(path), labels)
    if nodes is None and holds_molecules(path):
        return subject_of(read_molecules(path), str(path))
    return subject_of(read_network(path, Path(nodes) if nodes else None), str(nodes or path))


def _kind(data: Any) -> str:
    if isinstance(data, pd.DataFrame):
        return "molecules" if data.shape[1] == 1 or find_name(["smiles"], map(str, data.columns)) else "nodes"
    if isinstance(data, Collection):
        return "graphs"
    if isinstance(data, list | pd.Series) or (isinstance(data, np.ndarray) and data.ndim == 1):
        if any(isinstance(item, str) or hasattr(item, "GetAtoms") for item in data):
            return "molecules"
        if any(hasattr(item, "edge_index") or hasattr(item, "is_multigraph") for item in data):
            return "graphs"
    return "nodes"


def _tidy(frame: Any, count: int = 0) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        return pd.DataFrame(index=range(count))
    return frame.set_axis(clean_names(frame.columns), axis=1).reset_index(drop=True)
