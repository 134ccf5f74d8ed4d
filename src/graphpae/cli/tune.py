"""`graphpae tune`."""

import json
import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from graphpae.cli import evaluate, options
from graphpae.cli.groups import Files, Training, with_groups
from graphpae.errors import InputError

log = logging.getLogger(__name__)


@with_groups()
def tune(
    *,
    dataset: options.DatasetName = None,
    label: evaluate.Labels = None,
    output: Annotated[
        Path, Option("-o", "--output", help="Settings for --config. Trials are kept beside it, to resume.")
    ] = Path("tuned.toml"),
    budget: Annotated[
        float, Option(min=0, metavar="SECONDS", help="Start no trial that would end later.")
    ] = 600,
    trials: Annotated[
        int | None, Option(min=1, help="Stop at this many trials, earlier ones included.")
    ] = None,
    task: Annotated[
        str, Option(metavar="auto|classification|regression|links", help="What to score.")
    ] = "auto",
    metric: evaluate.Metric = None,
    split: evaluate.SplitChoice = None,
    repeats: evaluate.Repeats = None,
    ignore: options.Ignore = None,
    files: Files,
    training: Training,
    as_json: options.Json = False,
) -> None:
    """Search settings on validation data. Those given by --config or --set stay fixed."""
    from graphpae.io.atomic import check_writable, written_whole

    data = files.or_dataset(dataset)
    if output.suffix.lower() != ".toml":
        raise InputError(f"The settings are TOML, so end the name {output} in .toml.")
    if task == "clusters":
        raise InputError("Clustering has no validation rows to tune on. Choose another --task.")
    storage = output.with_suffix(".trials.db")
    for file in (output, storage):
        check_writable(file, [*data.files, training.config])
    embedder = training.embedder(data.kind)

    from graphpae.evaluation.columns import with_labels
    from graphpae.evaluation.prepare import prepare
    from graphpae.experiments import tuning

    subject = with_labels(evaluate.read_subject(data), label or None)
    problem = prepare(
        subject,
        task=task,
        metric=metric,
        split=split,
        repeats=repeats,
        seed=embedder.resolved_config().train.seed,
        ignore=ignore or (),
    )
    result = tuning.tune(problem, embedder, storage, budget, trials)
    with written_whole(output) as draft:
        draft.write_text(tuning.as_toml(result["settings"]), encoding="utf-8")
    if as_json:
        print(json.dumps(result))
    log.info("Wrote the best of %d trials to %s. Use it with --config %s.", result["trials"], output, output)
