"""Read label columns as people type them. A gap is never a value, and no value is changed."""

import logging

import numpy as np
import pandas as pd

from graphpae.errors import InputError
from graphpae.evaluation.notes import Notes
from graphpae.evaluation.targets import Target
from graphpae.graph.table import Table, counted, some
from graphpae.io.numbers import decimal_mark, is_gap, parse_numbers

logger = logging.getLogger(__name__)
MAX_CLASSES = 1000
_BOUND = "^\\s*[<>~=\u2264\u2265\u2248]+"  # not raw: Arrow has no escape for these signs
# Fewer than among numbers: `none` and `-` are often classes.
_GAPS_AMONG_WORDS = ("na", "n/a", "#n/a", "nan", "<na>", "null", "\\n", "?")


def read_targets(table: Table, names: list[str], task: str, notes: Notes) -> list[Target]:
    """Read the named columns, and name those that cannot be scored. At least one is returned.

    Args:
        task: "classification", "regression", or "auto" to decide column by column.
    """
    targets, refused = [], []
    for name in names:
        target = _read(table, name, task, notes)
        if flaw := _flaw(target):
            refused.append(f"{name!r} cannot be scored: {flaw}.")
        else:
            targets.append(target)
    if not targets:
        raise InputError(" ".join(refused[:8]) + " Choose another --label.")
    for text in refused:
        notes.add(text)
    for target in targets[:12]:
        logger.info("%s", _describe(target))
    return targets


def _read(table: Table, name: str, task: str, notes: Notes) -> Target:
    column = table.frame[name].reset_index(drop=True).infer_objects()
    if isinstance(column.dtype, pd.CategoricalDtype) and task != "regression":
        return Target.of(column, as_classes=True)
    if column.dtype.kind in "iuf":
        numbers = pd.Series(column.to_numpy(np.float64, na_value=np.nan), name=name)
        given = numbers.notna()
    else:
        cells = column.astype("str").str.strip()
        given = ~is_gap(cells)
        numbers = parse_numbers(cells, decimal_mark(cells.dropna()) or ".").rename(name)
        bounds = parse_numbers(cells.str.replace(_BOUND, "", regex=True)).notna()
        mostly_numbers = numbers.notna().any() and bounds.sum() > given.sum() / 2
        has_words = (given & numbers.isna()).any()
        if task != "regression" and (not mostly_numbers or (has_words and task == "classification")):
            return Target.of(_words(cells, notes), as_classes=True)
    numbers = numbers.where(np.isfinite(numbers))
    if len(odd := np.flatnonzero(given & numbers.isna())):
        spellings = some((repr(str(cell)[:30]) for cell in column[odd].unique()), 5)
        notes.add(
            f"{name!r} has {counted(len(odd), 'value')} with no plain number ({spellings}), first at "
            f"{table.place(odd[0])}. They are left out; replace them, or pass --task classification."
        )
    return Target.of(numbers, task == "classification" or (task == "auto" and _look_like_classes(numbers)))


def _words(cells: pd.Series, notes: Notes) -> pd.Series:
    """Blank the gaps, and give spellings that differ only in case the first one seen."""
    cells = cells.mask(cells == "")
    keys = cells.str.lower().where(cells.str.len() > 1, cells)
    gaps = keys.isin(_GAPS_AMONG_WORDS)
    if cells[~gaps].dropna().drop_duplicates().str.fullmatch("[A-Z]{2}").sum() >= 2:
        gaps &= cells != "NA"  # among such codes, Namibia or North America
    if gaps.any():
        notes.add(f"In {cells.name!r}, {some(cells[gaps].unique())} counts as a gap ({gaps.sum():,} rows).")
    merged = cells.groupby(keys.mask(gaps)).transform("first")
    if (changed := merged.notna() & (merged != cells)).any():
        notes.add(f"In {cells.name!r}, letter case is ignored: {some(cells[changed].unique())}.")
    return merged


def _look_like_classes(numbers: pd.Series) -> bool:
    levels, count = np.unique(numbers.dropna()), numbers.count()
    if (levels % 1 != 0).any():
        return False
    if len(levels) <= 2:
        return True
    is_numbering = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    return len(levels) <= (100 if is_numbering else 10) and count >= 3 * len(levels)


def _flaw(target: Target) -> str:
    known = target.values[~np.isnan(target.values)]
    if not len(known):
        return "it holds no labels" if target.classes else "it holds no usable values"
    if np.ptp(known) == 0:
        value = target.classes[int(known[0])] if target.classes else f"{known[0]:g}"
        return f"all its {len(known):,} labels are {value}"
    if len(known) < 5:
        return f"it has only {len(known)} labels"
    if len(target.classes) > min(MAX_CLASSES, len(known) / 2):
        return f"its {len(known):,} labels fall into too many classes ({len(target.classes):,})"
    return ""


def _describe(target: Target) -> str:
    known = target.values[~np.isnan(target.values)]
    start = f"{target.name!r}: {len(known):,} labels"
    if not target.classes:
        return f"{start}, numbers from {known.min():g} to {known.max():g}."
    counts = zip(target.classes, np.bincount(known.astype(int)), strict=True)
    return f"{start} in {len(target.classes)} classes: {some(f'{name} ({n:,})' for name, n in counts)}."
