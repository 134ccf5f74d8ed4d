"""Text files and workbooks as numbered rows of text cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa

from graphpae.errors import InputError

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.
MAX_LINE_LENGTH = 100_000_000
COMMENT = re.compile(r" *(#+|%+|//)( |$)")  # With the space, so that `#tag` can be an id.
_BLOCK_BYTES = 1 << 20
# A table holds too few words to tell other code pages from Windows' Western one.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a parsing library raises on a missing or damaged file into a refusal."""
    if not (path.is_file() or (path.is_dir() and is_parquet(path))):
        problem = "is a folder or a pipe, not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path.")
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error)[:300].rstrip(". ")
        raise InputError(f"{path} cannot be read as {kind}: {reason}. Check it or save it again.") from error


def format_suffix(path: Path) -> str:
    """Give the suffix in lower case, looking past that of a compressor."""
    return Path(re.sub(r"\.(gz|bz2|zst)$", "", path.name.lower())).suffix


def is_parquet(path: Path) -> bool:
    if path.is_dir():
        return any(path.glob("*.parquet")) or any(path.glob("*=*/**/*.parquet"))
    return format_suffix(path) in (".parquet", ".pq")


def open_bytes(path: Path) -> pa.NativeFile:
    codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(path.suffix.lower())
    return pa.input_stream(path, compression=codec)


@dataclass(frozen=True)
class TextFile:
    """A text file, and its encoding."""

    path: Path
    encoding: str

    @classmethod
    def survey(cls, path: Path) -> "TextFile":
        sample = b""
        with io.BufferedReader(open_bytes(path)) as stream:
            while not sample and (block := stream.read(_BLOCK_BYTES)):
                if not block.isascii():
                    # The first accent may come late. The sample ends on a whole UTF-16 unit and line.
                    sample = block + stream.readline(_BLOCK_BYTES)
                    sample += stream.read(-len(sample) % 4) if b"\0" in block else b""
        if not sample:
            return cls(path, "utf_8")
        from charset_normalizer import from_bytes

        if (match := from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100).best()) is None:
            raise InputError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
        return cls(path, match.encoding)

    def lines(self) -> Iterator[str]:
        encoding = "utf_8_sig" if self.encoding == "utf_8" else self.encoding
        with io.TextIOWrapper(open_bytes(self.path), encoding) as stream:
            while line := stream.readline(MAX_LINE_LENGTH + 1):
                if "\0" in line:
                    raise InputError(f"{self.path} is not text in a known encoding. Save it as CSV in UTF-8.")
                if len(line) > MAX_LINE_LENGTH:
                    raise InputError(
                        f"{self.path} has a line of over {MAX_LINE_LENGTH:,} characters. Split it."
                    )
                yield line


def split_rows(
    lines: Iterable[str], separator: str, name: str, on_comment: Callable[[int, str], None] | None = None
) -> Iterator[Row]:
    """Split all lines but comments and blank ones. A space as `separator` means any run of white space."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    numbered = enumerate(lines, start=1)
    for number, line in numbered:
        if line.isspace() and separator not in line.strip(" "):
            continue
        if COMMENT.match(line):
            if on_comment:
                on_comment(number, line)
            continue
        if '"' not in line:
            yield number, line.split() if separator == " " else line.rstrip("\n").split(separator)
            continue
        try:
            yield number, _split_quoted(line, (more for _, more in numbered), separator)
        except (csv.Error, ValueError) as error:
            raise InputError(
                f"{name}, line {number}: a quotation mark is not closed, or a cell is longer than "
                f"{MAX_LINE_LENGTH:,} characters. Close or remove the mark, or shorten the cell."
            ) from error


def _split_quoted(line: str, following: Iterator[str], separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    if not cells[-1].endswith("\n"):
        return cells
    # A cell that spans lines must be quoted by the book: a stray mark would swallow the rows below.
    return next(csv.reader(chain([line], following), delimiter=separator, skipinitialspace=True, strict=True))


def read_sheets(path: Path) -> dict[str, list[Row]]:
    """Read the visible sheets of a workbook that hold anything."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    sheets = {}
    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            first = cells.start[0] + 1 if cells.start else 1
            rows = [(n, list(map(_cell_text, row))) for n, row in enumerate(cells.to_python(), first)]
            if rows:
                sheets[sheet.name] = rows
    return sheets


def _cell_text(value: object) -> str:
    # A workbook stores the id 7 as 7.0.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
