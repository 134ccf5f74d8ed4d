import numpy as np
import pytest
import torch
from scipy import sparse

from graphpae import InputError, MoleculeEmbedder, NodeEmbedder
from graphpae.errors import SettingError
from graphpae.estimators.memory import Load, free_bytes, parse_size
from graphpae.estimators.plan import Plan
from graphpae.estimators.stages import make_loader
from graphpae.nn.step import Step

MILLION = Load(nodes=1_000_000, entries=20_000_000, features=64, feature_bytes=256_000_000)


def fanout(load, gib, preset=None):
    config = NodeEmbedder(preset).resolved_config()
    return Plan(load, gib << 30).for_training(config, may_sample=True, hurry=preset is None).train.fanout


@pytest.mark.parametrize(
    ("text", "size"),
    [("8G", 8 << 30), ("1.5 GiB", 3 << 29), ("500mb", 500 << 20), (2, 2 << 30), (2**33, 2**33)],
)
def test_sizes_are_read_as_people_write_them(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["lots", "0", "-1G", "8Q", ""])
def test_other_sizes_are_refused(text):
    with pytest.raises(SettingError, match="such as 8G"):
        parse_size(text)


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("1000\n")
    assert free_bytes() > 1000
    monkeypatch.setattr("graphpae.estimators.memory._CONTAINER_LIMITS", [tmp_path / "memory.max"])
    assert free_bytes() < 1000


def test_the_default_samples_large_graphs_and_a_preset_only_those_that_do_not_fit():
    assert fanout(Load(20_000, 1_000_000, 64, 5_000_000), 8) == ""
    assert fanout(MILLION, 8) == fanout(MILLION, 800) == "10,5"
    assert fanout(MILLION, 800, "paper/nodes") == ""
    assert fanout(MILLION, 20, "paper/nodes") == "10,5"


def test_the_users_own_choice_of_sampling_stands(planted, monkeypatch):
    monkeypatch.setattr("graphpae.estimators.plan._LARGE", 10)
    for settings, expected in (({}, "10,5"), ({"train.fanout": ""}, ""), ({"train": {"fanout": "3"}}, "3")):
        assert NodeEmbedder(epochs=1, settings=settings).fit(planted[:2]).config_.train.fanout == expected


def test_what_cannot_fit_is_refused_with_the_estimate_and_a_way_out(graphpae, examples, tmp_path, molecules):
    with pytest.raises(InputError, match=r"about \d\.\d GiB.* only 1\.0 GiB.*encoder\.width"):
        NodeEmbedder(max_memory="1G").fit(sparse.eye_array(200_000, k=1, format="csr"))
    with pytest.raises(InputError, match="GiB"):
        MoleculeEmbedder(max_memory="100M").fit(molecules)
    code, _, messages = graphpae(
        "embed", examples / "edges.csv", "--max-memory", "100M", "-o", tmp_path / "o.csv"
    )
    assert code == 1 and "--max-memory" in messages and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "settings", [{"encoder.layers": 1}, {"encoder.layers": 3}, {"encoder.positions": "nodes"}]
)
def test_inference_in_chunks_equals_the_whole_graphs(settings, planted, monkeypatch):
    embedder = NodeEmbedder("paper/nodes", epochs=3, settings={"encoder.width": 16} | settings).fit(
        planted[:2]
    )
    [batch] = make_loader(embedder.look(planted[:2]).graph, embedder.config_, torch.device("cpu")).in_order()
    whole = embedder.model_.method.encoder(batch, Step())[-1].detach()
    for work in (1, 700):  # with 1, each row is larger than a chunk
        monkeypatch.setattr("graphpae.nn.chunks.CHUNK_WORK", work * 10)
        np.testing.assert_allclose(embedder.transform(planted[:2]), whole, atol=1e-5)


def test_vectors_stream_in_order(graphpae, planted, examples, tmp_path, monkeypatch):
    command = "embed", examples / "edges.csv", "--epochs", 1, "-o"
    graphpae(*command, tmp_path / "whole.npz")
    embedder = NodeEmbedder(epochs=1)
    whole = embedder.fit_transform(planted[:2])
    monkeypatch.setattr("graphpae.views.projection._ROWS_AT_ONCE", 100)
    chunks = list(embedder.iter_vectors(planted[:2]))
    assert list(map(len, chunks)) == [100, 100, 40]
    np.testing.assert_allclose(np.vstack(chunks), whole, atol=1e-5)
    graphpae(*command, tmp_path / "streamed.npz")
    one, other = (np.load(tmp_path / name) for name in ("whole.npz", "streamed.npz"))
    assert list(one["ids"]) == list(other["ids"]) and len(one["ids"]) == 300
