import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphpae.graph.direction import is_directed
from graphpae.graph.edges import adjacency_from_edges, symmetrise
from graphpae.io.network import read_network


@given(seed=st.integers(0, 1000), degree=st.sampled_from([1, 3, 15]), flipped=st.sampled_from([0, 0.02, 0.5]))
def test_friendships_listed_once_are_undirected(seed, degree, flipped):
    rng = np.random.default_rng(seed)
    pairs = np.sort(rng.permutation(400)[np.array(nx.barabasi_albert_graph(400, degree, seed).edges)])
    pairs = np.where(rng.random((len(pairs), 1)) < flipped, pairs[:, ::-1], pairs)
    assert not is_directed(adjacency_from_edges(*pairs.T, 400))


def test_links_to_popular_nodes_are_directed_until_mirrored():
    rng = np.random.default_rng(0)
    popularity = rng.lognormal(size=500)
    targets = rng.choice(500, 3000, p=popularity / popularity.sum())
    adjacency = adjacency_from_edges(rng.integers(500, size=3000), targets, 500)
    assert is_directed(adjacency)
    assert not is_directed(symmetrise(adjacency))


def test_a_tiny_graph_is_undirected(inputs):
    assert not is_directed(read_network(inputs / "03-repeated-edges" / "edges.csv").adjacency)


@pytest.mark.parametrize(
    ("file", "directed"),
    [
        ("chameleon/out1_graph_edges.txt", True),
        ("squirrel/out1_graph_edges.txt", True),
        ("twitch_engb/ENGB_edges.csv", False),
        ("facebook_pages/facebook_edges.csv", False),
        ("lastfm_asia/lastfm_asia_edges.csv", False),
        ("minesweeper/minesweeper.npz", False),
    ],
)
def test_public_graphs(data, file, directed):
    assert is_directed(read_network(data / file).adjacency) == directed
