"""`graphpae evaluate`."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphpae.cli import options
from graphpae.cli.sources import Source
from graphpae.errors import InputError, SettingError

log = logging.getLogger(__name__)

Labels = Annotated[
    list[str] | None, Option("--label", metavar="COL", help="A column to predict; repeat for more.")
]
Task = Annotated[
    str, Option("--task", metavar="auto|classification|regression|links|clusters", help="What to score.")
]
Metric = Annotated[
    str | None,
    Option("--metric", metavar="accuracy|roc_auc|ap|rmse|mae", help="By default the labels decide."),
]
Probe = Annotated[
    str, Option("--probe", metavar="ridge|paper", help="'paper' follows the published protocols.")
]
SplitChoice = Annotated[
    str | None,
    Option(
        "--split",
        metavar="own|random|scaffold|COL",
        help="By default a data set's own, else scaffold for molecules, else random. "
        "A column holds train, validation and test.",
    ),
]
Repeats = Annotated[
    int | None,
    Option("--repeats", min=1, max=1000, help="How many splits; by default all own, 3 scaffold or 5 random."),
]
Seeds = Annotated[
    int, Option("--seeds", min=1, max=1000, help="How many trainings, each scored on every split.")
]


def evaluate(
    path: options.Input = None,
    nodes: options.Nodes = None,
    dataset: options.DatasetName = None,
    label: Labels = None,
    model: options.ModelFolder = None,
    embeddings: Annotated[
        Path | None, Option(metavar="FILE", help="Score anyone's vectors, joined by id.")
    ] = None,
    task: Task = "auto",
    metric: Metric = None,
    probe: Probe = "ridge",
    split: SplitChoice = None,
    repeats: Repeats = None,
    seeds: Seeds = 1,
    baselines: Annotated[bool, Option(help="Score simple baselines on the same splits.")] = True,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with plots.")] = None,
    ignore: options.Ignore = None,
    preset: options.Preset = None,
    method: options.MethodName = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    directed: options.Directed = None,
    source: options.SourceColumn = None,
    target: options.TargetColumn = None,
    weight: options.WeightColumn = None,
    id_column: options.IdColumn = None,
    features: options.Features = None,
    smiles_column: options.SmilesColumn = None,
    graph_column: options.GraphColumn = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Score an embedding on labels or links, beside simple baselines."""
    data = Source(
        path, dataset, nodes, features, source, target, id_column, weight, smiles_column, graph_column
    )
    if report is not None:
        _check_report(report, [*data.files, config, embeddings])
    training = {
        "preset": preset,
        "method": method,
        "epochs": epochs,
        "config": config,
        "settings": settings or None,
    }
    scored: dict[str, Any] = {"embeddings": embeddings}
    if embeddings is None:
        chosen: dict[str, Any] = {"model": model, "seed": seed, "directed": directed, **training}
        embedder = options.make_embedder(data.kind, threads=threads, device=device, **chosen)
        scored = {"model" if model else "embedder": embedder}
    elif given := [name for name, value in {**training, "model": model}.items() if value is not None]:
        flags = ", ".join(f"--{name}".replace("settings", "set") for name in given)
        raise SettingError(f"--embeddings scores ready vectors as they are. Leave out {flags}.")

    from graphpae.evaluation.evaluate import evaluate as run
    from graphpae.report.table import print_scores

    evaluation = run(
        read_subject(data),
        label or None,
        task=task,
        metric=metric,
        probe=probe,
        split=split,
        repeats=repeats,
        seeds=seeds,
        seed=seed,
        ignore=ignore,
        directed=directed,
        baselines=baselines,
        threads=threads,
        **scored,
    )
    if as_json:
        print(json.dumps(evaluation.as_dict()))
    else:
        print_scores(evaluation)
    if report is not None:
        from graphpae.report.page import write_report

        write_report(evaluation, report)
        log.info("Wrote %s.", report)


def read_subject(data: Source) -> Any:
    """Load a command's input together with the table that holds its labels."""
    from graphpae.evaluation.subject import as_subject, subject_of

    if data.dataset or (data.kind == "graphs" and not data.graph_column):
        return as_subject(data.read() if data.dataset else data.path)
    return subject_of(data.read(), str(data.nodes or data.path))


def _check_report(report: Path, inputs: list[Path | None]) -> None:
    from graphpae.io.atomic import check_writable

    check_writable(report, inputs)
    if report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so end the name {report} in .html.")
