"""`graphpae evaluate`."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphpae.cli import options
from graphpae.cli.groups import Files, Training, with_groups
from graphpae.cli.sources import Source
from graphpae.errors import InputError, SettingError

log = logging.getLogger(__name__)
_MAKE_VECTORS = ("preset", "method", "epochs", "config", "set", "model")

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
Baselines = Annotated[bool, Option(help="Score simple baselines on the same splits.")]
Seeds = Annotated[
    int, Option("--seeds", min=1, max=1000, help="How many trainings, each scored on every split.")
]


@with_groups()
def evaluate(
    *,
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
    baselines: Baselines = True,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with plots.")] = None,
    ignore: options.Ignore = None,
    files: Files,
    training: Training,
    as_json: options.Json = False,
) -> None:
    """Score an embedding on labels or links, beside simple baselines."""
    data = files.or_dataset(dataset)
    if report is not None:
        _check_report(report, [*data.files, training.config, embeddings])
    scored: dict[str, Any] = {"embeddings": embeddings}
    flags = {**vars(training), "set": training.settings or None, "model": model}
    if embeddings is None:
        scored = {"model" if model else "embedder": training.embedder(data.kind, model=model)}
    elif given := [f"--{name}" for name in _MAKE_VECTORS if flags[name] is not None]:
        raise SettingError(f"--embeddings scores ready vectors as they are. Leave out {', '.join(given)}.")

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
        seed=training.seed,
        ignore=ignore,
        directed=training.directed,
        baselines=baselines,
        threads=training.threads,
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
