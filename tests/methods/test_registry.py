from dataclasses import dataclass

import numpy as np
import pytest

import graphpae
from graphpae import MoleculeEmbedder, NodeEmbedder
from graphpae.config.section import POSITIVE, setting
from graphpae.errors import SettingError, TrainingError
from graphpae.experiments.paper import ABLATIONS
from graphpae.methods import base


@pytest.mark.parametrize("name", base.known_methods())
@pytest.mark.parametrize("preset", [None, "paper/nodes"])
def test_every_method_lowers_its_loss(name, preset, planted):
    embedder = NodeEmbedder(preset, method=name, epochs=40, settings={"encoder.width": 32, "train.lr": 0.01})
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
