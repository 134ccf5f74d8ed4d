"""Vectors for the nodes of one graph."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import FunctionType
from typing import Any, Self

import numpy as np
import pandas as pd

from graphpae.config.resolve import flatten
from graphpae.config.settings import Config
from graphpae.errors import InputError, SettingError
from graphpae.estimators.base import Embedder
from graphpae.estimators.plan import Plan
from graphpae.estimators.stages import fit_model, vectors_of
from graphpae.estimators.vectors import Vectors
from graphpae.features.encoder import FeatureEncoder
from graphpae.graph.convert import as_network
from graphpae.graph.direction import is_directed
from graphpae.graph.edges import symmetrise
from graphpae.graph.graph import Graph, Matrix
from graphpae.graph.network import Network
from graphpae.graph.table import listed_names
from graphpae.io.network import read_network
from graphpae.kernels.machine import choose_device, using_threads
from graphpae.kernels.team import once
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
        max_memory: str | float | None = None,
        verbose: bool = False,
    ) -> None:
        shared: dict[str, Any] = dict(threads=threads, device=device, max_memory=max_memory, verbose=verbose)  # noqa: C408
        super().__init__(preset, method=method, epochs=epochs, seed=seed, settings=settings, **shared)
        self.label, self.ignore, self.directed = label, ignore, directed

    def fit(self, graph: Any, y: Any = None, *, nodes: Any = None) -> Self:
        """Train without labels; `y` is there for pipelines and is not used."""
        with self._running():
            self._fit(graph, nodes, y, streamed=True)
        return self

    def fit_transform(self, graph: Any, y: Any = None, *, nodes: Any = None) -> np.ndarray:
        with self._running():
            return self._fit(graph, nodes, y, streamed=False)[1].whole()

    def transform(self, graph: Any, nodes: Any = None) -> np.ndarray:
        """Embed this, a grown or another graph in the fitted space: float32 [N, D]."""
        with self._running():
            return self._embed(graph, nodes, streamed=False).whole()

    def iter_vectors(self, graph: Any, nodes: Any = None, *, fit: bool = False) -> Iterator[np.ndarray]:
        """As `transform`, or with `fit` as `fit_transform`, but give a few thousand rows at a time."""
        with self._running():
            vectors = self._fit(graph, nodes, None, True)[1] if fit else self._embed(graph, nodes, True)
        return self._limited(vectors.chunks())

    def look(self, graph: Any) -> Look:
        """Return the fitted model's inputs."""
        with self._running():
            return self._checked_look(graph, None, streamed=False)

    def fit_look(self, graph: Any) -> tuple[Look, np.ndarray]:
        """As `fit_transform`, but also return the model's inputs."""
        with self._running():
            look, vectors = self._fit(graph, None, None, streamed=False)
            return look, vectors.whole()

    def planned_config(self, network: Network, features: Matrix, streamed: bool = False) -> Config:
        """The settings, with sampling added if the graph is too large to train on whole."""
        plan = self._plan(network, features, streamed)
        config, given = self.resolved_config(), flatten(self.settings or {})
        return plan.for_training(config, "train.fanout" not in given, hurry=self.preset is None)

    def _plan(self, network: Network, features: Matrix, streamed: bool) -> Plan:
        return Plan.of(network.adjacency, features, self.max_memory, streamed, choose_device(self.device))

    def _fit(self, graph: Any, nodes: Any, y: Any, streamed: bool) -> tuple[Look, Vectors]:
        device = choose_device(self.device)
        self.resolved_config()
        network = _network(graph, nodes, y)
        columns = FeatureEncoder.fit(network.attributes, listed_names(self.label, self.ignore))
        features, views = columns.transform(network.attributes, len(network.ids)), None
        config = self.planned_config(network, features, streamed)
        if config.readout.blend:
            views = once(NodeViews.fit, network, features, self._is_directed(network))
        elif self.directed:
            raise SettingError("This preset takes every graph as undirected. Leave out one of the two.")
        look = _look(network, features, views)
        ids = network.ids
        del features, network
        model, vectors = fit_model(self.kind, look, views, config, device, self.verbose)
        self.model_, self.ids_ = replace(model, columns={"node": columns}), ids
        return look, vectors

    def _embed(self, graph: Any, nodes: Any, streamed: bool) -> Vectors:
        device = choose_device(self.device)
        return vectors_of(self._fitted(), self._checked_look(graph, nodes, streamed), device)

    def _checked_look(self, graph: Any, nodes: Any, streamed: bool) -> Look:
        model, network = self._fitted(), _network(graph, nodes)
        features = model.columns["node"].transform(network.attributes, len(network.ids))
        self._plan(network, features, streamed).check(model.config)
        return _look(network, features, model.views)

    def _limited(self, chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """The limit on threads holds while a chunk is made, and not while the caller has it."""
        while True:
            with using_threads(self.threads):
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk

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
    if isinstance(
        graph, FunctionType
    ):  # reads the graph, whose tables can then be freed once they are numbers
        return graph()
    if isinstance(graph, str | os.PathLike):
        if nodes is None or isinstance(nodes, str | os.PathLike):
            return read_network(Path(graph), None if nodes is None else Path(nodes))
        raise InputError("Give the edges and the nodes both as paths, or both as tables.")
    return as_network(graph, nodes)


def _look(network: Network, features: Matrix, views: NodeViews | None) -> Look:
    return views.look(network, features) if views else Look(Graph(symmetrise(network.adjacency), features))
