import networkx as nx
import numpy as np
import pytest
import torch

from graphpae.config.resolve import resolve
from graphpae.estimators.stages import make_loader, new_method
from graphpae.graph.graph import Graph
from graphpae.nn.step import Step


@pytest.fixture
def build():
    """Make a small method without dropout, and one batch: of the karate club, or of some graphs."""

    def make(name, graphs=None, features=None, **settings):
        whole = nx.disjoint_union_all(graphs or [nx.karate_club_graph()])
        if features is None:
            features = np.random.default_rng(0).normal(size=(len(whole), 5)).astype(np.float32)
        offsets = np.cumsum([0, *map(len, graphs)]) if graphs else None
        graph = Graph(nx.to_scipy_sparse_array(whole, weight=None, dtype=np.float32), features, offsets)
        plain = {f"encoder.{key}": 0 for key in ("dropout", "input_dropout", "edge_dropout", "hidden")}
        own = {key.replace("__", "."): value for key, value in settings.items()}
        kind = "graphs" if graphs else "nodes"
        config = resolve(kind, None, plain | {"method.name": name, "encoder.width": 8} | own)
        loader = make_loader(graph, config, torch.device("cpu"))
        return new_method(kind, loader, config), next(iter(loader.in_order()))

    return make


@pytest.fixture
def step():
    """Make a step. Each draws the same numbers, so a test can repeat a method's corruptions."""
    return lambda progress=0.0: Step(rng=torch.Generator().manual_seed(0), progress=progress)
