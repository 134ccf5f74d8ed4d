"""What makes each contrastive method itself."""

import math

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from graphpae.methods.joao import onto_simplex
from graphpae.nn.corruptions import random_view, shuffle_nodes

GRAPHS = [nx.cycle_graph(12), nx.star_graph(10), nx.path_graph(15)]
SIZES = [12, 11, 15]


def test_dgi_agrees_with_pyg(build, step):
    from torch_geometric.nn import DeepGraphInfomax, GCNConv

    method, batch = build("dgi")
    convolution, edges = GCNConv(5, 8), torch.stack([batch.edges.sources, batch.edges.targets])
    convolution.lin.weight.data = method.encoder.layers[0].weight.data.T
    peer = DeepGraphInfomax(
        8,
        lambda x: F.leaky_relu(convolution(x, edges), 0.25),
        lambda states, _: states.mean(0).sigmoid(),
        lambda x: x[shuffle_nodes(batch, step().rng).donors],
    )
    peer.weight.data = method.discriminator.weight.data
    ours, theirs = method(batch, step())["contrast"], peer.loss(*peer(batch.features)) / 2
    assert_close(ours, theirs)
    (ours + theirs).backward()
    assert_close(method.encoder.layers[0].weight.grad, convolution.lin.weight.grad.T)


@torch.no_grad()
def test_dgi_stops_when_its_patience_ends_and_returns_to_the_best_weights(build):
    method, _ = build("dgi", method__patience=2)
    stops = []
    for epoch, loss in enumerate([3, 1, 2, 1.5]):
        method.discriminator.bias.fill_(epoch)
        stops.append(method.after_epoch({"contrast": loss}))
    method.after_training()
    assert stops == [False, False, False, True] and method.discriminator.bias == 1


