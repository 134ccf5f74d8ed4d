"""Whatever goes wrong around a command, it gives the right result or a clear error, and spoils no file."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from graphpae.cli.main import main
from graphpae.io import vectors
from graphpae.spectral.positions import DENSE_NODES

GRAPH = ("edges.csv", "--nodes", "nodes.csv")
QUICK = ("--epochs", "2")
EMBED = ("embed", *GRAPH, "--label", "churned", *QUICK)
FINETUNE = ("finetune", *GRAPH, "--label", "churned", *QUICK, "--set", "train.epochs=1", "--no-baselines")
EVALUATE = (
    "evaluate",
    *GRAPH,
    "--label",
    "churned",
    "--embeddings",
    "out.npz",
    "--no-baselines",
    "--repeats",
    1,
)
WRITERS = {
    "csv": ("embed", *GRAPH, "--model", "model", "-o", "out.csv"),
    "parquet": ("embed", *GRAPH, "--model", "model", "-o", "out.parquet"),
    "npz": ("embed", *GRAPH, "--model", "model", "-o", "out.npz"),
    "model": (*EMBED, "--seed", 1, "--save-model", "model"),
    "new model": (*EMBED, "--save-model", "another"),
    "predictor": (*FINETUNE, "--seed", 1, "--save-model", "predictor"),
    "predictions": ("predict", *GRAPH, "--model", "predictor", "-o", "out.csv"),
    "report": (*EVALUATE, "--report", "report.html"),
}


@pytest.fixture(scope="module")
def earlier_work(examples, tmp_path_factory):
    folder = shutil.copytree(examples, tmp_path_factory.mktemp("earlier") / "work")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in (
            (*EMBED, "-o", "out.npz", "--save-model", "model"),
            (*FINETUNE, "--save-model", "predictor"),
        ):
            with pytest.raises(SystemExit, match="0"):
                main(list(command))
    for name in ("out.csv", "out.parquet", "report.html"):
        (folder / name).write_text("earlier")
    return folder


@pytest.fixture(autouse=True)
def work(earlier_work, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(earlier_work, tmp_path / "work"))
    monkeypatch.setenv("GRAPHPAE_CACHE", str(tmp_path / "cache"))


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@contextmanager
def disk_with_room_for(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("output", WRITERS)
def test_a_full_disk_is_named_and_every_file_stays(graphpae, output):
    import matplotlib.font_manager  # noqa: F401  Its first import writes a cache.

    before = contents()
    with disk_with_room_for(3000):
        code, _, said = graphpae(*WRITERS[output])
    assert code == 1 and "Error: Cannot write" in said and "Free some space" in said
    assert contents() == before


@pytest.mark.parametrize("output", ["csv", "parquet", "npz", "predictions"])
def test_ctrl_c_while_writing_leaves_every_file(graphpae, monkeypatch, output):
    def until_interrupted(frame, calls=iter(range(3))):  # noqa: B008
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return plain(frame)

    before, plain = contents(), vectors._plain
    monkeypatch.setattr(vectors, "_plain", until_interrupted)
    for name in ("_SLICE_CELLS", "_CSV_SLICE_CELLS"):
        monkeypatch.setattr(vectors, name, 16)
    assert graphpae(*WRITERS[output])[0] == 130
    assert contents() == before


@pytest.mark.parametrize(("folder", "output"), [("model", "csv"), ("predictor", "predictions")])
@pytest.mark.parametrize("file", ["*.json", "*.safetensors"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data.replace(b"2", b"3"), None],
    ids=["cut", "edited", "deleted"],
)
def test_a_damaged_model_is_refused_by_name(graphpae, folder, output, file, damage):
    path = next(Path(folder).glob(file))
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    before = contents()
    code, _, said = graphpae(*WRITERS[output])
    assert code == 1 and str(path) in said
    assert contents() == before


@pytest.mark.parametrize("command", [EMBED, FINETUNE])
@pytest.mark.parametrize("file", ["thesis.txt", "model.json"])
def test_a_folder_that_is_not_a_model_is_never_saved_into(graphpae, command, file):
    Path("mine").mkdir()
    Path("mine", file).write_text('{"format": "layers-model"}')
    before = contents()
    code, _, said = graphpae(*command, "--save-model", "mine")
    assert code == 1 and "no graphpae model" in said
    assert contents() == before


def test_a_diverging_loss_is_refused_and_the_earlier_model_stays(graphpae):
    before = contents()
    code, _, said = graphpae(*WRITERS["model"], "-o", "out.csv", "--epochs", 6, "--set", "train.lr=1e30")
    assert code == 1 and "train.lr" in said
    assert contents() == before


def test_a_corrupt_or_unusable_cache_changes_no_vector(graphpae, tmp_path, monkeypatch):
    def embedded():
        assert (
            graphpae("embed", "large.txt", "-o", "out.npz", "--epochs", 1, "--set", "encoder.width=16")[0]
            == 0
        )
        return vectors.read_vectors(Path("out.npz"))[1]

    nx.write_edgelist(nx.barabasi_albert_graph(DENSE_NODES + 1, 2, seed=0), "large.txt", data=False)
    first, entries = embedded(), list((tmp_path / "cache").rglob("*.npz"))
    assert entries
    for entry in entries:
        stored = bytearray(entry.read_bytes())
        stored[len(stored) // 2] ^= 0xFF
        entry.write_bytes(stored)
    np.testing.assert_array_equal(embedded(), first)
    monkeypatch.setenv("GRAPHPAE_CACHE", "edges.csv/cache")
    np.testing.assert_array_equal(embedded(), first)


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "graphpae", "datasets", "--json"]
        assert subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False).stderr == b""
