"""What a method is, and the registry of methods."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from torch import Tensor, nn

from graphpae.config.section import Section
from graphpae.config.settings import Config as Settings
from graphpae.errors import SettingError, suggest
from graphpae.graph.graph import Graph
from graphpae.kernels.batch import Batch
from graphpae.nn.encoder import Encoder
from graphpae.nn.rows import pool
from graphpae.nn.step import Step


@dataclass(frozen=True)
class MethodConfig(Section):
    section = "method"


class Method(nn.Module):
    """An encoder, and a way to train it without labels.

    Only `forward` must be written. All state belongs in parameters and buffers of fixed shapes, and all
    chance comes from `step.rng`, so that an interrupted run resumes exactly.

    Attributes:
        uses_positions: It reads a batch's positions itself. Unless it or its encoder does, they are zeros.
    """

    Config: ClassVar[type[MethodConfig]] = MethodConfig
    levels: ClassVar[frozenset[str]] = frozenset({"node", "graph"})
    uses_positions: ClassVar[bool] = False

    def __init__(self, encoder: Encoder, config: Any) -> None:
        super().__init__()
        self.encoder, self.config = encoder, config

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        """Return weighted loss terms; the trainer logs and sums them."""
        raise NotImplementedError

    def embed(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        """Return node states by name. The last is the embedding; the default recipes blend them all."""
        *earlier, last = self.encoder(batch, step)
        return {f"encoder/{index}": states for index, states in enumerate(earlier, start=1)} | {
            "encoder/last": last
        }

    def embed_graphs(self, batch: Batch, step: Step, pooling: str) -> Tensor:
        """Return each graph's vector, [G, width]."""
        return pool([*self.embed(batch, step).values()][-1], batch.graph_sizes, pooling)

    @property
    def width(self) -> int:
        """The columns of the embedding."""
        return self.encoder.config.width

    @classmethod
    def prepare(cls, graph: Graph, settings: Settings) -> Graph:
        """Add what only training needs, such as targets in `context`. Called once, before `__init__`."""
        return graph

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Groups as Adam takes them. A group's "lr_factor" multiplies the run's learning rate."""
        return [{"params": [parameter for parameter in self.parameters() if parameter.requires_grad]}]

    def after_step(self, progress: float) -> None:
        """Called without gradients after each update; `progress` rises from 0 to 1."""

    def after_epoch(self, losses: dict[str, float]) -> bool:
        """Called without gradients, with the epoch's mean loss terms. True ends the training."""
        return False

    def after_training(self) -> None:
        """Called without gradients, for example to return to the best weights."""


M = TypeVar("M", bound=type[Method])
_registry: dict[str, type[Method]] = {}


def register(name: str) -> Callable[[M], M]:
    def add(method: M) -> M:
        _registry[name] = method
        return method

    return add


def known_methods() -> dict[str, type[Method]]:
    package = importlib.import_module("graphpae.methods")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return dict(_registry)


def find_method(settings: Mapping[str, Any], level: str) -> tuple[type[Method], MethodConfig]:
    """Look up the method that `settings` names, and check the rest of them."""
    own, methods = dict(settings), known_methods()
    name = str(own.pop("name")).lower()
    if name not in methods:
        raise SettingError(f"Unknown method {name!r}. {suggest(name, methods)}")
    if level not in methods[name].levels:
        raise SettingError(f"The method {name!r} does not work at {level} level.")
    return methods[name], methods[name].Config.of(own)
