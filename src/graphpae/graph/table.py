"""A table that knows where its rows came from, and how column names are matched."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from graphpae.errors import InputError, suggest


def name_key(name: object) -> str:
    """Reduce a name to its letters and digits, so that `Node ID` and `node_id` agree."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name).strip()


def clean_names(names: Iterable[object]) -> list[str]:
    """Trim names, call a nameless column `column_N` (from 1), and number repeats `name.1`, `name.2`."""
    trimmed = [" ".join(str(name).replace("\ufeff", "").split()) for name in names]
    taken = set(trimmed)
    seen: Counter[str] = Counter()
    cleaned = []
    for number, typed in enumerate(trimmed, start=1):
        name = stem = typed or f"column_{number}"
        if seen[typed] or not typed:
            while name in taken:
                seen[stem] = max(seen[stem], 1) + 1
                name = f"{stem}.{seen[stem] - 1}"
        seen[typed] = max(seen[typed], 1)
        taken.add(name)
        cleaned.append(name)
    return cleaned


def find_name(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """Return the first wanted name as `names` spells it, whatever the case, spaces and punctuation."""
    exact = dict.fromkeys(names)
    loose = {name_key(name): name for name in reversed(exact)}
    for name in wanted:
        if name in exact:
            return name
        if name_key(name) in loose:
            return loose[name_key(name)]
    return None


def some(items: Iterable[object], limit: int = 8) -> str:
    """List the first few items for a message."""
    listed = list(items)
    shown = ", ".join(str(item)[:60] for item in listed[:limit])
    return shown if len(listed) <= limit else f"{shown} and {len(listed) - limit:,} more"


@dataclass(frozen=True)
class Table:
    """Rows under clean, distinct str column names.

    Attributes:
        frame: Indexed from 0. An empty cell is missing (`isna`).
        name: What messages call it.
        locate: Gives the line of a row in the file; None where there are no lines.
        has_header: False if the columns were only numbered: `column_1`, `column_2` and so on.
        unit: What messages call a line.
    """

    frame: pd.DataFrame
    name: str
    locate: Callable[[int], int] | None = None
    has_header: bool = True
    unit: str = "row"

    def line(self, row: int) -> int:
        """Give the line (or row) number of `frame.iloc[row]` as an editor shows it."""
        return int(self.locate(row) if self.locate else row + 1)

    def place(self, row: int) -> str:
        """Begin a message about a row, as in `edges.csv, line 5`."""
        return f"{self.name}, {self.unit} {self.line(row)}"

    def find(self, *names: str) -> str | None:
        """Return the column that has the first of these names, in any case, or None."""
        return find_name(names, self.frame.columns)

    def column(self, name: str) -> str:
        """Return the name of that column as `frame` spells it, or refuse with a suggestion."""
        if (found := self.find(name)) is None:
            raise InputError(f"{self.name} has no column {name!r}. {suggest(str(name), self.frame.columns)}")
        return found
