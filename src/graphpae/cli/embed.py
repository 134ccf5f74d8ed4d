"""`graphpae embed`."""

import json
import logging
import time
from pathlib import Path
from typing import Annotated

from typer import Option

from graphpae.cli import options
from graphpae.cli.sources import Source
from graphpae.errors import InputError

log = logging.getLogger(__name__)


def embed(
    path: options.Input = None,
    nodes: options.Nodes = None,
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
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Copy a molecule table's column along.")
    ] = None,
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
    raw_text: Annotated[
        bool, Option("--raw-text", help="In CSV, leave formula-like text unchanged.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Write a vector for each node, molecule or graph."""
    started = time.monotonic()
    columns = (source, target, id_column, weight, smiles_column, graph_column, tuple(keep or ()))
    data = Source(path, dataset, nodes, features, *columns)
    _check_outputs(output, save_model, model, [*data.files, config])

    from graphpae.cli.embedding import Embedding
    from graphpae.io.vectors import write_vectors

    hidden = [*(label or ()), *(ignore or ())]
    training = {"preset": preset, "method": method, "epochs": epochs, "seed": seed}
    chosen = {"model": model, "config": config, "settings": settings, "ignore": hidden, "directed": directed}
    embedder = options.make_embedder(data.kind, threads=threads, device=device, **training, **chosen)  # type: ignore[arg-type]
    embedding = Embedding(data, embedder)
    if model is None:
        embedding.train(wants_vectors=output is not None)
    else:
        embedder.refuse_columns(hidden)
    if save_model is not None:
        embedder.save(save_model)
        log.info("Saved the model in %s.", save_model)
    rows, width = 0, len(embedder.get_feature_names_out())
    if output is not None:
        rows = write_vectors(output, embedding.chunks(), raw_text)
        log.info(
            f"Wrote {rows:,} rows of {width:,} numbers to {output} in {time.monotonic() - started:.1f} s."
        )
    if as_json:
        result = {
            "kind": data.kind,
            "rows": rows,
            "dimensions": width,
            "invalid": embedding.invalid,
            "output": output and str(output),
            "model": (save_model or model) and str(save_model or model),
            "seconds": round(time.monotonic() - started, 3),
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
