"""Features that come as a matrix, which are used as they are unless their scales are far apart."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from graphpae.errors import InputError
from graphpae.features.lists import as_lists, is_vector
from graphpae.features.numbers import Scaling, column_chunks
from graphpae.graph.graph import Matrix, dense

logger = logging.getLogger(__name__)
_MAX_SCALE_RATIO = 200
_MAX_SPARSE_COLUMNS = 100_000
_MAX_VALUE = 1e4
_LIMIT = 1e6  # Past this, later data would overflow the model.


@dataclass(frozen=True)
class Filling:
    """Replaces cells that are not finite by their column's mean; in a sparse matrix, by 0."""

    means: np.ndarray

    def apply(self, matrix: Matrix) -> Matrix:
        if sparse.issparse(matrix):
            filled = sparse.csr_array(matrix, dtype=float, copy=True)
            filled.sum_duplicates()
            filled.data = np.nan_to_num(filled.data, nan=0, posinf=0, neginf=0).clip(-_LIMIT, _LIMIT)
            filled.eliminate_zeros()
            return filled.astype(np.float32)
        if not matrix.size or -_LIMIT <= float(matrix.min()) <= float(matrix.max()) <= _LIMIT:
            return matrix.astype(np.float32, copy=False)
        return np.where(np.isfinite(matrix), matrix, self.means).clip(-_LIMIT, _LIMIT).astype(np.float32)


@dataclass(frozen=True)
class Commonest:
    """Keeps the most used columns of a very wide sparse matrix. Values grow logarithmically past 1."""

    width: int
    kept: np.ndarray

    @classmethod
    def fit(cls, matrix: sparse.csr_array, name: str) -> "Commonest":
        used, counts = np.unique(matrix.indices, return_counts=True)
        kept = np.sort(used[np.argsort(-counts, kind="stable")[:_MAX_SPARSE_COLUMNS]])
        logger.info(f"{name}: {matrix.shape[1]:,} columns, {len(used):,} in use; kept {len(kept):,}.")
        return cls(matrix.shape[1], kept)

    def apply(self, matrix: Matrix) -> Matrix:
        narrow = Filling(np.empty(0)).apply(sparse.csr_array(matrix)[:, self.kept])
        return sparse.csr_array(narrow).arcsinh() / np.arcsinh(np.float32(1))


Recipe = Commonest | Filling | Scaling


def fit_matrix(matrix: Matrix, name: str) -> Recipe:
    """Choose between using a matrix as it is and scaling its columns."""
    width = matrix.shape[1]
    if sparse.issparse(matrix) and width > _MAX_SPARSE_COLUMNS:
        return Commonest.fit(sparse.csr_array(matrix), name)
    means = np.zeros(width)
    with np.errstate(over="ignore", invalid="ignore"):
        if sparse.issparse(matrix):
            entries = sparse.coo_array(matrix)
            sizes = np.nan_to_num(np.abs(entries.data.astype(float)), nan=0, posinf=0)
            totals, counts = (
                np.bincount(entries.col, weights, width).astype(float) for weights in (sizes, sizes > 0)
            )
            largest, gaps = sizes.max(initial=0), int(np.sum(~np.isfinite(entries.data)))
        else:
            totals, counts, known, largest = np.zeros(width), np.zeros(width), np.zeros(width), 0.0
            for rows in column_chunks(width, len(matrix)):
                finite = np.isfinite(matrix[rows])
                values = np.where(finite, matrix[rows], 0.0)
                means += values.sum(axis=0, dtype=float)
                totals += np.abs(values).sum(axis=0, dtype=float)
                counts += np.count_nonzero(values, axis=0)
                known += finite.sum(axis=0)
                largest = max(largest, np.abs(values).max(initial=0))
            means, gaps = means / np.maximum(known, 1), int(matrix.size - known.sum())
        usual = totals[counts > 0] / counts[counts > 0]
        is_wild = largest > _MAX_VALUE or (len(usual) and usual.max() > _MAX_SCALE_RATIO * usual.min())
    if gaps:
        logger.warning(f"{name}: filled {gaps:,} cells that are missing or infinite.")
    treatment = "scaled, as their sizes lie far apart" if is_wild else "used as they are"
    logger.info(f"{name}: {width:,} columns of numbers, {treatment}.")
    return Scaling.fit(_chunks(matrix)) if is_wild else Filling(means)


def apply_matrix(recipe: Recipe, matrix: Matrix, name: str) -> list[Matrix]:
    width = matrix_width(recipe)
    if matrix.shape[1] != width:
        raise InputError(
            f"{name}: {matrix.shape[1]:,} columns, but the model has {width:,}. Give the same ones."
        )
    return recipe.apply(_chunks(matrix)) if isinstance(recipe, Scaling) else [recipe.apply(matrix)]


def matrix_width(recipe: Recipe) -> int:
    if isinstance(recipe, Commonest):
        return recipe.width
    return len(recipe.means if isinstance(recipe, Filling) else recipe.centre)


def stack_vectors(cells: pd.Series, width: int = 0) -> np.ndarray:
    """Turn a column of vectors into a matrix, NaN in rows without one; `width` wide if all are such."""
    lists = as_lists(cells, known=True) or []
    filled = [row for row, cell in enumerate(lists) if len(cell)]
    if filled and not is_vector(lists):
        raise InputError(f"Column {cells.name!r} must hold vectors of numbers, all of one length. Mend it.")
    matrix = np.full((len(lists), len(lists[filled[0]]) if filled else width), np.nan, dtype=np.float32)
    with np.errstate(over="ignore"):
        for row in filled:
            matrix[row] = lists[row]
    return matrix


def _chunks(matrix: Matrix) -> Iterator[np.ndarray]:
    columns = sparse.csc_array(matrix) if sparse.issparse(matrix) else matrix
    for run in column_chunks(*matrix.shape):
        yield dense(columns[:, run]).astype(float)
