"""`graphpae spectrum`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from graphpae.cli import options
from graphpae.cli.groups import Files, with_groups
from graphpae.errors import InputError

log = logging.getLogger(__name__)


@with_groups(without=("smiles_column", "graph_column"))
def spectrum(
    *,
    dataset: options.DatasetName = None,
    output: Annotated[
        Path,
        Option("-o", "--output", help="The plot (.png, .svg or .pdf); the table goes beside it as .csv."),
    ] = Path("spectrum.png"),
    ratio: Annotated[float, Option(min=0, max=1, help="The share of nodes or edges corrupted.")] = 0.2,
    noise: Annotated[float, Option(min=0, help="The largest offset of a position's coordinate.")] = 0.01,
    bands: Annotated[int, Option(min=1, max=50, help="Equal bands between the eigenvalues 0 and 2.")] = 20,
    seed: Annotated[int, Option(min=0, help="Seeds the corruptions.")] = 0,
    ignore: options.Ignore = None,
    files: Files,
    as_json: options.Json = False,
) -> None:
    """Show which frequencies of a graph's features each corruption disturbs."""
    from graphpae.io.atomic import check_writable, written_whole

    data = files.or_dataset(dataset)
    if data.kind != "nodes":
        raise InputError(f"A spectrum is that of one graph, and {dataset or data.path} holds {data.kind}.")
    if output.suffix.lower() not in (".png", ".svg", ".pdf", ".csv"):
        raise InputError(f"Cannot tell the format of {output}. End the name in .png, .svg or .pdf.")
    table_path = output.with_suffix(".csv")
    plot_path = output.with_suffix(".png") if output.suffix.lower() == ".csv" else output
    for file in (plot_path, table_path):
        check_writable(file, data.files)

    from graphpae.features.encoder import FeatureEncoder
    from graphpae.features.structure import degree_features
    from graphpae.graph.edges import symmetrise
    from graphpae.report.bands import bands_figure
    from graphpae.spectral.bands import corrupted_spectra

    network = data.read().data if dataset else data.read()
    adjacency = symmetrise(network.adjacency)
    signal = FeatureEncoder.fit(network.attributes, ignore or ()).transform(
        network.attributes, len(network.ids)
    )
    table = corrupted_spectra(
        adjacency, signal if signal.shape[1] else degree_features(adjacency), ratio, noise, bands, seed
    )
    with written_whole(plot_path) as plot_draft, written_whole(table_path) as table_draft:
        bands_figure(table).savefig(plot_draft, dpi=120)
        table.to_csv(table_draft, index=False, float_format="%.6g")
    if as_json:
        print(f'{{"bands": {table.to_json(orient="records")}}}')
    else:
        print(table.to_string(index=False, float_format="{:.3f}".format, na_rep=""))
    log.info("Wrote %s and %s.", plot_path, table_path)
