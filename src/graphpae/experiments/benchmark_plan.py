"""Which methods a benchmark trains on a kind of data, and under which settings."""

import inspect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import joblib
from sklearn.base import clone

from graphpae.config.resolve import flatten
from graphpae.errors import SettingError, suggest
from graphpae.estimators.load import embedder_class
from graphpae.estimators.model import level_of
from graphpae.methods.base import Method, known_methods

UNTRAINED = "untrained encoder"
Methods = str | Sequence[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Entrant:
    """A row of the table that has an encoder. `method` is its method's name and class."""

    name: str
    embedder: Any
    method: tuple[str, type[Method]]

    @property
    def group(self) -> str:
        if self.name == UNTRAINED:
            return "baseline"
        return "uses labels" if self.method[1].needs_labels else "label-free"

    def key(self, embedder: Any) -> dict[str, Any]:
        """All that decides a run but the data. A method's code is among it: people edit their own."""
        source, method = "", self.method[1]
        with suppress(OSError, TypeError):  # a class typed at a prompt has none
            source = inspect.getsource(inspect.getmodule(method) or method)
        merged = ("preset", "method", "epochs", "seed", "settings", "verbose")
        return {
            **{name: value for name, value in embedder.get_params().items() if name not in merged},
            "settings": embedder.resolved_config().as_dict(),
            "code": joblib.hash(source),
        }


def entrants_for(kind: Any, methods: Methods, budget: float | None, params: dict[str, Any]) -> list[Entrant]:
    """Set up the methods that suit the kind, and check their settings. See `benchmark` for the arguments."""
    known, level, estimator = known_methods(), level_of(kind), embedder_class(kind)
    if not isinstance(methods, Mapping):
        names = [name.strip().lower() for name in ([methods] if isinstance(methods, str) else methods)]
        if "all" in names:
            names = ["graphpae", *known, *(name for name in names if name != "all")]
        for name in names:
            if name not in known and "/" not in name:
                raise SettingError(f"Unknown method {name!r}. {suggest(name, ['all', *known])}")
        methods = {
            name: estimator(method=name) if name in known else estimator(preset=name)
            for name in names
            if name not in known or level in known[name].levels
        }
    entrants = []
    for name, given in methods.items():
        if given.kind != kind:
            continue
        own = given.get_params()
        settings = flatten(own["settings"] or {}) | flatten(params.get("settings") or {})
        changes = params | {"settings": settings | ({"train.seconds": budget} if budget else {})}
        changes |= {"label": None, "ignore": None, "verbose": False}  # the problem's data lack those columns
        embedder = clone(given).set_params(**{key: changes[key] for key in changes.keys() & own.keys()})
        try:
            config = embedder.resolved_config()
        except SettingError as error:
            raise SettingError(f"For {name}: {error}") from error
        if "directed" in own and not config.readout.blend:  # only the blend can tell directions apart
            embedder.set_params(directed=None)
        method = config.method["name"]
        entrants.append(Entrant(name, embedder, (method, known[method])))
    return entrants


def untrained(kind: Any, params: dict[str, Any]) -> Entrant:
    """The default recipe without training, whatever settings the methods are given."""
    plain = params | {"epochs": 0, "settings": None}
    return entrants_for(kind, {UNTRAINED: embedder_class(kind)()}, None, plain)[0]
