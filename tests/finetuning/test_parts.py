from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge

from graphpae.errors import InputError
from graphpae.evaluation.targets import Target
from graphpae.finetuning import probe
from graphpae.finetuning.forest import Forest
from graphpae.finetuning.mixing import mixing_shares
from graphpae.finetuning.tasks import Lesson, Task, as_frame
from graphpae.finetuning.trees import Trees

seeds = st.integers(0, 1000)


def lesson_of(values, classes=(), train=150, validation=20):
    return Lesson.of(
        [Target("y", values.astype(float), classes)], np.arange(train), np.arange(validation) + train
    )


def small_forest(seed):
    rng = np.random.default_rng(seed)
    # Neighbouring float32 values put thresholds where rounding them could send a row the wrong way.
    inputs = (1000 + rng.integers(0, 9, (60, 3)) * np.spacing(np.float32(1000))).astype(np.float32)
    fitted = RandomForestClassifier(3, random_state=seed).fit(inputs[:40], rng.permutation(40) % 2 * 2)
    return fitted, Forest.of(fitted.estimators_, fitted.classes_, 3), inputs


@given(seeds)
def test_trees_as_arrays_predict_what_scikit_learn_does(seed):
    fitted, forest, inputs = small_forest(seed)
    np.testing.assert_allclose(
        forest.outputs(inputs), np.insert(fitted.predict_proba(inputs), 1, 0, 1), atol=1e-3
    )


@pytest.mark.parametrize(("field", "value"), [("links", 0), ("links", 10**6), ("columns", 3), ("roots", -1)])
def test_damaged_trees_are_refused_before_they_run(field, value):
    _, forest, inputs = small_forest(0)
    damaged = getattr(forest, field).copy()
    damaged[0] = value
    with pytest.raises(InputError, match="damaged"):
        replace(forest, **{field: damaged}).outputs(inputs)


def test_trees_learn_a_number_that_no_line_fits():
    inputs = np.random.default_rng(0).uniform(-1, 1, (250, 2)).astype(np.float32)
    truth = 50 + 10 * np.abs(inputs[:, 0])
    lesson, blocks = lesson_of(truth), {"features/all": inputs}
    outputs = Trees.fit(blocks, lesson, 60, 0).outputs(lesson.tasks, blocks, np.arange(170, 250))
    assert np.abs(lesson.tasks[0].in_units(outputs[:, 0]) - truth[170:]).mean() < 0.5


@pytest.mark.parametrize("width", [5, 400])
def test_the_probe_is_ridge_regression(width, monkeypatch):
    rng = np.random.default_rng(0)
    vectors = rng.normal(3, 2, (200, width)).astype(np.float32)
    lesson = lesson_of(vectors[:, 0] + rng.normal(size=200))
    monkeypatch.setattr(probe, "_STRENGTHS", np.array([2.0]))
    reference = Ridge(2 * vectors[:150].var(axis=0).sum()).fit(vectors[:150], lesson.labels[:150, 0])
    outputs = probe.Probe.fit(vectors, lesson).outputs(lesson.tasks, vectors)
    np.testing.assert_allclose(outputs[:, 0], reference.predict(vectors), atol=1e-3)


def test_the_probe_does_not_trust_noise_that_it_could_learn_by_heart():
    rng = np.random.default_rng(0)
    vectors, classes = rng.normal(size=(400, 300)).astype(np.float32), rng.random(400) < 0.2
    lesson = lesson_of(classes, ("no", "yes"), validation=0)
    chances = probe.Probe.fit(vectors, lesson).outputs(lesson.tasks, vectors)[150:, 1]
    assert np.abs(chances - classes[:150].mean()).mean() < 0.08


def test_the_probe_gives_the_true_probabilities():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2000, 3)).astype(np.float32)
    chances = 1 / (1 + np.exp(1 - 3 * vectors[:, 0]))
    lesson = lesson_of(rng.random(2000) < chances, ("no", "yes"), train=1900)
    assert (
        np.abs(probe.Probe.fit(vectors, lesson).outputs(lesson.tasks, vectors)[:, 1] - chances).mean() < 0.03
    )


@pytest.mark.parametrize(("rows", "low", "high"), [(0, 0.28, 0.29), (4, 0.3, 0.5), (5000, 0.88, 0.92)])
def test_a_network_on_a_small_table_gets_a_large_share_only_if_many_rows_justify_it(rows, low, high):
    rng = np.random.default_rng(0)
    lesson = Lesson([Task("y")], np.zeros((100 + rows, 1)), np.arange(100), np.arange(rows) + 100)
    shares = mixing_shares(
        {"network": rng.normal(0, 1, (rows, 1)), "probe": rng.normal(0, 3, (rows, 1))}, lesson
    )
    assert low < shares["network"] < high and sum(shares.values()) == pytest.approx(1)


@given(seeds, st.floats(-1e9, 1e9), st.floats(1, 1e6))
def test_numbers_come_back_in_their_units_and_test_labels_stay_out(seed, offset, scale):
    values = offset + scale * np.random.default_rng(seed).normal(size=30)
    lesson = lesson_of(values, train=20, validation=5)
    back = as_frame(lesson.tasks, lesson.labels)["y"]
    np.testing.assert_allclose(back[:25] - offset, values[:25] - offset, atol=1e-5 * scale)
    assert back[25:].isna().all() and lesson.labels[:20].mean() == pytest.approx(0, abs=1e-4)
