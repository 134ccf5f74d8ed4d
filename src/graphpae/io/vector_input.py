"""Read embeddings, whoever wrote them."""

import logging
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from graphpae.errors import InputError
from graphpae.graph.table import Table, find_name, some
from graphpae.io.formulas import unguard
from graphpae.io.numbers import parse_numbers
from graphpae.io.rows import TextFile, format_suffix, is_parquet, reading
from graphpae.io.tables import WORKBOOK_SUFFIXES, read_table

logger = logging.getLogger(__name__)
_ID_NAMES = ("id", "ids", "node_id", "node", "smiles", "name")


def read_vectors(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Read ids, [N] of str objects, and float32 vectors, [N, D], from a table, npz, npy or word2vec text.

    Empty cells are NaN. Where the file holds no ids, they are the row numbers from 0.
    """
    path = Path(path)
    with reading(path, "vectors"):
        ids, vectors = _from_arrays(path) if format_suffix(path) in (".npy", ".npz") else _from_table(path)
        if vectors.ndim != 2 or not vectors.size or (ids is not None and len(ids) != len(vectors)):
            raise InputError(f"{path} holds no vectors. It needs one row of numbers for each id.")
        if ids is None:
            logger.info("%s has no ids, so its rows are numbered from 0.", path)
            ids = np.arange(len(vectors))
        return pd.Series(ids).astype("str").fillna("").to_numpy(object), vectors.astype(
            np.float32, copy=False
        )


def _from_arrays(path: Path) -> tuple[np.ndarray | None, np.ndarray]:
    stored = np.load(path, allow_pickle=False)
    if isinstance(stored, np.ndarray):
        return None, stored
    with stored:
        names = ["embeddings"] if "embeddings" in stored else [n for n in stored if stored[n].ndim == 2]
        if len(names) != 1:
            raise InputError(f"{path} holds {some(stored)}. Save the vectors under the name 'embeddings'.")
        id_name = find_name(_ID_NAMES, stored)
        return stored[id_name] if id_name else None, stored[names[0]]


def _from_table(path: Path) -> tuple[np.ndarray | None, np.ndarray]:
    is_text = not is_parquet(path) and format_suffix(path) not in WORKBOOK_SUFFIXES
    if is_text and _is_word2vec(path):
        rows = [line.split() for line in islice(TextFile.survey(path).lines(), 1, None) if line.strip()]
        return np.array([row[0] for row in rows], object), np.array([row[1:] for row in rows], np.float32)
    table = read_table(path, text=lambda names: [_id_name(names)], header_names=(*_ID_NAMES, "dim_0"))
    id_name = _id_name(list(table.frame.columns))
    ids = table.frame[id_name]
    # A first column of fractions is a dimension, not an id.
    if id_name == table.frame.columns[0] and not table.find(*_ID_NAMES) and ids.dtype == "str":
        numbers = parse_numbers(ids)
        if numbers.notna().all() and (numbers % 1 != 0).mean() > 0.5:
            table.frame[id_name] = numbers
            return None, _matrix(table, list(table.frame.columns))
    ids = unguard(ids) if is_text else ids
    return ids.to_numpy(object), _matrix(table, [name for name in table.frame.columns if name != id_name])


def _is_word2vec(path: Path) -> bool:
    """Such a file begins with its row count and width."""
    counts, row = [*(line.split() for line in islice(TextFile.survey(path).lines(), 2)), [], []][:2]
    return len(counts) == 2 and counts[0].isdigit() and len(row) > 2 and counts[1] == str(len(row) - 1)


def _id_name(names: list[str]) -> str:
    others = [name for name in names if not re.fullmatch(r"dim_\d+", name)]
    if "dim_0" in names and others:
        return others[0] if others[0] == names[0] else find_name(_ID_NAMES, others) or others[0]
    return find_name(_ID_NAMES, names) or names[0]


def _matrix(table: Table, names: list[str]) -> np.ndarray:
    frame = table.frame
    # A numbered series of names is the vector; numbers beside it, such as a label, must stay out.
    stems = pd.Series([re.sub(r"\d+$", "#", name) for name in names], dtype="str")
    series = "dim_#" if "dim_0" in names else stems.mode().iloc[0] if names else ""
    used = [name for name, stem in zip(names, stems, strict=True) if stem == series]
    if series.endswith("#"):
        used.sort(key=lambda name: int(name[len(series) - 1 :]))
    if series != "dim_#" and len(used) < 2:
        used = [name for name in names if not find_name([name], ("label", "class", "target", "y"))]
    lists = [name for name in names if len(frame) and isinstance(frame[name].iloc[0], np.ndarray)]
    for name in [] if lists else used:
        if frame[name].dtype == "str" and (numbers := parse_numbers(frame[name])).notna().mean() > 0.5:
            row = int(np.argmax(numbers.isna() & frame[name].notna()))
            raise InputError(
                f"{table.place(row)}: {frame[name][row]!r} in {name!r} is not a number. Mend it."
            )
    used = lists[:1] or [name for name in used if frame[name].dtype.kind in "iuf"]
    if skipped := sorted(set(names) - set(used), key=names.index):
        logger.info("%s: not part of the vectors: %s.", table.name, some(skipped))
    return np.stack(frame[used[0]]) if lists else frame[used].to_numpy(np.float32)
