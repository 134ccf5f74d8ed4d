import numpy as np
import pytest

from graphpae import MoleculeEmbedder, NodeEmbedder
from graphpae.config.resolve import parse_settings, preset_names, resolve
from graphpae.errors import SettingError

# layers, heads, K, epochs, rate, mask, replace, alpha, gamma, dropout
NODES = {
    "chameleon": (3, 4, 50, 1000, 1e-3, 0.25, 0, 0.01, 2, 0),
    "squirrel": (2, 4, 50, 1000, 1e-3, 0.5, 0, 0.001, 1, 0.6),
    "actor": (2, 4, 50, 1000, 5e-4, 0.25, 0, 0.01, 2, 0),
    "blogcatalog": (2, 4, 50, 1000, 1e-3, 0.25, 0.2, 0.1, 3, 0.6),
    "arxiv-year": (3, 8, 100, 50, 1e-3, 0.5, 0.1, 0.01, 1, 0),
    "penn94": (3, 8, 200, 20, 1e-3, 0.25, 0, 0.001, 3, 0),
}
# epochs, rate, mask, alpha, gamma, noise, dropout, edge dropout, K, pooling
MOLECULES = {
    "esol": (20, 5e-4, 0.75, 0.1, 1, 0.01, 0.6, 0.5, 8, "sum"),
    "lipo": (20, 5e-4, 0.25, 0.001, 2, 0.001, 0.6, 0, 30, "sum"),
    "freesolv": (100, 1e-4, 0.5, 0.1, 1, 0.001, 0.5, 0.5, 15, "sum"),
    "bace": (100, 1e-3, 0.75, 0.1, 1, 0.01, 0.5, 0.5, 30, "mean"),
    "bbbp": (20, 1e-3, 0.5, 0.01, 2, 0.001, 0.6, 0.6, 30, "mean"),
    "clintox": (20, 1e-4, 0.25, 0.01, 1, 0.01, 0.6, 0, 30, "mean"),
    "tox21": (20, 1e-4, 0.25, 0.1, 3, 0.01, 0, 0.6, 8, "mean"),
}


@pytest.mark.parametrize("name", NODES)
def test_node_presets_are_as_published(name):
    config = NodeEmbedder(f"paper/{name}").resolved_config()
    encoder, train = config.encoder, config.train
    own = [config.method[key] for key in ("mask_ratio", "replace_ratio", "position_loss_weight", "gamma")]
    assert (
        encoder.layers,
        encoder.heads,
        config.positions.count,
        train.epochs,
        train.lr,
        *own,
        encoder.dropout,
    ) == NODES[name]
    assert encoder.width == 1024 and not config.readout.blend and not config.method["context_loss_weight"]


@pytest.mark.parametrize("name", MOLECULES)
def test_molecule_presets_are_as_published(name):
    config = MoleculeEmbedder(f"paper/{name}").resolved_config()
    encoder, train = config.encoder, config.train
    own = [config.method[key] for key in ("mask_ratio", "position_loss_weight", "gamma", "noise")]
    rest = (encoder.dropout, encoder.edge_dropout, config.positions.count, config.readout.pooling)
    assert (train.epochs, train.lr, *own, *rest) == MOLECULES[name]
    assert (encoder.width, encoder.layers, train.batch_size) == (300, 2, 32)


def test_later_overrides_win():
    config = resolve(
        "nodes", "paper/chameleon", {"train": {"lr": 0.5, "epochs": 7}}, {"train.lr": np.float64(0.25)}
    )
    assert (config.encoder.layers, config.train.epochs, config.train.lr) == (3, 7, 0.25)
    assert resolve("nodes", None, {"Train": {"Schedule": "CONSTANT"}}).train.schedule == "constant"
    assert "paper/chameleon" in preset_names()


def test_typed_values_are_read_by_their_look():
    pairs = ["a=1", "b=1e-3", "c=True", "d=mean", "e=20,10", "f=.5", "G = 2"]
    assert parse_settings(pairs) == {
        "a": 1,
        "b": 1e-3,
        "c": True,
        "d": "mean",
        "e": "20,10",
        "f": 0.5,
        "g": 2,
    }


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"settings": {"method.mask_rate": 0.5}}, "Did you mean 'method.mask_ratio'"),
        ({"settings": {"epochs": 5}}, "train.epochs"),
        ({"settings": {"trian.lr": 5}}, "Did you mean 'train'"),
        ({"settings": {"train.lr": float("nan")}}, "above 0"),
        ({"settings": {"train.lr": "fast"}}, "a number"),
        ({"settings": {"encoder.dropout": 1}}, "below 1"),
        ({"settings": {"encoder.heads": 3}}, "must divide"),
        ({"settings": {"train.fanout": "0"}}, "20,10,5"),
        ({"epochs": 2.5}, "whole number"),
        ({"epochs": True}, "whole number"),
        ({"preset": "chameleon"}, "paper/chameleon"),
        ({"preset": "paper/bace"}, "for molecules"),
        ({"method": "graphpea"}, "Did you mean 'graphpae'"),
    ],
)
def test_a_wrong_setting_is_named(parameters, message):
    with pytest.raises(SettingError, match=message):
        NodeEmbedder(**parameters).resolved_config()
