"""Ids are text, whatever type they arrive in."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc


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
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return None
    lengths = pc.binary_length(cells)
    is_padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1))
    if pc.max(lengths).as_py() > 18 or pc.any(is_padded).as_py():
        return None
    return np.asarray(cells.cast(pa.int64()))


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
    if (left := as_integers(sources)) is not None and (right := as_integers(targets)) is not None:
        numbers, distinct = pd.factorize(np.column_stack([left, right]).ravel())
        return numbers.astype(_index_type(numbers)).reshape(-1, 2), as_text(pd.Series(distinct))
    if sources.dtype != targets.dtype:
        sources, targets = as_text(sources), as_text(targets)
    # Only the distinct cells are trimmed and reordered, which is far less work than all of them.
    codes, cells = pd.factorize(pd.concat([sources, targets], ignore_index=True), use_na_sentinel=False)
    index_type = _index_type(codes)
    codes = np.stack(np.split(codes, 2), axis=1, dtype=index_type).ravel()
    first_seen = np.full(len(cells), len(codes), index_type)
    np.minimum.at(first_seen, codes, np.arange(len(codes), dtype=index_type))
    order = np.argsort(first_seen)
    numbers = np.empty(len(cells), index_type)
    ids = as_text(pd.Series(cells.take(order)))
    numbers[order] = merged = pd.factorize(unified(ids))[0]
    is_new = np.diff(np.maximum.accumulate(merged), prepend=-1) > 0
    return numbers[codes].reshape(-1, 2), ids[is_new].reset_index(drop=True)


def _index_type(items: np.ndarray) -> type:
    return np.int32 if len(items) < 2**31 else np.int64


def positions(ids: pd.Series, among: pd.Series) -> np.ndarray:
    """Find each id's first position in `among`; -1 if it is not there."""
    ids, among = without_point(ids, among), without_point(among, ids)
    found = pc.index_in(pa.array(unified(ids)), value_set=pa.array(unified(among)), skip_nulls=True)
    return np.asarray(found.fill_null(-1))
