"""Read molecules from a table, a SMILES list or an SDF file: one row out for each row in."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphpae.errors import InputError
from graphpae.graph.endpoints import named_endpoints
from graphpae.graph.table import Table
from graphpae.io.molecules_columns import SAMPLE_ROWS, Sample, may_be_smiles, valid_smiles
from graphpae.io.molecules_text import LIST_SUFFIXES, SDF_SUFFIXES, Records, open_records
from graphpae.io.numbers import numbers_if_all
from graphpae.io.rows import format_suffix, reading
from graphpae.io.tables import iter_table, read_table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MoleculeTable(Table):
    """A table whose first column holds the SMILES cells as typed. `place(row)` names a row's line.

    Attributes:
        kept: The columns that were asked for, as `frame` spells them. They are text, exactly as typed.
        problems: Why an SDF record gave no SMILES, by row. Other cells have not been parsed yet.
    """

    kept: tuple[str, ...] = ()
    problems: dict[int, str] = field(default_factory=dict)

    @property
    def smiles(self) -> np.ndarray:
        """The first column as str objects; an empty cell is ""."""
        return self.frame.iloc[:, 0].fillna("").to_numpy(object)


def read_molecules(path: Path, smiles_column: str | None = None, keep: Iterable[str] = ()) -> MoleculeTable:
    """Read CSV, TSV, Parquet, a workbook, a SMILES list or SDF, compressed or not.

    Columns of numbers become numbers unless named in `keep`. Rows with nothing in any column are left
    out, except in a table of one column, where they stand for a missing molecule.
    """
    return next(_parts(Path(path), None, smiles_column, tuple(keep)))


def iter_molecules(
    path: Path, rows: int = 20_000, smiles_column: str | None = None, keep: Iterable[str] = ()
) -> Iterator[MoleculeTable]:
    """Read as `read_molecules` does, at most `rows` rows at a time. No part is empty."""
    return _parts(Path(path), rows, smiles_column, tuple(keep))


def holds_molecules(path: Path) -> bool:
    """Tell a file of molecules from an edge table by its first rows. False if it cannot be read."""
    path = Path(path)
    if format_suffix(path) in SDF_SUFFIXES + LIST_SUFFIXES:
        return True
    try:
        with reading(path, "molecules"):
            if records := open_records(path):
                rows = [record.cells for record in islice(records.rows, SAMPLE_ROWS)]
                sample = Sample(Table(pd.DataFrame(rows, columns=records.names), str(path)), ())
            else:
                sample = Sample.read(path)
    except InputError:
        return False
    if sample.named_columns() and (not records or records.has_header):
        return True
    names = list(sample.table.frame.columns)
    ends = named_endpoints(names) or ()
    columns = [sample.cells(name) for name in names if name not in ends]
    # Two columns that draw on the same words are the ends of edges, whatever else those words could be.
    if len(columns) > 1 and {cell for cell in columns[0] if may_be_smiles(cell)} & set(columns[1]):
        return False
    likely = [cells for cells in columns if any(len(cell) > 2 and may_be_smiles(cell) for cell in cells)]
    return any(map(valid_smiles, columns if len(names) == 1 else likely))


def _parts(
    path: Path, rows: int | None, smiles_column: str | None, keep: tuple[str, ...]
) -> Iterator[MoleculeTable]:
    found = False
    with reading(path, "molecules"):
        records = open_records(path)
        if records:
            parts = _record_parts(records, str(path), rows, smiles_column, keep)
        else:
            parts = _table_parts(path, rows, smiles_column, keep)
        for part in parts:
            if len(part.frame):
                found = True
                yield part
    if not found:
        raise InputError(f"{path} has no rows. Check the file.")


def _table_parts(
    path: Path, rows: int | None, smiles_column: str | None, keep: tuple[str, ...]
) -> Iterator[MoleculeTable]:
    sample = Sample.read(path, (smiles_column, *keep) if smiles_column else keep)
    column = sample.table.column(smiles_column) if smiles_column else sample.smiles_column()
    kept = [sample.table.column(name) for name in keep]
    if not smiles_column and column.lower() != "smiles":
        logger.info("%s: the SMILES are in column %r.", path, column)
    options: dict[str, Any] = {
        "text": [column, *kept],
        "header_names": sample.header_names,
        "is_data": lambda _: not sample.table.has_header,
        "keep_empty_rows": len(sample.table.frame.columns) == 1,
    }
    for table in iter_table(path, rows, **options) if rows else [read_table(path, **options)]:
        yield _with_smiles_first(table, column, kept, {})


def _record_parts(
    records: Records, name: str, rows: int | None, smiles_column: str | None, keep: tuple[str, ...]
) -> Iterator[MoleculeTable]:
    while batch := list(islice(records.rows, rows)):
        frame = pd.DataFrame([record.cells for record in batch], columns=records.names, dtype="str")
        lines = [record.line for record in batch]
        table = Table(frame.mask(frame == ""), name, lines.__getitem__, records.has_header, "line")
        column = table.column(smiles_column or records.names[0])
        kept = [table.column(name) for name in keep]
        for other in set(records.names) - {column, *kept}:
            table.frame[other] = numbers_if_all(table.frame[other])
        problems = {row: record.problem for row, record in enumerate(batch) if record.problem}
        yield _with_smiles_first(table, column, kept, problems if column == records.names[0] else {})


def _with_smiles_first(table: Table, column: str, kept: list[str], problems: dict[int, str]) -> MoleculeTable:
    frame = table.frame[[column, *table.frame.columns.drop(column)]]
    others = tuple(name for name in dict.fromkeys(kept) if name != column)
    return MoleculeTable(**vars(table) | {"frame": frame}, kept=others, problems=problems)
