"""A table that knows where its rows came from, and how column names are matched."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from graphpae.errors import InputError, suggest

_NEO4J_TYPE = re.compile(
    r"(?<=.):(int|long|short|byte|float|double|boolean|string|(local)?date(time)?)(\[])?$"
)


def name_key(name: object) -> str:
    """Reduce a name to its letters and digits, so that `Node ID` and `node_id` agree."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name).strip()


def clean_names(names: Iterable[object]) -> list[str]:
    """Trim names, call a nameless column `column_N` (from 1), and number repeats `name.1`, `name.2`.

    The type that Neo4j puts after a name, as in `age:int`, is cut off.
    """
    trimmed = [_NEO4J_TYPE.sub("", " ".join(str(name).replace("\ufeff", "").split())) for name in names]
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


def is_row_counter(name: str) -> bool:
    """Tell whether this is what pandas and R call the row numbers that they save with a table."""
    return name in ("column_1", "Unnamed: 0", "index", "level_0")


def name_words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().split()


def is_id_like(name: str) -> bool:
    """Tell whether a name such as `new_id`, `userId` or `:ID(Person)` says that its column holds ids."""
    words = name_words(name)
    return bool(words) and (words[0] == "id" or words[-1] in ("id", "ids", "nodeid", "uid", "uuid", "key"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(items: Iterable[object], limit: int = 8) -> str:
    """List the first few items for a message."""
    listed = list(items)
    shown = ", ".join(str(item)[:100] for item in listed[:limit])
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
        decimal: The file's decimal mark, for text columns that turn out to hold numbers.
    """

    frame: pd.DataFrame
    name: str
    locate: Callable[[int], int] | None = None
    has_header: bool = True
    unit: str = "row"
    decimal: str = "."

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


def listed_names(*groups: str | Sequence[str] | None) -> list[str]:
    """Join column names given singly or in lists."""
    return [
        name
        for group in groups
        if group is not None
        for name in ([group] if isinstance(group, str) else group)
    ]
