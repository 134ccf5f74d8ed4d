"""What kind of values a column holds, and the numbers in those that hold any."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphpae.features.codes import kind_of_code, names_code
from graphpae.features.dates import as_days, is_day_first, look_like_dates, parse_dates
from graphpae.features.lists import are_separated_tags, as_lists, is_vector
from graphpae.graph.ids import as_text, unified
from graphpae.graph.table import some
from graphpae.io.numbers import decimal_mark, is_gap, parse_numbers

logger = logging.getLogger(__name__)

NUMERIC_KINDS = ("number", "boolean", "date")
UNUSED_KINDS = ("empty", "constant", "unique ids", "label or ignored")
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "ja", "oui"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "nein", "non"), 0.0),
}
_SAMPLE = 2000
_MANY_VALUES = 20
_WITH_UNIT = r"^[-+]?[\d.,]*\d( ?[^\W\d_]{1,7}[23]?(?:/[^\W\d_]{1,3})?| ?°[cf]?)$"
_WORD = "[\u3040-\u30ff\u4e00-\u9fff]{1,3}|[^\\s\u3040-\u30ff\u4e00-\u9fff]+"  # Chinese has no spaces.


@dataclass(frozen=True)
class Column:
    """How one column is read.

    Attributes:
        kind: One of `NUMERIC_KINDS` or `UNUSED_KINDS`, or `category`, `text`, `tags` or `vector`.
        decimal, day_first: Settle numbers and dates that can be read in two ways.
        unit: What follows the numbers, as in `12 kg`.
    """

    name: str
    kind: str
    decimal: str = "."
    day_first: bool | None = None
    unit: str = ""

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
            words = _without_unit(words, self.unit)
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
    if not isinstance(cells.dtype, pd.CategoricalDtype) and (column := _spelled_numbers(name, words, counts)):
        return column
    repeats = counts.sum() / len(words)
    is_unique = repeats < 1.05 and counts.sum() >= 5
    if are_separated_tags(words[:_SAMPLE]):
        return Column(name, "tags")
    word_count = words[:_SAMPLE].str.count(_WORD).mean()
    is_text = (word_count >= 2 and repeats < 1.5) or (word_count >= 4 and len(words) > 100)
    if is_text and not names_code(name):
        return Column(name, "text")
    return Column(name, "unique ids" if is_unique else "category")


def _spelled_numbers(name: str, words: pd.Series, counts: np.ndarray) -> Column | None:
    """Recognise numbers or dates among a column's distinct words, which occur `counts` times."""
    sample, weights = words[:_SAMPLE], counts[:_SAMPLE] * ~is_gap(words[:_SAMPLE]).to_numpy()
    units = sample[:200].str.extract(_WITH_UNIT)[0].value_counts()
    # A few values, such as `2g` and `4g`, serve as well as levels.
    unit = units.index[0] if len(units) and units.iloc[0] >= _MANY_VALUES else ""
    is_date = look_like_dates(sample)
    for suffix in dict.fromkeys(["", unit]):
        bare = _without_unit(sample, suffix)
        decimal = decimal_mark(bare) or "."
        if _nearly_all(parse_numbers(bare, decimal).notna(), weights) and not names_code(name):
            return Column(name, "date" if is_date[weights > 0].all() else "number", decimal, unit=suffix)
    if _nearly_all(is_date, weights):
        column = Column(name, "date", day_first=is_day_first(words, name))
        if _nearly_all(pd.Series(~np.isnan(parse_dates(sample, column.day_first))), weights):
            return column
    return None


def _without_unit(words: pd.Series, unit: str) -> pd.Series:
    """Blank the words that lack it: `950` beside `1.2k` is on another scale."""
    return words.str.removesuffix(unit.strip()).where(words.str.endswith(unit.strip()), "")


def _nearly_all(marks: pd.Series, counts: np.ndarray) -> bool:
    """Neither a few dirty cells nor a word for gaps, such as `unknown`, change what a column is."""
    good, bad = counts[marks.to_numpy()], counts[~marks.to_numpy()]
    if len(good) >= _MANY_VALUES and np.count_nonzero(bad) <= 2:
        return True
    return bool(good.sum() > bad.sum() and (bad.sum() <= 1 or bad.sum() <= 0.2 * counts.sum()))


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
    if code := kind_of_code(name, known):
        return code
    is_date = low > 19e6 and high < 21e6 and look_like_dates(as_text(pd.Series(known))).all()
    return "date" if is_date else kind  # As in 20240131.
