"""The one factorisation from which a linear probe of any strength follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

# Up to this many rows, the products of all pairs of rows are kept and shared by every split.
SHARED_KERNEL_ROWS = 8192
CHUNK_ROWS = 16384


@dataclass(frozen=True)
class Basis:
    """Training rows and query rows, centred and scaled on the training rows, along their principal axes.

    Their coordinates are `train @ train_axes` and `query @ query_axes`, [rows, axes]. Ridge never needs
    those products, so they stay unformed. `train_axes` is None where `train` holds the coordinates.

    Attributes:
        energy: The training rows' sum of squares along each axis, [axes].
    """

    energy: np.ndarray
    train: np.ndarray
    train_axes: np.ndarray | None
    query: np.ndarray
    query_axes: np.ndarray

    def ridge(self, outputs: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """Fit outputs, [train, C], with an intercept, and predict the query rows, [strengths, query, C]."""
        mean = outputs.mean(axis=0)
        moments = self.train.T @ (outputs - mean).astype(np.float32)
        if self.train_axes is not None:
            moments = self.train_axes.T @ moments
        shrunk = moments[:, None, :] / (self.energy[:, None] + strengths.astype(np.float32))[:, :, None]
        shape = len(strengths), outputs.shape[1]
        predicted = self.query @ (self.query_axes @ shrunk.reshape(len(self.energy), shape[0] * shape[1]))
        return predicted.reshape(len(self.query), *shape).transpose(1, 0, 2) + mean

    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        train = self.train if self.train_axes is None else self.train @ self.train_axes
        return train, self.query @ self.query_axes


class Vectors:
    """Fixed vectors, [n, D], and what their splits can share. A row that is not finite has no vector."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float32)
        self.present = np.isfinite(values).all(axis=1)

    def basis(self, train: np.ndarray, query: np.ndarray, scaling: str) -> Basis:
        """Factorise the smaller of the training rows' two Gram matrices.

        Args:
            scaling: "common" brings the mean squared length of a training row to 1 by one factor;
                "columns" brings each column's variance to 1; "none" only centres.
        """
        rows = np.concatenate([train, query])
        count = len(train)
        wide = count < self.values.shape[1]
        if wide and scaling == "common" and len(self.values) <= SHARED_KERNEL_ROWS:
            kernel = self._kernel.take(train, axis=1).take(rows, axis=0)
            kernel -= kernel[:count].mean(axis=0)
            kernel -= kernel.mean(axis=1, keepdims=True)
            return _dual_basis(kernel / max(np.trace(kernel) / count, 1e-30))
        mean, spread = self._moments(train)
        if scaling != "columns":
            spread = np.full_like(spread, np.linalg.norm(spread) if scaling == "common" else 1)
        scaled = self._scaled(rows, mean, np.where(spread > 0, spread, np.inf))
        if wide:
            return _dual_basis(scaled @ scaled[:count].T)
        energy, axes = _principal_axes(scaled[:count].T @ scaled[:count])
        return Basis(energy, scaled[:count], axes, scaled[count:], axes)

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
        chunks = np.array_split(rows, len(rows) // CHUNK_ROWS + 1)
        mean = sum(self.values[chunk].sum(axis=0, dtype=np.float64) for chunk in chunks) / len(rows)
        squares = sum(np.square(self.values[chunk] - mean).sum(axis=0) for chunk in chunks)
        spread = np.sqrt(squares / len(rows))
        # Rounding in a constant column must not be scaled up into a feature.
        return np.asarray(mean), np.where(spread > 1e-12 * np.abs(mean), spread, 0)

    def _scaled(self, rows: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
        scaled = np.empty((len(rows), self.values.shape[1]), np.float32)
        for start in range(0, len(rows), CHUNK_ROWS):
            part = slice(start, start + CHUNK_ROWS)
            np.divide(self.values[rows[part]] - mean, spread, out=scaled[part], casting="same_kind")
        return scaled


def _principal_axes(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    energy, axes = linalg.eigh(gram, driver="evd", check_finite=False)
    first = np.searchsorted(energy, max(energy[-1] * 2e-7, 1e-30))  # below lies float32's rounding
    return energy[first:], axes[:, first:]


def _dual_basis(kernel: np.ndarray) -> Basis:
    count = kernel.shape[1]
    energy, axes = _principal_axes(kernel[:count])
    lengths = np.sqrt(energy)
    return Basis(energy, axes * lengths, None, kernel[count:], axes / lengths)
