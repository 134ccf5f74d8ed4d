import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from torch_geometric.data import Data

from graphpae import InputError, NodeEmbedder, evaluate

recipes = pytest.mark.parametrize("preset", [None, "paper/chameleon"])


def quick(preset=None, **parameters):
    return NodeEmbedder(preset, **{"epochs": 5, "settings": {"encoder.width": 32}} | parameters)


def accuracy(vectors, classes):
    return cross_val_score(RidgeClassifier(), vectors, classes).mean()


def test_the_default_finds_classes_that_the_features_only_hint_at(planted):
    edges, nodes, classes = planted
    assert accuracy(nodes[list("abcdef")], classes) < 0.65
    assert accuracy(NodeEmbedder(epochs=30).fit_transform(edges, nodes=nodes), classes) > 0.95
    assert accuracy(NodeEmbedder(epochs=30).fit_transform(edges, nodes=nodes[["id"]]), classes) > 0.95


def test_a_few_useless_columns_do_not_hide_the_communities(examples):
    rows = evaluate(examples / "edges.csv", "churned", nodes=examples / "nodes.csv").rows
    assert rows[0].validation > max(row.validation for row in rows[1:]) - 0.03


@recipes
def test_the_seed_alone_decides_and_the_callers_random_state_is_kept(preset, planted):
    state = torch.get_rng_state()
    first, again, other = (quick(preset, seed=seed).fit_transform(planted[:2]) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


@recipes
def test_every_form_of_a_graph_gives_the_same_vectors(preset):
    graph, features = (
        nx.barabasi_albert_graph(30, 2, seed=0),
        np.random.default_rng(0).random((30, 4), np.float32),
    )
    adjacency = nx.to_scipy_sparse_array(graph)
    wanted = quick(preset).fit_transform(adjacency, nodes=features)
    pyg = Data(
        x=torch.tensor(features), edge_index=torch.tensor(np.array(adjacency.nonzero())), y=torch.arange(30)
    )
    for given in (pyg, (graph, features), (adjacency.toarray(), features), (np.array(graph.edges), features)):
        np.testing.assert_allclose(quick(preset).fit_transform(given), wanted, atol=1e-5)


def test_labels_never_reach_the_vectors(planted):
    edges, nodes, classes = planted
    wanted = quick().fit_transform(edges, nodes=nodes)
    labelled = nodes.assign(Class=classes, group=classes, hint=classes)
    assert np.array_equal(
        quick(label="group", ignore=["hint"]).fit_transform(edges, classes, nodes=labelled), wanted
    )


def test_scikit_learns_conventions(planted):
    embedder = clone(quick(seed=3)).set_params(train__lr=0.02)
    assert embedder.get_params()["settings"] == {"encoder.width": 32, "train.lr": 0.02}
    with pytest.raises(NotFittedError):
        embedder.transform(planted[:2])
    vectors = embedder.fit_transform(planted[:2])
    frame = embedder.transform_frame(*planted[:2])
    assert list(frame.index) == list(planted[1].id) == list(embedder.ids_)
    np.testing.assert_allclose(frame, vectors, atol=1e-6)
    with pytest.raises(InputError, match="nodes="):
        embedder.fit(*planted[:2])


@recipes
def test_a_grown_graph_is_embedded_in_the_same_space(preset, planted):
    edges, nodes, classes = planted
    old = nodes[:180]
    embedder = quick(preset)
    before = embedder.fit_transform(edges[edges.source.isin(old.id) & edges.target.isin(old.id)], nodes=old)
    after = embedder.transform(edges.iloc[::-1], nodes.iloc[::-1])[::-1]
    probe = RidgeClassifier(alpha=0.1).fit(before, classes[:180])
    assert probe.score(after[180:], classes[180:]) > 0.85


def test_another_graph_with_the_same_numbering_is_not_taken_for_the_fitted_one(caplog):
    one, other = (nx.gnm_random_graph(200, 800, seed=seed) for seed in (0, 1))
    embedder = quick().fit(one)
    embedder.transform(one)
    assert "count as new" not in caplog.text
    renamed = embedder.transform(nx.relabel_nodes(other, lambda node: f"x{node}"))
    np.testing.assert_allclose(embedder.transform(other), renamed, atol=1e-5)
    assert "count as new" in caplog.text


def test_direction_counts_only_where_it_is_real():
    rng, senders = np.random.default_rng(0), np.arange(200) % 2
    pairs = rng.integers(200, size=(1500, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    backward = (senders[pairs[:, 0]] < senders[pairs[:, 1]]) & (rng.random(len(pairs)) < 0.9)
    directed = np.where(backward[:, None], pairs[:, ::-1], pairs)
    assert accuracy(quick().fit_transform(directed), senders) > 0.9
    undirected = quick(directed=False).fit_transform(directed)
    assert accuracy(undirected, senders) < 0.65
    for listed in (np.sort(pairs, axis=1), pairs[::-1]):
        assert np.array_equal(quick().fit_transform(listed), undirected)


@pytest.mark.parametrize("preset", [None, "paper/squirrel", "paper/penn94"])
@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("links", [[], [(0, 1)], [(0, 1), (1, 2)]])
def test_degenerate_graphs_get_finite_vectors(preset, layers, links):
    graph = nx.empty_graph(2 * len(links) + 1)  # the last nodes are isolated
    graph.add_edges_from(links)
    nodes = pd.DataFrame({"id": graph.nodes, "size": [1.0, np.nan, 3, 4, np.nan][: len(graph)]})
    embedder = quick(preset, settings={"encoder.width": 16, "encoder.layers": layers})
    vectors = embedder.fit_transform(graph, nodes=nodes)
    assert len(vectors) == len(graph) and np.isfinite(vectors).all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@recipes
def test_a_gpu_trains_and_agrees_with_the_cpu(preset, planted):
    embedder = quick(preset, device="cuda")
    vectors = embedder.fit_transform(planted[:2])
    np.testing.assert_allclose(embedder.set_params(device="cpu").transform(planted[:2]), vectors, atol=1e-3)


def test_on_cora_training_lifts_the_default_above_the_untrained_one(data):
    trained, untrained = (
        evaluate("cora", embedder=NodeEmbedder(epochs=epochs), baselines=False).rows[0].validation
        for epochs in (None, 0)
    )
    assert trained > 0.78 and trained > untrained + 0.015
