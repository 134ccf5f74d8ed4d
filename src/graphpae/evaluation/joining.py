"""Line anyone's vectors up with the items, by id."""

import logging
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.errors import InputError
from graphpae.evaluation.notes import Notes
from graphpae.evaluation.subject import Subject
from graphpae.graph.ids import as_text, numbered_ids, positions
from graphpae.graph.table import some

logger = logging.getLogger(__name__)


def join_vectors(embeddings: Any, subject: Subject, notes: Notes) -> np.ndarray:
    """Return float32 vectors in the items' order, [n, D], with NaN rows for items that have none.

    Args:
        embeddings: A file, a DataFrame indexed by id, or a matrix with a row for each item, in order.
    """
    name = str(embeddings) if isinstance(embeddings, str | PathLike) else "The embeddings"
    ids, vectors = _read(embeddings, subject)
    if vectors.ndim != 2 or not vectors.size:
        raise InputError(f"{name}: expected a row of numbers for each item, not shape {vectors.shape}.")
    if ids is None:
        if len(vectors) != len(subject.ids):
            raise InputError(f"There are {len(vectors):,} vectors for {len(subject.ids):,} {subject.kind}.")
        return vectors
    wanted = as_text(pd.Series(subject.ids))
    if wanted.equals(ids):
        return vectors
    found = positions(wanted, ids)
    if (found < 0).any() and len(ids) == len(wanted) and ids.equals(numbered_ids(len(ids))):
        notes.add(
            f"{name} only numbers its rows, so they are taken to be in the order of the {subject.kind}."
        )
        return vectors
    if subject.kind == "molecules":
        found = _find_molecules(found, ids, subject)
    elif len(repeated := ids[ids.duplicated() & ids.notna()].unique()):
        raise InputError(f"{name} has more than one vector for {some(repeated)}. Keep one row for each id.")
    if (found < 0).all():
        raise InputError(
            f"No id in {name} ({some(ids[:3])}) is among those of {subject.name} ({some(wanted[:3])}). "
            "Put the same ids in its first column."
        )
    return np.where(found[:, None] >= 0, vectors[found], np.nan)


def index_ids(index: pd.Index, subject: Subject) -> pd.Series | None:
    """Give the ids that an index holds; None if it is only pandas' numbering of rows that are in order."""
    ids = as_text(index.to_series()).reset_index(drop=True)
    if index.name is not None or index.dtype.kind not in "iu" or len(index) != len(subject.ids):
        return ids
    found = positions(as_text(pd.Series(subject.ids)), ids)
    if (found >= 0).all() and (np.diff(found) < 0).any():
        raise InputError(
            f"An index of numbers ({some(ids, 3)}) could hold ids or row numbers, and the two orders differ. "
            "Pass .rename_axis('id') for ids, or .to_numpy() for rows in the order of the input."
        )
    return None


def identities(molecules: np.ndarray) -> np.ndarray:
    """Number the molecules so that all spellings of one agree; -1 for an invalid one."""
    from rdkit import Chem

    from graphpae.chem.parsing import parse_each

    spellings = [None if isinstance(one, str) else Chem.MolToSmiles(one) for one in parse_each(molecules)]
    return pd.factorize(pd.Series(spellings, dtype="str"))[0]


def _read(embeddings: Any, subject: Subject) -> tuple[pd.Series | None, np.ndarray]:
    if isinstance(embeddings, str | PathLike):
        from graphpae.io.vectors import read_vectors

        ids, vectors = read_vectors(Path(embeddings))
        return as_text(pd.Series(ids)), vectors
    index = index_ids(embeddings.index, subject) if isinstance(embeddings, pd.DataFrame) else None
    try:
        return index, np.asarray(
            embeddings.toarray() if sparse.issparse(embeddings) else embeddings, np.float32
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The embeddings must be numbers only, with any ids in the index: {error}"
        ) from error


def _find_molecules(found: np.ndarray, ids: pd.Series, subject: Subject) -> np.ndarray:
    """Match what is not spelled alike by structure or, failing that, by a column of names."""
    if (found >= 0).all():
        return found
    numbers = pd.Series(identities(np.concatenate([ids.to_numpy(object), subject.ids])))
    numbers = as_text(numbers.mask(numbers < 0))
    found = np.where(found < 0, positions(numbers[len(ids) :], numbers[: len(ids)]), found)
    for name, cells in subject.table.frame.items():
        if name not in subject.labels and cells.dtype.kind != "f" and cells.dropna().is_unique:
            by_name = positions(as_text(cells), ids)
            if (by_name >= 0).sum() > (found >= 0).sum():
                logger.info("The vectors are matched by the column %r.", name)
                found = by_name
    return found
