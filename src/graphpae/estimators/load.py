"""Finding the estimator for a kind of data or for a saved model."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from graphpae.config.settings import Kind
from graphpae.estimators.base import Embedder
from graphpae.estimators.model import Model

_NAMES = {"nodes": "NodeEmbedder", "molecules": "MoleculeEmbedder", "graphs": "GraphEmbedder"}


def embedder_class(kind: Kind) -> type[Embedder]:
    # Imported on first use: a network needs no RDKit.
    return getattr(import_module(f"graphpae.estimators.{kind}"), _NAMES[kind])


def load(folder: str | os.PathLike[str], **params: Any) -> Any:
    """Open a saved embedder of any kind. `graphpae.load` opens fine-tuned models too."""
    model = Model.load(Path(folder))
    return embedder_class(model.kind).of_model(model, str(folder), **params)
