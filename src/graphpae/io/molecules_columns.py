"""Find the header and the SMILES column of a table from its first rows."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graphpae.errors import InputError
from graphpae.graph.endpoints import named_endpoints
from graphpae.graph.table import Table, find_name, name_key, some
from graphpae.io.numbers import is_gap, parse_numbers
from graphpae.io.tables import iter_table

SAMPLE_ROWS = 200
# Best first: an isomeric SMILES holds the stereo that a canonical one may lack.
SMILES_NAMES = ("smiles", "isomeric_smiles", "isosmiles", "cxsmiles", "canonical_smiles", "smi")
HEADER_NAMES = (*SMILES_NAMES, "mol", "molecule", "structure", "compound", "drug", "ligand", "id", "name")

_ATOM = r"(?:Cl|Br|[BCNOPSFIbcnops*]|\[[^][\s]+\])"
_SMILES_SHAPE = re.compile(rf"{_ATOM}(?:{_ATOM}|[-=#$:/\\.()%<>~\d])*(?: +\|[^|]*\|)?")


def names_smiles(name: str) -> bool:
    return "smiles" in name_key(name) or name_key(name) == "smi"


def has_smiles_shape(cell: str) -> bool:
    """Tell, without RDKit, whether a cell is written in the letters of SMILES."""
    return bool(_SMILES_SHAPE.fullmatch(cell.strip()))


def may_be_smiles(cell: str) -> bool:
    """Rule out, without RDKit, ids such as `n1` and `b`: a ring is left open, or is missing."""
    if not has_smiles_shape(cell):
        return False
    bare = re.sub(r"\[.*?\]|\|.*|Cl|Br", "", cell)
    if re.fullmatch(r"[A-Za-z]\d+", bare):
        return False
    closures = Counter(re.findall(r"%\d\d|\d", bare))
    return not any(count % 2 for count in closures.values()) and bool(
        closures or not re.search("[a-z]", bare)
    )


def valid_smiles(cells: list[str]) -> set[str]:
    """Return the distinct molecules among the cells if those are at least half; else nothing."""
    likely = list(filter(may_be_smiles, cells))
    if not likely or 2 * sum(map(has_smiles_shape, cells)) < len(cells):
        return set()
    from graphpae.chem.parsing import parse_each

    return {
        cell for cell, result in zip(likely, parse_each(likely), strict=True) if not isinstance(result, str)
    }


@dataclass(frozen=True)
class Sample:
    """A table's first rows as text, with the words that mark its header."""

    table: Table
    header_names: tuple[str, ...]

    @classmethod
    def read(cls, path: Path, given_names: tuple[str, ...] = ()) -> "Sample":
        names = (*HEADER_NAMES, *given_names)

        def is_data(cells: list[str]) -> bool:
            return not (
                any(map(names_smiles, cells)) or find_name(given_names, cells) or named_endpoints(cells)
            )

        table = _first_rows(path, names, is_data)
        if not table.has_header and _starts_with_header(table.frame.iloc[:20, :50].fillna("")):
            table = _first_rows(path, names, lambda _: False)
        return cls(table, names)

    def cells(self, column: str) -> list[str]:
        return [cell.strip() for cell in self.table.frame[column] if isinstance(cell, str) and cell.strip()]

    def named_columns(self) -> list[str]:
        best = self.table.find(*SMILES_NAMES)
        return [best] if best else list(filter(names_smiles, self.table.frame.columns))

    def smiles_column(self) -> str:
        """Find the column by name, else by content. Refuse where there is none, or a choice to make."""
        columns = list(self.table.frame.columns)
        named = self.named_columns() or (columns if len(columns) == 1 else [])
        if len(named) == 1:
            return named[0]
        # Counted in distinct letters, since grades such as `B` or `CI` are molecules too.
        letters = {column: sum(map(len, valid_smiles(self.cells(column)))) for column in named or columns}
        found = [column for column in letters if letters[column] > max(letters.values()) / 3]
        if len(found) == 1:
            return found[0]
        problem = (
            f"several SMILES columns: {some(found)}" if found else f"no SMILES column among {some(columns)}"
        )
        raise InputError(f"{self.table.name} has {problem}. Name the one to read with --smiles-column.")


def _first_rows(path: Path, names: tuple[str, ...], is_data: Callable[[list[str]], bool]) -> Table:
    # The full read says how the file is laid out; this look stays silent.
    logger = logging.getLogger("graphpae.io")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        return next(iter_table(path, SAMPLE_ROWS, text=list, header_names=names, is_data=is_data))
    finally:
        logger.setLevel(level)


def _starts_with_header(frame: pd.DataFrame) -> bool:
    """Ask for evidence: losing a row is worse than reporting a header as an invalid molecule."""
    if frame.empty:
        return False
    shaped = frame.map(has_smiles_shape)
    if shaped.iloc[0][shaped.mean() > 0.5].any():
        return False
    numeric = frame.apply(lambda cells: parse_numbers(cells).notna())
    if numeric.iloc[0].any():
        return bool(find_name(HEADER_NAMES, frame.iloc[0]))
    words = re.findall("[a-z]+", " ".join(frame.iloc[0]).lower())
    return bool(set(words) & set(HEADER_NAMES)) or bool((~is_gap(frame.iloc[0]) & numeric.any()).any())
