"""What makes each autoencoder itself."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import sparse
from torch.testing import assert_close

from graphpae.methods import seegera
from graphpae.methods.structmae import pagerank
from graphpae.nn.corruptions import choose_edges, without_edges
from graphpae.nn.pairs import Pairs


def inputs_of(module):
    """A list that gains the arguments of each call."""
    calls = []
    module.register_forward_pre_hook(lambda _, arguments: calls.append(arguments))
    return calls


def arcs(edges, marked=slice(None)):
    return set(zip(edges.sources[marked].tolist(), edges.targets[marked].tolist(), strict=True))


def test_vgae_agrees_with_pyg(build, step):
    from torch_geometric.nn import VGAE, GCNConv

    method, batch = build("vgae")
    layers, edges = [GCNConv(5, 8), GCNConv(8, 8), GCNConv(8, 8)], torch.tensor([*arcs(batch.links[0])]).T
    for theirs, ours in zip(layers, [*method.encoder.layers, method.log_spread], strict=True):
        theirs.lin.weight.data = ours.weight.data.T
    peer = VGAE(lambda x: [layer(layers[0](x, edges).relu(), edges) for layer in layers[1:]])
    rng = torch.manual_seed(0)
    drawn = peer.encode(batch.features)
    random = Pairs.draw(batch, None, 1000, rng).ends[:, edges.shape[1] :]
    losses = method(batch, step())
    assert_close(losses["divergence"], peer.kl_loss() / 34)
    assert_close(losses["link"], peer.recon_loss(drawn, edges, random) / 2, rtol=1e-3, atol=0)


def test_graphmae_decodes_from_states_that_are_masked_again(build, step):
    method, batch = build("graphmae", method__replace_ratio=0)
    rows = method.mask(batch, step()).rows
    hidden = replace(batch, features=batch.features.index_fill(0, rows, 0))  # the token starts at zero
    states = (method.encoder(hidden, step())[-1] @ method.bridge).index_fill(0, rows, 0)
    rebuilt = method.decoder(states, batch, step(), torch.arange(34))
    errors = (1 - F.cosine_similarity(rebuilt, batch.features)) ** 3
    assert len(rows) == 17
    assert_close(method(batch, step())["feature"], errors[rows].mean())


def test_graphmae2_decodes_three_times_and_its_teacher_sees_the_clean_graph(build, step):
    method, batch = build("graphmae2", method__mask_ratio=0.25)
    method.decoder_token.data.fill_(7)
    decoded, taught = inputs_of(method.decoder), inputs_of(method.teacher)
    losses = method(batch, step())
    tokens = [tuple((states == 7).all(1).tolist()) for states, *_ in decoded]
    assert len(set(tokens)) == 3 and {sum(own) for own in tokens} == {17}
    assert taught[0][0] is batch and len(taught[0]) == 2 and losses["latent"] > 0
    with torch.no_grad():
        method.encoder.token.fill_(1)
        method.after_step(0)
    assert_close(method.teacher.module.token, torch.full((1, 5), 0.004))


def test_aug_maes_adversary_climbs_the_error_that_the_model_descends(build, step, monkeypatch):
    method, batch = build("aug-mae")
    parameters = [method.adversary[1].last.weight, method.bridge]
    ours = torch.autograd.grad(method(batch, step())["feature"], parameters)
    monkeypatch.setattr("graphpae.methods.aug_mae.reversed_gradient", lambda values: values)
    plain = torch.autograd.grad(method(batch, step())["feature"], parameters)
    assert ours[0].abs().max() > 0
    assert_close(ours, (-plain[0], plain[1]))


def test_aug_mae_hands_the_mask_to_its_adversary_and_keeps_the_uniformity(build, step):
    method, batch = build("aug-mae", method__first_share=0, method__uniformity_loss_weight=1e-3)
    method.adversary[1].last.bias.data.fill_(99)
    calls = inputs_of(method.encoder)
    uniformity, _ = (method(batch, step(progress))["uniformity"] for progress in (0, 1))
    assert [len(mask.rows) for _, _, mask in calls] == [17, 34]
    unit = F.normalize((method.encoder(*calls[0])[-1] @ method.spreader).relu()).double()
    assert_close(uniformity, (2e-3 * (unit @ unit.T - 1)).exp().mean().log().float(), rtol=2e-3, atol=0)


def test_structmae_comes_to_mask_each_graphs_central_nodes(build, step):
    graphs = [nx.star_graph(9), nx.wheel_graph(10)] * 10
    method, batch = build("structmae", graphs, method__mask_ratio=0.1, method__bonus=1)
    early, late = (sorted(method.mask(batch, step(progress)).rows.tolist()) for progress in (0, 1))
    assert late == list(range(0, 200, 10)) != early and [row // 10 for row in early] == list(range(20))
    ranks = pagerank(batch)[10:20]
    np.testing.assert_allclose(ranks / ranks.sum(), list(nx.pagerank(graphs[1]).values()), atol=1e-4)


def test_maskgae_removes_walks_and_counts_them_for_each_node(build, step):
    method, batch = build("maskgae", method__mask_ratio=0.04)  # one walk, of three steps
    walked = nx.DiGraph(list(arcs(batch.edges, method.removed_edges(batch, step()))))
    assert 2 <= walked.number_of_edges() <= 3 and nx.has_eulerian_path(walked)

    method, batch = build("maskgae", method__masking="edges")
    removed, calls = arcs(batch.edges, method.removed_edges(batch, step())), inputs_of(method.encoder)
    method.degree_head.last.bias.data.fill_(-99)
    lost = np.bincount([target for _, target in removed], minlength=34)
    assert method(batch, step())["degree"].item() == pytest.approx(0.004 * (lost**2).mean())
    assert arcs(batch.edges) - arcs(calls[0][0].edges) == {arc for arc in removed if arc[::-1] in removed}


def test_s2gae_predicts_unseen_edges_from_all_pairs_of_layers(build, step):
    method, batch = build("s2gae")
    calls, removed = inputs_of(method.link_head), choose_edges(batch, 0.8, step().rng)
    method(batch, step())
    layers = method.encoder(without_edges(batch, removed), step())
    sources, targets = batch.edges.sources[removed], batch.edges.targets[removed]
    crossed = torch.cat([first[sources] * second[targets] for first in layers for second in layers], dim=1)
    assert_close(calls[0][0][: len(sources)], crossed)
    assert_close(method.embed(batch, step())["encoder/last"], torch.cat(method.encoder(batch, step()), dim=1))


def test_bandana_shares_each_nodes_bandwidth_anew_in_every_layer(build, step):
    method, batch = build("bandana")
    bandwidths = method.bandwidths(batch, step())
    assert_close(batch.sum_edges(bandwidths.T), torch.full((34, 3), 2.0))  # 1 is the self-loop's
    assert bandwidths.min() > 0 and not torch.allclose(bandwidths[0], bandwidths[1])
    calls = [inputs_of(layer) for layer in method.encoder.layers]
    method.link_head.last.weight.data.zero_()
    method.link_head.last.bias.data.zero_()
    assert method(batch, step())["link"].item() == pytest.approx(np.log(2) * (34 / 156 + 1))
    assert_close(torch.stack([own[0][1].edge_weights for own in calls]), bandwidths)


def test_seegera_takes_the_density_under_both_noisy_means(step):
    means, log_variance = [torch.zeros(4, 3), torch.full((4, 3), 0.5)], torch.linspace(-1, 2, 12).view(4, 3)
    drawn, density = seegera._draw(means, log_variance, step())
    each = [
        torch.distributions.Normal(mean, (log_variance / 2).exp()).log_prob(drawn).sum(1) for mean in means
    ]
    assert_close(density, torch.stack(each).exp().mean(0).log().sum() + 6 * np.log(2 * np.pi))


def test_seegera_warms_its_prior_up_and_balances_binary_features(build, step):
    features = sparse.csr_array(np.eye(34, 20, dtype=np.float32))
    method, batch = build("seegera", features=features, method__feature_drop=0)
    method.decoder[-1].weight.data.zero_()
    start, middle, end = (method(batch, step(progress)) for progress in (0, 0.3, 0.9))
    assert start["prior"] == 0 != end["prior"]
    assert_close(2 * middle["prior"], end["prior"])
    assert start["feature"].item() == pytest.approx(np.log(2), rel=1e-4)
    _, dense = build("seegera", features=features.toarray())
    assert_close(method(dense, step(0.9)), end, rtol=1e-4, atol=1e-5)


def test_gigamae_targets_walks_and_whitened_components(build, step):
    method, batch = build("gigamae", method__mask_ratio=0, method__edge_drop=1)
    walks, components = F.normalize(batch.context[:, :64]), batch.context[:, 64:]
    clubs = torch.tensor([club == "Officer" for _, club in nx.karate_club_graph().nodes("club")])
    assert (walks @ walks.T)[clubs[:, None] == clubs].mean() > (walks @ walks.T)[
        clubs[:, None] != clubs
    ].mean() + 0.2
    assert_close(components.T.cov(correction=0), torch.eye(5), atol=1e-4, rtol=0)
    # Every node lost only edges, so the structural target counts four times.
    alone = without_edges(batch, batch.edges.sources != batch.edges.targets)
    predicted = F.normalize(method.heads[0](method.encoder(alone, step())[-1], step()))
    shares, among = (walks @ predicted.T / 0.7).exp(), (walks @ walks.T / 0.7).exp().fill_diagonal_(0)
    expected = -(shares.diagonal() / (shares + among).sum(1)).log().mean()
    assert_close(method(batch, step())["structure"], 4 * expected, atol=1e-4, rtol=0)
