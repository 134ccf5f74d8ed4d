"""Dates, however they are spelled, as days since 1970."""

import warnings
from functools import reduce

import numpy as np
import pandas as pd

from graphpae.errors import InputError

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# How they begin in German, French, Spanish, Italian, Portuguese and Dutch.
_OTHER_MONTHS = {
    "jan": "j[aä]n|ene|gen",
    "feb": "f[eé][bv]",
    "mar": "m[aä]r|mrz|maart|mrt",
    "apr": "a[bpv]r",
    "may": "ma[iy]|mag|mei",
    "jun": "jun|juin|giu",
    "jul": "jul|juil|lug",
    "aug": "aug|ao[uû]|ago",
    "sep": "se[pt]",
    "oct": "o[cktu]t",
    "nov": "nov",
    "dec": "d[eéi][cz]",
}
_RESPELLINGS = (
    (r"\s+", " "),
    (r"^(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日일]", r"\1-\2-\3"),
    (r"^(0[1-9]|1[0-2])/((?:19|20)\d\d)$", r"\2-\1"),
    (r"^[a-z]{3} ([a-z]{3}) (\d{1,2}) (\d\d:.*) (\d{4})$", r"\2 \1 \4 \3"),
    *(
        (rf"^(\d{{1,2}})(?:\.|er)? (?:de )?(?:{stems})[a-zçéû]*\.? (?:de )?(\d{{4}})", rf"\1 {month} \2")
        for month, stems in _OTHER_MONTHS.items()
    ),
)
_IN_FIGURES = r"^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b"
_DATE = (
    r"(?:[a-z]{3,9},? )?"  # The day of the week.
    r"(?:(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
    r"|\d{4}[./-]\d{1,2}[./-]\d{1,2}|\d{4}-\d{2}|\d{1,2}[./-] ?\d{1,2}[./-] ?(?:\d{4}|\d{2})"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th|\.)?[ /-]?)?{_MONTH}\.?[ /-]?"
    r"(?:\d{1,2}(?:st|nd|rd|th)?,?[ /-])?\d{2,4})"
    r"(?:(?:t|,? +)\d{1,2}:\d{2}.{0,30})?"
)


def look_like_dates(cells: pd.Series) -> pd.Series:
    """Mark the trimmed, lower-case cells that have the form of a date."""
    return _respelled(cells).str.fullmatch(_DATE)


def _respelled(cells: pd.Series) -> pd.Series:
    if (unusual := cells.str.contains(r"\s|^\d\d/\d{4}$|[年년]") & ~cells.str.match(r"\d{4}-")).any():
        cells = cells.copy()
        cells[unusual] = reduce(
            lambda c, rule: c.str.replace(*rule, regex=True), _RESPELLINGS, cells[unusual]
        )
    return cells


def is_day_first(cells: pd.Series, name: str, known: bool | None = None) -> bool | None:
    """Tell whether `03/04/2024` is in April; None if no cell is of that form. `known` settles a doubt."""
    parts = cells[cells.str.match(_IN_FIGURES)].str.extract(_IN_FIGURES)
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first > 12).sum() != (second > 12).sum():
        return bool((first > 12).sum() > (second > 12).sum())
    if known is not None or (first == second).all():
        return known
    if (parts[1] == ".").all():
        return True
    raise InputError(
        f"Column {name!r}: the date {cells[(first != second).idxmax()]!r} is ambiguous, as no cell "
        "shows whether the day or the month comes first. Write the dates as year-month-day, "
        "or leave the column out (--ignore)."
    )


def parse_dates(cells: pd.Series, day_first: bool | None) -> np.ndarray:
    """Read trimmed, lower-case cells as days; NaN where they hold no date."""
    cells = _respelled(cells)
    cells = cells.where(cells.str.fullmatch(_DATE)).str.upper()
    # Putting the year first lets pandas parse in bulk; what is left goes cell by cell.
    year_first = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    cells = cells.str.replace(r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4})", year_first, regex=True)
    days = as_days(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
    rest = np.isnan(days) & cells.notna().to_numpy()
    # Apart, the days and the times of day repeat far more than together.
    dates = cells[rest].str.replace(r"(?:T|,? )\d{1,2}:\d{2}.*", "", regex=True)
    times = cells[rest].str.replace(r"^.*?(?:[T ](\d{1,2}:\d{2}.*))?$", r"1970-01-01 \1", regex=True)
    year_leads = dates.str.match(r"\d{4}").to_numpy()
    days[rest] = _one_by_one(times, False) + np.where(
        year_leads, _one_by_one(dates, False), _one_by_one(dates, bool(day_first))
    )
    return days


def _one_by_one(cells: pd.Series, day_first: bool) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    with warnings.catch_warnings(action="ignore"):  # About zone names that pandas does not know.
        moments = pd.to_datetime(distinct, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    return as_days(pd.Series(moments))[codes]


def as_days(moments: pd.Series) -> np.ndarray:
    """Turn datetimes or durations into days."""
    if moments.dtype.kind == "M":
        moments = pd.to_datetime(moments, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return (moments.dt.total_seconds() / 86_400).to_numpy(float, na_value=np.nan, copy=True)
