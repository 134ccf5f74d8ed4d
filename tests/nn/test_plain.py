"""The plain encoders against PyG's layers, and the corruptions that feed them."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch.testing import assert_close

from graphpae.config.settings import EncoderConfig
from graphpae.errors import SettingError
from graphpae.graph.graph import Graph
from graphpae.kernels.edges import as_tensor
from graphpae.loaders.whole import whole_batch
from graphpae.methods.build import ENCODERS
from graphpae.nn import corruptions
from graphpae.nn.augmentations import Augmentation, augment
from graphpae.nn.encoder import Shape
from graphpae.nn.layers import Nonlinearity
from graphpae.nn.step import Step
from graphpae.spectral.positions import Positions

RANDOM = nx.gnm_random_graph(30, 50, seed=0)


def batch_of(graphs, self_loops=False):
    """Each node's one feature column is its own."""
    adjacency = nx.to_scipy_sparse_array(nx.disjoint_union_all(graphs), dtype=np.float32)
    graph = Graph(adjacency, np.eye(adjacency.shape[0], dtype=np.float32), np.cumsum([0, *map(len, graphs)]))
    return whole_batch(graph, Positions.none(adjacency), self_loops, torch.device("cpu"))


def setup(kind, edge_features=0, **settings):
    torch.manual_seed(0)
    encoder = ENCODERS[kind](EncoderConfig(kind, **{"width": 8} | settings), Shape(30, edge_features, 0, 30))
    batch = batch_of([RANDOM], encoder.self_loops)
    return encoder, replace(batch, features=torch.randn(30, 30).relu())


