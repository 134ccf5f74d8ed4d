"""Options that several commands share. They default to None, so only typed ones override a preset."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from graphpae.config.resolve import parse_settings, read_settings
from graphpae.config.settings import Kind
from graphpae.errors import SettingError

Input = Annotated[
    Path | None,
    Argument(metavar="[FILE]", help="An edge table or graph file, a table of molecules, or a TU folder."),
]
Nodes = Annotated[Path | None, Option("--nodes", help="The node table, or a matrix of features.")]
Features = Annotated[
    Path | None, Option("--features", help="A feature matrix or JSON lists, beside a node table.")
]
DatasetName = Annotated[
    str | None, Option("--dataset", help="A public data set; `graphpae datasets` lists them.")
]
SourceColumn = Annotated[str | None, Option("--source", metavar="COL", help="The column where edges start.")]
TargetColumn = Annotated[str | None, Option("--target", metavar="COL", help="The column where edges end.")]
IdColumn = Annotated[str | None, Option("--id-column", metavar="COL", help="The node table's ids.")]
WeightColumn = Annotated[str | None, Option("--weight", metavar="COL", help="Edge weights, or 'none'.")]
SmilesColumn = Annotated[str | None, Option("--smiles-column", metavar="COL", help="The column of SMILES.")]
GraphColumn = Annotated[
    str | None,
    Option("--graph-column", metavar="COL", help="Names each row's graph: gives a vector for each graph."),
]
Ignore = Annotated[
    list[str] | None, Option("--ignore", metavar="COL", help="Keep a column out of the features.")
]
Directed = Annotated[
    bool | None,
    Option("--directed/--undirected", help="Whether direction counts. By default the data decide."),
]
Preset = Annotated[
    str | None, Option("--preset", help="Such as paper/chameleon, in place of the default recipe.")
]
MethodName = Annotated[str | None, Option("--method", help="The self-supervised method.")]
Epochs = Annotated[
    int | None, Option("--epochs", help="Passes over the data; 0 leaves the encoder untrained.")
]
Seed = Annotated[int | None, Option("--seed", help="The same seed, input and machine give the same output.")]
ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE.toml", help="A file of settings.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting, as train.lr=0.01.")
]
ModelFolder = Annotated[
    Path | None, Option("--model", metavar="DIR", help="Use a saved model, without training.")
]
Threads = Annotated[int | None, Option("--threads", min=1, help="By default, all cores.")]
Device = Annotated[str, Option("--device", metavar="auto|cpu|cuda", help="Where to compute.")]
MaxMemory = Annotated[
    str | None, Option("--max-memory", metavar="SIZE", help="Such as 8G. By default, what is free.")
]
Keep = Annotated[
    list[str] | None, Option("--keep", metavar="COL", help="Copy a molecule table's column along.")
]
RawText = Annotated[bool, Option("--raw-text", help="In CSV, leave formula-like text unchanged.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]


def make_embedder(
    kind: Kind,
    *,
    model: Path | None = None,
    config: Path | None = None,
    settings: list[str] | None = None,
    ignore: list[str] | None = None,
    directed: bool | None = None,
    threads: int | None = None,
    device: str = "auto",
    max_memory: str | None = None,
    **training: Any,
) -> Any:
    """Open the saved model, or set up a new estimator and check its settings.

    Args:
        training: The estimator's `preset`, `method`, `epochs` and `seed`.
    """
    from graphpae.estimators.load import embedder_class
    from graphpae.estimators.memory import parse_size
    from graphpae.kernels.machine import choose_device

    choose_device(device)
    if max_memory is not None:
        parse_size(max_memory)
    running: dict[str, Any] = {
        "threads": threads,
        "device": device,
        "max_memory": max_memory,
        "verbose": True,
    }
    if model is not None:
        flags = {**training, "config": config, "set": settings or None, "directed": directed}
        if given := [f"--{flag}" for flag, value in flags.items() if value is not None and flag != "seed"]:
            raise SettingError(
                f"--model uses a saved model as it is. Leave out {', '.join(given)}, or train anew."
            )
        return embedder_class(kind).load(model, **running)
    if directed is not None and kind != "nodes":
        raise SettingError(f"--directed and --undirected are for the nodes of one graph, not for {kind}.")
    own: dict[str, Any] = {} if kind == "molecules" else {"ignore": ignore}
    own |= {"directed": directed} if kind == "nodes" else {}
    merged = (read_settings(config) if config else {}) | parse_settings(settings or ())
    embedder = embedder_class(kind)(settings=merged, **training, **own, **running)
    embedder.resolved_config()
    return embedder
