"""From a graph of numbers to a trained method, and on to vectors."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from graphpae.config.settings import Config, Kind
from graphpae.errors import TrainingError
from graphpae.estimators.model import Model, level_of
from graphpae.features.structure import degree_features, scale_rows
from graphpae.graph.graph import Graph, dense
from graphpae.loaders.collection import CollectionLoader
from graphpae.loaders.sampled import SampledLoader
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
    features = graph.features if graph.features.shape[1] else degree_features(graph.adjacency)
    graph = replace(graph, features=scale_rows(features, config.features.scaling))
    if training:
        graph = method.prepare(graph, config)
    if method.uses_positions or encoder.uses_positions:
        solve = cached_positions if graph.offsets is None else compute_positions
        positions = solve(graph.adjacency, config.positions)
    else:
        positions = Positions.none(graph.adjacency)
    shared = (graph, positions, encoder.self_loops, device)
    if graph.offsets is not None:
        return CollectionLoader(*shared, config.train.batch_size)
    if fanout := tuple(map(int, config.train.fanout.replace(",", " ").split())):
        return SampledLoader(*shared, config.train.batch_size, fanout)
    return WholeLoader(*shared)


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
    kind: Kind, look: Look, views: Any, config: Config, device: torch.device, verbose: bool
) -> tuple[Model, np.ndarray]:
    """Train, and with `views` fit the blend. Also returns the vectors of what it was fitted on."""
    loader = make_loader(look.graph, config, device)
    model = Model(
        kind, config, new_method(kind, loader, config), views=views, eigenvalues=loader.positions.eigenvalues
    )
    for losses in with_progress(
        train(model.method, loader, config.train), config.train.epochs, "Epochs", verbose
    ):
        for name, loss in losses.items():
            model.history.setdefault(name, []).append(loss)
    blocks = {**look.blocks, **_learnt_blocks(model, loader)}
    if views is not None:
        model.projection = fit_blend(blocks, views.weigh(look), config)
    return model, _vectors(model, blocks)


def embed(model: Model, look: Look, device: torch.device) -> np.ndarray:
    loader = make_loader(look.graph, model.config, device, training=False)
    return _vectors(model, {**look.blocks, **_learnt_blocks(model, loader)})


@torch.no_grad()
def _learnt_blocks(model: Model, loader: WholeLoader) -> dict[str, np.ndarray]:
    """Always in float32, where a row does not depend on the rows computed with it."""
    method, readout = model.method.to(loader.device).eval(), model.config.readout
    parts = defaultdict(list)
    for batch in loader.in_order():
        if model.kind != "nodes" and not readout.blend:
            parts["last"].append(method.embed_graphs(batch, Step(), readout.pooling))
            continue
        for name, states in list(method.embed(batch, Step(steady=model.kind == "nodes")).items())[
            0 if readout.blend else -1 :
        ]:
            if model.kind == "nodes":
                parts[name].append(F.normalize(states) if readout.blend else states)
                continue
            for how in ("sum", "mean"):
                parts[f"{name}/{how}"].append(pool(states, batch.graph_sizes, how))
    blocks = {name: torch.cat(own).cpu().numpy() for name, own in parts.items()}
    if not all(np.isfinite(block).all() for block in blocks.values()):
        raise TrainingError("Some vectors are not finite. Train again with a lower 'train.lr'.")
    return blocks


def _vectors(model: Model, blocks: Blocks) -> np.ndarray:
    return model.projection.apply(blocks) if model.projection else dense(next(iter(blocks.values())))
