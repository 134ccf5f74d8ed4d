"""Time an epoch of DGI and GraphMAE against the same models built from PyTorch Geometric's layers."""

import argparse
import time
from itertools import islice, product

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import DeepGraphInfomax, GATConv, GCNConv

from graphpae.config.resolve import resolve
from graphpae.datasets import load_dataset
from graphpae.estimators.stages import make_loader, new_method
from graphpae.features.encoder import FeatureEncoder
from graphpae.graph.edges import symmetrise
from graphpae.graph.graph import Graph, dense
from graphpae.training.loop import train

WIDTH, WARM_UP = 512, 2


class PeerDGI(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.convolution, self.activation = GCNConv(features, WIDTH, cached=True), nn.PReLU()
        self.infomax = DeepGraphInfomax(
            WIDTH,
            lambda x, edges: self.activation(self.convolution(x, edges)),
            lambda states, *_: states.mean(0).sigmoid(),
            lambda x, edges: (x[torch.randperm(len(x))], edges),
        )

    def forward(self, x, edges):
        return self.infomax.loss(*self.infomax(x, edges))


class PeerGraphMAE(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.layers = nn.ModuleList(
            GATConv(inputs, WIDTH // 4, 4, dropout=0.1) for inputs in (features, WIDTH)
        )
        self.activations = nn.ModuleList(nn.PReLU() for _ in self.layers)
        self.token = nn.Parameter(torch.zeros(1, features))
        self.bridge, self.decoder = nn.Linear(WIDTH, WIDTH, bias=False), GATConv(WIDTH, features, dropout=0.1)

    def forward(self, x, edges):
        masked = torch.randperm(len(x))[: len(x) // 2]
        replaced, states = masked[: len(masked) // 20], x.clone()
        states[masked] = self.token
        states[replaced] = x[torch.randint(len(x), replaced.shape)]
        for layer, activation in zip(self.layers, self.activations, strict=True):
            states = activation(layer(F.dropout(states, 0.2), edges))
        rebuilt = self.decoder(F.dropout(self.bridge(states).index_fill(0, masked, 0), 0.2), edges)
        return (1 - F.cosine_similarity(rebuilt[masked].float(), x[masked])).pow(3).mean()


def our_epochs(method, graph, precision):
    config = resolve("nodes", None, {"method.name": method, "train.precision": precision})
    loader = make_loader(graph, config, torch.device("cpu"))
    return train(new_method("nodes", loader, config), loader, config.train)


def peer_epochs(method, graph, precision):
    x, edges = torch.tensor(dense(graph.features)), torch.tensor(np.stack(graph.adjacency.nonzero())).long()
    model = {"dgi": PeerDGI, "graphmae": PeerGraphMAE}[method](x.shape[1])
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    while True:
        with torch.autocast("cpu", enabled=precision == "bfloat16"):
            loss = model(x, edges)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        yield


def milliseconds(epochs, count):
    """The median epoch, after some that compile kernels."""
    ends = [time.perf_counter() for _ in islice(epochs, WARM_UP + count)]
    epochs.close()
    return 1000 * np.median(np.diff(ends[WARM_UP - 1 :]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["cora", "chameleon"])
    parser.add_argument("--epochs", type=int, default=9)
    arguments = parser.parse_args()
    print("| Data | Method | Precision | PyG, ms | graphpae, ms | Times as fast |\n|---|---|---|---|---|---|")
    for name in arguments.datasets:
        network = load_dataset(name).data
        features = FeatureEncoder.fit(network.attributes, []).transform(network.attributes, len(network.ids))
        graph = Graph(symmetrise(network.adjacency), features)
        for method, precision in product(("dgi", "graphmae"), ("float32", "bfloat16")):
            peer, ours = (
                milliseconds(epochs(method, graph, precision), arguments.epochs)
                for epochs in (peer_epochs, our_epochs)
            )
            print(
                f"| {name} | {method} | {precision} | {peer:.0f} | {ours:.0f} | {peer / ours:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
