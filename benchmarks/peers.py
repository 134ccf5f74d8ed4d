"""GraphPAE as a user of PyG or DGL would write it. Imported by the timing scripts."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.loader import DataLoader
from torch_geometric.utils import from_smiles, remove_self_loops, scatter, softmax, to_undirected
from torch_geometric.utils.smiles import e_map, x_map


@dataclass(frozen=True)
class Preset:
    mask: float
    alpha: float
    gamma: float
    dropout: float
    edge_dropout: float = 0.0
    layers: int = 2
    eigenvectors: int = 50


PRESETS = {
    "chameleon": Preset(0.25, 0.01, 2, 0.0, layers=3),
    "squirrel": Preset(0.5, 0.001, 1, 0.6),
    "actor": Preset(0.25, 0.01, 2, 0.0),
    "bace": Preset(0.75, 0.1, 1, 0.5, 0.5, eigenvectors=30),
    "bbbp": Preset(0.5, 0.01, 2, 0.6, 0.6, eigenvectors=30),
    "esol": Preset(0.75, 0.1, 1, 0.6, 0.5, eigenvectors=8),
}
ELEMENTS = 119


def decoder(inputs, hidden, outputs):
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.GELU(), nn.LayerNorm(hidden), nn.Linear(hidden, outputs)
    )


def distances(positions, edges):
    return (positions[edges[0]] - positions[edges[1]]).norm(dim=1)


def offset(positions, masked):
    noise = positions.new_empty(len(masked), positions.shape[1]).uniform_(-0.01, 0.01)
    return positions.index_add(0, masked, noise)


def position_loss(predicted, clean, edges, masked):
    both = torch.stack([predicted.float().squeeze(1), clean], dim=1)
    edges, both = to_undirected(*remove_self_loops(edges, both), reduce="mean")
    both = both[torch.isin(edges[0], masked)]
    return F.smooth_l1_loss(both[:, 0], both[:, 1])


def feature_loss(rebuilt, target, gamma):
    return (1 - F.cosine_similarity(rebuilt.float(), target)).pow(gamma).mean()


class DistanceEncoding(nn.Module):
    def __init__(self, span, outputs):
        super().__init__()
        self.centre = nn.Parameter(torch.rand(128) * span)
        self.width = nn.Parameter(torch.rand(128) * span)
        self.mlp = nn.Sequential(nn.Linear(128, 128), nn.GELU(), nn.Linear(128, outputs))

    def forward(self, distance):
        width = self.width.abs() + 1e-5
        bumps = torch.exp(-0.5 * ((distance[:, None] - self.centre) / width) ** 2)
        return self.mlp(bumps / (width * math.sqrt(2 * math.pi)))


class AttentionLayer(nn.Module):
    def __init__(self, inputs, aggregate):
        super().__init__()
        self.project = nn.Linear(inputs, 1024, bias=False)
        self.attention = nn.Parameter(torch.randn(2, 4, 256) * 0.05)
        self.bias = nn.Parameter(torch.zeros(1024))
        self.aggregate = aggregate

    def forward(self, states, logits, edges):
        z = self.project(states).float().view(-1, 4, 256)
        logits = (
            logits + (z * self.attention[0]).sum(-1)[edges[0]] + (z * self.attention[1]).sum(-1)[edges[1]]
        )
        return self.aggregate(z, F.leaky_relu(logits, 0.2)).flatten(1) + self.bias, logits


def aggregator(backend, edges, nodes):
    if backend == "dgl":
        import dgl

        graph = dgl.graph((edges[0], edges[1]), num_nodes=nodes)
        return lambda z, logits: dgl.ops.u_mul_e_sum(graph, z, dgl.ops.edge_softmax(graph, logits[..., None]))

    def by_messages(z, logits):
        weights = softmax(logits, edges[1], num_nodes=nodes)
        return scatter(z.index_select(0, edges[0]) * weights[..., None], edges[1], dim_size=nodes)

    return by_messages


class NodeModel(nn.Module):
    def __init__(self, features, preset, aggregate):
        super().__init__()
        self.mask, self.alpha, self.gamma, self.dropout = (
            preset.mask,
            preset.alpha,
            preset.gamma,
            preset.dropout,
        )
        self.layers = nn.ModuleList(
            AttentionLayer(1024 if i else features, aggregate) for i in range(preset.layers)
        )
        self.token = nn.Parameter(torch.zeros(1, features))
        self.encoding = DistanceEncoding(0.1, 4)
        self.to_features = decoder(1024, 1024, features)
        self.to_distance = decoder(4, 128, 1)

    def encode(self, states, distance, edges):
        logits = self.encoding(distance)
        for i, layer in enumerate(self.layers):
            states, logits = layer(F.dropout(F.elu(states) if i else states, self.dropout), logits, edges)
        return states, logits

    def forward(self, x, edges, positions, clean):
        masked = torch.randperm(len(x), device=x.device)[: int(self.mask * len(x))]
        states, _ = self.encode(x.index_copy(0, masked, self.token.expand(len(masked), -1)), clean, edges)
        _, logits = self.encode(x, distances(offset(positions, masked), edges), edges)
        features = feature_loss(self.to_features(states[masked]), x[masked], self.gamma)
        return features + self.alpha * position_loss(self.to_distance(logits), clean, edges, masked)


class GatedLayer(nn.Module):
    def __init__(self):
        super().__init__()
        self.own, self.value, self.left, self.right, self.bond = (nn.Linear(300, 300) for _ in range(5))
        self.atom_norm, self.bond_norm = nn.BatchNorm1d(300), nn.BatchNorm1d(300)

    def forward(self, atoms, bonds, logits, edges, scale):
        i, j = edges
        bonds = self.left(atoms)[i] + self.right(atoms)[j] + self.bond(bonds)
        logits = logits + bonds
        gates = torch.sigmoid(logits)
        gates = gates / (scatter(gates, i, dim_size=len(atoms))[i] + 1e-6)
        atoms = self.own(atoms) + scatter(gates * self.value(atoms[j]), i, dim_size=len(atoms))
        return self.atom_norm(atoms * scale), self.bond_norm(bonds), logits


class MoleculeModel(nn.Module):
    def __init__(self, preset):
        super().__init__()
        self.mask, self.alpha, self.gamma = preset.mask, preset.alpha, preset.gamma
        self.dropout, self.edge_dropout = preset.dropout, preset.edge_dropout
        self.atom_fields = nn.ModuleList(nn.Embedding(len(own) + 1, 300) for own in x_map.values())
        self.bond_fields = nn.ModuleList(nn.Embedding(len(own), 300) for own in e_map.values())
        self.layers = nn.ModuleList([GatedLayer(), GatedLayer()])
        self.encoding = DistanceEncoding(3, 300)
        self.to_element = decoder(300, 300, ELEMENTS)
        self.to_distance = decoder(300, 128, 1)

    def embed_bonds(self, codes):
        return sum(field(codes[:, k]) for k, field in enumerate(self.bond_fields))

    def encode(self, x, bonds, distance, edges, scale):
        atoms = sum(field(x[:, k]) for k, field in enumerate(self.atom_fields))
        logits = self.encoding(distance)
        for layer in self.layers:
            atoms, bonds, logits = layer(atoms, bonds, logits, edges, scale)
            if layer is not self.layers[-1]:
                atoms, bonds = atoms.relu(), bonds.relu()
            atoms = F.dropout(atoms, self.dropout, self.training)
            bonds, logits = (F.dropout(own, self.edge_dropout, self.training) for own in (bonds, logits))
        return atoms, logits

    def forward(self, x, edges, bond_codes, positions, scale):
        masked = torch.randperm(len(x), device=x.device)[: int(self.mask * len(x))]
        hidden = x.clone()
        hidden[masked, 0] = ELEMENTS
        bonds = self.embed_bonds(bond_codes)
        clean = distances(positions, edges)
        atoms, _ = self.encode(hidden, bonds, clean, edges, scale)
        _, logits = self.encode(x, bonds, distances(offset(positions, masked), edges), edges, scale)
        elements = feature_loss(
            self.to_element(atoms[masked]), F.one_hot(x[masked, 0], ELEMENTS).float(), self.gamma
        )
        return elements + self.alpha * position_loss(self.to_distance(logits), clean, edges, masked)


def laplacian_spectrum(edges, nodes):
    adjacency = torch.zeros(nodes, nodes).index_put_(tuple(edges), torch.tensor(1.0))
    root = adjacency.sum(1).clamp_min(1).rsqrt()
    return torch.linalg.eigh(torch.eye(nodes) - root[:, None] * adjacency * root)


def molecule_graph(smiles, eigenvectors):
    graph = from_smiles(smiles)
    values, vectors = laplacian_spectrum(graph.edge_index, graph.num_nodes)
    kept = vectors[:, values > 1e-6][:, :eigenvectors].abs()
    graph.pos = F.pad(kept, (0, eigenvectors - kept.shape[1]))
    graph.scale = torch.full((graph.num_nodes, 1), graph.num_nodes**-0.5)
    del graph.smiles
    return graph


def node_job(network, preset, backend):
    """Return the model, and a function that gives an epoch's inputs."""
    x = F.normalize(torch.tensor(network.attributes.toarray()), p=1)
    edges = to_undirected(torch.stack([torch.tensor(ends) for ends in network.adjacency.nonzero()]).long())
    positions = laplacian_spectrum(edges, len(x)).eigenvectors[:, : preset.eigenvectors].contiguous()
    return graph_job(x, edges, positions, preset, backend)


