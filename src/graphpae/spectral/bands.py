"""How a graph signal's energy spreads over frequencies, and what each corruption does to it.

No eigenvector is computed. Chebyshev moments give the energy in a band from sparse products alone
(Weisse et al., "The kernel polynomial method", Rev. Mod. Phys. 78, 2006).
"""

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from graphpae.graph.graph import Matrix, dense
from graphpae.kernels import ops
from graphpae.kernels.edges import as_tensor
from graphpae.spectral.positions import normalised

_MOMENTS = 400
_PROBES = 128  # random columns that stand in for more features, or for all eigenvectors


def band_energies(adjacency: sparse.csr_array, signal: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Sum the squares of U^T signal over the Laplacian eigenvalues between successive `limits`."""
    walk = as_tensor(normalised(adjacency).astype(np.float32))
    assert not isinstance(walk, torch.Tensor)
    previous = torch.tensor(signal, dtype=torch.float32)
    current = ops.aggregate(walk.values, previous, walk.entries, torch.float32)
    moments = [float(previous.square().sum()), float((previous * current).sum())]
    while len(moments) < _MOMENTS:  # each product yields two moments
        following = ops.aggregate(walk.values, current, walk.entries, torch.float32).mul_(2).sub_(previous)
        moments += [
            2 * float(current.square().sum()) - moments[0],
            2 * float((following * current).sum()) - moments[1],
        ]
        previous, current = current, following
    order, angles = np.arange(_MOMENTS), np.arccos(np.clip(1 - limits, -1, 1))[:, None]
    step = np.pi / (_MOMENTS + 1)
    damping = (
        ((_MOMENTS + 1 - order) * np.cos(step * order) + np.sin(step * order) / np.tan(step)) * step / np.pi
    )
    below = np.where(order, 2 * np.sin(order * angles) / np.maximum(order, 1), angles) / np.pi
    return np.diff(below @ (damping * moments)).clip(0)


def corrupted_spectra(
    adjacency: sparse.csr_array, features: Matrix, ratio: float, noise: float, bands: int, seed: int
) -> pd.DataFrame:
    """Give the root mean square of |u^T X| over each band's eigenvectors u; NaN for an empty band.

    Args:
        ratio: The share of nodes, or of edges, that is corrupted.
        noise: The largest offset of a masked node's coordinate.
    """
    rng, count, limits = np.random.default_rng(seed), adjacency.shape[0], np.linspace(0, 2, bands + 1)
    signal = dense(features @ _probes(features.shape[1], rng))
    masked = rng.permutation(count) < ratio * count
    upper = sparse.triu(adjacency, format="csr")
    upper.data = upper.data * (rng.permutation(upper.nnz) >= ratio * upper.nnz)
    thinned, probes = sparse.csr_array(upper + upper.T), _probes(count, rng)
    sizes, thinned_sizes = (band_energies(graph, probes, limits) for graph in (adjacency, thinned))

    def mean_squares(graph: sparse.csr_array, values: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
        return band_energies(graph, values, limits) / np.where(eigenvalues > 0.25, eigenvalues, np.nan)

    clean = mean_squares(adjacency, signal, sizes)
    squares = {
        "clean": clean,
        "feature_masking": mean_squares(adjacency, signal * ~masked[:, None], sizes),
        "edge_masking": mean_squares(thinned, signal, thinned_sizes),
        # Offsets are independent of U, so on average they add the same energy to every eigenvector.
        "position_offsets": clean + noise**2 / 3 * np.square(signal[masked]).sum(),
    }
    bounds = {"from": limits[:-1], "to": limits[1:], "eigenvalues": sizes}
    return pd.DataFrame(bounds | {name: np.sqrt(values) for name, values in squares.items()})


def _probes(size: int, rng: np.random.Generator) -> np.ndarray:
    """Columns P with P P^T = I: exactly for few rows, and else on average."""
    if size <= _PROBES:
        return np.eye(size, dtype=np.float32)
    return (2 * rng.integers(2, size=(size, _PROBES), dtype=np.int8) - 1) * np.float32(_PROBES**-0.5)
