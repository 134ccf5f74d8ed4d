"""`graphpae reproduce`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graphpae.cli import options
from graphpae.errors import SettingError

log = logging.getLogger(__name__)


def reproduce(
    experiment: Annotated[str, Argument(metavar="nodes|molecules|ablation|sweeps|transfer")],
    output: Annotated[Path, Option("-o", "--output", help="A folder; finished runs in it are kept.")] = Path(
        "results"
    ),
    dataset: Annotated[list[str] | None, Option(help="Only these data sets.")] = None,
    seeds: Annotated[
        int | None, Option(min=1, help="Trainings a cell; by default 3 for molecules, else 1.")
    ] = None,
    epoch_share: Annotated[
        float, Option(min=0, max=10, help="Train for this share of each preset's epochs.")
    ] = 1.0,
    repeats: Annotated[int | None, Option(min=1, help="Score only this many of a graph's splits.")] = None,
    molecules: Annotated[
        int | None, Option(min=100, help="For transfer: take at most this many of ZINC, and of QM9.")
    ] = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
) -> None:
    """Run one of the paper's experiments, scored on each split's own test set."""
    import pandas as pd

    from graphpae.experiments.cells import Runner
    from graphpae.experiments.paper import PUBLISHED, cells_of
    from graphpae.io.atomic import check_writable, written_whole
    from graphpae.report.grid import as_markdown

    is_transfer = experiment == "transfer"
    if (dataset or repeats) if is_transfer else molecules:
        unused = "--dataset and --repeats do" if is_transfer else "--molecules does"
        raise SettingError(f"{unused} not apply to {experiment!r}. Leave that out.")
    cells = [] if is_transfer else list(cells_of(experiment, dataset or ()))
    output.mkdir(parents=True, exist_ok=True)
    check_writable(output / f"{experiment}.csv")
    runner, rows = Runner(output, "paper", epoch_share, repeats, threads, device), []
    if is_transfer:
        from graphpae.experiments.transfer import Transfer

        rows = list(Transfer(output, epoch_share, molecules, threads, device).summarise(seeds or 1))
    for cell in cells:
        rows.append(runner.summarise(cell, seeds or (3 if cell.kind == "molecules" else 1)))
        if cell.row == "GraphPAE" and cell.dataset in PUBLISHED:
            published = {"row": "published", "mean": PUBLISHED[cell.dataset]}
            rows.append({"dataset": cell.dataset, "metric": rows[-1]["metric"], **published})
    scores = pd.DataFrame(rows)
    for suffix, text in (
        ("csv", scores.to_csv(index=False, lineterminator="\n")),
        ("md", as_markdown(scores)),
    ):
        with written_whole(output / f"{experiment}.{suffix}") as draft:
            draft.write_text(text, encoding="utf-8")
    print(as_markdown(scores), end="")
    log.info(
        "The table is in %s, and each run's settings are in %s.",
        output / f"{experiment}.csv",
        output / "runs",
    )
