"""Training, validation and test rows. Rows that share an identity (one molecule) stay on one side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphpae.datasets.dataset import Split
from graphpae.errors import InputError
from graphpae.evaluation.notes import Notes
from graphpae.evaluation.subject import Subject
from graphpae.evaluation.targets import Target
from graphpae.graph.table import Table
from graphpae.io.numbers import is_gap

Shares = tuple[float, float, float]
SHARES = (0.6, 0.2, 0.2)
REPEATS = 5
SCAFFOLD_REPEATS = 3  # each split also costs three random forests
_PARTS = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("validation", "valid", "val", "dev"), 1),
    **dict.fromkeys(("test", "testing"), 2),
}


def choose_splits(
    subject: Subject,
    targets: Sequence[Target],
    rows: np.ndarray,
    identities: np.ndarray,
    choice: Any,
    repeats: int | None,
    seed: int,
    notes: Notes,
) -> tuple[str, list[Split]]:
    """Return the kind of split in words, and the splits of the usable rows. See `evaluate` for `choice`."""
    is_default = choice is None
    if is_default:
        choice = "own" if len(subject.splits) else "scaffold" if subject.kind == "molecules" else "random"
    how = choice if isinstance(choice, str) else ""
    if how == "scaffold":
        if subject.kind != "molecules":
            raise InputError(f"Scaffolds belong to molecules, not {subject.kind}. Pass --split random.")
        if splits := scaffold_splits(subject.data, rows, range(seed, seed + (repeats or SCAFFOLD_REPEATS))):
            return "by scaffold", splits
        if not is_default:
            raise InputError("The molecules have too few scaffolds to fill three parts. Pass --split random.")
        notes.add("The molecules have too few scaffolds to split by, so the split is random: an easier test.")
    if how in ("scaffold", "random"):
        seeds = range(seed, seed + (repeats or REPEATS))
        return "stratified random", [random_split(targets, rows, identities, one) for one in seeds]
    if how == "own":
        if not len(subject.splits):
            raise InputError(f"{subject.name} has no splits of its own. Leave --split out, or name a column.")
        how, given = "the data set's own", list(subject.splits)
    elif how:
        how, given = f"column {how!r}", [column_split(subject.table, subject.table.column(how))]
    else:
        several = len(choice) and isinstance(choice[0], tuple)
        how, given = (
            "given",
            [checked_split(one, len(identities)) for one in (choice if several else [choice])],
        )
    return how, [mend_split(split, targets, rows, identities, notes) for split in given[:repeats]]


def random_split(
    targets: Sequence[Target], rows: np.ndarray, identities: np.ndarray, seed: int, shares: Shares = SHARES
) -> Split:
    """Deal the rows out so that each class, or each range of numbers, is spread by the shares.

    Args:
        identities: A number for every item, [n]; items with the same one go to the same part.
    """
    _, first, group = np.unique(identities[rows], return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(first))
    strata = pd.Series(_strata(targets, rows[first[shuffled]]), index=shuffled)
    position = (strata.groupby(strata).cumcount() + 0.5) / strata.groupby(strata).transform("size")
    parts = np.searchsorted(np.cumsum(shares)[:2], position.sort_index().to_numpy())[group]
    return Split(*(rows[parts == part] for part in range(3)))


def scaffold_splits(smiles: np.ndarray, rows: np.ndarray, seeds: range) -> list[Split]:
    """Keep each Murcko scaffold on one side. Returns none if the scaffolds are too few to fill the parts."""
    from graphpae.chem.scaffolds import murcko_scaffolds, split_by_scaffold

    scaffolds = murcko_scaffolds(smiles[rows])
    shares = (0.8, 0.1, 0.1) if len(rows) >= 500 else SHARES
    drawn = (Split(*(rows[part] for part in split_by_scaffold(scaffolds, shares, seed))) for seed in seeds)
    # A few large scaffolds make every seed give the same split, which would fake a spread of 0.
    distinct = {(split.train.tobytes(), split.test.tobytes()): split for split in drawn}.values()
    return [split for split in distinct if min(map(len, split)) and len(split.train) >= 0.4 * len(rows)]


def column_split(table: Table, name: str) -> Split:
    """Read a column of `train`, `validation` and `test`. A row with a gap is in no part."""
    cells = table.frame[name].astype("str")
    parts = cells.str.strip().str.lower().map(_PARTS)
    if len(unknown := np.flatnonzero(parts.isna() & ~is_gap(cells))):
        raise InputError(
            f"{table.place(unknown[0])}: {cells.iloc[unknown[0]]!r} in {name!r} names no part of a split. "
            "Write train, validation or test, or leave the cell empty."
        )
    return Split(*(np.flatnonzero(parts == part) for part in range(3)))


def checked_split(parts: Sequence[np.ndarray], count: int) -> Split:
    """Take a caller's three arrays of row numbers, or three masks."""
    arrays = [np.asarray(part) for part in parts]
    arrays = [np.flatnonzero(a) if a.dtype == bool and a.shape == (count,) else a for a in arrays]
    if len(arrays) != 3 or any(a.ndim != 1 or (a.size and a.dtype.kind not in "iu") for a in arrays):
        raise InputError(
            "A split is three arrays of row numbers, or three masks: training, validation, test."
        )
    rows = np.concatenate(arrays)
    if len(np.unique(rows)) < len(rows) or not ((rows >= 0) & (rows < count)).all():
        raise InputError(f"A split must name each row at most once, by a number from 0 to {count - 1}.")
    return Split(*(array.astype(np.int64) for array in arrays))


def mend_split(
    split: Split, targets: Sequence[Target], rows: np.ndarray, identities: np.ndarray, notes: Notes
) -> Split:
    """Narrow a given split to the usable rows, keep each identity on one side, and supply validation rows."""
    train, validation, test = (part[np.isin(part, rows)] for part in split)
    before = len(train) + len(validation)
    validation = validation[~np.isin(identities[validation], identities[test])]
    train = train[~np.isin(identities[train], identities[np.concatenate([validation, test])])]
    if repeats := before - len(train) - len(validation):
        notes.add(
            f"{repeats:,} rows repeat a molecule from a later part of the split (training, validation, "
            "test) and are left out."
        )
    if not len(train) or not len(test):
        raise InputError(
            f"The split has {len(train):,} labelled training rows and {len(test):,} labelled test rows. "
            "It needs both; mend it, or pass --split random."
        )
    if not len(validation):
        notes.add("The split has no validation rows, so a fifth of its training rows serve as such.")
        train, validation, _ = random_split(targets, train, identities, 0, (0.8, 0.2, 0))
    return Split(train, validation, test)


def _strata(targets: Sequence[Target], rows: np.ndarray) -> np.ndarray:
    """Put each row with its rarest class; one without a class, with the 10 rows nearest in value."""
    strata, rarity = np.full(len(rows), -1), np.full(len(rows), np.inf)
    for target in targets:
        known = np.flatnonzero(~np.isnan(target.values[rows]))
        values = target.values[rows[known]]
        codes = values.astype(int) if target.classes else values.argsort(kind="stable").argsort() // 10
        sizes = np.bincount(codes)[codes] if target.classes else np.full(len(codes), len(rows) + 1)
        rarer = sizes < rarity[known]
        strata[known[rarer]], rarity[known[rarer]] = codes[rarer] + strata.max(initial=-1) + 1, sizes[rarer]
    return strata
