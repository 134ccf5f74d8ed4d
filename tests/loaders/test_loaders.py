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
from graphpae.kernels.cpu.sampling import sample_links

CPU = torch.device("cpu")


@given(st.integers(0, 99), st.lists(st.integers(1, 6), min_size=1, max_size=3), st.integers(1, 8))
def test_sampling_follows_distinct_links_of_each_node_that_it_expands(seed, fanout, seed_count):
    adjacency = nx.to_scipy_sparse_array(nx.gnm_random_graph(30, seed, seed=seed), dtype=np.float32)
    rng, degrees = np.random.default_rng(seed), np.diff(adjacency.indptr)
    seeds = rng.choice(30, seed_count, replace=False)
    nodes, ends, entries = sample_links(adjacency, seeds, tuple(fanout), rng)
    assert len(set(entries)) == len(entries) and len(set(nodes)) == len(nodes)
    np.testing.assert_array_equal(nodes[ends], np.array(adjacency.nonzero())[:, entries])
    sources, targets = nodes[ends]
    met, frontier = set(seeds), set(seeds)
    for count in fanout:
        assert all(np.sum(sources == node) == min(count, degrees[node]) for node in frontier)
        frontier = set(targets[np.isin(sources, list(frontier))]) - met
        met |= frontier
    assert set(nodes) == met and not frontier & set(sources)


def test_each_neighbour_of_a_hub_is_as_likely_to_be_sampled():
    star, rng = nx.to_scipy_sparse_array(nx.star_graph(7), dtype=np.float32), np.random.default_rng(0)
    entries = [sample_links(star, np.array([0]), (3,), rng)[2] for _ in range(3500)]
    np.testing.assert_allclose(np.bincount(np.concatenate(entries)), 1500, rtol=0.08)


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
