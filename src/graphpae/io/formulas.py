"""Keep text in a CSV file from running as a formula when a spreadsheet opens it."""

import pandas as pd

# Text that already looks guarded gets one more apostrophe, so that `unguard` undoes `guard` exactly.
_FORMULA = r"'*(?:[\t\r]|\s*[=+@-])"
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


def guard(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before each str cell that a spreadsheet would run. Plain numbers stay."""
    return cells.mask(_is_formula(cells), "'" + cells)


def unguard(cells: pd.Series) -> pd.Series:
    """Undo `guard`."""
    rest = cells.str.slice(1)
    return cells.mask(cells.str.startswith("'") & _is_formula(rest), rest)


def _is_formula(cells: pd.Series) -> pd.Series:
    return cells.str.match(_FORMULA) & ~cells.str.fullmatch(_NUMBER)
