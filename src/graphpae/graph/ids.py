"""Ids are text, whatever type they arrive in."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

_LEAST_OF_LENGTH = np.array([0, 0, *10 ** np.arange(1, 18, dtype=np.int64)])


def as_text(values: pd.Series) -> pd.Series:
    """Spell values as a CSV file would, trimmed; the float 7.0 is `7`. Blank ones are missing."""
    if values.dtype.kind == "f":
        known = values.dropna()
        if (known.abs() <= 2**53).all() and (known % 1 == 0).all():
            values = values.astype("Int64")
    if values.dtype.kind in "iu" and not isinstance(values.dtype, pd.SparseDtype):
        return pd.Series(pa.array(values).cast(pa.large_string()), index=values.index, dtype="str")
    if pd.api.types.infer_dtype(values) == "bytes":
        values = values.str.decode("utf-8", "backslashreplace")
    text = values.astype("str").str.strip()
    return text.mask(text == "")


def unified(text: pd.Series, form: str = "NFC") -> pd.Series:
    """Give text in one Unicode spelling, for comparing: an accent can be typed in two ways."""
    if (unusual := ~text.str.isascii() & text.notna()).any():
        text = text.copy()
        text[unusual] = text[unusual].str.strip("\u200b\ufeff").str.normalize(form)
    return text


def numbered_ids(count: int, first: int = 0) -> pd.Series:
    return as_text(pd.Series(np.arange(first, first + count)))


def as_integers(values: pd.Series) -> np.ndarray | None:
    """Give the ids as integers if that merges and rewrites none of them, as it would `007`; else None."""
    if values.hasnans:
        return None
    if values.dtype.kind == "i":
        return values.to_numpy(np.int64)
    if values.dtype != "str" or values.empty:
        return None
    cells = pa.array(values)
    if not all(pc.all(pc.ascii_is_decimal(part)).as_py() for part in (cells[:100], cells)):
        return None
    lengths = np.asarray(pc.binary_length(cells))
    if lengths.max() >= len(_LEAST_OF_LENGTH):
        return None
    numbers = np.asarray(cells.cast(pa.int64()))
    return numbers if (numbers >= _LEAST_OF_LENGTH[lengths]).all() else None


def without_point(ids: pd.Series, others: pd.Series) -> pd.Series:
    """Turn `7.0` into `7` if all ids end so and none of the others does: pandas saved them as floats."""

    def is_float(cells: pd.Series) -> pd.Series:
        return cells.dropna().str.fullmatch(r"\s*-?\d+\.0\s*")

    if ids.dtype != "str" or not (is_float(ids.iloc[:100]).all() and is_float(ids).all()):
        return ids
    return ids if is_float(as_text(others)).any() else ids.str.strip().str.removesuffix(".0")


def number_endpoints(sources: pd.Series, targets: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Number the nodes in order of first appearance, source before target.

    Returns:
        Each edge's two node numbers, [E, 2], with -1 for a blank cell; and the nodes' ids.
    """
    sources, targets = without_point(sources, targets), without_point(targets, sources)
    with ThreadPoolExecutor(2) as pool:
        left, right = pool.map(as_integers, (sources, targets))
    if left is not None and right is not None:
        return _number_integers(left, right)
    if sources.dtype != targets.dtype:
        sources, targets = as_text(sources), as_text(targets)
    # Only the distinct cells are trimmed and reordered, which is far less work than all of them.
    codes, cells = pd.factorize(pd.concat([sources, targets], ignore_index=True), use_na_sentinel=False)
    codes, order = _in_order_of_appearance(codes[: len(sources)], codes[len(sources) :], len(cells))
    ids = as_text(pd.Series(cells.take(order)))
    merged = pd.factorize(unified(ids))[0]
    is_new = np.diff(np.maximum.accumulate(merged), prepend=-1) > 0
    return codes if is_new.all() else merged[codes], ids[is_new].reset_index(drop=True)


def _number_integers(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, pd.Series]:
    count = 1 + int(max(left.max(initial=0), right.max(initial=0)))
    # Small numbers are their own codes, which needs no hashing.
    if count <= 2 * len(left) and min(left.min(), right.min()) >= 0:
        ends, distinct = _in_order_of_appearance(left, right, count)
    else:
        ends, distinct = pd.factorize(np.column_stack([left, right]).ravel())
    return ends.reshape(-1, 2), as_text(pd.Series(distinct))


def _in_order_of_appearance(left: np.ndarray, right: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Renumber codes below `count`. Returns the new ones, [E, 2], and the old code of each."""
    index_type: Any = np.int32 if 2 * len(left) < 2**31 else np.int64
    codes = np.stack([left, right], axis=1, dtype=index_type)
    first_seen = np.full(count, codes.size, index_type)
    np.minimum.at(first_seen, codes.ravel(), np.arange(codes.size, dtype=index_type))
    order = codes.ravel()[np.sort(first_seen[first_seen < codes.size])]
    numbers = np.empty(count, index_type)
    numbers[order] = np.arange(len(order))
    return numbers[codes], order


def positions(ids: pd.Series, among: pd.Series) -> np.ndarray:
    """Find each id's first position in `among`; -1 if it is not there."""
    ids, among = without_point(ids, among), without_point(among, ids)
    found = pc.index_in(pa.array(unified(ids)), value_set=pa.array(unified(among)), skip_nulls=True)
    return np.asarray(found.fill_null(-1))
