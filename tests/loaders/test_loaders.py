import networkx as nx
import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graphpae.chem.graphs import featurise
from graphpae.config.resolve import resolve
from graphpae.estimators.stages import make_loader
from graphpae.graph.graph import Graph
from graphpae.loaders.sampled import sample_entries

CPU = torch.device("cpu")


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(1, 12), st.integers(0, 99))
def test_sampling_takes_distinct_entries_of_the_right_rows(degrees, count, seed):
    indptr = np.cumsum([0, *degrees])
    rows, entries = sample_entries(indptr, np.arange(len(degrees)), count, np.random.default_rng(seed))
    assert len(set(entries)) == len(entries)
    assert np.all((indptr[rows] <= entries) & (entries < indptr[rows + 1]))
    assert list(np.bincount(rows, minlength=len(degrees))) == [min(degree, count) for degree in degrees]


def test_each_neighbour_is_as_likely_to_be_sampled():
    _, entries = sample_entries(np.array([0, 7]), np.zeros(7000, int), 3, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(entries), 3000, rtol=0.06)


def test_a_sampled_batch_is_a_symmetric_part_of_the_graph_with_its_own_distances():
    adjacency = nx.to_scipy_sparse_array(nx.barabasi_albert_graph(200, 4, seed=0), dtype=np.float32)
    graph = Graph(sparse.csr_array(adjacency).sorted_indices(), np.arange(200, dtype=np.float32)[:, None])
    settings = {
        "features.scaling": "none",
        "train.fanout": "3,2",
        "train.batch_size": 10,
        "positions.count": 5,
    }
    loader = make_loader(graph, resolve("nodes", "paper/nodes", settings), CPU)
    batches = list(loader.shuffled(np.random.default_rng(0)))
    assert len(batches) == len(loader) == 20
    for batch in batches:
        edges, nodes = batch.edges, batch.features[:, 0].long().numpy()
        assert 10 < len(nodes) <= 10 + 30 + 60
        links = (edges.targets != edges.sources).numpy()
        assert adjacency[nodes[edges.targets][links], nodes[edges.sources][links]].all()
        assert torch.equal(edges.sources[edges.pairs[0]], edges.targets[edges.pairs[1]])
        apart = batch.positions[edges.targets] - batch.positions[edges.sources]
        torch.testing.assert_close(batch.distances, apart.norm(dim=1))


def test_an_epoch_holds_every_molecule_once(molecules):
    graph = featurise(molecules).graph
    loader = make_loader(graph, resolve("molecules", "paper/esol", {"train.batch_size": 4}), CPU)
    sizes = torch.cat([batch.graph_sizes for batch in loader.shuffled(np.random.default_rng(0))]).tolist()
    assert sorted(sizes) == sorted(np.diff(graph.offsets)) and sizes != list(np.diff(graph.offsets))