def peer_layer(kind, layer):
    from torch_geometric import nn

    if kind == "gin":
        return nn.GINConv(lambda x: (x @ layer.weight + layer.bias).relu() @ layer.second)
    inputs, outputs = layer.weight.shape
    peer = (
        nn.GCNConv(inputs, outputs)
        if kind == "gcn"
        else nn.GATConv(inputs, outputs // layer.heads, layer.heads)
    )
    peer.lin.weight.data = layer.weight.data.T
    if kind == "gat":
        peer.att_src.data, peer.att_dst.data = layer.attention.data[None].chunk(2, dim=1)
    return peer


@pytest.mark.parametrize(("kind", "heads"), [("gcn", 1), ("gat", 1), ("gat", 4), ("gin", 1)])
@pytest.mark.parametrize("hidden", [4, 16])  # either side of the width, so that both orders of work are taken
def test_each_layer_agrees_with_pyg_on_one_way_edges(kind, heads, hidden):
    encoder, batch = setup(kind, heads=heads, hidden=hidden)
    batch = corruptions.without_edges(batch, corruptions.choose_edges(batch, 0.3, None))
    states, edges = batch.features.requires_grad_(), torch.stack([batch.edges.sources, batch.edges.targets])
    for layer, ours in zip(encoder.layers, encoder(batch, Step()), strict=True):
        states = peer_layer(kind, layer)(states, edges).relu()
        assert_close(ours, states)
    assert_close(
        *(torch.autograd.grad(x.square().sum(), batch.features) for x in (ours, states)), atol=1e-4, rtol=1e-4
    )


def test_gcn_takes_edge_weights_as_pyg_does():
    encoder, batch = setup("gcn", layers=1)
    edges, weights = torch.stack([batch.edges.sources, batch.edges.targets]), torch.rand(len(batch.edges))
    expected = peer_layer("gcn", encoder.layers[0])(batch.features, edges, weights).relu()
    assert_close(encoder(replace(batch, edge_weights=weights), Step())[0], expected)


@pytest.mark.parametrize("kind", ["gcn", "gat", "gin"])
def test_an_edge_of_weight_zero_is_no_edge(kind):
    encoder, batch = setup(kind)
    removed = corruptions.choose_edges(batch, 0.5, None)
    weighted = replace(batch, edge_weights=(~removed).float())
    assert_close(encoder(weighted, Step()), encoder(corruptions.without_edges(batch, removed), Step()))


def test_gin_adds_each_edges_features_to_its_message():
    encoder, batch = setup("gin", edge_features=3, layers=1, activate_last=False)
    batch, layer = replace(batch, edge_features=torch.randn(len(batch.edges), 3)), encoder.layers[0]
    nodes = batch.features @ layer.weight
    sums = nodes.index_add(
        0, batch.edges.targets, nodes[batch.edges.sources] + batch.edge_features @ layer.of_edges
    )
    assert_close(encoder(batch, Step())[0], sums.relu() @ layer.second)


@pytest.mark.parametrize("kind", ["gcn", "gat", "gin"])
@pytest.mark.parametrize("norm", [False, True])
def test_masks_sparse_features_and_chosen_rows_give_what_edited_features_give(kind, norm):
    encoder, batch = setup(kind, norm=norm)
    encoder.token.data.normal_()
    mask, rows = corruptions.mask_nodes(batch, 0.5, 0.4, None), torch.tensor([7, 2, 29])
    shown = batch.features.clone()
    shown[mask.replaced], shown[mask.blanked] = batch.features[mask.donors], encoder.token.data
    thin = replace(batch, features=as_tensor(sparse.csr_array(batch.features.numpy())))
    expected = encoder(replace(batch, features=shown), Step())[-1][rows]
    assert_close(encoder(thin, Step(), mask, rows)[-1], expected, atol=1e-4, rtol=1e-4)


def test_heads_must_divide_the_hidden_columns():
    with pytest.raises(SettingError, match=r"encoder\.hidden"):
        EncoderConfig("gat", hidden=6)


def test_prelu_has_torchs_values_and_gradients():
    layer, states = Nonlinearity(7, "prelu"), torch.randn(5, 7, requires_grad=True)
    results = layer(states, Step()), F.prelu(states, layer.slope)
    assert_close(*results)
    assert_close(*(torch.autograd.grad(x.sin().sum(), [states, layer.slope]) for x in results))


def test_dropped_columns_are_the_same_for_dense_and_sparse_features():
    batch = replace(batch_of([RANDOM]), features=torch.ones(30, 200))
    thin = replace(batch, features=as_tensor(sparse.csr_array(batch.features.numpy())))
    dense, other = (corruptions.drop_columns(x, 0.3, torch.Generator().manual_seed(0)) for x in (batch, thin))
    assert_close(other.feature_rows(torch.arange(30)), dense.features)
    assert (dense.features == dense.features[0]).all() and 0.6 < dense.features.mean() < 0.8


@given(st.integers(0, 10_000), st.lists(st.sampled_from(Augmentation), min_size=3, max_size=3))
def test_each_graph_gets_its_own_augmentation(seed, kinds):
    graphs = [nx.random_labeled_tree(21, seed=seed), nx.empty_graph(1), nx.wheel_graph(11)]
    batch, whole = batch_of(graphs), nx.disjoint_union_all(graphs)
    changed = augment(batch, torch.tensor(kinds), 0.2, 0.5, torch.Generator().manual_seed(seed))
    noisy = (changed.features != 0).sum(1) > 1
    names = changed.features.argmax(1)
    for index, (kind, graph) in enumerate(zip(kinds, graphs, strict=True)):
        own, size = changed.graph_of_node == index, len(graph)
        sizes = {Augmentation.NODES: size - size // 5, Augmentation.SUBGRAPH: (size + 1) // 2}
        assert own.sum() == sizes.get(kind, size)
        assert noisy[own].sum() == (size // 5 if kind == Augmentation.FEATURES else 0)
        if kind != Augmentation.FEATURES:
            ends = names[
                torch.stack([changed.edges.sources, changed.edges.targets], dim=1)[own[changed.edges.targets]]
            ]
            left, part = set(map(tuple, ends.tolist())), whole.subgraph(names[own].tolist())
            full = set(part.to_directed().edges)
            assert left == full or (
                kind == Augmentation.EDGES and left < full and left == {x[::-1] for x in left}
            )
            assert kind != Augmentation.SUBGRAPH or nx.is_connected(part)
