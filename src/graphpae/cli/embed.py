"""`graphpae embed`."""

import json
import logging
import time
from pathlib import Path
from typing import Annotated

from typer import Option

from graphpae.cli import options
from graphpae.cli.groups import Files, Training, with_groups
from graphpae.errors import InputError

log = logging.getLogger(__name__)


@with_groups()
def embed(
    files: Files,
    training: Training,
    dataset: options.DatasetName = None,
    output: Annotated[Path | None, Option("-o", "--output", help="A .csv, .parquet or .npz file.")] = None,
    save_model: Annotated[
        Path | None, Option(metavar="DIR", help="Save the model, to embed new data later.")
    ] = None,
    model: options.ModelFolder = None,
    label: Annotated[
        list[str] | None, Option(metavar="COL", help="A label: kept out of the features.")
    ] = None,
    ignore: options.Ignore = None,
    keep: options.Keep = None,
    raw_text: options.RawText = False,
    as_json: options.Json = False,
) -> None:
    """Write a vector for each node, molecule or graph."""
    started, data = time.monotonic(), files.or_dataset(dataset, tuple(keep or ()))
    _check_outputs(output, save_model, model, [*data.files, training.config])

    from graphpae.cli.embedding import Embedding
    from graphpae.io.vectors import write_vectors
    from graphpae.kernels.team import joined

    hidden = [*(label or ()), *(ignore or ())]
    embedder = training.embedder(data.kind, model=model, ignore=hidden)
    embedding = Embedding(data, embedder)
    with joined() as team:
        if model is None:
            embedding.train()
        else:
            embedder.refuse_columns(hidden)
        if not team.leads:
            if output is not None:
                embedding.assist()
            return
        if save_model is not None:
            embedder.save(save_model)
            log.info("Saved the model in %s.", save_model)
        rows = 0 if output is None else write_vectors(output, embedding.chunks(), raw_text)
    width, seconds = len(embedder.get_feature_names_out()), time.monotonic() - started
    if output is not None:
        log.info(f"Wrote {rows:,} rows of {width:,} numbers to {output} in {seconds:.1f} s.")
    if as_json:
        result = {
            "kind": data.kind,
            "rows": rows,
            "dimensions": width,
            "invalid": embedding.invalid,
            "output": output and str(output),
            "model": (save_model or model) and str(save_model or model),
            "seconds": round(seconds, 3),
            "losses": {name: values[-1] for name, values in embedder.history_.items()},
            "settings": embedder.config_.as_dict(),
        }
        print(json.dumps(result))


def _check_outputs(
    output: Path | None, save_model: Path | None, model: Path | None, inputs: list[Path | None]
) -> None:
    from graphpae.io.atomic import check_writable
    from graphpae.io.model_folder import check_model_path
    from graphpae.io.vectors import check_vector_path

    if output is None and save_model is None:
        raise InputError("Say where the result goes: -o embeddings.csv, --save-model DIR, or both.")
    if save_model is not None:
        if model is not None:
            raise InputError(
                "--model does not train, so there is nothing new for --save-model. Give one of them."
            )
        if output is not None and output.resolve() == save_model.resolve():
            raise InputError(f"-o and --save-model both name {output}. Give each its own name.")
        check_model_path(save_model)
    if output is not None:
        check_vector_path(output)
        if save_model is None or save_model.exists() or output.resolve().parent != save_model.resolve():
            check_writable(output, inputs)