def graph_job(x, edges, positions, preset, backend):
    edges = torch.cat([edges, torch.arange(len(x), device=x.device).expand(2, -1)], dim=1)
    inputs = (x, edges, positions, distances(positions, edges))
    return NodeModel(x.shape[1], preset, aggregator(backend, edges, len(x))).to(x.device), lambda: [inputs]


def molecule_job(smiles, preset):
    return collection_job([molecule_graph(one, preset.eigenvectors) for one in smiles], preset, 32, "cpu")


def collection_job(graphs, preset, batch_size, device):
    loader = DataLoader(graphs, batch_size, shuffle=True, pin_memory=device != "cpu")

    def batches():
        for b in loader:
            yield [
                part.to(device, non_blocking=True)
                for part in (b.x, b.edge_index, b.edge_attr, b.pos, b.scale)
            ]

    return MoleculeModel(preset).to(device), batches


def train(model, batches, bf16, compiled):
    """Yield after each epoch, without end."""
    device = next(model.parameters()).device.type
    optimiser = torch.optim.Adam(model.parameters(), 1e-3, fused=device == "cuda")
    run = torch.compile(model, dynamic=isinstance(model, MoleculeModel)) if compiled else model
    while True:
        for inputs in batches():
            with torch.autocast(device, torch.bfloat16, enabled=bf16):
                loss = run(*inputs)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        yield loss.item()  # waits for a GPU to finish the epoch
