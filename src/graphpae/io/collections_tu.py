"""The TU format: NAME_A.txt, NAME_graph_indicator.txt and their optional companions, with ids from 1."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from graphpae.errors import InputError
from graphpae.graph.collect import collect
from graphpae.graph.ids import numbered_ids
from graphpae.graph.network import Collection
from graphpae.graph.table import some
from graphpae.io.rows import reading

_INDICATOR = "graph_indicator.txt"
Files = dict[str, Callable[[], bytes]]


def is_tu(path: Path) -> bool:
    """Tell whether a folder or a zip file holds a collection in the TU format."""
    path = Path(path)
    if not (path.is_dir() or (path.suffix.lower() == ".zip" and zipfile.is_zipfile(path))):
        return False
    with _files(path) as files:
        return bool(_prefixes(files))


def read_tu(path: Path) -> tuple[Collection, pd.DataFrame | None]:
    """Read a folder or a zip file, and return the collection and its graphs' labels, if it has any.

    Node and edge labels become the categorical columns `node_type` and `edge_type`, and their attributes
    `node_value` and `edge_value`. Graphs' labels are `label` and `value`. Several are numbered from 1.
    """
    with _files(Path(path)) as files:
        prefixes = _prefixes(files)
        if len(prefixes) != 1:
            raise InputError(
                f"{path} should hold one NAME_{_INDICATOR}, but has {some(prefixes) or 'none'}. "
                "Give the folder or zip file of one TU collection."
            )
        return _read(files, prefixes[0])


def _read(files: Files, prefix: str) -> tuple[Collection, pd.DataFrame | None]:
    indicator, edges = prefix + _INDICATOR, f"{prefix}A.txt"
    if edges not in files:
        raise InputError(f"{edges} is missing. It lists the edges; put it beside {Path(indicator).name}.")
    graph_ids = _numbers(files, indicator, 1)[:, 0]
    if not len(graph_ids):
        raise InputError(f"{indicator} is empty. It gives each node's graph.")
    _refuse_first(
        indicator, (graph_ids < 1) | (graph_ids % 1 != 0), "a graph id must be a whole number from 1"
    )
    ends = _numbers(files, edges, 2) - 1
    outside = (ends < 0) | (ends >= len(graph_ids)) | (ends % 1 != 0)
    _refuse_first(edges, outside.any(axis=1), f"node ids must be whole numbers from 1 to {len(graph_ids):,}")
    ends = ends.astype(np.int64)
    _refuse_first(edges, graph_ids[ends[:, 0]] != graph_ids[ends[:, 1]], "the edge joins two graphs")
    present, owners = np.unique(graph_ids, return_inverse=True)
    if present[-1] != len(present):
        missing = np.argmax(present != np.arange(1, len(present) + 1)) + 1
        raise InputError(f"{indicator}: graph {missing} has no nodes. Number the graphs from 1 without gaps.")
    columns = partial(_columns, files, prefix)
    collection = collect(
        numbered_ids(len(present), 1).to_numpy(object),
        owners,
        ends,
        columns("node", len(owners), "node_type", "node_value"),
        columns("edge", len(ends), "edge_type", "edge_value"),
    )
    return collection, columns("graph", len(present), "label", "value")


def _columns(files: Files, prefix: str, unit: str, count: int, *names: str) -> pd.DataFrame | None:
    columns = {}
    for kind, name in zip(("labels", "attributes"), names, strict=True):
        if (file := f"{prefix}{unit}_{kind}.txt") not in files:
            continue
        values = _numbers(files, file, gaps=kind == "attributes")
        if len(values) != count:
            raise InputError(f"{file} has {len(values):,} lines for {count:,} {unit}s. Give one for each.")
        for number, column in enumerate(values.T, start=1):
            if kind == "labels":
                column = column if (column % 1).any() else column.astype(np.int64)
                column = column if unit == "graph" else pd.Categorical(column)
            columns[name if values.shape[1] == 1 else f"{name}_{number}"] = column
    return pd.DataFrame(columns) if columns else None


def _numbers(files: Files, name: str, width: int | None = None, gaps: bool = False) -> np.ndarray:
    """Read lines of numbers, [lines, width]. Line n stands for item n, so a blank one is a fault."""
    content = files[name]().rstrip()
    if not content:
        return np.zeros((0, width or 1))
    try:
        cells = pd.read_csv(io.BytesIO(content), header=None, skipinitialspace=True, skip_blank_lines=False)
    except ValueError as error:
        raise InputError(
            f"{name}: {str(error).strip()}. Give each line the same count of numbers."
        ) from error
    values = cells.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if width and values.shape[1] != width:
        raise InputError(f"{name}, line 1: expected {width} comma-separated numbers, not {values.shape[1]}.")
    bad = np.isnan(values) & cells.notna().to_numpy() if gaps else ~np.isfinite(values)
    _refuse_first(name, bad.any(axis=1), "a number is missing or misspelled")
    return values


def _refuse_first(name: str, bad: np.ndarray, problem: str) -> None:
    if bad.any():
        raise InputError(f"{name}, line {bad.argmax() + 1}: {problem}. Mend the line.")


@contextmanager
def _files(path: Path) -> Iterator[Files]:
    """Map names to contents. In a folder, the files may lie one level down, as in PyG's `raw`."""
    if path.is_dir():
        yield {str(file): file.read_bytes for pattern in ("*.txt", "*/*.txt") for file in path.glob(pattern)}
        return
    with reading(path, "a zip file"), zipfile.ZipFile(path) as archive:
        yield {str(path / name): partial(archive.read, name) for name in archive.namelist()}


def _prefixes(files: Files) -> list[str]:
    # macOS adds a `._` twin of each file to a zip.
    names = [name for name in files if name.endswith(_INDICATOR) and not Path(name).name.startswith("._")]
    return sorted(name.removesuffix(_INDICATOR) for name in names)
