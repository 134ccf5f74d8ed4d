"""What a method is, and the registry of methods."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from torch import Tensor, nn

from graphpae.config.section import Section
from graphpae.errors import SettingError, suggest
from graphpae.kernels.batch import Batch
from graphpae.nn.encoder import Encoder
from graphpae.nn.step import Step


@dataclass(frozen=True)
class MethodConfig(Section):
    section = "method"


class Method(nn.Module):
    """An encoder, and a way to train it without labels. State belongs in parameters and buffers."""

    Config: ClassVar[type[MethodConfig]] = MethodConfig
    levels: ClassVar[frozenset[str]] = frozenset({"node", "graph"})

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
