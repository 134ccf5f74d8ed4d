"""Columns of numbers, brought to one scale."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphpae.graph.graph import Matrix, dense

_CHUNK_CELLS = 4_000_000
_MAX_SAMPLE = 100_000
_LIMIT = 10.0
_MIN_COUNT_COLUMNS = 30  # So many mostly-zero columns are a bag of words, and stay sparse.


def column_chunks(row_count: int, column_count: int) -> Iterator[slice]:
    """Cut the columns into runs that are small enough to hold as float64."""
    step = max(1, _CHUNK_CELLS // max(1, row_count))
    return (slice(start, start + step) for start in range(0, column_count, step))


def side_by_side(blocks: list[Matrix], row_count: int, as_sparse: bool) -> Matrix:
    """Join blocks of features into one float32 matrix."""
    if not blocks:
        return np.zeros((row_count, 0), dtype=np.float32)
    if as_sparse:
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr", dtype=np.float32)
    arrays = [dense(block) for block in blocks]
    if len(arrays) == 1:
        return np.ascontiguousarray(arrays[0], dtype=np.float32)
    joined = np.empty((row_count, sum(block.shape[1] for block in arrays)), dtype=np.float32)
    return np.concatenate(arrays, axis=1, out=joined)


@dataclass(frozen=True)
class Scaling:
    """Maps each column to asinh((x - centre) / spread): linear near the centre, logarithmic far from it.

    A column that is `uncentred` keeps its zeros, and its `spread` maps to 1. Gaps become 0.

    Attributes:
        gap_flags: The columns whose gaps are marked in an extra feature; one for each pattern of gaps.
    """

    centre: np.ndarray
    spread: np.ndarray
    uncentred: np.ndarray
    gap_flags: np.ndarray

    @classmethod
    def fit(cls, chunks: Iterable[np.ndarray]) -> "Scaling":
        """Learn from runs of columns, each float64 [N, c] with NaN or infinity for gaps."""
        statistics: list[tuple] = []
        patterns: dict[bytes, int] = {}
        for chunk in chunks:
            for column in np.ascontiguousarray(chunk.T):
                known = np.isfinite(column)
                values = column if known.all() else column[known]
                # In a column of one value and blanks, such as ticks, the blanks are the other value.
                if len(values) < len(column) and not (len(values) and values.min() == values.max() != 0):
                    patterns.setdefault(np.packbits(known).tobytes(), len(statistics))
                statistics.append(_measure(values))
        centre, spread, unit, flag, counts = np.array(statistics, dtype=float).reshape(-1, 5).T
        uncentred = (flag > 0) | ((counts > 0) & (counts.sum() >= _MIN_COUNT_COLUMNS))
        centre[uncentred], spread[uncentred] = 0, unit[uncentred]
        return cls(centre, spread, uncentred, np.array(list(patterns.values()), dtype=np.int64))

    def apply(self, chunks: Iterable[np.ndarray]) -> list[Matrix]:
        """Give blocks of finite float32 features: the columns in order, then the marks of gaps."""
        blocks: list[Matrix] = []
        marks: list[Matrix] = []
        start = 0
        for chunk in chunks:
            run = slice(start, start + chunk.shape[1])
            known = np.isfinite(chunk)
            flags = self.gap_flags[(self.gap_flags >= run.start) & (self.gap_flags < run.stop)]
            marks += [sparse.csr_array(~known[:, flags - start], dtype=np.float32)] if len(flags) else []
            with np.errstate(over="ignore", invalid="ignore"):
                scaled = ((chunk - self.centre[run]) / self.spread[run]).astype(np.float32)
            scaled[~known] = 0
            np.arcsinh(scaled, out=scaled)
            scaled /= np.where(self.uncentred[run], np.arcsinh(np.float32(1)), np.float32(1))
            np.clip(scaled, -_LIMIT, _LIMIT, out=scaled)
            blocks.append(sparse.csr_array(scaled) if self.uncentred[run].mean() > 0.9 else scaled)
            start = run.stop
        return blocks + marks


def _measure(values: np.ndarray) -> tuple[float, float, float, bool, bool]:
    """Give a column's centre, spread and usual size, whether it is a flag, and whether it could be counts."""
    present = values[values != 0]
    if not len(present):
        return 0.0, 1.0, 1.0, True, True
    low, high = present.min(), present.max()
    could_be_counts = low > 0 and len(present) < len(values) / 2
    if low == high and (low == 1 or len(present) == len(values)):
        return 0.0, 1.0, low, True, could_be_counts
    if len(values) > _MAX_SAMPLE:
        sample = values[np.random.default_rng(0).integers(len(values), size=_MAX_SAMPLE)]
        values = sample if sample.min() < sample.max() else values
    centre = _median(values)
    with np.errstate(over="ignore"):
        distances = np.abs(values - centre)
    # The median distance is the standard deviation of a bell curve times 0.67, and ignores outliers.
    spread = min(_median(distances[distances > 0]), 1e300) / 0.6745
    return centre, spread, _median(present) if could_be_counts else 1.0, False, could_be_counts


def _median(values: np.ndarray) -> float:
    """Take the lower of two middle values, which is a value of the column and cannot overflow."""
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])
