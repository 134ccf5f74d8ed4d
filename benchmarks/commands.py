"""Time whole commands, from start-up to the written file, with an empty cache of positions.

python benchmarks/commands.py [small] [defaults] [inference] [million]
"""

import os
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from graphpae.datasets import load_dataset

HERE = Path(__file__).resolve().parent


def timed(what, *command, show=False):
    """Print and return the seconds. The peak memory is summed over worker processes."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as log:
        started, peak = time.perf_counter(), 0
        environment = os.environ | {"GRAPHPAE_CACHE": cache}
        if "--dataset" in command and "GRAPHPAE_DATA" not in os.environ:
            environment = None  # the downloads are in the cache
        process = psutil.Popen([sys.executable, *map(str, command)], stdout=log, stderr=log, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(own.memory_info().rss for own in [process, *process.children(recursive=True)])
                )
            time.sleep(min(0.25, 0.01 + (time.perf_counter() - started) / 100))
        seconds = time.perf_counter() - started
        log.seek(0)
        if process.returncode:
            sys.exit(log.read().decode())
        if show:
            print(log.read().decode(), end="")
    print(f"{what:52} {seconds:7.2f} s {peak / 2**30:5.2f} GiB", flush=True)
    return seconds


def graphpae(what, *arguments, show=False):
    return timed(what, "-m", "graphpae", *arguments, show=show)


def small():
    files = HERE.parent / "examples/edges.csv", "--nodes", HERE.parent / "examples/nodes.csv"
    graphpae("--help", "--help")
    for what in ("The example", "The example, again"):
        graphpae(what, "embed", *files, "--label", "churned", "-o", "example.csv")


def defaults():
    for name in ("chameleon", "bace", "squirrel", "cornell5"):
        graphpae(f"Default embed of {name}, to CSV", "embed", "--dataset", name, "-o", f"{name}.csv")
    graphpae(
        "evaluate --embeddings on chameleon",
        "evaluate",
        "--dataset",
        "chameleon",
        "--embeddings",
        "chameleon.csv",
    )


def library(count):
    """Write a list of SMILES, and a model of the paper's size. Its weights do not affect the time."""
    smiles = load_dataset("zinc250k").data
    Path("library.smi").write_text("\n".join(islice(cycle(smiles), count)))
    Path("few.smi").write_text("\n".join(smiles[:2100]))
    graphpae(
        "Saving a paper/bace model",
        "embed",
        "few.smi",
        "--preset",
        "paper/bace",
        "--epochs",
        0,
        "--save-model",
        "paper",
    )
    return "embed", "library.smi", "-o", "library.parquet", "--model"


def inference():
    command = library(20_000)
    ours = graphpae("20,000 SMILES through it", *command, "paper")
    peer = timed("The same through PyG", HERE / "peer_inference.py", "library.smi", "peer.parquet")
    print(f"PyG takes {peer / ours:.1f}x as long.")
    graphpae("Saving a default model", "embed", "few.smi", "--epochs", 0, "--save-model", "default")
    graphpae("20,000 SMILES through it", *command, "default")


def million():
    graphpae("1,000,000 SMILES through it", *library(1_000_000), "paper")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (small, defaults, inference, million)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for chosen in sys.argv[1:] or ["small", "defaults", "inference"]:
            jobs[chosen]()
        os.chdir(HERE)
