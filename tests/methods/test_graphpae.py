"""The tuned model against the paper's formulas, written out with no shortcut."""

import math
from contextlib import nullcontext
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import sparse
from torch.utils._python_dispatch import TorchDispatchMode

from graphpae.chem.graphs import featurise
from graphpae.config.resolve import resolve
from graphpae.estimators.stages import make_loader, new_method
from graphpae.graph.graph import Graph
from graphpae.kernels.ops import twins_only
from graphpae.nn.corruptions import mask_nodes, offset_positions
from graphpae.nn.step import Step


def node_graph(size=40, links=3, as_sparse=True):
    graph = nx.barabasi_albert_graph(size, links, seed=0)
    graph.add_nodes_from([size, size + 1])
    features = (np.random.default_rng(0).random((size + 2, 23)) < 0.2).astype(np.float32)
    adjacency = sparse.csr_array(nx.to_scipy_sparse_array(graph, dtype=np.float32)).sorted_indices()
    return Graph(adjacency, sparse.csr_array(features) if as_sparse else features)


def build(kind, graph, settings):
    config = resolve(kind, f"paper/{kind}", {"positions.count": 4, "positions.tolerance": 1e-4}, settings)
    loader = make_loader(graph, config, torch.device("cpu"))
    method = new_method(kind, loader, config)
    with torch.no_grad():  # tokens and biases start at zero, which would hide a fault in them
        generator = torch.Generator().manual_seed(0)
        for name, parameter in method.named_parameters():
            if "token" in name or "bias" in name:
                parameter += 0.1 * torch.randn(parameter.shape, generator=generator)
    return method, next(iter(loader.in_order()))


def seeded():
    return torch.Generator().manual_seed(1)


def sum_into(targets, values, count):
    return values.new_zeros(count, *values.shape[1:]).index_add(0, targets, values)


def encode_distances(encoding, distances):
    width = encoding.widths.abs() + 1e-5
    bumps = torch.exp(-((distances[:, None] - encoding.means) ** 2) / (2 * width**2)) / (
        width * math.sqrt(2 * math.pi)
    )
    return encoding.last(F.gelu(encoding.first(bumps)))


def attention(encoder, batch, features, mask, distances):
    i, j, count = batch.edges.targets, batch.edges.sources, batch.node_count
    states, path = features.clone(), encode_distances(encoder.distance_encoding, distances)
    if mask:
        states[mask.blanked], states[mask.replaced] = encoder.token, features[mask.donors]
    for depth, layer in enumerate(encoder.layers):
        z = ((F.elu(states) if depth else states) @ layer.weight).view(count, layer.heads, -1)
        of_source, of_target = layer.attention.view(2, layer.heads, -1)
        path = (z * of_source).sum(2)[j] + (z * of_target).sum(2)[i] + path
        weights = F.leaky_relu(path, 0.2).double().exp()
        weights = (weights / sum_into(i, weights, count)[i]).float()
        states = sum_into(i, weights[..., None] * z[j], count).flatten(1) + layer.bias
    return states, path


def gated(encoder, batch, features, mask, distances):
    i, j, count = batch.edges.targets, batch.edges.sources, batch.node_count
    shown, path = F.pad(features, (0, 1)), encode_distances(encoder.distance_encoding, distances)
    if mask:
        shown[mask.rows, :119], shown[mask.rows, -1] = 0, 1
    atoms, bonds = shown @ encoder.node_table.T, batch.edge_features @ encoder.edge_table.T
    for depth, layer in enumerate(encoder.layers):
        if depth:
            atoms, bonds = atoms.relu(), bonds.relu()
        b1, b2, a1, a2 = layer.of_nodes(atoms).chunk(4, dim=1)
        bonds = b1[i] + b2[j] + layer.of_edges(bonds)
        path = bonds + path
        gates = path.sigmoid() / (sum_into(i, path.sigmoid(), count)[i] + 1e-6)
        atoms = (a1 + sum_into(i, gates * a2[j], count)) / batch.graph_sizes[batch.graph_of_node, None].sqrt()
        atoms, bonds = layer.node_norm(atoms), layer.edge_norm(bonds)
    return atoms, path


def published_loss(method, batch, encode):
    config, rng, edges = method.config, seeded(), batch.edges
    mask = mask_nodes(batch, config.mask_ratio, config.replace_ratio, rng)
    moved = offset_positions(batch, mask.rows, config.noise, rng)
    features = batch.feature_rows(torch.arange(batch.node_count))

    def decode(decoder, states):
        return decoder.last(decoder.norm(F.gelu(decoder.first(states))))

    states, _ = encode(method.encoder, batch, features, mask, batch.distances)
    cosines = F.cosine_similarity(
        decode(method.feature_decoder, states[mask.rows]), features[mask.rows, : batch.maskable]
    )
    _, path = encode(method.encoder, batch, features, None, moved.distances)
    square = torch.zeros(batch.node_count, batch.node_count)
    square[edges.targets, edges.sources] = decode(method.position_decoder, path)[:, 0]
    scored = torch.isin(edges.targets, mask.rows) & (edges.targets != edges.sources)
    rebuilt = ((square + square.T) / 2)[edges.targets, edges.sources]
    position = F.huber_loss(rebuilt[scored], batch.distances[scored])
    return ((1 - cosines) ** config.gamma).mean() + config.position_loss_weight * position


