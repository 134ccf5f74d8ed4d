"""From a graph of numbers to a trained method, and on to vectors."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import torch

from graphpae.config.settings import Config, Kind
from graphpae.errors import TrainingError
from graphpae.estimators.model import Model, level_of
from graphpae.features.structure import degree_features, scale_rows
from graphpae.graph.graph import Graph
from graphpae.loaders.collection import CollectionLoader
from graphpae.loaders.whole import WholeLoader, whole_batch
from graphpae.methods.build import ENCODERS, build_method
from graphpae.nn.encoder import Shape
from graphpae.nn.rows import pool
from graphpae.nn.step import Step
from graphpae.spectral.cache import cached_positions
from graphpae.spectral.positions import Positions, compute_positions
from graphpae.training.loop import train
from graphpae.training.progress import with_progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    graph: Graph
    positions: Positions
    loader: WholeLoader | CollectionLoader


def prepare(graph: Graph, config: Config, device: torch.device) -> Prepared:
    """Scale the features, or make some from degrees, and compute positions."""
    features = graph.features if graph.features.shape[1] else degree_features(graph.adjacency)
    graph = replace(graph, features=scale_rows(features, config.features.scaling))
    self_loops = ENCODERS[config.encoder.kind].self_loops
    if graph.offsets is None:
        positions = cached_positions(graph.adjacency, config.positions)
        return Prepared(graph, positions, WholeLoader(whole_batch(graph, positions, self_loops, device)))
    positions = compute_positions(graph.adjacency, config.positions)
    return Prepared(
        graph, positions, CollectionLoader(graph, positions, self_loops, device, config.train.batch_size)
    )


def fit_model(kind: Kind, prepared: Prepared, config: Config, verbose: bool) -> Model:
    graph = prepared.graph
    width, edge_width = (
        graph.features.shape[1],
        0 if graph.edge_features is None else graph.edge_features.shape[1],
    )
    shape = Shape(width, edge_width, config.positions.count, graph.maskable or width)
    method = build_method(config, shape, level_of(kind)).to(prepared.loader.device)
    history: dict[str, list[float]] = {}
    for losses in with_progress(
        train(method, prepared.loader, config.train), config.train.epochs, "Epochs", verbose
    ):
        for name, loss in losses.items():
            history.setdefault(name, []).append(loss)
    return Model(kind, config, method, history=history, eigenvalues=prepared.positions.eigenvalues)


@torch.no_grad()
def embed(model: Model, prepared: Prepared) -> np.ndarray:
    """Always in float32, where a row does not depend on the rows computed with it."""
    method = model.method.to(prepared.loader.device).eval()
    parts = []
    for batch in prepared.loader.in_order():
        states = method.embed(batch, Step())[-1]
        parts.append(
            states if model.kind == "nodes" else pool(states, batch.graph_sizes, model.config.readout.pooling)
        )
    vectors = torch.cat(parts).cpu().numpy()
    if not np.isfinite(vectors).all():
        raise TrainingError("Some vectors are not finite. Train again with a lower 'train.lr'.")
    return vectors
