"""Graphs and node features in formats other than tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.convert import feature_matrix, from_networkx
from graphpae.graph.edge_list import EdgeList, edges_from_array
from graphpae.graph.graph import Matrix
from graphpae.graph.table import Table, clean_names, find_name, some
from graphpae.io.rows import format_suffix, open_bytes, reading
from graphpae.io.vector_input import read_vectors

ARRAY_SUFFIXES = (".mtx", ".npy", ".npz")
MARKUP_SUFFIXES = (".graphml", ".gexf")


def read_markup(path: Path, weight: str | None) -> tuple[EdgeList, Table]:
    """Read GraphML or GEXF, with results as `from_networkx` gives them."""
    import networkx as nx

    is_gexf = format_suffix(path) == ".gexf"
    with reading(path, "GEXF" if is_gexf else "GraphML"), open_bytes(path) as stream:
        graph = nx.read_gexf(stream) if is_gexf else nx.read_graphml(stream)
    for _, attributes in graph.nodes(data=True):
        attributes.update({**graph.graph.get("node_default", {}), **attributes})
    return from_networkx(graph, str(path), weight)


def read_array_edges(path: Path) -> EdgeList:
    """Read an adjacency matrix or an array of edges. Matrix Market numbers its nodes from 1."""
    array = _read_array(path, ("edges", "edge_index", "adjacency"))
    return edges_from_array(array, str(path), first_id=int(format_suffix(path) == ".mtx"))


def read_features(path: Path) -> Table | Matrix:
    """Read a matrix with a row for each node or, where the file has ids, a table."""
    if format_suffix(path) == ".json":
        return _read_json(path)
    if format_suffix(path) == ".npz":
        with reading(path, "an array"), np.load(path, allow_pickle=False) as stored:
            has_ids = "ids" in stored
        if has_ids:
            ids, vectors = read_vectors(path)
            return Table(
                pd.DataFrame({"id": pd.Series(ids, dtype="str"), "features": list(vectors)}), str(path)
            )
    return feature_matrix(_read_array(path, ("node_features", "features", "x")), str(path))


def _read_array(path: Path, names: tuple[str, ...]) -> np.ndarray | sparse.sparray:
    with reading(path, "an array"):
        if format_suffix(path) == ".mtx":
            from scipy.io import mmread

            return mmread(path, spmatrix=False)
        stored = np.load(path, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return stored
        with stored:
            if "format" in stored and "shape" in stored:
                matrix = sparse.load_npz(path)
                if hasattr(matrix, "check_format"):
                    matrix.check_format(full_check=True)  # SciPy trusts indices, and would crash on bad ones.
                return matrix
            if (name := stored.files[0] if len(stored) == 1 else find_name(names, stored)) is None:
                raise InputError(f"{path} holds {some(stored)}. Save the array alone, or as {names[0]!r}.")
            return stored[name]


def _read_json(path: Path) -> Table:
    """Read an object that maps each id to a list of tags, a vector or an object; or a list of objects."""

    def distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(mapping := dict(pairs)) < len(pairs):
            keys = pd.Series([key for key, _ in pairs])
            raise InputError(f"{path}: the key {keys[keys.duplicated()].iloc[0]!r} occurs twice. Keep one.")
        return mapping

    with reading(path, "JSON"), open_bytes(path) as stream:
        content = json.loads(stream.read(), object_pairs_hook=distinct)
    if isinstance(content, dict) and isinstance(content.get("id"), dict):  # pandas saves column by column.
        content = pd.DataFrame(content).to_dict("records")
    elif isinstance(content, dict):
        content = [
            {**(v if isinstance(v, dict) else {"features": v}), "id": key} for key, v in content.items()
        ]
    if not isinstance(content, list) or not content or not all(isinstance(row, dict) for row in content):
        raise InputError(f'{path} holds no nodes. Map each id to its features, as in {{"a": [4, 17]}}.')
    frame = pd.DataFrame(content)
    return Table(frame.set_axis(clean_names(frame.columns), axis=1), str(path), unit="record")