def assert_same_training(method, got, wanted, tolerance):
    assert got.item() == pytest.approx(wanted.item(), rel=tolerance)
    parameters = dict(method.named_parameters())
    found, expected = (
        torch.autograd.grad(loss, [*parameters.values()], materialize_grads=True) for loss in (got, wanted)
    )
    for name, own, other in zip(parameters, found, expected, strict=True):
        assert (own - other).norm() <= tolerance * other.norm() + tolerance / 100, name


def tuned_loss(method, batch, dtype=torch.float32):
    return sum(method(batch, Step(dtype, seeded())).values())


STRONG = {"method.position_loss_weight": 1.0, "method.noise": 0.05}


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("width", [8, 256])  # the wider one gathers before it projects
@pytest.mark.parametrize("as_sparse", [True, False])
def test_the_node_model_is_the_published_one(layers, width, as_sparse):
    settings = STRONG | {"encoder.layers": layers, "encoder.width": width, "method.replace_ratio": 0.3}
    method, batch = build("nodes", node_graph(as_sparse=as_sparse), settings | {"encoder.gaussian_span": 0.5})
    assert_same_training(method, tuned_loss(method, batch), published_loss(method, batch, attention), 1e-3)


def test_so_it_is_when_distances_are_read_from_a_table():
    method, batch = build("nodes", node_graph(550, 9), STRONG | {"encoder.width": 16})
    assert len(batch.edges) > 8192
    assert_same_training(method, tuned_loss(method, batch), published_loss(method, batch, attention), 2e-2)


@pytest.mark.parametrize("width", [10, 200])  # the wider one multiplies its weights into the tables
def test_the_molecule_model_is_the_published_one(width, molecules):
    method, batch = build("molecules", featurise(["C", *molecules]).graph, STRONG | {"encoder.width": width})
    assert_same_training(method, tuned_loss(method, batch), published_loss(method, batch, gated), 1e-3)


@pytest.mark.parametrize("kind", ["nodes", "molecules"])
def test_kernels_and_twins_train_alike_under_dropout_and_bfloat16_stays_close(kind, molecules):
    graph = node_graph() if kind == "nodes" else featurise(molecules).graph
    settings = STRONG | {"encoder.width": 64, "encoder.dropout": 0.4, "encoder.edge_dropout": 0.4}
    method, batch = build(kind, graph, settings)
    with twins_only():
        plain = tuned_loss(method, batch)
    assert_same_training(method, tuned_loss(method, batch), plain, 1e-3)

    def gradient(dtype):
        parts = torch.autograd.grad(
            tuned_loss(method, batch, dtype), [*method.parameters()], materialize_grads=True
        )
        return torch.cat([part.flatten() for part in parts])

    for backend in (nullcontext, twins_only):
        with backend():
            assert F.cosine_similarity(gradient(torch.bfloat16), gradient(torch.float32), dim=0) > 0.99


def test_a_masked_nodes_features_do_not_reach_the_encoder():
    method, batch = build("nodes", node_graph(as_sparse=False), {"encoder.width": 16})
    mask = mask_nodes(batch, 0.5, 0, seeded())
    changed = replace(batch, features=batch.features.index_fill(0, mask.rows, 7))
    assert torch.equal(*(method.encoder(own, Step(), mask)[-1] for own in (batch, changed)))


@pytest.mark.parametrize("kind", ["nodes", "molecules"])
def test_batches_of_changing_size_reuse_a_few_shapes_of_product(kind):
    """oneDNN keeps what it compiles for each shape, so new shapes at every step would fill the memory."""
    shapes = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            if operation in (torch.ops.aten.mm.default, torch.ops.aten.addmm.default):
                shapes.add((args[-2].shape, args[-1].shape))
            return operation(*args, **(kwargs or {}))

    counts = []
    for size in range(40, 46):
        graph = node_graph(size) if kind == "nodes" else featurise(["C" * (size - 5), "O"]).graph
        method, batch = build(kind, graph, {"encoder.width": 256, "method.mask_ratio": 0.25})
        with Watch():
            tuned_loss(method, batch, torch.bfloat16).backward()
        counts.append(len(shapes))
    assert 0 < counts[-1] < 1.5 * counts[0]
