"""Read a table from CSV, TSV or white-space text (compressed or not), Parquet or a workbook."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import add
from pathlib import Path

import pandas as pd
import pyarrow as pa

from graphpae.errors import InputError
from graphpae.graph.table import Table, find_name
from graphpae.io.layout import Hints
from graphpae.io.numbers import numbers_if_all
from graphpae.io.rows import Row, format_suffix, is_parquet, reading
from graphpae.io.sources import Source, open_text, open_workbook

__all__ = ["Table", "iter_table", "read_table"]

TextColumns = Collection[str] | Callable[[list[str]], Iterable[str]]
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Some of these would pass for a table of nonsense.
_OTHER_FORMATS = {
    **dict.fromkeys((".zip", ".xz", ".7z", ".rar", ".tar", ".tgz"), "Unpack it, or compress it as .gz"),
    **dict.fromkeys((".gml", ".net", ".dot", ".gv", ".gdf", ".adjlist", ".xml"), "Save it as GraphML or CSV"),
    **dict.fromkeys(
        (".json", ".jsonl", ".ndjson", ".feather", ".arrow", ".pkl", ".pickle", ".pt", ".mat", ".h5", ".rds"),
        "Save it as CSV or Parquet",
    ),
}
_BATCH_CELLS = 1_000_000


def read_table(
    path: Path,
    *,
    text: TextColumns = (),
    header_names: Collection[str] = (),
    is_data: Callable[[list[str]], bool | None] | None = None,
    keep_empty_rows: bool = False,
    separator: str | None = None,
) -> Table:
    """Read a whole table, and log how if it is not a plain CSV file.

    Columns that hold only numbers and gaps become int64 or float64; all others are str. Parquet keeps
    its own types. An empty cell is missing (`isna`), in text columns too.

    Args:
        text: The columns that stay str, exactly as typed: names in any case (absent ones do no harm),
            or a function that picks them from all the names. `list` keeps every column.
        header_names: Names, in any case, that mark a row as the header.
        is_data: Says of the first row's cells whether they are data; None leaves it open.
        keep_empty_rows: Keep rows such as `,,` or `""`. Blank lines are never rows.
        separator: Overrides the one found. A space means any run of white space.
    """
    path = Path(path)
    with reading(path, "a table"):
        if is_parquet(path):
            from graphpae.io.parquet import read_parquet

            table = Table(read_parquet(path, partial(_text_columns, text)), str(path))
        else:
            hints = Hints(header_names, is_data)
            table = _read_whole(*_open(path, text, hints, keep_empty_rows, separator))
    pa.default_memory_pool().release_unused()  # Arrow would keep twice the table for itself.
    return table


def _read_whole(source: Source, kept: set[str], decimal: str) -> Table:
    cells = source.read_regular(kept, decimal)
    if cells is None:
        batches = _batches(source, max(1000, _BATCH_CELLS // len(source.layout.names)))
        cells = pa.concat_tables(_as_arrow(batch, source) for batch in batches)
    return _table(cells, source, kept, decimal, lambda row: source.lines[row])


def iter_table(
    path: Path,
    rows: int,
    *,
    text: TextColumns = (),
    header_names: Collection[str] = (),
    is_data: Callable[[list[str]], bool | None] | None = None,
    keep_empty_rows: bool = False,
    separator: str | None = None,
) -> Iterator[Table]:
    """Read as `read_table` does, but at most `rows` rows at a time. There is at least one part.

    Each part is indexed from 0 and knows its lines in the file. Columns outside `text` are typed part
    by part. A workbook is held in memory whole.
    """
    path = Path(path)
    with reading(path, "a table"):
        if is_parquet(path):
            from graphpae.io.parquet import iter_parquet

            first = 1
            for frame in iter_parquet(path, rows, partial(_text_columns, text)):
                yield Table(frame, str(path), partial(add, first))
                first += len(frame)
            return
        source, kept, decimal = _open(path, text, Hints(header_names, is_data), keep_empty_rows, separator)
        for batch in _batches(source, rows):
            lines = [line for line, _ in batch]
            yield _table(_as_arrow(batch, source), source, kept, decimal, lines.__getitem__)


def _open(
    path: Path, text: TextColumns, hints: Hints, keep_empty_rows: bool, separator: str | None
) -> tuple[Source, set[str], str]:
    if way_out := _OTHER_FORMATS.get(format_suffix(path)):
        raise InputError(f"{path}: a table cannot be read from a {format_suffix(path)} file. {way_out}.")
    if format_suffix(path) in WORKBOOK_SUFFIXES:
        source = open_workbook(path, hints, keep_empty_rows)
    else:
        source = open_text(path, hints, keep_empty_rows, separator)
    kept = _text_columns(text, source.layout.names)
    decimal = source.decimal(kept)
    source.describe(decimal)
    return source, kept, decimal


def _text_columns(text: TextColumns, names: list[str]) -> set[str]:
    if callable(text):
        return set(text(list(names))).intersection(names)
    return {found for name in text if (found := find_name([name], names))}


def _batches(source: Source, size: int) -> Iterator[list[Row]]:
    body = source.body()
    yield list(islice(body, size))
    while batch := list(islice(body, size)):
        yield batch


def _as_arrow(batch: list[Row], source: Source) -> pa.Table:
    names = source.layout.names
    cells = [cell or None for _, row in batch for cell in row]
    columns = [pa.array(cells[index :: len(names)], pa.large_string()) for index in range(len(names))]
    return pa.table(columns, names=names)


def _table(cells: pa.Table, source: Source, text: set[str], decimal: str, locate: Callable) -> Table:
    for index, field in enumerate(cells.schema):
        if pa.types.is_temporal(field.type) or pa.types.is_null(field.type):
            wanted = pa.large_string() if pa.types.is_temporal(field.type) else pa.float64()
            cells = cells.set_column(index, field.name, cells[index].cast(wanted))
    frame = cells.to_pandas()
    words = [name for name, dtype in frame.dtypes.items() if dtype == "str" and name not in text]
    if words:
        typed = pd.DataFrame({name: numbers_if_all(frame[name], decimal) for name in words})
        frame = pd.concat([frame.drop(columns=words), typed], axis=1)[frame.columns]
    return Table(frame, source.name, locate, source.layout.header is not None, source.unit, decimal)
