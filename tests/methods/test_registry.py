from dataclasses import dataclass

import numpy as np
import pytest

import graphpae
from graphpae import MoleculeEmbedder, NodeEmbedder
from graphpae.config.section import POSITIVE, setting
from graphpae.errors import SettingError, TrainingError
from graphpae.experiments.paper import ABLATIONS
from graphpae.methods import base


@pytest.mark.parametrize("preset", [None, "paper/nodes"])
def test_graphpae_lowers_its_loss(preset, planted):
    embedder = NodeEmbedder(preset, epochs=40, settings={"encoder.width": 32, "train.lr": 0.01})
    total = np.sum(list(embedder.fit(planted[:2]).history_.values()), axis=0)
    assert total[-5:].mean() < 0.95 * total[:5].mean()


def test_a_further_method_needs_only_its_own_class(planted, monkeypatch, tmp_path):
    monkeypatch.setattr(base, "_registry", base.known_methods())

    @dataclass(frozen=True)
    class ShrinkConfig(base.MethodConfig):
        power: int = setting(2, POSITIVE, "")

    @base.register("shrink")
    class Shrink(base.Method):
        Config, levels = ShrinkConfig, frozenset({"node"})

        def forward(self, batch, step):
            return {"size": self.encoder(batch, step)[-1].float().pow(self.config.power).mean()}

    embedder = NodeEmbedder(method="shrink", epochs=20, settings={"method.power": 4}).fit(planted[:2])
    assert embedder.history_["size"][-1] < embedder.history_["size"][0]
    embedder.save(tmp_path)
    assert graphpae.load(tmp_path).config_.method == {"name": "shrink", "power": 4}
    assert embedder.config_.readout.blend and embedder.config_.encoder.kind == "attention"
    with pytest.raises(SettingError, match="graph level"):
        MoleculeEmbedder(method="shrink").fit(["CC"])


@pytest.mark.parametrize(("variant", "settings"), ABLATIONS.items())
def test_each_ablation_trains_the_terms_it_names(variant, settings, planted, molecules):
    settings = settings | {"encoder.width": 16}
    for embedder in (
        NodeEmbedder("paper/nodes", epochs=2, settings=settings).fit(planted[:2]),
        MoleculeEmbedder("paper/bace", epochs=2, settings=settings).fit(molecules),
    ):
        assert ("position" in embedder.history_) == (variant[0] in "bd")
        assert embedder.model_.method.encoder.dual_path == (variant[0] in "cd")


def test_a_diverging_loss_is_an_error(planted):
    with pytest.raises(TrainingError, match=r"train\.lr"):
        NodeEmbedder("paper/nodes", epochs=20, settings={"encoder.width": 16, "train.lr": 1e30}).fit(
            planted[:2]
        )


@pytest.mark.parametrize("form", ["attention", "gated"])
def test_either_encoder_serves_either_level(form, planted, molecules):
    settings = {"encoder.kind": form, "encoder.width": 16, "method.replace_ratio": 0.2}
    for estimator, data in ((NodeEmbedder, planted[:2]), (MoleculeEmbedder, molecules)):
        losses = estimator(epochs=15, settings=settings).fit(data).history_["feature"]
        assert losses[-1] < losses[0]


def test_an_installed_package_adds_a_method_through_an_entry_point(planted, monkeypatch, tmp_path):
    monkeypatch.setattr(base, "_registry", base.known_methods())
    (tmp_path / "quiet_method.py").write_text(
        "from graphpae.methods.base import Method, register\n"
        "@register('Quiet')\n"
        "class Quiet(Method):\n"
        "    def forward(self, batch, step):\n"
        "        return {'size': self.encoder(batch, step)[-1].float().square().mean()}\n"
    )
    (info := tmp_path / "quiet-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: quiet\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[graphpae.methods]\nquiet = quiet_method\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(NodeEmbedder("paper/nodes", method="quiet", epochs=1).fit(planted[:2]).history_) == ["size"]


def test_supervised_points_to_fine_tuning(graphpae, examples, tmp_path):
    code, _, messages = graphpae(
        "embed", examples / "edges.csv", "--method", "supervised", "-o", tmp_path / "v.csv"
    )
    assert code and "needs labels" in messages and "graphpae finetune" in " ".join(messages.split())
    assert not (tmp_path / "v.csv").exists()
    with pytest.raises(SettingError, match="needs labels"):
        MoleculeEmbedder(method="supervised").fit(["CC"])


def test_a_named_method_brings_its_own_settings_unless_a_preset_is_named():
    own = NodeEmbedder(method="DGI", settings={"encoder.width": 8}).resolved_config()
    assert (own.encoder.kind, own.encoder.layers, own.encoder.width, own.readout.blend) == (
        "gcn",
        1,
        8,
        False,
    )
    assert NodeEmbedder("paper/nodes", method="dgi").resolved_config().encoder.kind == "attention"
    assert NodeEmbedder(method="GraphPAE").resolved_config() == NodeEmbedder().resolved_config()
    assert (
        MoleculeEmbedder(settings={"method.name": "graphmae"}).resolved_config().method["mask_ratio"] == 0.25
    )
