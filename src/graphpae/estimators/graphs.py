"""Vectors for the graphs of a collection."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from graphpae.estimators.base import Embedder
from graphpae.estimators.plan import check_collection
from graphpae.estimators.stages import embed, fit_model
from graphpae.features.encoder import FeatureEncoder
from graphpae.graph.collect import as_collection
from graphpae.graph.graph import Graph
from graphpae.graph.network import Collection
from graphpae.graph.table import find_name, listed_names
from graphpae.views.graphs import GraphViews
from graphpae.views.look import Look


class GraphEmbedder(TransformerMixin, Embedder):
    """Learns a vector for each graph in a list of PyG `Data` or NetworkX graphs.

    See `Embedder` for the other parameters.

    Args:
        ignore: Node or edge attributes that never reach the features.
    """

    kind = "graphs"

    def __init__(
        self,
        preset: str | None = None,
        *,
        method: str | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        ignore: str | Sequence[str] | None = None,
        threads: int | None = None,
        device: str = "auto",
        max_memory: str | float | None = None,
        verbose: bool = False,
    ) -> None:
        shared: dict[str, Any] = dict(threads=threads, device=device, max_memory=max_memory, verbose=verbose)  # noqa: C408
        super().__init__(preset, method=method, epochs=epochs, seed=seed, settings=settings, **shared)
        self.ignore = ignore

    def fit(self, graphs: Any, y: Any = None) -> Self:
        """Train without labels; `y` is there for pipelines and is not used."""
        self.fit_transform(graphs)
        return self

    def fit_transform(self, graphs: Any, y: Any = None) -> np.ndarray:
        return self.fit_look(graphs)[1]

    def transform(self, graphs: Any) -> np.ndarray:
        """Return float32 [graphs, D]."""
        with self._running() as device:
            return embed(self._fitted(), self.look(graphs), device)

    def look(self, graphs: Any) -> Look:
        """Return the fitted model's inputs."""
        model = self._fitted()
        return _look(as_collection(graphs), model.columns, model.views)

    def fit_look(self, graphs: Any) -> tuple[Look, np.ndarray]:
        """As `fit_transform`, but also return the model's inputs."""
        with self._running() as device:
            config, collection = self.resolved_config(), as_collection(graphs)
            columns, views = self._fit_columns(collection), GraphViews() if config.readout.blend else None
            look = _look(collection, columns, views)
            check_collection(look.graph, config, self.max_memory)
            model, vectors = fit_model(self.kind, look, views, config, device, self.verbose)
            self.model_ = replace(model, columns=columns)
            return look, vectors.whole()

    def _fit_columns(self, collection: Collection) -> dict[str, FeatureEncoder]:
        ignored = listed_names(self.ignore)
        of_nodes, of_edges = collection.network.attributes, collection.edge_attributes
        on_edges = [name for name in ignored if _has_column(of_edges, name)]
        on_nodes = [name for name in ignored if name not in on_edges or _has_column(of_nodes, name)]
        columns = {"node": FeatureEncoder.fit(of_nodes, on_nodes)}
        if of_edges is not None:
            columns["edge"] = FeatureEncoder.fit(of_edges, on_edges)
        return columns


def _has_column(attributes: Any, name: str) -> bool:
    return find_name([name], map(str, getattr(attributes, "columns", ()))) is not None


def _look(collection: Collection, columns: dict[str, FeatureEncoder], views: GraphViews | None) -> Look:
    network, edge_features = collection.network, None
    if "edge" in columns and columns["edge"].recipes:
        edge_features = columns["edge"].transform(collection.edge_attributes, network.adjacency.nnz)
    features = columns["node"].transform(network.attributes, len(network.ids))
    graph = Graph(network.adjacency, features, collection.offsets, edge_features)
    return views.look(graph) if views else Look(graph)
