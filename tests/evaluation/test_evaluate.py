import json
from typing import ClassVar

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphpae import InputError, NodeEmbedder, evaluate
from graphpae.evaluation.baselines import node_baselines
from graphpae.evaluation.columns import with_labels
from graphpae.evaluation.prepare import prepare
from graphpae.evaluation.results import Row, verdict
from graphpae.evaluation.subject import as_subject

COUNT = 150
SMALL = {"encoder.width": 16, "positions.count": 4}


class Watched(NodeEmbedder):
    inputs: ClassVar[list] = []

    def fit_transform(self, graph):
        self.inputs.append(graph)
        return super().fit_transform(graph)


@pytest.fixture
def watched():
    Watched.inputs.clear()
    return Watched(epochs=1, settings=SMALL)


@pytest.fixture(scope="module")
def graph():
    """Edges follow `team`; `coin` and `size` follow nothing."""
    rng = np.random.default_rng(0)
    team, ids = np.arange(COUNT) % 3, np.array([f"n{n}" for n in range(COUNT)])
    first, second = rng.integers(COUNT, size=(2, 3000))
    kept = team[first] == team[second]
    nodes = pd.DataFrame(
        {"id": ids, "team": team, "coin": rng.integers(2, size=COUNT), "size": rng.random(COUNT)}
    )
    return pd.DataFrame({"source": ids[first[kept]], "target": ids[second[kept]]}), nodes


def means(evaluation, metric=None):
    return {row.name: row.mean for row in evaluation.rows if metric in (None, row.metric)}


def test_labels_their_copies_and_the_split_never_reach_any_features(graph, watched):
    edges, nodes = graph
    nodes = nodes.assign(**{"Coin.1": nodes.coin, "part": ["train", "test"] * 75, "spare": nodes.coin})
    result = evaluate(edges, ["COIN", "team"], nodes=nodes, embedder=watched, split="part", ignore="spare")
    assert [list(one.attributes.columns) for one in watched.inputs] == [["size"], ["size"]]
    assert max(means(result, "roc_auc").values()) < 0.7
    by_team = means(result, "accuracy")
    assert by_team["raw features"] < 0.5 < 0.95 < by_team["adjacency code"]
    assert [rows[0].name for rows in result.tables] == ["embedding", "embedding"]
    assert "untrained encoder" in by_team


def test_each_seed_trains_anew_and_is_scored_on_every_split(graph, watched):
    options = {"embedder": watched, "seeds": 2, "repeats": 3, "baselines": False}
    (row,) = evaluate(graph, "size", **options).rows
    assert len(row.scores) == 6 and row.scores[:3] != row.scores[3:]
    assert row.std == pytest.approx(np.std(row.scores, ddof=1))
    assert evaluate(graph, "size", **options).rows == [row]
    assert not hasattr(watched, "model_")


def test_a_model_that_saw_the_label_is_refused(graph):
    model = NodeEmbedder(epochs=0, settings=SMALL, ignore="team").fit(graph)
    with pytest.raises(InputError, match="uses the column 'coin'"):
        evaluate(graph, "coin", model=model)
    result = evaluate(graph, "team", model=model, baselines=False)
    np.testing.assert_array_equal(result.vectors, model.transform(graph))
    assert "seen the hidden edges" in evaluate(graph, model=model, task="links", baselines=False).notes[0]


def test_vectors_and_labels_are_joined_by_id_and_absent_ones_are_counted(graph):
    shuffled = graph[1].set_index("id").sample(frac=1, random_state=0)
    vectors = pd.get_dummies(shuffled.team).iloc[10:]
    result = evaluate(graph, shuffled.team.iloc[::-1], embeddings=vectors, baselines=False)
    assert result.rows[0].mean == 1
    assert sum(sizes[0] for sizes in result.protocol["sizes"].values()) == COUNT - 10
    assert "10 of 150 labelled nodes have no complete vector" in " ".join(result.notes)


