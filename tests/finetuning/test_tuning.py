import numpy as np
import pytest
import torch

from graphpae import MoleculeEmbedder, NodeClassifier, NodeEmbedder
from graphpae.errors import SettingError
from graphpae.evaluation.columns import with_labels
from graphpae.evaluation.prepare import prepare
from graphpae.evaluation.subject import as_subject
from graphpae.finetuning import recipe
from graphpae.finetuning.settings import FinetuneConfig
from graphpae.finetuning.supervised import supervised_rows
from graphpae.finetuning.tasks import Task
from graphpae.finetuning.tuning import Tuning
from graphpae.methods.build import build_method
from graphpae.nn.encoder import Shape


def run_checks(errors):
    """Mark each epoch's weights with its number. Returns the epoch that is kept, and the last that ran."""
    encoder = build_method(
        NodeEmbedder(settings={"encoder.width": 4}).resolved_config(), Shape(2, 0, 2, 2)
    ).encoder
    verdicts = iter(np.array(errors, np.float32))
    tuning = Tuning(encoder, FinetuneConfig(patience=0.25), [Task("y")], 0, lambda _: next(verdicts), 4)
    with torch.no_grad():
        for epoch in range(len(errors)):
            for _ in range(5):
                tuning.after_step(epoch / len(errors))
            tuning.average.head.last.bias.fill_(epoch)
            if tuning.after_epoch({}):
                break
        tuning.after_training()
    return tuning.head.last.bias.item(), epoch


def test_training_stops_and_returns_to_the_last_good_weights_when_every_row_gets_worse():
    assert run_checks([[3] * 4, [1] * 4, *[[2, 2.1, 2, 2.1]] * 8]) == (1, 4)


def test_one_unlucky_row_does_not_stop_the_training():
    assert run_checks([[3] * 4, [1] * 4, *[[0.9, 0.9, 1, 3]] * 8]) == (9, 9)


def test_an_interrupted_run_resumes_to_the_same_predictions(planted, tiny, monkeypatch):
    edges, nodes, classes = planted
    estimator = NodeClassifier(settings=tiny, epochs=20)
    expected = estimator.fit(edges, classes, nodes=nodes).predict_proba(edges, nodes)
    steps, after_step = [], Tuning.after_step

    def failing_once(self, progress):
        steps.append(progress)
        if len(steps) == 8:
            raise KeyboardInterrupt
        after_step(self, progress)

    monkeypatch.setenv("GRAPHPAE_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr("graphpae.training.checkpoint._LARGEST_OVERHEAD", np.inf)
    monkeypatch.setattr(Tuning, "after_step", failing_once)
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(edges, classes, nodes=nodes)
    np.testing.assert_array_equal(
        estimator.fit(edges, classes, nodes=nodes).predict_proba(edges, nodes), expected
    )
    assert steps[8] == steps[7]


@pytest.mark.parametrize("settings", [{}, {"train.fanout": "5,5", "train.batch_size": 120}])
def test_supervised_rows_learn_each_split(planted, settings):
    edges, nodes, classes = planted
    problem = prepare(with_labels(as_subject(edges, nodes), classes), repeats=2)
    (row,) = supervised_rows(problem, NodeEmbedder(method="supervised", epochs=25, settings=settings))
    assert (row.name, row.metric, len(row.scores)) == ("supervised", "accuracy", 2) and row.mean > 0.85


def test_supervised_rows_share_the_time_and_start_from_random_weights(assay, monkeypatch):
    calls, tune = [], recipe.tune_network
    monkeypatch.setattr(
        recipe, "tune_network", lambda *a, **k: calls.append((a[4].seconds, k)) or tune(*a, **k)
    )
    problem = prepare(with_labels(as_subject(assay), ["kind", "mass"]), split="random", repeats=2)
    embedder = MoleculeEmbedder(
        method="supervised", epochs=1, settings={"train.seconds": 60, "encoder.width": 8}
    )
    assert [row.metric for row in supervised_rows(problem, embedder)] == ["roc_auc", "rmse"]
    assert [(seconds, options["from_scratch"]) for seconds, options in calls] == [(30, True)] * 2


def test_supervised_rows_refuse_links(planted):
    with pytest.raises(SettingError, match="needs labels"):
        supervised_rows(prepare(as_subject(*planted[:2]), task="links"), NodeEmbedder(method="supervised"))
