"""Write and read tables of vectors: CSV, Parquet and npz."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from graphpae.errors import InputError
from graphpae.graph.table import clean_names, some
from graphpae.io.atomic import written_whole
from graphpae.io.formulas import guard
from graphpae.io.npz import write_npz
from graphpae.io.vector_input import read_vectors

__all__ = ["check_vector_path", "read_vectors", "write_vectors"]

logger = logging.getLogger(__name__)
Chunk = tuple[pd.DataFrame, np.ndarray]
_SLICE_CELLS = 1 << 23  # A row group of a Parquet file.
_CSV_SLICE_CELLS = 1 << 21
_MAX_THREADS = 8


def check_vector_path(path: Path) -> None:
    """Refuse a name whose suffix is not a format that vectors are written in."""
    if Path(path).suffix.lower() not in (".csv", ".parquet", ".npz"):
        raise InputError(f"Cannot tell the format of {path}. End the name in .csv, .parquet or .npz.")


def write_vectors(path: Path, chunks: Iterable[Chunk], raw_text: bool = False) -> int:
    """Stream rows into a file that appears whole or not at all, and return their count.

    Args:
        chunks: Pairs of a frame (the id column, then any columns to keep) and its vectors, [n, D].
            The vectors' columns are named `dim_0`, `dim_1` and so on. NaN is written as an empty cell.
        raw_text: In CSV, write text that a spreadsheet would run as a formula without an apostrophe.
    """
    check_vector_path(path)
    count, suffix = 0, Path(path).suffix.lower()
    cells = _CSV_SLICE_CELLS if suffix == ".csv" else _SLICE_CELLS

    def slices() -> Iterator[Chunk]:
        nonlocal count
        for frame, vectors in chunks:
            if len(frame) != len(vectors):
                raise ValueError(f"{len(frame)} ids came with {len(vectors)} vectors")
            count += len(frame)
            step = max(1, cells // max(1, vectors.shape[1]))
            for start in range(0, max(1, len(frame)), step):
                part = slice(start, start + step)
                yield _plain(frame.iloc[part]), np.asarray(vectors[part], dtype=np.float32)

    parts = slices()
    parts = chain([next(parts, (pd.DataFrame({"id": []}, dtype="str"), np.empty((0, 0), np.float32)))], parts)
    with written_whole(path) as draft:
        match suffix:
            case ".npz":
                write_npz(draft, parts)
            case ".parquet":
                _write_parquet(draft, parts)
            case _:
                _write_csv(draft, parts, raw_text)
    return count


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Make the ids, and every column of mixed objects, text."""
    frame = frame.set_axis(clean_names(frame.columns), axis=1)
    words = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    return frame.astype(dict.fromkeys([frame.columns[0], *words], "str"))


def _as_arrow(frame: pd.DataFrame, vectors: np.ndarray) -> pa.Table:
    dimensions = [f"dim_{index}" for index in range(vectors.shape[1])]
    names = clean_names([*dimensions, *frame.columns])[len(dimensions) :] + dimensions
    columns = [pa.array(column) for _, column in frame.items()]
    has_gaps = bool(np.isnan(vectors).any())
    columns += [pa.array(column, from_pandas=has_gaps) for column in _transposed(vectors)]
    return pa.table(columns, names=names)


def _transposed(vectors: np.ndarray) -> np.ndarray:
    # A few rows at a time, which stay in the processor's cache.
    columns = np.empty(vectors.shape[::-1], vectors.dtype)
    for start in range(0, len(vectors), 128):
        columns[:, start : start + 128] = vectors[start : start + 128].T
    return columns


def _write_parquet(path: Path, parts: Iterator[Chunk]) -> None:
    from pyarrow import parquet

    tables = (_as_arrow(*part) for part in parts)
    first = next(tables)
    # Learnt vectors neither repeat nor compress, so looking for that only costs time.
    with parquet.ParquetWriter(path, first.schema, use_dictionary=False, write_statistics=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_csv(path: Path, parts: Iterator[Chunk], raw_text: bool) -> None:
    guarded: list[str] = []

    def safe(cells: pd.Series) -> pd.Series:
        if raw_text or cells.dtype != "str":
            return cells
        result = guard(cells)
        guarded.extend(cells[result.str.len() > cells.str.len()].iloc[: max(0, 3 - len(guarded))])
        return result

    # Spelling the numbers takes far longer than storing them, so a few slices are spelled at once.
    threads = min(pa.cpu_count(), _MAX_THREADS)
    waiting: deque[Future[pa.Buffer]] = deque()
    with path.open("wb") as stream, ThreadPoolExecutor(threads) as pool:
        for index, (frame, vectors) in enumerate(parts):
            table = _as_arrow(pd.DataFrame({name: safe(cells) for name, cells in frame.items()}), vectors)
            if index == 0:
                header = pd.DataFrame(columns=safe(pd.Series(table.column_names, dtype="str")))
                stream.write(header.to_csv(index=False, lineterminator="\n").encode())
            # pyarrow quotes all text or none. Other separators count too: a spreadsheet may split there.
            words = [cells for _, cells in frame.items() if cells.dtype == "str"]
            quote = any(cells.str.contains('[",;\t\r\n]|^\\s*[#%/]').any() for cells in words)
            waiting.append(pool.submit(_as_csv, table, quote))
            if len(waiting) > threads:
                stream.write(waiting.popleft().result())
        stream.writelines(text.result() for text in waiting)
    if guarded:
        logger.warning(
            "Text that a spreadsheet would run as a formula (such as %s) got a leading apostrophe. "
            "To keep it unchanged, pass --raw-text or write Parquet.",
            some(guarded),
        )


def _as_csv(table: pa.Table, quote: bool) -> pa.Buffer:
    text = pa.BufferOutputStream()
    csv.write_csv(
        table, text, csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none")
    )
    return text.getvalue()
