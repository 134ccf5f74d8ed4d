import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data

from graphpae.errors import InputError
from graphpae.graph.collect import as_collection


def pair(**attributes):
    return Data(edge_index=torch.tensor([[0], [1]]), num_nodes=2, **attributes)


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1), min_size=1, max_size=4)
)
def test_each_stored_edge_has_its_own_attributes_and_stays_in_its_graph(edge_lists):
    graphs = [nx.Graph([(a, b, {"span": abs(a - b)}) for a, b in edges]) for edges in edge_lists]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: {"at": node, "y": 1} for node in graph})
    collection = as_collection(graphs)
    expected = nx.to_numpy_array(nx.disjoint_union_all(graphs))
    np.fill_diagonal(expected, 0)
    np.testing.assert_array_equal(collection.network.adjacency.toarray(), expected)
    assert np.diff(collection.offsets).tolist() == list(map(len, graphs))
    assert list(collection.network.attributes.columns) == ["at"]
    sources, targets = collection.network.attributes["at"].to_numpy()[np.array(expected.nonzero())]
    assert collection.edge_attributes["span"].tolist() == abs(sources - targets).tolist()


def test_pyg_graphs_keep_x_and_edge_attributes_but_not_y():
    first = pair(
        x=torch.tensor([1.0, 2.0], requires_grad=True), edge_attr=torch.tensor([[5, 6]]), y=torch.ones(1)
    )
    collection = as_collection({"pair": first, "lone": Data(x=torch.tensor([[3.0]]))})
    assert (collection.ids.tolist(), collection.offsets.tolist()) == (["pair", "lone"], [0, 2, 3])
    assert collection.network.attributes.tolist() == [[1], [2], [3]]
    assert collection.edge_attributes.tolist() == [[5, 6], [5, 6]]
    assert as_collection(collection) is collection


def test_a_batch_of_graphs_without_features_has_none():
    collection = as_collection(Batch.from_data_list([pair(), pair()]))
    assert collection.network.adjacency.indices.tolist() == [1, 0, 3, 2]
    assert collection.network.attributes is collection.edge_attributes is None


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ([], "empty"),
        (nx.path_graph(3), "Put it in a list"),
        (pair(), "Put it in a list"),
        (["CCO"], "Graph 0 is a str"),
        ([pair(), nx.path_graph(2)], "Graph 1 is a Graph"),
        ([nx.path_graph(2), nx.Graph()], "Graph 1 has no nodes"),
        ([pair(x=torch.ones(2, 3)), pair()], "Graph 1: x has 0 columns, but 3"),
        ([pair(edge_attr=torch.ones(4))], "edge_attr has 4 rows"),
        ([Data(edge_index=torch.tensor([[0], [2]]), num_nodes=2)], "within the 2 nodes"),
    ],
)
def test_what_is_no_list_of_graphs_is_refused(graphs, message):
    with pytest.raises(InputError, match=message):
        as_collection(graphs)
