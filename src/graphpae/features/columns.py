"""What kind of values a column holds, and the numbers in those that hold any."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphpae.features.dates import as_days, is_day_first, look_like_dates, parse_dates
from graphpae.features.lists import as_lists, is_vector
from graphpae.graph.ids import as_text, unified
from graphpae.graph.table import is_id_like, is_row_counter, some
from graphpae.io.numbers import decimal_mark, is_gap, parse_numbers

logger = logging.getLogger(__name__)

NUMERIC_KINDS = ("number", "boolean", "date")
UNUSED_KINDS = ("empty", "constant", "unique ids", "label or ignored")
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "ja", "oui"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "nein", "non"), 0.0),
}
_SAMPLE = 2000


@dataclass(frozen=True)
class Column:
    """How one column is read.

    Attributes:
        kind: One of `NUMERIC_KINDS` or `UNUSED_KINDS`, or `category`, `text`, `tags` or `vector`.
        decimal, day_first: Settle numbers and dates that can be read in two ways.
    """

    name: str
    kind: str
    decimal: str = "."
    day_first: bool | None = None

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """Read a column of one of `NUMERIC_KINDS` as float64; gaps and unreadable cells are NaN."""
        if cells.dtype.kind in "biuf" and self.kind != "date":
            return cells.to_numpy(float, na_value=np.nan)
        if cells.dtype.kind in "mM":
            return as_days(cells)
        codes, words = distinct_words(cells)
        if self.kind == "date":
            values = parse_dates(words, is_day_first(words, self.name, self.day_first))
        elif self.kind == "boolean":
            values = words.map(_BOOLEANS).to_numpy(float)
        else:
            values = parse_numbers(words, decimal_mark(words[:_SAMPLE]) or self.decimal).to_numpy()
        return np.append(values, np.nan)[codes]

    def warn_of_unreadable(self, cells: pd.Series, numbers: np.ndarray) -> None:
        """Name the cells that hold something, but became gaps."""
        lost = as_text(cells[np.isnan(numbers)])
        if len(lost := lost[~is_gap(lost)]):
            logger.warning(
                f"Column {self.name!r}: {len(lost):,} of its cells hold no {self.kind} and count as gaps: "
                f"{some(map(repr, lost.unique()), 4)}."
            )


def distinct_words(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Give the distinct cells, trimmed and in lower case, and each row's position there (-1 for a gap)."""
    codes, raw = pd.factorize(cells if cells.dtype == "str" else as_text(cells))
    words = unified(as_text(pd.Series(raw, dtype="str")), "NFKC").str.lower()
    words = words.str.replace(r"^([^.]*[a-z])\.$", r"\1", regex=True)  # `pro.` is `pro`.
    merged, distinct = pd.factorize(words.mask(is_gap(words) & (words != "none")))
    return np.append(merged, -1)[codes], pd.Series(distinct, dtype="str")


def classify(name: str, cells: pd.Series) -> Column:
    """Decide how to read a column, from the rows that hold anything in the table."""
    if cells.dtype.kind in "biuf":
        return Column(name, _kind_of_numbers(name, cells.to_numpy(float, na_value=np.nan)))
    if cells.dtype.kind in "mM":
        return Column(name, _if_varied(as_days(cells), "date"))
    if (lists := as_lists(cells)) is not None:
        return Column(name, "vector" if is_vector(lists) else "tags" if any(map(len, lists)) else "empty")
    codes, words = distinct_words(cells)
    counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
    if words.empty or (len(words) == 1 and codes.min() == 0):
        return Column(name, "constant" if len(words) else "empty")
    if words.isin(_BOOLEANS).all():
        return Column(name, "boolean")
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        sample, weights = words[:_SAMPLE], counts[:_SAMPLE] * ~is_gap(words[:_SAMPLE]).to_numpy()
        decimal = decimal_mark(sample) or "."
        if _nearly_all(parse_numbers(sample, decimal).notna(), weights) and not is_id_like(name):
            return Column(name, "date" if look_like_dates(sample[weights > 0]).all() else "number", decimal)
        if _nearly_all(look_like_dates(sample), weights):
            column = Column(name, "date", day_first=is_day_first(words, name))
            if _nearly_all(pd.Series(~np.isnan(parse_dates(sample, column.day_first))), weights):
                return column
    word_count = words[:_SAMPLE].str.count(r"\S+").mean()
    repeats = counts.sum() / len(words)
    if (word_count >= 2 and repeats < 1.5) or (word_count >= 4 and len(words) > 100):
        return Column(name, "text")
    return Column(name, "unique ids" if repeats < 1.05 and counts.sum() >= 5 else "category")


def _nearly_all(marks: pd.Series, counts: np.ndarray) -> bool:
    """A few dirty cells do not change what a column is."""
    good, bad = counts[marks.to_numpy()].sum(), counts[~marks.to_numpy()].sum()
    return bool(good > bad and (bad <= 1 or bad <= 0.2 * (good + bad)))


def _if_varied(values: np.ndarray, kind: str) -> str:
    known = values[np.isfinite(values)]
    if not len(known):
        return "empty"
    return "constant" if len(known) == len(values) and known.min() == known.max() else kind


def _kind_of_numbers(name: str, values: np.ndarray) -> str:
    known = values[np.isfinite(values)]
    if (kind := _if_varied(values, "number")) != "number":
        return kind
    low, high = known.min(), known.max()
    if (low, high) == (0, 1) and ((known == 0) | (known == 1)).all():
        return "boolean"
    if (
        low > 19e6
        and high < 21e6
        and not is_id_like(name)
        and look_like_dates(as_text(pd.Series(known))).all()
    ):
        return "date"  # As in 20240131.
    counts_rows = (
        low in (0, 1) and high - low == len(known) - 1 and (len(known) >= 30 or is_row_counter(name))
    )
    if (counts_rows or is_id_like(name)) and (known % 1 == 0).all():
        if len(pd.unique(known)) > (0.95 * len(known) if is_id_like(name) else len(known) - 1):
            return "unique ids"
        return "category" if is_id_like(name) else kind
    return kind
