import errno
import json
from pathlib import Path

import numpy as np
import pytest

import graphpae
from graphpae import InputError, MoleculeEmbedder, NodeEmbedder


@pytest.fixture(scope="module")
def embedder(planted):
    return NodeEmbedder(epochs=2, settings={"encoder.width": 16}).fit(planted[:2])


@pytest.fixture
def folder(embedder, tmp_path):
    embedder.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_loaded_model_is_the_saved_one(embedder, folder, planted):
    loaded = NodeEmbedder.load(folder)
    assert np.array_equal(loaded.transform(planted[:2]), embedder.transform(planted[:2]))
    assert (loaded.config_, loaded.history_) == (embedder.config_, embedder.history_)
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".safetensors"]
    with pytest.raises(InputError, match="model of nodes"):
        MoleculeEmbedder.load(folder)


def edit(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def weights(folder):
    return next(folder.glob("*.safetensors"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit(folder, format_version=99), "newer graphpae"),
        (lambda folder: edit(folder, kind="graphs"), "changed"),
        (lambda folder: edit(folder, weights="../other"), "changed"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "model.json").write_text("[]"), "does not describe"),
        (lambda folder: weights(folder).write_bytes(weights(folder).read_bytes()[:-4]), "cut short"),
        (lambda folder: weights(folder).unlink(), "Cannot read"),
    ],
)
def test_a_damaged_model_is_refused(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message):
        graphpae.load(folder)


def test_saving_again_replaces_the_model_and_nothing_else(folder):
    (folder / "notes.txt").write_text("mine")
    MoleculeEmbedder(epochs=0).fit(["CCO"]).save(folder)
    assert graphpae.load(folder).kind == "molecules"
    assert len(list(folder.iterdir())) == 3 and (folder / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_model_whole(folder, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, other = sorted(folder.iterdir()), MoleculeEmbedder(epochs=0).fit(["CCO"])
    monkeypatch.setattr(Path, "write_text", full)
    for place in (folder, tmp_path / "new"):
        with pytest.raises(InputError, match="No space"):
            other.save(place)
    assert sorted(folder.iterdir()) == before and graphpae.load(folder).kind == "nodes"
    assert not (tmp_path / "new").exists()
