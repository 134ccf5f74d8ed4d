"""Label-free embeddings of nodes, molecules and graphs, and predictors built on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphpae.errors import GraphPAEError, InputError
    from graphpae.estimators.graphs import GraphEmbedder
    from graphpae.estimators.molecules import MoleculeEmbedder
    from graphpae.estimators.nodes import NodeEmbedder
    from graphpae.evaluation.evaluate import evaluate
    from graphpae.experiments.benchmark import benchmark
    from graphpae.finetuning.estimators import (
        GraphClassifier,
        GraphPredictor,
        GraphRegressor,
        MoleculeClassifier,
        MoleculePredictor,
        MoleculeRegressor,
        NodeClassifier,
        NodePredictor,
        NodeRegressor,
    )
    from graphpae.finetuning.load import load

# Loaded on first use, so that `graphpae --help` and worker processes do not pay for torch.
_HOMES = {
    "GraphClassifier": "finetuning.estimators",
    "GraphEmbedder": "estimators.graphs",
    "GraphPAEError": "errors",
    "GraphPredictor": "finetuning.estimators",
    "GraphRegressor": "finetuning.estimators",
    "InputError": "errors",
    "MoleculeClassifier": "finetuning.estimators",
    "MoleculeEmbedder": "estimators.molecules",
    "MoleculePredictor": "finetuning.estimators",
    "MoleculeRegressor": "finetuning.estimators",
    "NodeClassifier": "finetuning.estimators",
    "NodeEmbedder": "estimators.nodes",
    "NodePredictor": "finetuning.estimators",
    "NodeRegressor": "finetuning.estimators",
    "benchmark": "experiments.benchmark",
    "evaluate": "evaluation.evaluate",
    "load": "finetuning.load",
}
__all__ = [
    "GraphClassifier",
    "GraphEmbedder",
    "GraphPAEError",
    "GraphPredictor",
    "GraphRegressor",
    "InputError",
    "MoleculeClassifier",
    "MoleculeEmbedder",
    "MoleculePredictor",
    "MoleculeRegressor",
    "NodeClassifier",
    "NodeEmbedder",
    "NodePredictor",
    "NodeRegressor",
    "benchmark",
    "evaluate",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphpae' has no attribute {name!r}")
    return getattr(import_module(f"graphpae.{_HOMES[name]}"), name)
