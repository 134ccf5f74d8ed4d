"""From a graph of numbers to a trained method, and on to vectors."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from graphpae.config.settings import Config, Kind
from graphpae.errors import TrainingError
from graphpae.estimators.model import Model, level_of
from graphpae.estimators.vectors import Vectors
from graphpae.features.structure import degree_features, scale_rows
from graphpae.graph.graph import Graph, Matrix
from graphpae.kernels.batch import Batch
from graphpae.kernels.machine import release_memory
from graphpae.kernels.team import each, once, team
from graphpae.loaders.collection import CollectionLoader
from graphpae.loaders.prefetch import prefetched
from graphpae.loaders.sampled import SampledLoader, read_fanout
from graphpae.loaders.whole import WholeLoader
from graphpae.methods.base import Method, find_method
from graphpae.methods.build import ENCODERS, build_method
from graphpae.nn.encoder import Shape
from graphpae.nn.rows import pool
from graphpae.nn.step import Step
from graphpae.spectral.cache import cached_positions
from graphpae.spectral.positions import Positions, compute_positions
from graphpae.training.loop import train
from graphpae.training.progress import with_progress
from graphpae.views.blend import fit_blend
from graphpae.views.look import Look
from graphpae.views.projection import Blocks


def make_loader(graph: Graph, config: Config, device: torch.device, training: bool = True) -> WholeLoader:
    """Scale the features, or make some from degrees, and compute positions."""
    method, _ = find_method(config.method, "node" if graph.offsets is None else "graph")
    encoder = ENCODERS[config.encoder.kind]
    graph = replace(graph, features=scale_rows(_features(graph, config), config.features.scaling))
    if training:
        graph = method.prepare(graph, config)
    if method.uses_positions or encoder.uses_positions:
        solve = cached_positions if graph.offsets is None else compute_positions
        positions = once(solve, graph.adjacency, config.positions)
        positions = method.read_positions(positions, graph, config)
    else:
        positions = Positions.none(graph.adjacency)
    shared = (graph, positions, encoder.self_loops, device)
    if graph.offsets is not None:
        return CollectionLoader(*shared, config.train.batch_size)
    if fanout := read_fanout(config.train.fanout):
        return SampledLoader(*shared, config.train.batch_size, fanout)
    return WholeLoader(*shared)


def _features(graph: Graph, config: Config) -> Matrix:
    if not graph.features.shape[1]:
        return degree_features(graph.adjacency)
    if not config.features.degrees:
        return graph.features
    both = [graph.features, degree_features(graph.adjacency)]
    return sparse.hstack(both, format="csr") if sparse.issparse(graph.features) else np.hstack(both)


def new_method(kind: Kind, loader: WholeLoader, config: Config) -> Method:
    graph = loader.graph
    features, edge_features, context = (
        0 if columns is None else columns.shape[1]
        for columns in (graph.features, graph.edge_features, graph.context)
    )
    shape = Shape(
        features, edge_features, config.positions.count, graph.maskable or features, context, level_of(kind)
    )
    return build_method(config, shape).to(loader.device)


def fit_model(
    kind: Kind,
    look: Look,
    views: Any,
    config: Config,
    device: torch.device,
    verbose: bool,
    trained: Method | None = None,
) -> tuple[Model, Vectors]:
    """Train, and with `views` fit the blend. Also returns the vectors of what it was fitted on.

    Args:
        trained: A method to take as it is, without training.
    """
    loader = make_loader(look.graph, config, device, training=trained is None)
    method = new_method(kind, loader, config) if trained is None else trained
    model = Model(kind, config, method, views=views, eigenvalues=loader.positions.eigenvalues)
    if trained is None:
        epochs = train(method, loader, config.train)
        for losses in with_progress(epochs, config.train.epochs, "Epochs", verbose and team().leads):
            for name, loss in losses.items():
                model.history.setdefault(name, []).append(loss)
    # In this order a large graph's peak is lowest.
    weights = None if views is None else once(views.weigh, look)
    blocks = _blocks(model, look, loader)
    del loader
    release_memory()
    if weights is not None:
        model.projection = once(fit_blend, blocks, weights, config)
    return model, Vectors(blocks, model.projection)


def embed(model: Model, look: Look, device: torch.device, loader: WholeLoader | None = None) -> np.ndarray:
    return vectors_of(model, look, device, loader).whole()


def vectors_of(model: Model, look: Look, device: torch.device, loader: WholeLoader | None = None) -> Vectors:
    if loader is None:
        loader = make_loader(look.graph, model.config, device, training=False)
    return Vectors(_blocks(model, look, loader), model.projection)


@torch.no_grad()
def _blocks(model: Model, look: Look, loader: WholeLoader) -> Blocks:
    """Always in float32, where a row does not depend on the rows computed with it."""
    model.method.to(loader.device).eval()
    batches = prefetched(loader.in_order(), loader.device)

    def learn() -> list[dict[str, np.ndarray]]:
        return [{name: own.cpu().numpy() for name, own in _states(model, batch).items()} for batch in batches]

    # A team shares a collection's batches, or else the rows of each layer of the one batch.
    parts = learn() if model.kind == "nodes" else [*chain(*each(learn))]
    blocks = {name: np.vstack([own[name] for own in parts]) for name in parts[0]} if parts[1:] else parts[0]
    if not all(np.isfinite(block.sum(axis=1)).all() for block in blocks.values()):
        raise TrainingError("Some vectors are not finite. Train again with a lower 'train.lr'.")
    return {**look.blocks, **blocks}


def _states(model: Model, batch: Batch) -> dict[str, Tensor]:
    method, readout = model.method, model.config.readout
    if model.kind != "nodes" and not readout.blend:
        return {"last": method.embed_graphs(batch, Step(), readout.pooling)}
    states = method.embed(batch, Step(steady=model.kind == "nodes"))
    if model.kind != "nodes":
        return {
            f"{name}/{how}": pool(own, batch.graph_sizes, how)
            for name, own in states.items()
            for how in ("sum", "mean")
        }
    if readout.blend:
        inputs = batch.features if isinstance(batch.features, Tensor) else None
        return {name: F.normalize(own, out=None if own is inputs else own) for name, own in states.items()}
    return {"last": [*states.values()][-1]}
