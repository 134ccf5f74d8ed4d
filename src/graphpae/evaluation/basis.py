"""The one factorisation from which a linear probe of any strength follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from graphpae.evaluation.shifted import ROUNDING, ShiftedSystems

# Up to this many rows, the products of all pairs of rows are kept and shared by every split.
SHARED_KERNEL_ROWS = 8192
CHUNK_CELLS = 1 << 16  # their float64 copies stay in the cache


@dataclass(frozen=True)
class Basis:
    """Training rows and query rows, centred and scaled on the training rows.

    Attributes:
        gram: The products of the training rows' columns or, if `train` is None, of those rows.
        query: The query rows or, if `train` is None, their products with the training rows.
    """

    gram: np.ndarray
    train: np.ndarray | None
    query: np.ndarray

    def ridge(self, outputs: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """Fit outputs, [train, C], with an intercept, and predict the query rows, [strengths, query, C]."""
        mean = outputs.mean(axis=0)
        sides = (outputs - mean).astype(np.float32)
        weights = self._systems.solve(sides if self.train is None else self.train.T @ sides, strengths)
        predicted = (self.query @ weights).reshape(len(self.query), len(strengths), outputs.shape[1])
        return np.add(predicted.transpose(1, 0, 2), mean, order="C")

    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the training rows and the query rows along the principal axes, [rows, axes]."""
        energy, axes = self._spectrum
        if self.train is None:
            return axes * np.sqrt(energy), self.query @ (axes / np.sqrt(energy))
        return self.train @ axes, self.query @ axes

    @property
    def energy(self) -> np.ndarray:
        """The training rows' sum of squares along each axis, [axes]."""
        return self._spectrum[0]

    @property
    def train_axes(self) -> np.ndarray | None:
        """The axes, [D, axes]; None where there are fewer rows than columns."""
        return None if self.train is None else self._spectrum[1]

    @cached_property
    def _systems(self) -> ShiftedSystems:
        return ShiftedSystems(self.gram)

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        energy, axes = linalg.eigh(self.gram, driver="evd", check_finite=False)
        first = np.searchsorted(energy, max(energy[-1] * ROUNDING, 1e-30))
        return energy[first:], axes[:, first:]


class Vectors:
    """Fixed vectors, [n, D], and what their splits can share. A row that is not finite has no vector."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float32)
        self.present = np.isfinite(values).all(axis=1)

    def basis(self, train: np.ndarray, query: np.ndarray, scaling: str) -> Basis:
        """Form the smaller of the training rows' two Gram matrices.

        Args:
            scaling: "common" brings the mean squared length of a training row to 1 by one factor;
                "columns" brings each column's variance to 1; "none" only centres.
        """
        rows = np.concatenate([train, query])
        count = len(train)
        wide = count < self.values.shape[1]
        if wide and scaling == "common" and len(self.values) <= SHARED_KERNEL_ROWS:
            kernel = self._kernel.take(rows, axis=0).take(train, axis=1)
            kernel -= kernel[:count].mean(axis=0)
            kernel -= kernel.mean(axis=1, keepdims=True)
            kernel /= max(np.trace(kernel) / count, 1e-30)
            return Basis(kernel[:count], None, kernel[count:])
        mean, spread = self._moments(train)
        if scaling != "columns":
            spread = np.full_like(spread, np.linalg.norm(spread) if scaling == "common" else 1)
        scaled = self._scaled(rows, mean, np.where(spread > 0, spread, np.inf))
        if wide:
            kernel = scaled @ scaled[:count].T
            return Basis(kernel[:count], None, kernel[count:])
        return Basis(scaled[:count].T @ scaled[:count], scaled[:count], scaled[count:])

    def unevenly_scaled(self, train: np.ndarray) -> bool:
        """Say whether some columns dwarf others, which makes a second factorisation worth its time."""
        sample = self.values[train[:: max(1, len(train) // 128)]]
        spread = sample.std(axis=0, dtype=np.float64)[(sample != sample[0]).any(axis=0)]
        # Among many columns some are always small, through being rare or last in a decomposition.
        share = 0 if self.values.shape[1] < 256 else 0.75
        return bool(len(spread) and spread.max() > 50 * np.quantile(spread, share, method="lower"))

    @cached_property
    def _kernel(self) -> np.ndarray:
        # Both steps cancel when a split centres and scales the kernel; they only keep float32 in range.
        shifted = np.where(self.present[:, None], self.values, self.values[self.present.argmax()])
        shifted -= shifted.mean(axis=0, dtype=np.float64).astype(shifted.dtype)
        shifted /= max(shifted.max(), -shifted.min()) or 1
        shifted = shifted.astype(np.float32, copy=False)
        return shifted @ shifted.T

    def _moments(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Measured from one of the rows, a constant column is exactly 0 and a large offset cancels.
        origin = self.values[rows[0]].astype(np.float64)
        sums, squares = np.zeros((2, len(origin)))
        for part in self._chunks(len(rows)):
            apart = self.values[rows[part]] - origin
            sums += np.ones(len(apart)) @ apart
            squares += np.einsum("ij,ij->j", apart, apart)
        mean = origin + sums / len(rows)
        spread = np.sqrt(np.maximum(squares - sums * sums / len(rows), 0) / len(rows))
        # Rounding in a constant column must not be scaled up into a feature.
        return mean, np.where(spread > 1e-12 * np.abs(mean), spread, 0)

    def _scaled(self, rows: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
        scaled, factors = np.empty((len(rows), self.values.shape[1]), np.float32), 1 / spread
        for part in self._chunks(len(rows)):
            np.multiply(self.values[rows[part]] - mean, factors, out=scaled[part], casting="same_kind")
        return scaled

    def _chunks(self, count: int) -> list[slice]:
        size = max(CHUNK_CELLS // self.values.shape[1], 1)
        return [slice(start, start + size) for start in range(0, count, size)]
