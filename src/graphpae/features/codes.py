"""Columns that hold numbers only in form: ids, phone numbers, postcodes and numbered classes."""

import re

import numpy as np
import pandas as pd

from graphpae.graph.table import is_id_like, is_row_counter, name_words

# The last word of a column's name.
_CODES = ("code", "zip", "zipcode", "postcode", "plz", "fips", "class", "cluster", "community", "category")
_CONTACTS = ("phone", "telephone", "tel", "fax", "ssn", "iban", "isbn", "ean", "sku", "guid")
_SERIALS = ("no", "nr", "number", "ref")
_COUNTS = ("of", "per", "in", "n", "num", "count", "total")
_RUN_TOGETHER_ID = re.compile(r"[a-z]{3}id$(?<!paid)(?<!liquid)")  # As in `userid`.
_MIN_ROWS = 30  # Fewer values are often all different by chance.


def names_code(name: str) -> bool:
    is_count = any(word in _COUNTS for word in name_words(name))  # As in `lines_of_code`.
    return is_id_like(name) or (_last_word(name) in _CODES + _CONTACTS and not is_count)


def kind_of_code(name: str, known: np.ndarray) -> str | None:
    """Tell whether a column's numbers are `unique ids` or a `category`; None if they measure something."""
    is_long = len(known) >= _MIN_ROWS
    counts_rows = known.min() in (0, 1) and np.ptp(known) == len(known) - 1
    # These tell only if no value repeats: `atomic_number` is no id. Nor is a count such as `visits_number`.
    is_serial = bool(_RUN_TOGETHER_ID.search(name.lower())) or (
        _last_word(name) in _SERIALS and not any(word.endswith("s") for word in name_words(name)[-2:-1])
    )
    is_doubtful = (counts_rows and (is_long or is_row_counter(name))) or (is_serial and is_long)
    if not (is_doubtful or names_code(name)) or (known % 1 != 0).any():
        return None
    distinct = len(pd.unique(known))
    if names_code(name):
        return "unique ids" if distinct > 0.95 * len(known) else "category"
    return "unique ids" if distinct == len(known) else None


def _last_word(name: str) -> str:
    return "".join(name_words(name)[-1:])
