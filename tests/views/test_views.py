import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphpae.chem.descriptors import describe
from graphpae.views.molecules import Described, MoleculeViews, quick_descriptors
from graphpae.views.neighbours import Neighbours
from graphpae.views.projection import Projection
from graphpae.views.shares import reliability

RNG = np.random.default_rng(0)


def described(molecules):
    return Described.of(quick_descriptors(), *describe(molecules, 1, quick_descriptors()))


def test_a_full_projection_keeps_the_weighted_geometry():
    dense, rare = RNG.normal(5, 9, (50, 4)).astype(np.float32), (RNG.random((50, 6)) < 0.2).astype(np.float32)
    blocks = {"a": dense, "b": sparse.csr_array(rare), "unused": dense}
    vectors = Projection.fit(blocks, {"a": 3, "b": 1}, 64, mixed=True).apply(blocks)
    a, b = ((block - block.mean(0)) / np.sqrt(block.var(0).sum()) for block in (dense, rare))
    assert vectors.shape == (50, 10)
    np.testing.assert_allclose(vectors @ vectors.T, 0.75 * a @ a.T + 0.25 * b @ b.T, atol=5e-3)


def test_a_narrow_projection_keeps_what_an_svd_would():
    block = (RNG.normal(size=(300, 60)) * 0.9 ** np.arange(60) + 3).astype(np.float32)
    energies = np.linalg.svd(block - block.mean(0), compute_uv=False) ** 2
    kept = Projection.fit({"a": block}, {"a": 1}, 10).apply({"a": block}).var(0).sum()
    assert kept == pytest.approx(energies[:10].sum() / energies.sum(), abs=0.02)


def test_reliability_tells_pattern_from_noise():
    groups = np.arange(300) % 3
    noise, pattern = (
        RNG.random((300, 300)) < chance for chance in (0.1, np.where(groups[:, None] == groups, 0.3, 0))
    )
    assert reliability(sparse.csr_array(noise, dtype=np.float32)) < 0.05
    assert reliability(sparse.csr_array(pattern, dtype=np.float32)) > 0.7


def test_only_nodes_with_a_near_copy_are_twins():
    links = RNG.random((100, 100)) < 0.1
    links[1] = links[2] = links[0]
    links, ids = sparse.csr_array(links, dtype=np.float32), np.array([f"n{k}" for k in range(100)], object)
    neighbours = Neighbours.fit(links, ids)
    closeness = neighbours.near_twins(neighbours.rows(links, pd.Index(ids))).toarray()
    np.testing.assert_allclose(closeness[:, 0], [1, 1, 1] + [0] * 97, atol=1e-5)
    assert closeness.shape[1] == 1


def test_nearness_is_greatest_for_the_closest_relative(molecules):
    views = MoleculeViews.fit(described(molecules))
    fitted, ester = (
        views.look(None, described(own)).blocks["nearness"] for own in (molecules, ["CC(=O)Oc1ccccc1C(=O)OC"])
    )
    np.testing.assert_allclose(np.square(fitted).sum(axis=1), 2, atol=0.02)
    assert molecules[np.argmax(fitted @ ester[0])] == "CC(=O)Oc1ccccc1C(=O)O"
