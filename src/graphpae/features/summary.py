"""Say how each column was read, in a few lines however wide the table is."""

import logging
from typing import Any

from graphpae.features.columns import UNUSED_KINDS, Column
from graphpae.features.vocabulary import Vocabulary
from graphpae.graph.table import some

logger = logging.getLogger(__name__)
_TITLES = {
    "number": "Numeric",
    "boolean": "Boolean (2 levels)",
    "date": "Dates",
    "category": "Categories",
    "text": "Free text (TF-IDF)",
    "tags": "Lists of tags",
} | {kind: f"Unused ({kind})" for kind in UNUSED_KINDS}
_UNITS = {"category": "levels", "text": "words", "tags": "tags"}


def log_columns(columns: list[Column], recipes: dict[str, Any], gaps: dict[str, int]) -> None:
    """Log one line for each kind of column. Vectors speak for themselves when they are fitted."""
    for kind, title in _TITLES.items():
        if chosen := [column for column in columns if column.kind == kind]:
            described = (c.name + _detail(c, recipes.get(c.name), gaps.get(c.name, 0)) for c in chosen)
            logger.info("%s: %s.", title, some(described, 30 if len(chosen) <= 30 else 8))


def _detail(column: Column, recipe: Any, gaps: int) -> str:
    if not isinstance(recipe, Vocabulary):
        return (f" in {column.unit.strip()}" if column.unit else "") + (
            f" ({gaps:,} missing)" if gaps else ""
        )
    rare = f", {recipe.left_out:,} rare ones left out" if recipe.left_out else ""
    return f" ({sum(map(bool, recipe.words)):,} {_UNITS[column.kind]}{rare})"
