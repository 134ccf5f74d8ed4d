"""Label-free embeddings of nodes, molecules and graphs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphpae.errors import GraphPAEError, InputError
    from graphpae.estimators.graphs import GraphEmbedder
    from graphpae.estimators.load import load
    from graphpae.estimators.molecules import MoleculeEmbedder
    from graphpae.estimators.nodes import NodeEmbedder
    from graphpae.evaluation.evaluate import evaluate

# Loaded on first use, so that `graphpae --help` and worker processes do not pay for torch.
_HOMES = {
    "GraphEmbedder": "estimators.graphs",
    "GraphPAEError": "errors",
    "InputError": "errors",
    "MoleculeEmbedder": "estimators.molecules",
    "NodeEmbedder": "estimators.nodes",
    "evaluate": "evaluation.evaluate",
    "load": "estimators.load",
}
__all__ = [
    "GraphEmbedder",
    "GraphPAEError",
    "InputError",
    "MoleculeEmbedder",
    "NodeEmbedder",
    "evaluate",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphpae' has no attribute {name!r}")
    return getattr(import_module(f"graphpae.{_HOMES[name]}"), name)
