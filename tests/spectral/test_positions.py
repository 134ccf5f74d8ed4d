import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graphpae.config.settings import PositionConfig
from graphpae.spectral import cache, iterative
from graphpae.spectral.positions import DENSE_NODES, compute_positions, normalised


def matrix(graph):
    return sparse.csr_array(nx.to_scipy_sparse_array(graph, dtype=np.float32)).sorted_indices()


def distances(adjacency, **settings):
    found = compute_positions(adjacency, PositionConfig(**settings)).distances
    return sparse.csr_array((found, adjacency.indices, adjacency.indptr), adjacency.shape)


def assert_order_free(adjacency, seed, tolerance, **settings):
    order = np.random.default_rng(seed).permutation(adjacency.shape[0])
    shuffled = distances(adjacency[order][:, order].sorted_indices(), **settings)
    assert abs(shuffled - distances(adjacency, **settings)[order][:, order]).max() < tolerance


@pytest.mark.parametrize("size", [60, DENSE_NODES + 100])
@pytest.mark.parametrize("trivial", [True, False])
def test_distances_are_those_of_a_dense_eigendecomposition(size, trivial):
    adjacency = matrix(nx.barabasi_albert_graph(size, 3, seed=0))
    values, vectors = np.linalg.eigh(np.eye(size) - normalised(adjacency).toarray())
    wanted, (rows, columns) = vectors[:, 1 - trivial :][:, :8], adjacency.nonzero()
    found = compute_positions(adjacency, PositionConfig(count=8, trivial=trivial))
    np.testing.assert_allclose(
        found.distances, np.linalg.norm(wanted[rows] - wanted[columns], axis=1), atol=1e-5
    )
    np.testing.assert_allclose(found.eigenvalues[:8], values[:8], atol=1e-8)


def test_many_small_components_take_no_columns_from_the_large_one():
    large = nx.barabasi_albert_graph(DENSE_NODES + 50, 2, seed=0)
    crowded = matrix(nx.disjoint_union_all([large, *[nx.path_graph(2)] * 30, nx.empty_graph(3)]))
    count = len(large)
    assert abs(distances(crowded, count=8)[:count, :count] - distances(matrix(large), count=8)).max() < 1e-6


SYMMETRIC = [
    nx.cycle_graph(12),
    nx.petersen_graph(),
    nx.hypercube_graph(4),
    nx.star_graph(9),
    nx.complete_graph(7),
]


@given(st.sampled_from(SYMMETRIC), st.integers(1, 9), st.booleans(), st.booleans(), st.integers(0, 99))
def test_cutting_a_repeated_eigenvalue_does_not_make_order_matter(graph, count, trivial, relative, seed):
    assert_order_free(matrix(graph), seed, 1e-5, count=count, trivial=trivial, relative=relative)


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(26, 26), nx.star_graph(900), nx.balanced_tree(3, 6)])
def test_nor_does_it_in_a_large_graph(graph):
    assert_order_free(matrix(graph), 0, 1e-4, count=5)


def test_every_copy_of_a_repeated_eigenvalue_is_found_with_a_small_residual():
    walk = normalised(matrix(nx.balanced_tree(3, 6)))
    values, vectors = iterative.lowest_eigenpairs(walk, 27, 1e-8)
    np.testing.assert_allclose(values, np.sort(1 - np.linalg.eigvalsh(walk.toarray()))[:27], atol=1e-9)
    assert np.linalg.norm(vectors - walk @ vectors - vectors * values, axis=0).max() <= 1e-8


def test_pairs_that_do_not_converge_are_reported_and_left_out(monkeypatch, caplog):
    monkeypatch.setattr(iterative, "_MOST_PRODUCTS", 0)
    found = compute_positions(matrix(nx.path_graph(DENSE_NODES + 1)), PositionConfig(count=4))
    assert "residual" in caplog.text
    assert not found.vectors.any()


def test_a_graph_smaller_than_k_still_has_unequal_distances():
    assert np.ptp(distances(matrix(nx.lollipop_graph(4, 4)), count=50).data) > 0.3


def test_relative_distances_keep_their_size_as_the_graph_grows():
    def typical(size, relative):
        return distances(
            matrix(nx.random_regular_graph(6, size, seed=0)), count=8, relative=relative
        ).data.mean()

    assert typical(100, False) > 3 * typical(1600, False)
    assert typical(100, True) == pytest.approx(typical(1600, True), rel=0.25)


def test_the_cache_goes_by_content_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHPAE_CACHE", str(tmp_path))
    solves = []
    monkeypatch.setattr(
        cache, "compute_positions", lambda *args: solves.append(1) or compute_positions(*args)
    )
    one, other = (matrix(nx.barabasi_albert_graph(DENSE_NODES + 1, 2, seed=seed)) for seed in (0, 1))
    config = PositionConfig(count=4)
    first = cache.cached_positions(one, config)
    np.testing.assert_array_equal(cache.cached_positions(one.copy(), config).vectors, first.vectors)
    assert len(solves) == 1
    (file,) = tmp_path.glob("positions/*")
    whole = file.read_bytes()
    for damaged in (b"", whole[:5000], whole[:5000] + b"xx" + whole[5002:]):
        file.write_bytes(damaged)
        np.testing.assert_array_equal(cache.cached_positions(one, config).vectors, first.vectors)
    cache.cached_positions(other, config)
    cache.cached_positions(one, PositionConfig(count=5))
    assert len(solves) == 6


def test_a_cache_that_cannot_be_written_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GRAPHPAE_CACHE", str(tmp_path / "file"))
    adjacency = matrix(nx.barabasi_albert_graph(DENSE_NODES + 1, 2, seed=0))
    assert cache.cached_positions(adjacency, PositionConfig(count=4)).distances.any()


@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(900, 3, seed=0), nx.grid_2d_graph(25, 36)])
def test_a_rough_solve_keeps_to_its_residual(graph):
    adjacency = matrix(graph)
    exact, rough = (compute_positions(adjacency, PositionConfig(count=8, rough_above=n)) for n in (900, 899))
    walk = normalised(adjacency)
    residuals = [
        np.linalg.norm(walk @ own.vectors - own.vectors * (1 - own.eigenvalues), axis=0).max()
        for own in (exact, rough)
    ]
    assert residuals[0] < 1e-6 < residuals[1] < 1e-3
    np.testing.assert_allclose(rough.eigenvalues, exact.eigenvalues, atol=1e-4)
