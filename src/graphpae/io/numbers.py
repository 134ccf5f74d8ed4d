"""Numbers as people and spreadsheets spell them."""

import pandas as pd

from graphpae.graph.ids import unified

# In lower case. They stand for a gap among numbers or dates; among words, `NA` may be Namibia.
GAP_WORDS = (
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "-", "--", "\u2013", "\u2014", "?", "."),
)
_USUAL_GAPS = [spell(word) for word in GAP_WORDS for spell in (str.lower, str.upper, str.title)]
_ORNAMENTS = "[$€£¥₹% ]"
_GROUP_MARKS = "[ '\u2019]"


def _pattern(decimal: str) -> str:
    group = "[,_]" if decimal == "." else "[._]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    return rf"[+-]?(?:(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)"


def _bare(cells: pd.Series) -> pd.Series:
    """Take off currency and per cent signs, and put the minus sign in front."""
    cells = unified(cells, "NFKC").str.strip().str.lower().str.replace("\u2212", "-")
    if not cells.str.contains(r"[^0-9.,+-]|.-").any():
        return cells
    for pattern, replacement in (
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.*[0-9])-$", r"-\1"),
        (rf"^([+-]?){_ORNAMENTS}+", r"\1"),
        (rf"{_ORNAMENTS}+$", ""),
        (rf"{_GROUP_MARKS}([0-9]{{3}})", r"_\1"),
    ):
        cells = cells.str.replace(pattern, replacement, regex=True)
    return cells


def is_gap(cells: pd.Series) -> pd.Series:
    """Mark the text cells that are empty or say that a value is missing."""
    return cells.isna() | cells.str.strip().str.lower().isin(GAP_WORDS)


def decimal_mark(cells: pd.Series) -> str | None:
    """Tell from text cells whether decimals follow `.` or `,`; None if they do not show it, as `1,234`."""
    bare = _bare(cells)
    point, comma = (int(bare.str.fullmatch(_pattern(mark)).sum()) for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def parse_numbers(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """Read text cells as float64, NaN where they hold no number.

    `decimal` only settles cells that can be read both ways: `1,5` and `1.5` are always 1.5.
    """
    bare = _bare(cells)
    numbers = pd.Series(float("nan"), index=cells.index)
    for mark in ("," if decimal == "." else ".", decimal):
        fits = bare.str.fullmatch(_pattern(mark))
        digits = bare[fits].str.replace("[,_]" if mark == "." else "[._]", "", regex=True)
        numbers[fits] = digits.str.replace(",", ".").astype("float64[pyarrow]").to_numpy(dtype=float)
    return numbers


def numbers_if_all(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """Turn a text column into numbers if it holds nothing else but gaps; otherwise leave it."""
    # Arrow reads plain numbers among gaps, as R writes them, many times faster than the patterns do.
    is_word = cells.isin(_USUAL_GAPS)
    usual = cells.mask(is_word) if is_word.sum() < cells.count() else cells
    if decimal == ",":  # With a point it may be thousands, which only the patterns can tell.
        usual = usual.str.replace(".", "?").str.replace(",", ".")
    for dtype in ("int64[pyarrow]", "float64[pyarrow]"):
        try:
            plain = usual.astype(dtype)
        except ValueError:
            continue
        return plain.astype(float if plain.hasnans else plain.dtype.numpy_dtype)
    for part in (cells.dropna().iloc[:50], cells):  # A few cells rule out most columns of words.
        numbers = parse_numbers(part, decimal_mark(part) or decimal)
        if (numbers.isna() & ~is_gap(part)).any():
            return cells
    return numbers if numbers.notna().any() else cells
