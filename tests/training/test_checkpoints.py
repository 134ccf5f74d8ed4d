import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from graphpae import MoleculeEmbedder, NodeEmbedder
from graphpae.training.loop import Trainer

SMALL = {"encoder.width": 16}
SAMPLED = SMALL | {"train.fanout": "4,3", "train.batch_size": 60}


@pytest.fixture(autouse=True)
def checkpoints(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHPAE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GRAPHPAE_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr("graphpae.training.checkpoint._LARGEST_OVERHEAD", np.inf)
    return lambda: list((tmp_path / "cache").glob("checkpoints/[!.]*.npz"))


@pytest.fixture
def run(monkeypatch):
    """Fit, perhaps only until Ctrl-C in some step. Returns the vectors and the number of steps taken."""
    gradients = Trainer.gradients

    def fit(embedder, data, interrupt=None):
        steps = []

        def counted(*args):
            if len(steps) == interrupt:
                raise KeyboardInterrupt
            steps.append(1)
            return gradients(*args)

        monkeypatch.setattr(Trainer, "gradients", counted)
        if interrupt is None:
            return embedder.fit_transform(data), len(steps)
        with pytest.raises(KeyboardInterrupt):
            embedder.fit(data)

    return fit


@pytest.mark.parametrize("interrupt", [4, 6])  # between two epochs, and within one
@pytest.mark.parametrize("job", ["whole", "sampled", "molecules"])
def test_an_interrupted_run_resumes_to_the_same_result(job, interrupt, run, planted, molecules, checkpoints):
    embedder, data = {
        "whole": (NodeEmbedder(epochs=8, settings=SMALL), planted[:2]),
        "sampled": (NodeEmbedder(epochs=2, settings=SAMPLED), planted[:2]),
        "molecules": (
            MoleculeEmbedder("paper/bace", epochs=2, settings=SMALL | {"train.batch_size": 6}),
            molecules,
        ),
    }[job]
    expected, steps = run(embedder, data)
    history = embedder.history_
    assert steps == 8 and not checkpoints()
    run(embedder, data, interrupt)
    vectors, steps = run(embedder, data)
    assert steps == 8 - interrupt and embedder.history_ == history and not checkpoints()
    np.testing.assert_array_equal(vectors, expected)


@pytest.mark.parametrize(
    "change", ["a feature", "an edge", "train.seed", "train.lr", "method.gamma", "encoder.dropout"]
)
def test_a_checkpoint_of_other_inputs_or_settings_is_not_used(change, run, planted):
    edges, nodes, _ = planted
    run(NodeEmbedder(epochs=6, settings=SMALL), (edges, nodes), interrupt=3)
    settings = SMALL | ({change: 1 if change == "train.seed" else 0.25} if "." in change else {})
    if change == "a feature":
        nodes = nodes.assign(a=nodes["a"].mask(nodes.index == 7, 0.5))
    assert (
        run(NodeEmbedder(epochs=6, settings=settings), (edges[1:] if change == "an edge" else edges, nodes))[
            1
        ]
        == 6
    )


@pytest.mark.parametrize("damage", [lambda old: old[:-40], lambda old: old[:3000] + b"\xff" * 8 + old[3008:]])
def test_a_damaged_checkpoint_is_passed_over(damage, run, planted, checkpoints):
    embedder = NodeEmbedder(epochs=6, settings=SMALL)
    expected, _ = run(embedder, planted[:2])
    run(embedder, planted[:2], interrupt=3)
    [path] = checkpoints()
    path.write_bytes(damage(path.read_bytes()))
    vectors, steps = run(embedder, planted[:2])
    assert steps == 6
    np.testing.assert_array_equal(vectors, expected)


def test_a_cache_that_cannot_be_written_costs_only_a_warning(tmp_path, planted, caplog):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert len(NodeEmbedder(epochs=3, settings=SMALL).fit(planted[:2]).history_["feature"]) == 3
    assert caplog.text.count("cannot be resumed") == 1


def test_a_command_that_fails_while_writing_keeps_its_training(
    graphpae, examples, tmp_path, monkeypatch, checkpoints
):
    def full_disk(*_):
        raise OSError("No space left on device")

    command = "embed", examples / "edges.csv", "--epochs", 4, "-o", tmp_path / "out.csv"
    with monkeypatch.context() as patch:
        patch.setattr("graphpae.io.vectors.write_vectors", full_disk)
        assert graphpae(*command)[0] == 1
    code, _, messages = graphpae(*command)
    assert code == 0 and "with 4 epochs done" in messages and not checkpoints()


def test_a_killed_command_resumes(graphpae, examples, tmp_path, checkpoints):
    command = [
        "embed",
        examples / "edges.csv",
        "--epochs",
        150,
        "--set",
        "encoder.width=16",
        "--threads",
        1,
        "-o",
    ]
    arguments = [sys.executable, "-m", "graphpae", *map(str, command), tmp_path / "resumed.csv"]
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        while not checkpoints() and process.poll() is None:
            time.sleep(0.005)
        os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert not (tmp_path / "resumed.csv").exists()
    assert "Resuming" in graphpae(*command, tmp_path / "resumed.csv")[2]
    assert "Resuming" not in graphpae(*command, tmp_path / "whole.csv")[2]
    assert (tmp_path / "resumed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
