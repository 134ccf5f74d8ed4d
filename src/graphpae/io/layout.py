"""Which character separates a table's cells, and which row is its header."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from graphpae.errors import InputError
from graphpae.graph.table import clean_names, counted, name_key
from graphpae.io.numbers import GAP_WORDS
from graphpae.io.rows import COMMENT, Row, split_rows

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "white space"}
MAX_COLUMNS = 100_000
_MAX_TITLE_ROWS = 30
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d[.,]?([eE][+-]?\d+)?\s*")


@dataclass(frozen=True)
class Hints:
    """What the caller knows of the header; see `read_table`."""

    names: Collection[str] = ()
    is_data: Callable[[list[str]], bool | None] | None = None

    def count(self, cells: list[str]) -> int:
        """Count the expected names in a row. Neo4j's `personId:ID(Person)` counts as `id`."""
        keys = {name_key(re.sub(r"^\w*:|\(.*\)$", "", cell.strip())) for cell in cells}
        return len(keys.union(map(name_key, cells)).intersection(map(name_key, self.names)))


@dataclass(frozen=True)
class Layout:
    """Where a table starts, and what its columns are called.

    Attributes:
        header: The header's cells as typed; None if there is no header.
        start: The line of the header or, without one, of the first row.
    """

    names: list[str]
    header: list[str] | None
    start: int

    def body(self, rows: Iterator[Row], name: str, keep_empty_rows: bool) -> Iterator[Row]:
        """Yield the data rows, each as wide as `names`, or refuse the first that is not."""
        width, first = len(self.names), self.start + (self.header is not None)
        for line, cells in rows:
            if line < first or cells == self.header:  # Joined exports repeat their header.
                continue
            if not "".join(cells).strip():
                if keep_empty_rows:
                    yield line, [""] * width
            elif len(cells) == width:
                yield line, cells
            elif len(cells) > width and not "".join(cells[width:]).strip():
                yield line, cells[:width]
            elif not cells[0].startswith(("#", "\x1a", "```")):
                raise InputError(
                    f"{name}, line {line}: {counted(len(cells), 'cell')} where the table has "
                    f"{width}. Mend or remove the row; a cell that holds the separator needs quotation marks."
                )


def find_separator(lines: list[str], hints: Hints) -> str:
    """Choose the separator that gives most rows one width; a comma if there is only one column."""
    if declared := re.fullmatch(r'"?sep=(.)"?\n', lines[0]):
        return declared[1]
    ranks: dict[str, tuple[bool, bool, float]] = {}
    for separator in SEPARATORS:
        if rows := sample_rows(lines, separator):
            width = _usual_width(rows)
            fitting = [cells for _, cells in rows if len(cells) == width]
            named = any(hints.count(cells) for _, cells in rows[:_MAX_TITLE_ROWS] if len(cells) > 1)
            share = len(fitting) / len(rows)
            if width > 1 and (named or share > (0.7 if separator == " " else 0.5)):
                ranks[separator] = (separator != " " or len(ranks) == 0, named, share)
    best = max(ranks, key=lambda separator: ranks[separator], default=",")
    if best == " " and not ranks[best][1]:
        # Right under a lone header such as `city`, the spaces in `New York` separate nothing.
        (line, cells), *below = sample_rows(lines, best)
        has_words_below = any(n == line + 1 and not any(map(_NUMBER.fullmatch, row)) for n, row in below)
        if len(cells) == 1 and (hints.count(cells) or has_words_below):
            return ","
    return best


def sample_rows(lines: list[str], separator: str) -> list[Row]:
    """Split the first lines of a file, which may end inside a cell, into the rows that hold anything."""
    rows = []
    with suppress(InputError):
        for row in split_rows(lines, separator, ""):
            if _filled(row[1]):
                rows.append(row)
    return rows


def commented_header(lines: list[str], separator: str, first: Row, hints: Hints) -> list[Row]:
    """Find a header written as a comment just above the first row, as NumPy writes it."""
    above = lines[first[0] - 2] if first[0] > 1 else ""
    rows = sample_rows([COMMENT.sub("", above, count=1)], separator) if COMMENT.match(above) else []
    return [
        (first[0] - 1, cells)
        for _, cells in rows
        if len(cells) == len(first[1]) and hints.count(cells) and not hints.count(first[1])
        if separator != " " or hints.count(cells[:1])
    ]


