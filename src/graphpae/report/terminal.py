"""Tables in a terminal. Everything goes through `Text`, so that users' words are never markup."""

import re
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def printable(text: str) -> str:
    """Replace control characters, which a terminal would obey and a font cannot draw."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def print_title(title: str, console: Console) -> None:
    console.print()
    console.print(Text(printable(title), style="bold"))


def print_table(cells: Sequence[Sequence[str]], console: Console | None = None, left: int = 1) -> None:
    """Print a header and its lines. The first `left` columns are words, and the others numbers."""
    header, *lines = ([Text(printable(cell)) for cell in line] for line in cells)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(title, justify="left" if index < left else "right", overflow="fold")
    for line in lines:
        table.add_row(*line)
    (console or Console()).print(table, "")
