import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graphpae.errors import InputError
from graphpae.graph.convert import as_network
from graphpae.graph.edges import adjacency_from_edges, symmetrise

EDGES = np.array([[2, 0], [0, 1], [1, 3], [3, 2], [0, 3]])
ADJACENCY = np.zeros((4, 4))
ADJACENCY[tuple(EDGES.T)] = 1
FEATURES = np.arange(8.0).reshape(4, 2)


@given(st.lists(st.tuples(*[st.sampled_from(["0", "7", "07", "12", "a", " a", "-0", "+7"])] * 2), min_size=1))
def test_nodes_come_in_order_of_appearance_with_each_edge_once(rows):
    network = as_network(pd.DataFrame(rows, columns=["source", "target"]))
    rows = [(a.strip(), b.strip()) for a, b in rows]
    assert network.ids.tolist() == list(dict.fromkeys(node for row in rows for node in row))
    found = {(network.ids[a], network.ids[b]) for a, b in zip(*network.adjacency.nonzero(), strict=True)}
    assert found == {(a, b) for a, b in rows if a != b}
    assert network.adjacency.has_canonical_format
    assert network.adjacency.dtype == np.float32
    assert set(symmetrise(network.adjacency).data) <= {1}


def test_a_weighted_edge_listed_once_or_both_ways_is_the_same():
    once = adjacency_from_edges(np.array([0]), np.array([1]), 2, np.array([2.5]))
    twice = adjacency_from_edges(np.array([0, 1]), np.array([1, 0]), 2, np.array([2.5, 2.5]))
    assert symmetrise(once).toarray().tolist() == symmetrise(twice).toarray().tolist() == [[0, 2.5], [2.5, 0]]


@pytest.mark.parametrize(
    "graph",
    [
        EDGES,
        EDGES.T,
        EDGES.tolist(),
        tuple(EDGES.T),
        ADJACENCY,
        sparse.coo_matrix(ADJACENCY),
        pd.DataFrame(EDGES),
        pd.DataFrame(EDGES.astype(float), columns=["from", "to"]),
        pd.DataFrame(ADJACENCY),
        nx.from_numpy_array(ADJACENCY, create_using=nx.DiGraph),
        as_network(ADJACENCY),
    ],
)
def test_every_form_of_a_graph_lines_up_with_its_feature_rows(graph):
    network = as_network((graph, FEATURES))
    assert network.ids.tolist() == list("0123")
    np.testing.assert_array_equal(network.adjacency.toarray(), ADJACENCY)
    np.testing.assert_array_equal(network.attributes, FEATURES)


@pytest.mark.parametrize("layout", ["column", "index", "nameless index", "filtered"])
def test_ids_may_be_a_column_or_the_index(layout):
    nodes = pd.DataFrame({"id": [3, 2, 1, 0], "size": [1.5, 2.5, 3.5, 4.5]})
    nodes = {
        "column": nodes,
        "index": nodes.set_index("id"),
        "nameless index": nodes.set_index("id").rename_axis(None),
        "filtered": nodes.set_axis([0, 2, 5, 9]),
    }[layout]
    before = nodes.copy()
    network = as_network(pd.DataFrame(EDGES), nodes)
    assert network.ids.tolist() == list("3210")
    assert list(network.attributes) == ["size"]
    np.testing.assert_array_equal(network.adjacency.toarray(), ADJACENCY[::-1, ::-1])
    pd.testing.assert_frame_equal(nodes, before)


def test_names_label_the_rows_of_an_adjacency_matrix():
    network = as_network(ADJACENCY, pd.DataFrame({"size": [1, 2, 3, 4]}, index=list("dcba")))
    assert network.ids.tolist() == list("dcba")
    np.testing.assert_array_equal(network.adjacency.toarray(), ADJACENCY)


def test_networkx_attributes_become_columns():
    graph = nx.MultiGraph([("a", (1, 2), {"weight": 2}), ("a", (1, 2))])
    graph.add_node("a", x=[0.5, 1.5], id="other")
    network = as_network(graph)
    assert network.ids.tolist() == ["a", "(1, 2)"]
    assert network.directed is False
    assert network.adjacency.sum() == 3
    assert network.attributes.iloc[0].to_dict() == {"x": [0.5, 1.5], "id": "other"}
    assert as_network(graph, weight="none").adjacency.sum() == 1


def test_pyg_labels_and_masks_are_not_features():
    import torch
    from torch_geometric.data import Data

    x = torch.tensor(FEATURES, requires_grad=True)
    data = Data(x, torch.tensor(EDGES.T), y=torch.arange(4), train_mask=torch.ones(4, dtype=torch.bool))
    network = as_network(data)
    np.testing.assert_array_equal(network.attributes, FEATURES)
    np.testing.assert_array_equal(network.adjacency.toarray(), ADJACENCY)


@pytest.mark.parametrize(
    ("graph", "nodes", "message"),
    [
        (np.zeros((5, 4)), None, "shape"),
        (-ADJACENCY, None, "not negative"),
        (ADJACENCY, FEATURES[:3], "3 rows"),
        (nx.Graph([(1, "1")]), None, "spelled alike"),
        (pd.DataFrame({"source": [1, 2], "target": [2, None]}), None, "row 2"),
        ({"a": "b"}, None, "from a dict"),
    ],
)
def test_unusable_graphs_are_refused(graph, nodes, message):
    with pytest.raises(InputError, match=message):
        as_network(graph, nodes)
