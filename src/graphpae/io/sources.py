"""Text files and workbooks, opened far enough to know their layout."""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv

from graphpae.io.layout import (
    SEPARATORS,
    Hints,
    Layout,
    commented_header,
    find_layout,
    find_separator,
    sample_rows,
)
from graphpae.io.numbers import decimal_mark
from graphpae.io.rows import Row, TextFile, open_bytes, read_sheets, split_rows

logger = logging.getLogger(__name__)
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 200_000


@dataclass
class Source:
    """A table's rows, which can be read again and again."""

    name: str
    unit: str
    rows: Callable[[], Iterator[Row]]
    layout: Layout
    sample: list[Row]
    keep_empty_rows: bool
    file: TextFile | None = None
    separator: str = ","

    def body(self) -> Iterator[Row]:
        return self.layout.body(self.rows(), self.name, self.keep_empty_rows)

    @cached_property
    def lines(self) -> np.ndarray:
        """Each row's line. Only messages need them, so they cost a second pass rather than slow the first."""
        return np.fromiter((line for line, _ in self.body()), dtype=np.int64)

    def decimal(self, text: Collection[str]) -> str:
        """Tell the decimal mark of the whole file, for columns whose own cells do not show it."""
        rows = [cells for line, cells in self.sample if line >= self.layout.start]
        cells = [
            cell
            for row in rows
            for name, cell in zip(self.layout.names, row, strict=False)
            if ("," in cell or "." in cell) and name not in text
        ]
        if mark := decimal_mark(pd.Series(cells[:2000], dtype="str")) if cells else ".":
            return mark
        doubtful = [cell for cell in cells if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell.strip())]
        has_commas = any("," in cell for cell in doubtful)
        mark = "," if self.separator == ";" and has_commas else "."
        if doubtful and (has_commas or self.separator == ";"):
            logger.warning(
                f"{self.name}: {doubtful[0]!r} can be read in two ways; took {mark!r} as the decimal mark. "
                "If that is wrong, save the numbers without thousands marks."
            )
        return mark

    def describe(self, decimal: str) -> None:
        """Log whatever differs from a plain CSV file."""
        facts = []
        if self.layout.header is None:
            facts.append(f"no header, data from {self.unit} {self.layout.start}")
        elif self.layout.start > 1:
            facts.append(f"header on {self.unit} {self.layout.start}")
        if self.separator != ",":
            facts.append(f"separated by {SEPARATORS.get(self.separator, self.separator)}")
        if decimal == ",":
            facts.append("decimal commas")
        if self.file and self.file.encoding == "cp1252":
            logger.warning(
                f"{self.name} is not Unicode, and was read as Western European text (Windows-1252). "
                "If it holds other letters, save it as UTF-8."
            )
        elif self.file and self.file.encoding != "utf_8":
            facts.append(f"encoded in {self.file.encoding.replace('_', '-')}")
        if facts:
            logger.info("%s: %s.", self.name, "; ".join(facts))

    def read_regular(self, text: Collection[str], decimal: str) -> pa.Table | None:
        """Read at pyarrow's speed; None if the file has anything that only `body` treats rightly."""
        if not self.file or any(f'{self.separator} "' in line for line in _head(self.file)):
            return None
        try:
            with open_bytes(self.file.path) as stream:
                table = csv.read_csv(
                    stream,
                    csv.ReadOptions(
                        column_names=self.layout.names,
                        skip_rows=self.layout.start - (self.layout.header is None),
                        encoding=self.file.encoding,
                        block_size=max(1 << 22, len(self.layout.names) << 12),
                    ),
                    csv.ParseOptions(delimiter=self.separator),
                    csv.ConvertOptions(
                        column_types=dict.fromkeys(text, pa.large_string()),
                        null_values=[""],
                        strings_can_be_null=True,
                        true_values=[],
                        false_values=[],
                        decimal_point=decimal,
                    ),
                )
        except pa.ArrowInvalid:
            return None
        return table if self._is_regular(table) else None

    def _is_regular(self, table: pa.Table) -> bool:
        columns = table.columns
        if any(pa.types.is_binary(column.type) for column in columns):
            return False
        if self.separator == " " and any(column.null_count for column in columns):
            return False
        if all(column.null_count for column in columns):
            empty = np.logical_and.reduce([column.is_null().to_numpy() for column in columns])
            if empty.any():
                return False
        words = [column for column in columns if column.type in (pa.string(), pa.large_string())]
        if any(_holds(column, b"\r\n\t" if self.separator == " " else b"\r\n") for column in words):
            return False
        if not words or words[0] is not columns[0]:
            return True
        # Comments, blank rows and repeated headers show in the first column.
        odd = pc.less(columns[0], "0")
        if self.layout.header:
            odd = pc.or_(odd, pc.equal(columns[0], self.layout.header[0]))
        suspects = pc.unique(columns[0].filter(odd))
        return not _any(pc.match_substring_regex(suspects, r"^\s*($|#|%|//|\x1a)|^[0-\x{10ffff}]"))


def open_text(path: Path, hints: Hints, keep_empty_rows: bool, separator: str | None) -> Source:
    file = TextFile.survey(path)
    head = _head(file)
    chosen = separator or (find_separator(head, hints) if head else ",")
    sample = sample_rows(head, chosen)
    if sample:
        sample = commented_header(head, chosen, sample[0], hints) + sample
    layout = find_layout(sample, hints, str(path))

    doubtful: list[int] = []

    def on_comment(number: int, line: str) -> None:
        is_like_row = chosen != " " and 0 < line.count(chosen) == len(layout.names) - 1
        if is_like_row and number > layout.start and not doubtful:
            doubtful.append(number)
            logger.warning(
                f"{path}, line {number}: skipped this line and any like it as comments. "
                "If it is a row, put its first cell in quotation marks."
            )

    def rows() -> Iterator[Row]:
        return split_rows(file.lines(), chosen, str(path), on_comment)

    return Source(str(path), "line", rows, layout, sample, keep_empty_rows, file, chosen)


def open_workbook(path: Path, hints: Hints, keep_empty_rows: bool) -> Source:
    """Open the sheet whose header has most of the expected names; among equals, the longest."""
    sheets = read_sheets(path) or {"": []}

    def promise(title: str) -> tuple[int, int]:
        return max((hints.count(cells) for _, cells in sheets[title][:30]), default=0), len(sheets[title])

    title = max(sheets, key=promise)
    name = f"{path}, sheet {title!r}" if len(sheets) > 1 else str(path)
    if len(sheets) > 1:
        logger.info("%s: read sheet %r, one of %d.", path, title, len(sheets))
    sample = [row for row in sheets[title][:_SAMPLE_LINES] if "".join(row[1]).strip()]
    layout = find_layout(sample, hints, name)
    return Source(name, "row", sheets[title].__iter__, layout, sample, keep_empty_rows)


def _head(file: TextFile) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    for line in file.lines():
        lines.append(line)
        size += len(line)
        filled += line[0] not in "#%\n"
        if filled >= _SAMPLE_LINES or (filled >= 12 and size > _SAMPLE_CHARACTERS):
            break
    return lines


def _holds(column: pa.ChunkedArray, characters: bytes) -> bool:
    """Search the cells' bytes end to end, which is many times quicker than cell by cell."""
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(character in text for text in texts for character in characters)


def _any(marks: pa.ChunkedArray) -> bool:
    return bool(pc.any(marks).as_py())
