"""What a method is, and the registry of methods."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, ClassVar, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.config.section import Section
from graphpae.config.settings import DUAL_PATH_ENCODERS, PLAIN_ENCODERS
from graphpae.config.settings import Config as Settings
from graphpae.errors import SettingError, suggest
from graphpae.graph.graph import Graph
from graphpae.kernels.batch import Batch
from graphpae.nn.encoder import Encoder
from graphpae.nn.rows import pool
from graphpae.nn.step import Step
from graphpae.spectral.positions import Positions


@dataclass(frozen=True)
class MethodConfig(Section):
    section = "method"


NODES, GRAPHS = frozenset({"node"}), frozenset({"graph"})


class Method(nn.Module):
    """An encoder, and a way to train it without labels.

    Only `forward` must be written. All state belongs in parameters and buffers of fixed shapes, and all
    chance comes from `step.rng`, so that an interrupted run resumes exactly.

    Attributes:
        title, reference: What it is and who published it, in a few words each.
        levels: It embeds each "node" of a graph, each "graph" of a collection, or both.
        encoders: The values of `encoder.kind` that it works with.
        passes: Its memory in training, in passes through its encoder.
        needs_labels: Only fine-tuning can train it.
        joins_layers: The embedding is all layers side by side, not the last one.
        unit_length: A node's embedding is scaled to length 1.
        works_aside: It uses `nn.aside.aside`, so on small batches the trainer gives it a second thread in
            place of threaded operations.
        uses_positions: It reads a batch's positions itself. Unless it or its encoder does, they are zeros.
    """

    Config: ClassVar[type[MethodConfig]] = MethodConfig
    levels: ClassVar[frozenset[str]] = NODES | GRAPHS
    title: ClassVar[str] = ""
    reference: ClassVar[str] = ""
    encoders: ClassVar[tuple[str, ...]] = DUAL_PATH_ENCODERS + PLAIN_ENCODERS
    passes: ClassVar[float] = 1
    needs_labels: ClassVar[bool] = False
    joins_layers: ClassVar[bool] = False
    unit_length: ClassVar[bool] = False
    uses_positions: ClassVar[bool] = False
    works_aside: bool = False

    def __init__(self, encoder: Encoder, config: Any) -> None:
        super().__init__()
        self.encoder, self.config = encoder, config

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        """Return weighted loss terms; the trainer logs and sums them."""
        raise NotImplementedError

    def embed(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        """Return node states by name. The last is the embedding; the default recipes blend them all."""
        *earlier, last = self.encoder(batch, step)
        if self.joins_layers:
            earlier, last = [], torch.cat([*earlier, last], dim=1)
        if self.unit_length:
            last = F.normalize(last)
        return {f"encoder/{index}": states for index, states in enumerate(earlier, start=1)} | {
            "encoder/last": last
        }

    def embed_graphs(self, batch: Batch, step: Step, pooling: str) -> Tensor:
        """Return each graph's vector, [G, width]."""
        return pool([*self.embed(batch, step).values()][-1], batch.graph_sizes, pooling)

    @property
    def width(self) -> int:
        """The columns of the embedding."""
        return sum(self.encoder.widths) if self.joins_layers else self.encoder.config.width

    @classmethod
    def settings_of(cls, settings: Settings) -> Any:
        """The method's own `Config`, for the hooks that run before `__init__`."""
        return cls.Config.of({name: value for name, value in settings.method.items() if name != "name"})

    @classmethod
    def prepare(cls, graph: Graph, settings: Settings) -> Graph:
        """Add what only training needs, such as targets in `context`. Called once, before `__init__`."""
        return graph

    @classmethod
    def read_positions(cls, positions: Positions, graph: Graph, settings: Settings) -> Positions:
        """Turn a whole graph's positions into what batches will carry, for training and inference alike."""
        return positions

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
        _registry[name.lower()] = method
        return method

    return add


def known_methods() -> dict[str, type[Method]]:
    """All methods by name, with those of installed packages that have a "graphpae.methods" entry point."""
    _import_own_methods()
    for entry in entry_points(group="graphpae.methods"):
        entry.load()
    return dict(sorted(_registry.items()))


def _import_own_methods() -> None:
    package = importlib.import_module("graphpae.methods")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")


def find_method(settings: Mapping[str, Any], level: str) -> tuple[type[Method], MethodConfig]:
    """Look up the method that `settings` names, and check the rest of them."""
    own = dict(settings)
    name = str(own.pop("name")).lower()
    if name not in _registry:
        _import_own_methods()
    methods = _registry if name in _registry else known_methods()
    if name not in methods:
        raise SettingError(f"Unknown method {name!r}. {suggest(name, methods)}")
    if level not in methods[name].levels:
        raise SettingError(f"The method {name!r} does not work at {level} level.")
    return methods[name], methods[name].Config.of(own)
