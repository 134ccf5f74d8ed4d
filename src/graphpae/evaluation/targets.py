"""Label columns as numbers that a probe can learn."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

_POSITIVE = ("1", "yes", "y", "true", "t", "positive", "pos", "+", "active")


@dataclass(frozen=True)
class Target:
    """One label column.

    Attributes:
        values: Float64, [n]: a number or an index into `classes`; NaN for a gap.
        classes: The classes' names; empty for regression.
    """

    name: str
    values: np.ndarray
    classes: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: pd.Series, as_classes: bool) -> "Target":
        """Take a clean column, in which only NaN or None is a gap."""
        if not as_classes:
            return cls(str(column.name), column.to_numpy(np.float64, na_value=np.nan))
        codes, classes = pd.factorize(column, sort=True)
        names = (f"{name:.15g}" if isinstance(name, float) else str(name) for name in classes)
        return cls(str(column.name), np.where(codes < 0, np.nan, codes), tuple(names))

    @property
    def kind(self) -> str:
        if not self.classes:
            return "regression"
        return "binary" if len(self.classes) <= 2 else "multiclass"

    def with_positive_last(self) -> "Target":
        """Of two classes, put last the one that is sought: a word such as `yes`, or else the rarer one."""
        first, last = (name.lower() in _POSITIVE for name in self.classes)
        if first == last:
            first = bool(np.nanmean(self.values) > 0.5)
        return replace(self, values=1 - self.values, classes=self.classes[::-1]) if first else self

    def labelled(self, rows: np.ndarray) -> np.ndarray:
        """Keep the rows that have a label."""
        return rows[~np.isnan(self.values[rows])]

    def outputs(self, rows: np.ndarray) -> np.ndarray:
        """Give labelled rows' one-hot classes, [rows, classes], or numbers, [rows, 1]."""
        values = self.values[rows, None]
        return (values == np.arange(len(self.classes))).astype(np.float64) if self.classes else values
