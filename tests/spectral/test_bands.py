import networkx as nx
import numpy as np
from scipy import sparse

from graphpae.spectral.bands import band_energies, corrupted_spectra
from graphpae.spectral.positions import normalised

GRAPH = sparse.csr_array(nx.to_scipy_sparse_array(nx.gnm_random_graph(120, 400, seed=0), dtype=np.float32))
VALUES, VECTORS = np.linalg.eigh(np.eye(120) - normalised(GRAPH).toarray())


def test_band_energies_are_those_of_the_eigenvectors():
    signal = np.random.default_rng(0).normal(size=(120, 9)) + 1
    gaps = np.sort(np.argsort(np.diff(VALUES))[-4:])
    limits = np.array([0, *(VALUES[gaps] + VALUES[gaps + 1]) / 2, 2])
    wanted = np.histogram(VALUES.clip(0), limits, weights=np.square(VECTORS.T @ signal).sum(1))[0]
    np.testing.assert_allclose(band_energies(GRAPH, signal, limits), wanted, rtol=0.02)


def test_masking_shrinks_a_smooth_signal_and_offsets_lift_the_high_bands():
    smooth = np.abs(VECTORS[:, :1]).astype(np.float32)
    table = corrupted_spectra(GRAPH, smooth, ratio=0.5, noise=0.1, bands=10, seed=0)
    assert table.eigenvalues.sum().round() == 120
    assert abs(table.clean[0] - 1) < 0.01 and abs(table.feature_masking[0] - 0.5) < 0.1
    assert table.clean[7] < 0.01 and abs(table.position_offsets[7] - np.sqrt(0.01 / 3 * 0.5)) < 0.01
