"""Dates, however they are spelled, as days since 1970."""

import warnings

import numpy as np
import pandas as pd

from graphpae.errors import InputError

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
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
    return cells.str.fullmatch(_DATE)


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
    cells = cells.where(look_like_dates(cells)).str.upper()
    # Putting the year first lets pandas parse in bulk; what is left goes cell by cell.
    year_first = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    cells = cells.str.replace(r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4})", year_first, regex=True)
    days = as_days(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
    rest = np.isnan(days) & cells.notna().to_numpy()
    year_leads = cells.str.match(r"\d{4}").to_numpy()
    for chosen, first in ((rest & ~year_leads, bool(day_first)), (rest & year_leads, False)):
        with warnings.catch_warnings(action="ignore"):  # About zone names that pandas does not know.
            days[chosen] = as_days(
                pd.to_datetime(cells[chosen], format="mixed", dayfirst=first, errors="coerce", utc=True)
            )
    return days


def as_days(moments: pd.Series) -> np.ndarray:
    """Turn datetimes or durations into days."""
    if moments.dtype.kind == "M":
        moments = pd.to_datetime(moments, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return (moments.dt.total_seconds() / 86_400).to_numpy(float, na_value=np.nan, copy=True)
