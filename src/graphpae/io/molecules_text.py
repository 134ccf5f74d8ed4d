"""SMILES lists and SDF files as rows of text cells."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from graphpae.errors import InputError
from graphpae.graph.endpoints import named_endpoints
from graphpae.graph.table import clean_names
from graphpae.io.molecules_columns import SAMPLE_ROWS, has_smiles_shape, names_smiles
from graphpae.io.rows import TextFile, format_suffix

SDF_SUFFIXES = (".sdf", ".sd", ".mol")
LIST_SUFFIXES = (".smi", ".smiles", ".cxsmiles", ".ism", ".can")

_LIST_ROW = re.compile(r"(\S+(?:\s+\|[^|]*\|(?!\S))?)\s*(.*)")
_PROPERTY = re.compile(r"^>[^<\n]*<(.*)>.*\n((?:.*\S.*(?:\n|\Z))*)", re.MULTILINE)


class Record(NamedTuple):
    line: int
    cells: list[str]
    problem: str = ""


class Records(NamedTuple):
    """The SMILES come first among the names. `rows` can be read once."""

    names: list[str]
    rows: Iterator[Record]
    has_header: bool = True


def open_records(path: Path) -> Records | None:
    """Open an SDF file or a list of SMILES with names after them; None if it is any other table."""
    suffix = format_suffix(path)
    if suffix in SDF_SUFFIXES:
        return _open_sdf(TextFile.survey(path))
    if suffix in (*LIST_SUFFIXES, ".txt", "") and path.is_file():
        return _open_list(TextFile.survey(path), declared=suffix in LIST_SUFFIXES)
    return None


def _list_lines(file: TextFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.lines(), start=1):
        if line.strip() and not line.lstrip().startswith(("#", "\x1a")):
            yield number, line.rstrip("\n")


def _open_list(file: TextFile, declared: bool) -> Records | None:
    head = [line for _, line in islice(_list_lines(file), SAMPLE_ROWS)]
    firsts = [line.split()[0] for line in head]
    if not head or any(mark in firsts[-1] for mark in ',;"') or named_endpoints(head[0].split()):
        return None
    has_header = names_smiles(firsts[0]) and not re.search("[,;]", firsts[0])
    if not has_header and any(names_smiles(word) for line in head[:30] for word in line.split()[:50]):
        return None  # A header below a title, or with the SMILES further right.
    if not (declared or has_header or 2 * sum(map(has_smiles_shape, firsts)) >= len(firsts)):
        return None
    if has_header:
        names = head[0].split("\t") if "\t" in head[0] else head[0].split()
    else:
        width = max(line.rstrip().count("\t") for line in head) + 1
        names = ["smiles", "name", *[""] * (width - 2)]
    rows = islice(_list_lines(file), has_header, None)
    records = (Record(number, _split(line, len(names))) for number, line in rows)
    return Records(clean_names(names), records, has_header)


def _split(line: str, width: int) -> list[str]:
    """The last cell takes the rest of the line: a name may hold blanks."""
    if width == 1:
        cells = [line]
    elif "\t" in line:
        cells = line.split("\t", width - 1)
    else:
        smiles, rest = _LIST_ROW.findall(line.strip())[0]
        cells = [smiles, *rest.split(maxsplit=width - 2)]
    return cells + [""] * (width - len(cells))


def _sdf_blocks(file: TextFile) -> Iterator[tuple[int, str]]:
    start = 1
    lines: list[str] = []
    for number, line in enumerate(file.lines(), start=1):
        if line.startswith("$$$$"):
            yield start, "".join(lines)
            start, lines = number + 1, []
        else:
            lines.append(line)
    if "".join(lines).strip("\x1a \t\n"):
        yield start, "".join(lines)


def _properties(block: str) -> dict[str, str]:
    return {name: value.rstrip("\n") for name, value in _PROPERTY.findall(block)}


def _open_sdf(file: TextFile) -> Records:
    from graphpae.chem.parsing import smiles_from_block

    # A first pass, so that every part of a stream has the same columns.
    properties = list(dict.fromkeys(name for _, block in _sdf_blocks(file) for name in _properties(block)))

    def rows() -> Iterator[Record]:
        for line, block in _sdf_blocks(file):
            try:
                smiles, problem = smiles_from_block(block), ""
            except InputError as error:
                smiles, problem = "", str(error)
            values, title = _properties(block), block.partition("\n")[0].strip()
            yield Record(line, [smiles, title, *(values.get(name, "") for name in properties)], problem)

    title_name = "title" if "name" in map(str.lower, properties) else "name"
    return Records(clean_names(["smiles", title_name, *properties]), rows())
