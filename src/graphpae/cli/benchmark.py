"""`graphpae benchmark`."""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphpae.cli import evaluate, options
from graphpae.cli.groups import Files, Training, with_groups
from graphpae.config.resolve import parse_settings, read_settings
from graphpae.errors import InputError, TrainingError

log = logging.getLogger(__name__)
_FORMATS = ("csv", "md", "tex", "png")


@with_groups(without=("preset",))
def benchmark(
    *,
    dataset: Annotated[
        list[str] | None, Option("--dataset", help="A public data set; repeat for more.")
    ] = None,
    label: evaluate.Labels = None,
    method: Annotated[
        list[str] | None, Option("--method", help="A method or a preset; repeat for more. By default, all.")
    ] = None,
    seeds: evaluate.Seeds = 1,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Shorten each training to this time.")
    ] = None,
    output: Annotated[
        Path,
        Option("-o", "--output", metavar="DIR", help="For tables, the plot, and finished runs to reuse."),
    ] = Path("results"),
    task: evaluate.Task = "auto",
    metric: evaluate.Metric = None,
    probe: evaluate.Probe = "ridge",
    split: evaluate.SplitChoice = None,
    repeats: evaluate.Repeats = None,
    baselines: evaluate.Baselines = True,
    ignore: options.Ignore = None,
    files: Files,
    training: Training,
    as_json: options.Json = False,
) -> None:
    """Compare methods on the same splits and probe: score, seconds and peak memory."""
    from graphpae.io.atomic import check_writable

    names: list[Any] = dataset or [None]
    first, *_ = (files.or_dataset(name) for name in names)
    params = {name: value for name, value in vars(training).items() if value is not None}
    params["settings"] = read_settings(params.pop("config")) if training.config else {}
    params["settings"] |= parse_settings(training.settings or ())
    if output.exists() and not output.is_dir():
        raise InputError(f"The results are several files, but {output} is no folder. Choose another name.")
    paths = [output / f"benchmark.{suffix}" for suffix in _FORMATS]
    for path in paths if output.exists() else [output]:
        check_writable(path, [*first.files, training.config])

    from graphpae.experiments.benchmark import benchmark as run
    from graphpae.report.benchmark import print_benchmark, write_benchmark

    table = run(
        None if dataset else evaluate.read_subject(first),
        label or None,
        datasets=dataset or (),
        methods=method or "all",
        seeds=seeds,
        budget=budget,
        folder=output,
        task=task,
        metric=metric,
        probe=probe,
        split=split,
        repeats=repeats,
        ignore=ignore,
        baselines=baselines,
        **params,
    )
    if as_json:
        print(f'{{"rows": {table.to_json(orient="records")}}}')
    else:
        print_benchmark(table)
    output.mkdir(exist_ok=True)
    write_benchmark(table, *paths)
    log.info("Wrote %s as %s.", output / "benchmark", ", ".join(path.suffix for path in paths))
    if (table["error"][table["group"] != "baseline"] != "").all():
        raise TrainingError("No method finished. The warnings above say why.")
