"""Groups of options, each declared once as a dataclass and taken by a command as one parameter."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import Any

from graphpae.cli import options
from graphpae.cli.sources import Source
from graphpae.config.settings import Kind

Command = Callable[..., None]


@dataclass(frozen=True)
class Files:
    """A user's files, and how to read them."""

    path: options.Input = None
    nodes: options.Nodes = None
    features: options.Features = None
    source: options.SourceColumn = None
    target: options.TargetColumn = None
    weight: options.WeightColumn = None
    id_column: options.IdColumn = None
    smiles_column: options.SmilesColumn = None
    graph_column: options.GraphColumn = None

    def or_dataset(self, dataset: str | None, keep: tuple[str, ...] = ()) -> Source:
        return Source(dataset=dataset, keep=keep, **vars(self))


@dataclass(frozen=True)
class Training:
    """What to train, and where."""

    preset: options.Preset = None
    method: options.MethodName = None
    epochs: options.Epochs = None
    seed: options.Seed = None
    config: options.ConfigFile = None
    settings: options.Settings = None
    directed: options.Directed = None
    threads: options.Threads = None
    device: options.Device = "auto"
    max_memory: options.MaxMemory = None

    def embedder(self, kind: Kind, **more: Any) -> Any:
        """`more` is what else `make_embedder` takes, such as `model` and `ignore`."""
        return options.make_embedder(kind, **vars(self), **more)


def with_groups(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Show Typer the fields of each dataclass parameter in its place, and hand the command the instance.

    A field keeps its default if it is named in `without`, or if the command has a parameter of that name.
    """

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters
        groups = {
            name: [
                field
                for field in inspect.signature(parameter.annotation).parameters.values()
                if field.name not in (*without, *own)
            ]
            for name, parameter in own.items()
            if is_dataclass(parameter.annotation) and callable(parameter.annotation)
        }

        @wraps(command)
        def run(**values: Any) -> None:
            for name, fields in groups.items():
                values[name] = own[name].annotation(**{f.name: values.pop(f.name) for f in fields})
            command(**values)

        flat = [one.replace(kind=one.KEYWORD_ONLY) for name in own for one in groups.get(name, [own[name]])]
        vars(run)["__signature__"] = inspect.Signature(flat)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
        return run

    return decorate
