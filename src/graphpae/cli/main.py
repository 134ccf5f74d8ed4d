"""The `graphpae` command."""

import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from graphpae.cli.datasets import datasets
from graphpae.cli.embed import embed
from graphpae.cli.evaluate import evaluate
from graphpae.cli.reproduce import reproduce
from graphpae.cli.spectrum import spectrum
from graphpae.cli.tune import tune
from graphpae.errors import GraphPAEError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (embed, evaluate, tune, spectrum, reproduce, datasets):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"graphpae {version('graphpae')}")
        raise typer.Exit


@app.callback()
def graphpae(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn embeddings without labels for a graph's nodes, for molecules and for whole graphs."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, as a progress bar swaps the stream to keep itself below the messages.
        print("Warning: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr)


def main(args: list[str] | None = None) -> None:
    # By default torch's idle threads spin for milliseconds, which makes training many times slower
    # as soon as another program wants a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    logger, handler = logging.getLogger("graphpae"), _Messages()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        app(args, prog_name="graphpae")
    except (GraphPAEError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except MemoryError:
        print(
            "Error: out of memory. Use a smaller input, or a narrower model (--set encoder.width=128).",
            file=sys.stderr,
        )
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
