"""Label-free embeddings of nodes, molecules and graphs."""

from importlib import import_module
from typing import Any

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
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphpae' has no attribute {name!r}")
    return getattr(import_module(f"graphpae.{_HOMES[name]}"), name)
