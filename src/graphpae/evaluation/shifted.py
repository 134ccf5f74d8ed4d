"""Solving (A + shift I) x = b for many shifts, at a third of the cost of A's eigenvectors."""

from contextlib import nullcontext
from functools import cache

import numpy as np
from scipy import linalg
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

ROUNDING = 2e-7  # of float32 sums, as a share of the largest eigenvalue
_THREADED_SIZE = 2048
_BLOCK = 64


class ShiftedSystems:
    """A float32 matrix without negative eigenvalues, [n, n], as Q T Q' with T tridiagonal.

    A shift changes only T's diagonal, so each further system costs O(n) and a product with Q.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        self.size = len(matrix)
        with self._threads():
            packed, diagonal, beside, self.factors, _ = lapack.ssytrd(
                matrix.T, lower=1, lwork=_BLOCK * self.size
            )
        self.reflectors = np.asfortranarray(packed[1:, :-1])
        self.bands = np.array([[0, *beside], diagonal, [*beside, 0]], np.float64)

    def solve(self, sides: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Take right-hand sides, [n, C], and return float32 [n, shifts * C]."""
        # The systems lie along the diagonal of one large one. A shift below rounding could make it singular.
        bands = np.tile(self.bands, len(shifts))
        bands[1] += np.repeat(np.maximum(shifts, ROUNDING * np.abs(self.bands).sum(axis=0).max()), self.size)
        stacked = np.tile(self._rotate(sides, "T").astype(np.float64), (len(shifts), 1))
        solved = linalg.solve_banded((1, 1), bands, stacked, check_finite=False)
        return self._rotate(np.hstack(np.split(solved, len(shifts))), "N")

    def _rotate(self, columns: np.ndarray, transpose: str) -> np.ndarray:
        columns = columns.astype(np.float32)
        if self.size > 1:  # Q leaves the first row alone
            room = _BLOCK * (columns.shape[1] + _BLOCK + 1)
            with self._threads():
                rotated = lapack.sormqr("L", transpose, self.reflectors, self.factors, columns[1:], room)
            columns[1:] = rotated[0]
        return columns

    def _threads(self) -> nullcontext[None]:
        # NumPy and SciPy each bring a BLAS, and the idle threads of one spin on the cores of the other.
        return _controller().limit(limits=1, user_api="blas") if self.size < _THREADED_SIZE else nullcontext()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
