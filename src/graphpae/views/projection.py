"""Blending blocks of columns into the few directions in which they vary most."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import chain

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from graphpae.graph.graph import Matrix
from graphpae.kernels import ops
from graphpae.kernels.edges import SparseRows, as_tensor
from graphpae.kernels.products import linear

Blocks = Mapping[str, Matrix]
_ROUNDS = 3
_FITTED_ROWS = 50_000
_ROWS_AT_ONCE = 4096


def product(matrix: Matrix, dense: np.ndarray) -> np.ndarray:
    """Multiply on all cores, in float32."""
    return _times(as_tensor(matrix), torch.from_numpy(np.require(dense, np.float32, ["C", "W"]))).numpy()


def _times(matrix: Tensor | SparseRows, dense: Tensor) -> Tensor:
    if isinstance(matrix, SparseRows):
        return ops.aggregate(matrix.values, dense, matrix.entries, torch.float32)
    with torch.no_grad():
        return linear(matrix, dense.T)


@dataclass(frozen=True)
class Projection:
    """A linear map from blocks to vectors. The fitted rows get mean 0 and mean squared length about 1.

    Attributes:
        scales: Brings each block's variance to its share of the whole.
        axes: Each block's rows of an orthonormal basis, [its columns, D]. Float16, to halve a saved model.
    """

    scales: dict[str, float]
    axes: dict[str, np.ndarray]
    shift: np.ndarray

    @classmethod
    def fit(
        cls, blocks: Blocks, weights: Mapping[str, float], width: int, mixed: bool = False
    ) -> "Projection":
        """Find the leading subspace by block iteration.

        Where the rows span fewer than `width` directions, random ones make up the rest, so that later
        rows are still told apart.

        Args:
            weights: Each block's share of the variance; blocks without one are left out.
            mixed: Rotate the result, so that its columns are alike in size and standardising them
                does not undo the weights. Otherwise the strongest come first.
        """
        used = [name for name, block in blocks.items() if weights.get(name, 0) > 0 and block.shape[1]]
        groups, count = _by_layout(blocks, used), _row_count(blocks)
        names, total = [*chain(*groups)], sum(weights[name] for name in used)
        rows = np.sort(np.random.default_rng(0).permutation(count)[:_FITTED_ROWS])
        means, scales = [], []

        def scaled_sample(name: str) -> Matrix:
            sample = blocks[name][rows]
            means.append(np.asarray(sample.mean(axis=0, dtype=np.float64)))
            scales.append((weights[name] / total / _variance(sample, means[-1])) ** 0.5)
            return sample * np.float32(scales[-1])

        basis = _leading_axes([_joined(list(map(scaled_sample, group))) for group in groups], width)
        if mixed:
            basis = basis @ torch.linalg.qr(_random(basis.shape[1], basis.shape[1])).Q
        axes = [part.half().contiguous().numpy() for part in basis.split([len(mean) for mean in means])]
        shift = sum(scale * mean @ own for scale, mean, own in zip(scales, means, axes, strict=True))
        shift = np.asarray(shift, np.float32)
        return cls(dict(zip(names, scales, strict=True)), dict(zip(names, axes, strict=True)), shift)

    @property
    def width(self) -> int:
        return len(self.shift)

    def apply(self, blocks: Blocks) -> np.ndarray:
        vectors, done = np.empty((_row_count(blocks), self.width), np.float32), 0
        for chunk in self.in_chunks(blocks):
            vectors[done : done + len(chunk)] = chunk
            done += len(chunk)
        return vectors

    def in_chunks(self, blocks: Blocks) -> Iterator[np.ndarray]:
        """Yield the vectors of successive rows. Blocks are joined, so that two products serve them all."""
        groups = [
            (
                names,
                torch.cat([torch.tensor(self.axes[name]).float().mul_(self.scales[name]) for name in names]),
            )
            for names in _by_layout(blocks, self.axes)
        ]
        for start in range(0, _row_count(blocks), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            products = (
                _times(_joined([blocks[name][rows] for name in names]), axes) for names, axes in groups
            )
            yield reduce(Tensor.add_, products).sub_(torch.tensor(self.shift)).numpy()


def _by_layout(blocks: Blocks, names: Collection[str]) -> list[list[str]]:
    """The dense blocks' names, then the sparse ones'."""
    groups = ([name for name in names if sparse.issparse(blocks[name]) == wanted] for wanted in (False, True))
    return [group for group in groups if group]


def _joined(blocks: list[Matrix]) -> Tensor | SparseRows:
    return as_tensor(sparse.hstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.hstack(blocks))


def _row_count(blocks: Blocks) -> int:
    return next(iter(blocks.values())).shape[0]


def _variance(block: Matrix, mean: np.ndarray) -> float:
    """Sum the columns' variances. A constant block is measured by its size: its rounding is no signal."""
    squares = (
        np.square(block.data if sparse.issparse(block) else block).sum(dtype=np.float64) / block.shape[0]
    )
    return float(max(squares - mean @ mean, 1e-4 * squares)) or 1.0


def _random(rows: int, columns: int) -> Tensor:
    return torch.randn(rows, columns, generator=torch.Generator().manual_seed(0))


def _leading_axes(forward: list[Tensor | SparseRows], width: int) -> Tensor:
    backward = [own.T.contiguous() if isinstance(own, Tensor) else own.transposed() for own in forward]
    sizes = [len(own) if isinstance(own, Tensor) else own.entries.row_count for own in backward]
    basis = _random(sum(sizes), min(width, sum(sizes))) / sum(sizes) ** 0.5
    for _ in range(_ROUNDS):
        scores = reduce(Tensor.add_, map(_times, forward, basis.split(sizes)))
        scores.sub_(scores.mean(0)).div_(len(scores))
        for block, part in zip(backward, basis.split(sizes), strict=True):
            part.mul_(1e-6).add_(_times(block, scores))
        del scores
        basis = torch.linalg.qr(basis).Q.contiguous()
    return basis
