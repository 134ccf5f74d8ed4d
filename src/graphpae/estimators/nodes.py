"""Vectors for the nodes of one graph."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from graphpae.errors import InputError, SettingError
from graphpae.estimators.base import Embedder
from graphpae.estimators.memory import check_memory
from graphpae.estimators.stages import embed, fit_model
from graphpae.features.encoder import FeatureEncoder
from graphpae.graph.convert import as_network
from graphpae.graph.direction import is_directed
from graphpae.graph.edges import symmetrise
from graphpae.graph.graph import Graph, Matrix
from graphpae.graph.network import Network
from graphpae.graph.table import listed_names
from graphpae.io.network import read_network
from graphpae.views.look import Look
from graphpae.views.nodes import NodeViews


class NodeEmbedder(Embedder):
    """Learns a vector for each node. See `Embedder` for the other parameters.

    A graph is an edge DataFrame, an adjacency matrix, an array of edges, a NetworkX graph, a PyG `Data`
    or a file's path. `nodes` is a DataFrame, a feature matrix or a path. Rows come back in the order of
    `nodes`, followed by nodes that only the edges name.

    Args:
        label, ignore: Node columns that never reach the features.
        directed: Whether an edge's direction counts; None decides from the data.

    Attributes:
        ids_: The id of each row of the graph that was fitted.
    """

    kind = "nodes"

    def __init__(
        self,
        preset: str | None = None,
        *,
        method: str | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        label: str | Sequence[str] | None = None,
        ignore: str | Sequence[str] | None = None,
        directed: bool | None = None,
        threads: int | None = None,
        device: str = "auto",
        verbose: bool = False,
    ) -> None:
        shared: dict[str, Any] = {"threads": threads, "device": device, "verbose": verbose}
        super().__init__(preset, method=method, epochs=epochs, seed=seed, settings=settings, **shared)
        self.label, self.ignore, self.directed = label, ignore, directed

    def fit(self, graph: Any, y: Any = None, *, nodes: Any = None) -> Self:
        """Train without labels; `y` is there for pipelines and is not used."""
        self.fit_transform(graph, y, nodes=nodes)
        return self

    def fit_transform(self, graph: Any, y: Any = None, *, nodes: Any = None) -> np.ndarray:
        with self._running() as device:
            config, network = self.resolved_config(), _network(graph, nodes, y)
            columns, views = (
                FeatureEncoder.fit(network.attributes, listed_names(self.label, self.ignore)),
                None,
            )
            features = columns.transform(network.attributes, len(network.ids))
            check_memory(network.adjacency, features, config)
            if config.readout.blend:
                views = NodeViews.fit(network, features, self._is_directed(network))
            elif self.directed:
                raise SettingError("This preset takes every graph as undirected. Leave out one of the two.")
            look = _look(network, features, views)
            model, vectors = fit_model(self.kind, look, views, config, device, self.verbose)
            self.model_, self.ids_ = replace(model, columns={"node": columns}), network.ids
            return vectors

    def transform(self, graph: Any, nodes: Any = None) -> np.ndarray:
        """Embed this, a grown or another graph in the fitted space: float32 [N, D]."""
        model = self._fitted()
        with self._running() as device:
            network = _network(graph, nodes)
            features = model.columns["node"].transform(network.attributes, len(network.ids))
            check_memory(network.adjacency, features, model.config)
            return embed(model, _look(network, features, model.views), device)

    def transform_frame(self, graph: Any, nodes: Any = None) -> pd.DataFrame:
        """As `transform`, indexed by the nodes' ids as text."""
        network = _network(graph, nodes)
        return pd.DataFrame(
            self.transform(network), pd.Index(network.ids, name="id"), self.get_feature_names_out()
        )

    def _is_directed(self, network: Network) -> bool:
        said = network.directed if self.directed is None else self.directed
        return is_directed(network.adjacency) if said is None else said


def _network(graph: Any, nodes: Any, y: Any = None) -> Network:
    if nodes is None and (
        isinstance(y, str | os.PathLike) or (getattr(y, "ndim", 1) == 2 and y.shape[1] > 1)
    ):
        raise InputError("The second argument is y, which is not used. Pass the node table as nodes=...")
    if isinstance(graph, str | os.PathLike):
        if nodes is None or isinstance(nodes, str | os.PathLike):
            return read_network(Path(graph), None if nodes is None else Path(nodes))
        raise InputError("Give the edges and the nodes both as paths, or both as tables.")
    return as_network(graph, nodes)


def _look(network: Network, features: Matrix, views: NodeViews | None) -> Look:
    return views.look(network, features) if views else Look(Graph(symmetrise(network.adjacency), features))
