"""The lowest eigenpairs of a large connected graph's Laplacian, by Chebyshev-filtered block iteration.

A block finds every copy of a repeated eigenvalue, which Lanczos may silently miss, and its work is
all in the threaded sparse product. See Zhou, Saad, Tiago and Chelikowsky, J. Comput. Phys. 219, 2006.
"""

import logging
import math
from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from graphpae.kernels import ops
from graphpae.kernels.edges import Edges
from graphpae.kernels.machine import reusing_memory

log = logging.getLogger(__name__)

_MOST_PRODUCTS = 20_000
_WORTH_A_LINE = 10_000  # nodes
ROUGH_RESIDUAL = 1e-3
_FLOAT32_RESIDUAL = 1e-4
# Of the lowest eigenvector in one filter; more would drown the others in rounding.
_GROWTH = {torch.float32: 3e2, torch.float64: 1e5}


def block_size(count: int) -> int:
    return 16 * math.ceil((count + max(12, count // 4)) / 16)


@reusing_memory()
def lowest_eigenpairs(walk: sparse.csr_array, count: int, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Solve I - `walk` for `count` pairs, in rising order. Pairs that do not converge are left out.

    Args:
        walk: D^-1/2 A D^-1/2 of one component, float64.
    """
    dtype = torch.float32 if tolerance >= _FLOAT32_RESIDUAL else torch.float64
    edges, weights = Edges.of(walk), torch.from_numpy(walk.data[:, None]).to(dtype)

    def multiply(block: Tensor) -> Tensor:
        return ops.aggregate(weights, block, edges, dtype)

    start = torch.Generator().manual_seed(0)
    block = torch.randn(walk.shape[0], block_size(count), generator=start).to(dtype)
    products = 0
    while True:
        values, block, residuals = _rotate(multiply, block, count)
        if residuals.max() <= tolerance or products >= _MOST_PRODUCTS:
            break
        # Damp all below the block, or just below a repeated eigenvalue that fills the block's end.
        last_wanted = float(values[count - 1])
        cut = max(min(float(values[-1]), last_wanted - 0.02 * (1 - last_wanted)), -0.9)
        block, used = _filter(multiply, block, cut)
        products += used
    usable = int((residuals <= max(tolerance, ROUGH_RESIDUAL)).cumprod(0).sum())
    if residuals.max() > tolerance:
        log.warning(
            "The eigensolve stopped at residual %.0e; using %d of its vectors.", residuals.max(), usable
        )
    log.log(
        logging.INFO if len(block) > _WORTH_A_LINE else logging.DEBUG,
        f"Positions of {len(block):,} nodes: {products} products, largest residual {residuals.max():.1e}.",
    )
    return 1 - values[:usable].numpy(), block[:, :usable].numpy()


def _rotate(multiply: Callable[[Tensor], Tensor], block: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return the best eigenpairs within the block's span, and the residuals of the first `count`."""
    block = block @ _whitener(block)
    image, basis = multiply(block), _whitener(block)  # whitening twice restores full orthogonality
    values, rotation = torch.linalg.eigh(-(basis.T @ (block.T @ image) @ basis))
    values, rotation = -values, basis @ rotation
    block = block @ rotation
    errors = (image @ rotation[:, :count]).addcmul_(block[:, :count], -values[:count])
    return values, block, errors.square_().sum(0).sqrt()


def _whitener(block: Tensor) -> Tensor:
    gram = block.T @ block
    scale = gram.diagonal().rsqrt()
    sizes, axes = torch.linalg.eigh(gram * scale * scale[:, None])
    return scale[:, None] * axes * sizes.clamp_min(50 * torch.finfo(block.dtype).eps).rsqrt()


def _filter(multiply: Callable[[Tensor], Tensor], block: Tensor, cut: float) -> tuple[Tensor, int]:
    """Apply a Chebyshev polynomial that stays small on [-1, cut] and grows fast above it."""
    centre, radius = (cut - 1) / 2, (cut + 1) / 2
    degree = min(max(int(math.acosh(_GROWTH[block.dtype]) / math.acosh((1 - centre) / radius)), 2), 500)
    previous, current = block, multiply(block).sub_(block, alpha=centre).div_(radius)
    for _ in range(degree - 1):
        following = (
            previous.neg_().add_(multiply(current), alpha=2 / radius).sub_(current, alpha=2 * centre / radius)
        )
        previous, current = current, following
    return current, degree