def test_molecules_vectors_are_joined_under_another_spelling():
    lengths = np.arange(2, 32)
    vectors = pd.DataFrame({"n": lengths}, index=["O" + "C" * n for n in lengths]).iloc[::-1]
    result = evaluate(["C" * n + "O" for n in lengths], lengths / 10, embeddings=vectors, baselines=False)
    assert result.rows[0].metric == "rmse" and result.rows[0].mean < 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embeddings": pd.DataFrame({"x": [1, 2]}, index=["a", "b"])}, "No id"),
        ({"embeddings": pd.DataFrame({"x": [1, 2]}, index=["n1", "n1"])}, "more than one vector for n1"),
        ({"embeddings": np.ones((3, 2))}, "3 vectors for 150 nodes"),
        ({"embeddings": np.ones((COUNT, 2)), "task": "links"}, "cannot be hidden"),
        ({"ignore": "sise"}, "Did you mean 'size'"),
        ({"metric": "rmse"}, "rmse cannot score 'team'"),
        ({"task": "link"}, "Did you mean 'links'"),
        ({"seeds": 0}, "from 1 up"),
    ],
)
def test_what_cannot_work_is_refused(graph, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(graph, "team", **options)


def test_hidden_edges_of_a_random_graph_cannot_be_predicted(watched):
    random = nx.gnm_random_graph(200, 3000, seed=0)
    result = evaluate(random, embedder=watched, task="links", repeats=2)
    assert [(one.adjacency + one.adjacency.T).nnz // 2 for one in watched.inputs] == [2550, 2550]
    assert all(0.4 < mean < 0.6 for mean in means(result).values())


def test_hidden_edges_within_teams_can_be_predicted(graph, watched):
    found = means(evaluate(graph, embedder=watched, task="links", repeats=2))
    assert found["adjacency code"] > 0.75 and found["common neighbours + degrees"] > 0.75


def test_clusters_are_scored_against_the_classes(graph):
    options = {"task": "clusters", "baselines": False, "repeats": 2}
    exact = evaluate(graph, "team", embeddings=np.eye(3)[graph[1].team], **options)
    assert [(row.metric, row.mean) for row in exact.rows] == [("nmi", 1), ("ari", 1)]
    noise = evaluate(graph, "team", embeddings=np.random.default_rng(0).normal(size=(COUNT, 8)), **options)
    assert all(abs(row.mean) < 0.05 for row in noise.rows)
    json.dumps(noise.as_dict(), allow_nan=False)


def test_directed_baselines_follow_the_edges_one_way():
    network = as_subject(np.array([[0, 1], [0, 2], [1, 2]]), np.array([[1.0], [0.5], [0.0]])).data
    found = dict(node_baselines(network, directed=True))
    a, b, c = found["raw features"][:, 0]
    np.testing.assert_allclose(found["features of out-neighbours"][:, 0], [(b + c) / 2, c, 0], atol=1e-6)
    np.testing.assert_allclose(found["features of in-neighbours"][:, 0], [0, a, (a + b) / 2], atol=1e-6)
    assert len(dict(node_baselines(network, directed=False))) == 4


def test_a_collections_label_is_lifted_from_its_nodes_and_hidden():
    graphs = [nx.cycle_graph(n) if n % 2 else nx.path_graph(n) for n in range(4, 24)]
    for one in graphs:
        nx.set_node_attributes(one, "ring" if len(one) % 2 else "chain", "shape")
    problem = prepare(with_labels(as_subject(graphs), "shape"))
    assert list(problem.targets["roc_auc"][0].values) == [0, 1] * 10
    assert "shape" not in problem.data.network.attributes
    graphs[3].nodes[0]["shape"] = "chain"
    with pytest.raises(InputError, match="graph '3': 'shape' has several values"):
        with_labels(as_subject(graphs), "shape")


@pytest.mark.parametrize(
    ("metric", "ours", "start"),
    [
        ("accuracy", 0.6, "A baseline wins (high)"),
        ("accuracy", 0.9, "The embedding beats every baseline"),
        ("accuracy", 0.8, "The embedding ties"),
        ("rmse", 0.6, "A baseline wins (low)"),
        ("rmse", 0.1, "The embedding beats every baseline"),
    ],
)
def test_the_verdict_says_who_wins(metric, ours, start):
    scores = {"embedding": ours, "low": 0.5, "high": 0.8}
    assert verdict([Row(name, metric, "y", (score,)) for name, score in scores.items()]).startswith(start)


def test_chameleons_adjacency_code_reaches_its_known_accuracy(data):
    problem = prepare(as_subject("chameleon"), repeats=5)
    code = next(vectors for name, vectors in node_baselines(problem.data) if name == "adjacency code")
    assert problem.score(code)[0].mean == pytest.approx(0.718, abs=0.015)


def test_an_index_that_may_be_ids_or_row_numbers_is_refused():
    path = nx.path_graph([2, 0, 1, 3])
    labels = pd.Series([0.5, 1.5, 2.5, 3.5])
    with pytest.raises(InputError, match="ids or row numbers"):
        with_labels(as_subject(path), labels)
    by_id = with_labels(as_subject(path), labels.rename_axis("id"))
    assert list(by_id.table.frame["label"]) == [2.5, 0.5, 1.5, 3.5]
    filtered = with_labels(as_subject(path), labels.set_axis([0, 2, 5, 9]))
    assert list(filtered.table.frame["label"]) == list(labels)


@pytest.mark.parametrize("words", [("active", "inactive"), ("fraud", "legit"), ("yes", "no"), ("z", "a")])
def test_average_precision_is_that_of_the_class_that_is_sought(planted, words):
    edges, nodes, classes = planted
    options = {"nodes": nodes, "embeddings": nodes[["a", "b"]].to_numpy(), "metric": "ap", "baselines": False}
    options["split"] = tuple(np.array_split(np.arange(len(classes)), 3))
    expected = evaluate(edges, (classes == 0).astype(int), **options).rows[0].mean
    assert evaluate(edges, np.where(classes == 0, *words), **options).rows[0].mean == pytest.approx(expected)