def find_layout(rows: list[Row], hints: Hints, name: str) -> Layout:
    """Find the header among the first rows that hold anything. Title rows above it are passed over."""
    if not rows:
        raise InputError(f"{name} is empty, or its first quotation mark is never closed. Check the file.")
    width = _usual_width(rows)
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}. Use a sparse .npz.")
    start = _first_table_row(rows, width, hints)
    line, cells = rows[start]
    below = [cells for _, cells in rows[start + 1 :] if len(cells) == width]
    if not _is_header(cells, below, hints):
        return Layout(clean_names([""] * width), None, line)
    names = cells
    row_names = {row[0] for row in below if row[-1].strip()}
    if len(cells) == width - 1 and len(row_names) == len(rows) - start - 1:
        names = ["", *cells]  # R writes no name above its row names.
    while len(names) > width and not names[-1].strip():
        names = names[:-1]
    return Layout(clean_names(names), cells, line)


def _first_table_row(rows: list[Row], width: int, hints: Hints) -> int:
    top = rows[:_MAX_TITLE_ROWS]
    least = min(2, max(_filled(cells) for _, cells in rows))
    tabular = [
        index
        for index, (_, cells) in enumerate(top)
        if _filled(cells) >= least and (len(cells) == width or not cells[0].startswith("#"))
    ]
    first = next((index for index in tabular if len(top[index][1]) == width), 0)
    counts = {index: hints.count(top[index][1]) for index in tabular if len(top[index][1]) >= width - 1}
    named = max(counts, key=lambda index: (min(counts[index], 2), -index), default=first)
    if counts.get(named):
        # A lone expected word further down may be data, unless a gap or a looser row sets it apart.
        apart = top[named][0] > top[named - 1][0] + 1 or _filled(top[named - 1][1]) < _filled(top[named][1])
        in_column = width == 1 and named <= 3
        fits = len(top[named][1]) == width or named < first
        if fits and (named <= first or in_column or (counts[named] > 1) or (apart and not counts.get(first))):
            return named
    if first and _filled(top[first - 1][1]) > 1 and top[first - 1][0] + 1 == top[first][0]:
        above, cells = top[first - 1][1], top[first][1]
        # Not a title but a header or row of the wrong width: skipping it would lose data in silence.
        if (
            not above[0].startswith("#")
            and _is_header(cells, [row for _, row in rows[first + 1 :]], hints) is False
        ):
            return first - 1
    return first


def _is_header(cells: list[str], below: list[list[str]], hints: Hints) -> bool:
    if hints.is_data and (verdict := hints.is_data(cells)) is not None:
        return not verdict
    if hints.count(cells):
        return True
    numbered = [cell.strip() for cell in cells[1:]]
    # pandas numbers the columns of a matrix, and leaves a blank above its index.
    if len(cells) > (3 if cells[0] else 2) and any(
        numbered == [str(n + base) for n in range(len(numbered))] for base in (0, 1)
    ):
        return True
    if len(cells) > 2 and not _NUMBER.fullmatch(cells[0]) and all(map(_YEAR.fullmatch, numbered)):
        return numbered == sorted(set(numbered)) and not any(_YEAR.fullmatch(row[1]) for row in below[:1])
    columns = [(cell, column) for cell, column in zip(cells, zip(*below, strict=False), strict=False)]
    words = [(cell, column) for cell, column in columns if cell.strip().lower() not in GAP_WORDS]
    if any(not _NUMBER.fullmatch(cell) and _mostly_numbers(column) for cell, column in words):
        return not any(_NUMBER.fullmatch(cell) for cell in cells[:2])
    if any(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    values = {cell for row in below for cell in row}
    shapes = {_shape(cell) for cell in values}
    return not any(cell in values or (_shape(cell) != cell and _shape(cell) in shapes) for cell, _ in words)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "#", cell)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    filled = [cell for cell in cells if cell.strip().lower() not in GAP_WORDS]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) > 0.8 * len(filled) > 0


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _usual_width(rows: list[Row]) -> int:
    # Counted from below, so that a tie goes to the table and not to its title.
    return Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
