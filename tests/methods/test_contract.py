"""What every registered method must do, at each of its levels."""

import random

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import graphpae
from graphpae import GraphEmbedder, MoleculeEmbedder, NodeEmbedder
from graphpae.config.resolve import preset_names
from graphpae.errors import SettingError
from graphpae.methods.base import known_methods
from graphpae.training.loop import Trainer

METHODS = {name: method for name, method in known_methods().items() if not method.needs_labels}
NODE_METHODS, GRAPH_METHODS = (
    [name for name, method in METHODS.items() if level in method.levels] for level in ("node", "graph")
)
CASES = [(name, NodeEmbedder) for name in NODE_METHODS] + [(name, MoleculeEmbedder) for name in GRAPH_METHODS]
SMALL = {"encoder.width": 16, "encoder.hidden": 0, "positions.count": 8, "train.precision": "float32"}


def small(estimator, name, epochs=2, seed=0, **settings):
    embedder = estimator(method=name, epochs=epochs, seed=seed, settings=SMALL | {"readout.blend": False})
    return embedder.set_params(**settings)


@pytest.fixture
def data_for(planted, molecules):
    return {NodeEmbedder: planted[:2], MoleculeEmbedder: molecules}.get


@pytest.mark.parametrize(("name", "method"), known_methods().items())
def test_it_has_a_title_a_reference_and_presets(name, method):
    assert method.title and method.reference
    kinds = {"node": ["nodes"], "graph": ["molecules", "graphs"]}
    expected = {f"methods/{name}/{kind}" for level in method.levels for kind in kinds[level]}
    assert name == "graphpae" or expected <= set(preset_names())


@pytest.mark.parametrize(("name", "estimator"), CASES)
def test_the_loss_falls_and_the_saved_model_gives_the_same_vectors(name, estimator, data_for, tmp_path):
    embedder = small(estimator, name, 40, train__lr=0.01)
    vectors = embedder.fit_transform(data_for(estimator))
    total = np.sum(list(embedder.history_.values()), axis=0)
    assert total[-5:].mean() < total[:5].mean() - 0.03 * abs(total[:5].mean())
    assert np.isfinite(vectors).all() and vectors.shape[1] == len(embedder.get_feature_names_out())
    embedder.save(tmp_path)
    np.testing.assert_array_equal(graphpae.load(tmp_path).transform(data_for(estimator)), vectors)


@pytest.mark.parametrize(("name", "estimator"), CASES)
def test_the_seed_alone_decides_the_vectors(name, estimator, data_for):
    first, again, other = (
        small(estimator, name, seed=seed, train__precision="bfloat16").fit_transform(data_for(estimator))
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(("name", "estimator"), CASES)
def test_an_interrupted_run_resumes_exactly(name, estimator, data_for, monkeypatch):
    embedder, gradients, steps = small(estimator, name, 6), Trainer.gradients, []
    expected = embedder.fit_transform(data_for(estimator))

    def interrupted(*arguments):
        steps.append(1)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return gradients(*arguments)

    monkeypatch.setenv("GRAPHPAE_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr("graphpae.training.checkpoint._LARGEST_OVERHEAD", np.inf)
    monkeypatch.setattr(Trainer, "gradients", interrupted)
    with pytest.raises(KeyboardInterrupt):
        embedder.fit(data_for(estimator))
    np.testing.assert_array_equal(embedder.fit_transform(data_for(estimator)), expected)
    assert len(steps) == 7


@pytest.mark.parametrize(("name", "estimator"), CASES)
@pytest.mark.parametrize("kind", ["attention", "gated", "gcn", "gat", "gin"])
def test_it_trains_any_encoder_or_refuses_it(name, estimator, kind, data_for):
    embedder = small(estimator, name, 1, encoder__kind=kind)
    if kind in METHODS[name].encoders:
        assert np.isfinite(embedder.fit_transform(data_for(estimator))).all()
    else:
        with pytest.raises(SettingError, match=r"encoder\.kind"):
            embedder.fit(data_for(estimator))


@pytest.mark.parametrize("name", NODE_METHODS)
def test_degenerate_graphs_get_finite_vectors(name):
    for graph in (
        nx.empty_graph(1),
        nx.empty_graph(3),
        nx.path_graph(2),
        nx.union(nx.star_graph(4), nx.empty_graph([9])),
    ):
        vectors = small(NodeEmbedder, name).fit_transform(graph)
        assert len(vectors) == len(graph) and np.isfinite(vectors).all()


@pytest.mark.parametrize("name", NODE_METHODS)
def test_it_trains_on_sampled_subgraphs_of_a_weighted_graph_with_sparse_features(name):
    adjacency = sparse.random_array((80, 80), density=0.04, rng=0, format="csr")
    features = sparse.random_array((80, 300), density=0.01, rng=1, format="csr")
    embedder = small(NodeEmbedder, name, train__fanout="3,2", train__batch_size=40)
    assert np.isfinite(embedder.fit_transform(adjacency, nodes=features)).all()


@pytest.mark.parametrize("name", NODE_METHODS)
def test_a_nodes_vector_does_not_depend_on_the_order_of_the_table(name, planted):
    edges, nodes, _ = planted
    embedder = small(NodeEmbedder, name)
    vectors = embedder.fit_transform(edges, nodes=nodes)
    np.testing.assert_allclose(embedder.transform(edges, nodes[::-1])[::-1], vectors, atol=1e-3)


@pytest.mark.parametrize("name", GRAPH_METHODS)
def test_batches_of_one_tiny_graph_work(name):
    graphs = [nx.empty_graph(1), nx.empty_graph(2), nx.path_graph(2), nx.cycle_graph(12)]
    assert np.isfinite(small(GraphEmbedder, name, train__batch_size=1).fit_transform(graphs)).all()
    assert np.isfinite(small(MoleculeEmbedder, name).fit_transform(["C"])).all()


@pytest.mark.parametrize("name", GRAPH_METHODS)
def test_a_molecules_vector_depends_on_neither_spelling_nor_other_rows(name, molecules, spell):
    embedder = small(MoleculeEmbedder, name)
    vectors, rng = embedder.fit_transform(molecules), random.Random(0)
    close = {"rtol": 0, "atol": 1e-4 * np.abs(vectors).max()}
    np.testing.assert_allclose(
        embedder.transform([spell(smiles, rng) for smiles in molecules]), vectors, **close
    )
    np.testing.assert_allclose(embedder.transform(molecules[3:4]), vectors[3:4], **close)
