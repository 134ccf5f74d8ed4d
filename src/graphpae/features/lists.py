"""Cells that hold several values: a vector, or a set of tags."""

import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from graphpae.graph.ids import as_text

# In a text file, a list is in brackets or is a run of at least five numbers.
_SPELLED = r"\s*(?:\[[^{}]*\]|(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?[,; |]+){4,}[-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*"
_SEPARATOR = "[,;|]"


def as_lists(cells: pd.Series, known: bool = False) -> list[Any] | None:
    """Give each cell as a list or flat array, empty for a gap; None if the column holds no lists.

    Args:
        known: Take the column for one of lists, whatever it looks like.
    """
    sample = cells.dropna().iloc[:200]
    if not (known or any(map(_is_list, sample)) or as_text(sample).str.fullmatch(_SPELLED).mean() >= 0.5):
        return None
    return [_as_list(cell) for cell in cells]


def are_separated_tags(cells: pd.Series) -> bool:
    """Tell distinct cells such as `action|comedy`: few words, which recur in changing numbers and company."""
    parts = cells.str.split(_SEPARATOR, regex=True)
    lengths = parts.str.len()
    is_varied = lengths.value_counts(normalize=True).max() < 0.9 and (lengths > 1).mean() > 0.3
    if not is_varied:
        return False
    tags = parts.explode().str.strip()
    return bool(tags.nunique() < 0.4 * len(tags) and tags.str.count(" ").mean() < 2)


def is_vector(lists: list[Any]) -> bool:
    """Tell lists of numbers of one length from lists of tags."""
    filled = [cell for cell in lists if len(cell)]
    return len({len(cell) for cell in filled}) == 1 and all(
        cell.dtype.kind in "biuf" if isinstance(cell, np.ndarray) else all(isinstance(v, Real) for v in cell)
        for cell in filled
    )


def as_tags(cell: Any) -> list[str]:
    return [str(int(tag) if isinstance(tag, float) and tag.is_integer() else tag) for tag in cell]


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple | set | frozenset | np.ndarray) or hasattr(cell, "detach")


def _as_list(cell: Any) -> Any:
    if hasattr(cell, "detach"):  # A torch tensor.
        return cell.detach().cpu().float().numpy().ravel()
    if isinstance(cell, np.ndarray):
        return cell.ravel()
    if isinstance(cell, set | frozenset):
        return as_tags(cell)
    if isinstance(cell, list | tuple):
        return list(cell)
    if pd.isna(cell):
        return []
    text = str(cell).strip()
    inside = text.strip("[]")
    try:
        return np.array(re.sub(_SEPARATOR, " ", inside).split(), dtype=float)
    except ValueError:
        parts = re.split(_SEPARATOR, text.lower()) if inside == text else inside.split(",")
        return [tag for part in parts if (tag := part.strip(" '\""))]
