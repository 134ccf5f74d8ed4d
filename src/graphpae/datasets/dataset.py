"""What a named data set holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np


class Split(NamedTuple):
    """Disjoint arrays of item indices."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


class LazySplits(Sequence[Split]):
    """Splits that are computed once, when first read."""

    def __init__(self, compute: Callable[[], list[Split]]) -> None:
        self._compute = compute

    @cached_property
    def _splits(self) -> list[Split]:
        return self._compute()

    def __getitem__(self, index: Any) -> Any:
        return self._splits[index]

    def __len__(self) -> int:
        return len(self._splits)


@dataclass(frozen=True)
class Dataset:
    """A public data set, with its labels kept apart from its features.

    Attributes:
        kind: "nodes", "molecules" or "graphs".
        data: A Network, an array of SMILES or a Collection. SMILES that RDKit rejects keep their
            rows and are in no split.
        labels: A DataFrame with a row an item and a column a task, NaN for gaps; None if there are none.
        task: "classification" or "regression".
        metric: "accuracy", "roc_auc", "rmse" or "mae".
        splits: Empty if the set has none of its own.
    """

    name: str
    kind: str
    data: Any
    labels: Any
    task: str
    metric: str
    splits: Sequence[Split]


# What each format's reader returns: data, labels and splits.
Contents = tuple[Any, Any, Sequence[Split]]
