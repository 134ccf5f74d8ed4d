"""`graphpae predict`."""

import json
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphpae.cli import options
from graphpae.cli.groups import Files, with_groups
from graphpae.errors import InputError

log = logging.getLogger(__name__)


@with_groups()
def predict(
    *,
    files: Files,
    dataset: options.DatasetName = None,
    model: Annotated[Path, Option(metavar="DIR", help="A model that `finetune` saved.")],
    output: Annotated[Path, Option("-o", "--output", help="A .csv or .parquet file.")],
    keep: options.Keep = None,
    raw_text: options.RawText = False,
    threads: options.Threads = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Write a fine-tuned model's predictions for each node, molecule or graph."""
    from graphpae.io.atomic import check_writable

    started, data = time.monotonic(), files.or_dataset(dataset, tuple(keep or ()))
    if output.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot tell the format of {output}. End the name in .csv or .parquet.")
    check_writable(output, data.files)

    from graphpae.cli.embedding import Embedding
    from graphpae.finetuning.load import load
    from graphpae.graph.table import counted
    from graphpae.io.vectors import write_vectors

    estimator = load(model, threads=threads, device=device)
    if not hasattr(estimator, "predictor_"):
        raise InputError(
            f"{model} only embeds: it has seen no labels. Give it to `graphpae finetune --model` first."
        )
    if estimator.kind != data.kind:
        way_out = (
            "Pass --graph-column"
            if (data.kind, estimator.kind) == ("nodes", "graphs")
            else f"Give {estimator.kind}"
        )
        raise InputError(
            f"{model} is a model of {estimator.kind}, but {data.path or dataset} is read as {data.kind}. "
            f"{way_out}, or another model."
        )
    feed = Embedding(data, _AsEmbedder(estimator))
    tables = ((_joined(first, estimator.as_frame(rows)), rows[:, :0]) for first, rows in feed.chunks())
    count, seconds = write_vectors(output, tables, raw_text), time.monotonic() - started
    log.info("Wrote predictions for %s to %s in %.1f s.", counted(count, "row"), output, seconds)
    if as_json:
        labels = [task.name for task in estimator.predictor_.tasks]
        result = {"kind": data.kind, "rows": count, "labels": labels, "invalid": feed.invalid}
        print(json.dumps(result | {"output": str(output), "model": str(model), "seconds": round(seconds, 3)}))


@dataclass(frozen=True)
class _AsEmbedder:
    """Lets `Embedding` read, stream and report for a predictor, whose outputs stand for the vectors."""

    estimator: Any

    def embed_rows(self, smiles: Any, fit: bool) -> Any:
        return self.estimator.output_rows(smiles)

    def transform(self, collection: Any) -> Any:
        return self.estimator.output_rows(collection)[0]

    def iter_vectors(self, network: Any, fit: bool) -> Any:
        return [self.transform(network)]


def _joined(first: Any, predictions: Any) -> Any:
    """A kept column that has a prediction's name, as measured values do, gives way to it."""
    from graphpae.graph.table import clean_names

    kept = first.reset_index(drop=True).rename(columns={name: f"{name}_given" for name in predictions})
    return kept.join(predictions.set_axis(clean_names(predictions.columns), axis=1))
