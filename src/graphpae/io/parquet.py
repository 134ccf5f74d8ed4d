"""Parquet files, and the folders of them that Spark and Dask write."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from graphpae.graph.ids import as_text
from graphpae.graph.table import clean_names

TextChoice = Callable[[list[str]], set[str]]


def read_parquet(path: Path, text: TextChoice) -> pd.DataFrame:
    """Read all rows. The columns that `text` picks from the names become str."""
    return _frame(parquet.read_table(path) if path.is_dir() else parquet.ParquetFile(path).read(), text)


def iter_parquet(path: Path, rows: int, text: TextChoice) -> Iterator[pd.DataFrame]:
    """Read at most `rows` rows at a time. There is at least one part."""
    if path.is_dir():
        from pyarrow.dataset import dataset

        parts = dataset(path, partitioning="hive")
        batches = parts.to_batches(batch_size=rows, batch_readahead=1, fragment_readahead=1)
        yield from (_frame(batch, text) for batch in (batches if parts.count_rows() else [parts.head(0)]))
        return
    with parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(rows) if file.metadata.num_rows else [file.read()]:
            yield _frame(batch, text)


def _frame(cells: pa.Table, text: TextChoice) -> pd.DataFrame:
    # pandas stores its index last, but it is the column that a CSV file would show first.
    index = [
        name
        for name in (cells.schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(name, str)
    ]
    cells = cells.select(sorted(range(cells.num_columns), key=lambda n: cells.schema[n].name not in index))
    names = clean_names("" if name.startswith("__index_level_") else name for name in cells.schema.names)
    kept = text(names)
    columns = [
        _as_text(column) if name in kept else column
        for name, column in zip(names, cells.columns, strict=True)
    ]
    return pa.table(columns, names=names).to_pandas()


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):  # Arrow would spell a long id with an exponent.
        return pa.array(as_text(column.to_pandas()))
    return column if pa.types.is_nested(column.type) else column.cast(pa.large_string())