def test_mvgrl_adds_a_gcn_on_the_exact_pagerank_matrix(build, step):
    method, batch = build("mvgrl", method__hops=80)
    linked = torch.tensor(nx.to_numpy_array(nx.karate_club_graph(), weight=None)).float() + torch.eye(34)
    smoothing = linked / (linked.sum(0) * linked.sum(1, keepdim=True)).sqrt()
    pagerank = 0.2 * torch.linalg.inv(torch.eye(34) - 0.8 * smoothing)
    weights = [encoder.layers[0].weight for encoder in (method.encoder, method.diffused)]
    near, far = (
        F.leaky_relu(m @ batch.features @ w, 0.25)
        for m, w in zip((smoothing, pagerank), weights, strict=True)
    )
    ours = method.embed(batch, step())["encoder/last"]
    assert_close(ours, near + far)
    assert_close(
        *(torch.autograd.grad(x.square().sum(), weights) for x in (ours, near + far)), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("graphs", [None, GRAPHS])
def test_mvgrl_scores_each_views_nodes_against_the_other_views_summary(graphs, build, step, monkeypatch):
    method, batch = build("mvgrl", graphs)
    calls, views = [], method._views(batch, step())
    record = lambda *arguments: calls.append(arguments) or torch.zeros(())  # noqa: E731
    if graphs:
        monkeypatch.setattr("graphpae.methods.mvgrl.local_global_loss", record)
        method(batch, step())
        assert_close(calls[0][0], method.node_head(views[0][-1], step()))
        assert_close(calls[0][1], method._graphs(views[1], batch, step(), "sum"))
        assert_close(method.embed_graphs(batch, step(), "sum"), calls[0][1] + calls[1][1])
    else:
        monkeypatch.setattr(method.discriminator, "forward", record)
        method(batch, step())
        assert_close([calls[0][0], calls[0][2], calls[1][2]], [views[0][-1], views[1][-1], views[0][-1]])


def test_bgrl_predicts_the_other_view_of_a_teacher_that_only_follows(build, step):
    method, batch = build("bgrl")
    rng = step().rng
    views = [random_view(batch, 0.4, 0.4, rng) for _ in range(2)]
    predicted = [method.predictor(method.encoder(view, step())[-1], step()) for view in views]
    targets = [method.teacher(view, step())[-1] for view in reversed(views)]
    loss = method(batch, step())["latent"]
    assert_close(
        loss, 2 - sum(F.cosine_similarity(*pair).mean() for pair in zip(predicted, targets, strict=True))
    )
    loss.backward()
    assert all(parameter.grad is None for parameter in method.teacher.parameters())
    student, before = (
        parameters_to_vector(part.parameters()).detach() for part in (method.encoder, method.teacher)
    )
    with torch.no_grad():
        method.after_step(0.5)
    assert not torch.equal(student, before)
    assert_close(parameters_to_vector(method.teacher.parameters()), 0.995 * before + 0.005 * student)


def test_cca_ssg_of_equal_views_is_minus_the_width_plus_the_columns_correlations(build, step):
    method, batch = build("cca-ssg", method__feature_drop=0, method__edge_drop=0)
    correlations = method.encoder(batch, step())[-1].T.corrcoef()
    losses = method(batch, step())
    assert_close(losses["invariance"], torch.tensor(-8.0))
    assert_close(losses["decorrelation"], 2e-3 * (correlations.square().sum() - 8))


def test_sp2gcl_encodes_the_whole_eigenspaces_of_each_component(build):
    # A ring of 6 has the eigenvalues 0, 0.5 twice and 1.5 twice. The cut runs through the last pair.
    _, batch = build("sp2gcl", [nx.disjoint_union(nx.cycle_graph(6), nx.path_graph(1))], positions__count=4)
    waves = [
        (wave(0) + 2 * wave(0.5 * multiple)) / 3 for multiple in range(1, 21) for wave in (math.sin, math.cos)
    ]
    assert_close(batch.positions, torch.tensor([waves] * 6 + [[0] * 40]).asinh())


def test_sp2gcl_contrasts_its_two_views_both_ways(build, step):
    method, batch = build("sp2gcl")
    views = method.encoder(batch, step())[-1], method.spectral(batch.positions, step())
    spatial, spectral = (F.normalize(method.projector(view, step())) for view in views)
    both = [F.cross_entropy(a @ b.T, torch.arange(34)) for a, b in ((spatial, spectral), (spectral, spatial))]
    assert_close(method(batch, step())["contrast"], sum(both) / 2)
    assert_close(method.embed(batch, step())["encoder/last"], sum(views) / 2)


def test_infograph_scores_every_node_against_every_graph(build, step):
    method, batch = build("infograph", GRAPHS)
    parts = torch.cat(method.encoder(batch, step()), dim=1).split(SIZES)
    graphs = torch.stack([part.sum(0) for part in parts])
    assert_close(method.embed_graphs(batch, step(), "sum"), graphs)
    scores = method.node_head(torch.cat(parts), step()) @ method.graph_head(graphs, step()).T
    own = F.one_hot(batch.graph_of_node).bool()
    expected = -F.logsigmoid(scores[own]).mean() - F.logsigmoid(-scores[~own]).mean()
    assert_close(method(batch, step())["contrast"], expected)


def test_graphcl_leaves_the_copy_out_of_the_denominator(build, step):
    method, batch = build("graphcl", GRAPHS, method__drop_ratio=0, method__subgraph_ratio=1)
    unit = F.normalize(method.project(batch, step()))
    shares = (unit @ unit.T / 0.2).double().exp()
    expected = -(shares.diagonal() / (shares.sum(1) - shares.diagonal())).log().mean()
    assert_close(method(batch, step())["contrast"], expected.float(), atol=1e-4, rtol=0)


def test_joao_measures_each_augmentation_and_favours_the_hardest(build, step):
    method, batch = build("joao", GRAPHS)
    for _ in range(5):
        method.after_epoch({})
        method(batch, step())
    assert method.counts.tolist() == [1] * 5 and (method.chances == 0.2).all()
    method.sums.copy_(torch.tensor([1.1, 1.5, 1, 1, 0]))
    method.after_epoch({})
    assert_close(method.chances, torch.tensor([0.2, 0.6, 0.1, 0.1, 0]))


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=6))
def test_the_projection_onto_the_simplex_is_its_nearest_point(values):
    point = torch.tensor(values, dtype=torch.float64)
    nearest = onto_simplex(point)
    assert nearest.min() >= 0 and np.isclose(nearest.sum(), 1)
    assert ((torch.eye(len(point)) - nearest) @ (point - nearest)).max() < 1e-9
