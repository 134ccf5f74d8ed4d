"""The `graphpae` command."""

import io
import logging
import os
import re
import sys
from typing import Annotated

import typer

from graphpae.cli.benchmark import benchmark
from graphpae.cli.datasets import datasets
from graphpae.cli.embed import embed
from graphpae.cli.evaluate import evaluate
from graphpae.cli.finetune import finetune
from graphpae.cli.methods import methods
from graphpae.cli.predict import predict
from graphpae.cli.reproduce import reproduce
from graphpae.cli.spectrum import spectrum
from graphpae.cli.tune import tune
from graphpae.config.torchrun import under_torchrun
from graphpae.config.version import VERSION
from graphpae.errors import GraphPAEError, SettingError
from graphpae.training.retention import one_job

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (embed, evaluate, finetune, predict, benchmark, tune, spectrum, reproduce, methods, datasets):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"graphpae {VERSION}")
        raise typer.Exit


@app.callback()
def graphpae(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn embeddings without labels for a graph's nodes, for molecules and for whole graphs."""
    if under_torchrun() and context.invoked_subcommand != "embed":
        raise SettingError("Only `embed` shares its work among processes. Run this command without torchrun.")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, as a progress bar swaps the stream to keep itself below the messages.
        print("Warning: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr)


def main(args: list[str] | None = None) -> None:
    # By default torch's idle threads spin for milliseconds, which makes training many times slower
    # as soon as another program wants a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected on Windows, it cannot encode every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    logger, handler = logging.getLogger("graphpae"), _Messages()
    logger.addHandler(handler)
    # Under torchrun only the first process speaks.
    logger.setLevel(logging.ERROR if under_torchrun() and os.environ["RANK"] != "0" else logging.INFO)
    try:
        with one_job():
            try:
                app(args, prog_name="graphpae")
            except SystemExit as end:  # Typer ends every run so
                if end.code:
                    raise
        sys.exit(0)
    except (GraphPAEError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except (MemoryError, RuntimeError) as error:
        # Torch reports a failed allocation as a plain RuntimeError.
        if isinstance(error, RuntimeError) and not re.search(
            "allocate memory|(out of|enough) memory", str(error)
        ):
            raise
        advice = "Allow more, or train a narrower model (--set encoder.width=64)."
        print(f"Error: out of memory. {advice}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
