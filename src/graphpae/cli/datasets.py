"""The `datasets` command."""

from json import dumps
from typing import Annotated

import typer

from graphpae.datasets.catalogue import CATALOGUE

FIELDS = ("name", "kind", "size", "metric", "source", "credit")


def datasets(json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False) -> None:
    """List the data sets that --dataset accepts."""
    if json:
        typer.echo(
            dumps([{field: getattr(entry, field) for field in FIELDS} for entry in CATALOGUE.values()])
        )
        return
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(Column("Name", no_wrap=True), Column("Size", no_wrap=True), "Source", "Credit", box=None)
    for entry in CATALOGUE.values():
        table.add_row(entry.name, f"{entry.size:>7,} {entry.kind}", entry.source, entry.credit)
    Console().print(table)
