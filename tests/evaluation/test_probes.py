import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler, normalize

from graphpae.datasets.dataset import Split
from graphpae.evaluation import basis
from graphpae.evaluation.baselines import _low_rank
from graphpae.evaluation.basis import Vectors
from graphpae.evaluation.forest import forest
from graphpae.evaluation.logistic import logistic_scores
from graphpae.evaluation.metrics import METRICS
from graphpae.evaluation.paper import molecule_probe, node_probe
from graphpae.evaluation.probes import probe, ridge
from graphpae.evaluation.shifted import ShiftedSystems

SPLIT = Split(np.arange(100), np.arange(100, 200), np.arange(200, 600))
LINEAR = [ridge, node_probe, molecule_probe]


def planted(metric, width=6, seed=0):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(600, width))
    labels = {"accuracy": vectors[:, :3].argmax(axis=1), "roc_auc": vectors[:, 0] > 0, "rmse": vectors[:, 0]}
    return vectors, pd.Series(labels[metric], name="y")


@pytest.mark.parametrize("scaling", ["common", "columns", "none"])
@pytest.mark.parametrize(("width", "shared_rows"), [(5, 0), (80, 0), (80, 100)])
def test_primal_dual_and_shared_kernel_equal_plain_ridge(width, shared_rows, scaling, monkeypatch):
    monkeypatch.setattr(basis, "SHARED_KERNEL_ROWS", shared_rows)
    monkeypatch.setattr(basis, "CHUNK_CELLS", 70)
    rng = np.random.default_rng(0)
    values, outputs = 50 + rng.normal(size=(50, width)) * rng.uniform(1, 3, width), rng.normal(size=(30, 2))
    spread = values[:30].std(axis=0)
    scaled = values / {"common": np.linalg.norm(spread), "columns": spread, "none": 1}[scaling]
    strengths = np.array([0.1, 10])
    found = Vectors(values).basis(np.arange(30), np.arange(30, 50), scaling).ridge(outputs, strengths)
    expected = [Ridge(strength).fit(scaled[:30], outputs).predict(scaled[30:]) for strength in strengths]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(("classes", "width"), [(2, 8), (4, 8), (2, 200)])
def test_logistic_regression_equals_scikit_learns(classes, width):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(150, width))
    truth = (values[:100, :classes] + rng.normal(size=(100, classes))).argmax(axis=1)
    factorised = Vectors(values).basis(np.arange(100), np.arange(100, 150), "columns")
    weights = np.stack([np.ones(100), np.arange(100) < 80], axis=1)
    _, logits = logistic_scores(factorised, np.eye(classes)[truth], np.array([10.0, 3.0]), weights)
    scaled = StandardScaler().fit(values[:100]).transform(values)
    for column, (strength, rows) in enumerate([(10, 100), (3, 80)]):
        model = LogisticRegression(C=1 / strength, tol=1e-8).fit(scaled[:rows], truth[:rows])
        found = normalize(np.exp(logits[:, column]), "l1")
        np.testing.assert_allclose(found, model.predict_proba(scaled[100:]), atol=5e-3)


@pytest.mark.parametrize("fitter", [*LINEAR, forest])
@pytest.mark.parametrize(("metric", "bar"), [("accuracy", 0.8), ("roc_auc", 0.95), ("rmse", 0.5)])
def test_a_planted_signal_is_found(fitter, metric, bar):
    score = probe(*planted(metric), SPLIT, metric, fitter).test
    assert score < bar if metric == "rmse" else score > bar


@pytest.mark.parametrize("fitter", LINEAR)
@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "rmse"])
def test_scrambling_test_labels_changes_no_choice(fitter, metric):
    vectors, labels = planted(metric, width=40)
    vectors[:, -1] *= 100
    scrambled = labels.copy()
    scrambled.iloc[SPLIT.test] = labels.iloc[SPLIT.test].sample(frac=1, random_state=0).to_numpy()
    before, after = (probe(vectors, one, SPLIT, metric, fitter).tasks["y"] for one in (labels, scrambled))
    assert (before.strength, before.scaling) == (after.strength, after.scaling)
    assert before.validation == after.validation
    assert abs(before.test - after.test) > 0.01


@pytest.mark.parametrize("fitter", LINEAR)
@pytest.mark.parametrize(("metric", "chance"), [("accuracy", 1 / 3), ("roc_auc", 0.5), ("rmse", 1)])
def test_noise_scores_at_chance(fitter, metric, chance):
    noise = np.random.default_rng(1).normal(size=(600, 300))
    assert probe(noise, planted(metric)[1], SPLIT, metric, fitter).test == pytest.approx(chance, abs=0.09)


@given(st.integers(-25, 25), st.sampled_from([6, 150]))
def test_the_vectors_overall_size_does_not_matter(power, width):
    vectors, labels = planted("rmse", width)
    scaled = ((vectors + 3) * 10.0**power).astype(np.float32)
    expected = probe(vectors, labels, SPLIT, "rmse").test
    assert probe(scaled, labels, SPLIT, "rmse").test == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("factors", [[1e-6, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1e7]])
def test_badly_scaled_columns_are_standardised(factors):
    vectors, labels = planted("roc_auc")
    result = probe(vectors * factors, labels, SPLIT, "roc_auc")
    assert result.tasks["y"].scaling == "columns"
    assert result.test > 0.98


def test_gaps_are_left_out_column_by_column():
    vectors, labels = planted("roc_auc")
    holed = (vectors[:, 1] > 0).astype(float)
    holed[::3] = np.nan
    together = probe(vectors, pd.DataFrame({"y": labels, "holed": holed, "flat": 0}), SPLIT, "roc_auc")
    without_rows = Split(*(part[part % 3 > 0] for part in SPLIT))
    alone = probe(vectors, pd.Series(vectors[:, 1] > 0), without_rows, "roc_auc")
    assert together.tasks["holed"].test == alone.test
    assert np.isnan(together.tasks["flat"].test)
    assert together.test == pytest.approx((together.tasks["y"].test + alone.test) / 2)


@pytest.mark.parametrize("width", [6, 150])
def test_rows_without_a_vector_are_left_out(width):
    vectors, labels = planted("rmse", width)
    expected = probe(vectors, labels, Split(*(part[part % 7 > 0] for part in SPLIT)), "rmse").test
    vectors[::7] = np.nan
    assert probe(vectors, labels, SPLIT, "rmse").test == pytest.approx(expected, abs=1e-3)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), min_size=2).filter(
        lambda rows: len(dict(rows)) == 2
    )
)
def test_roc_auc_equals_scikit_learns_with_ties(rows):
    truth, margins = np.array(rows, float).T
    found = METRICS["roc_auc"](truth, np.stack([np.zeros(len(rows)), margins], axis=1))
    assert found == pytest.approx(roc_auc_score(truth, margins))


@given(st.integers(1, 40), st.integers(1, 50))
def test_shifted_systems_equal_direct_solves_at_any_rank(size, rank):
    rng = np.random.default_rng(0)
    factor, sides, shifts = rng.normal(size=(size, rank)), rng.normal(size=(size, 3)), np.array([0.1, 30])
    matrix = factor @ factor.T / rank
    expected = np.hstack([np.linalg.solve(matrix + shift * np.eye(size), sides) for shift in shifts])
    np.testing.assert_allclose(
        ShiftedSystems(matrix.astype(np.float32)).solve(sides, shifts), expected, atol=5e-3
    )


@pytest.mark.parametrize("shape", [(60, 40), (40, 60)])
def test_the_baselines_low_rank_code_keeps_the_rows_products(shape):
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(shape[0], 5)) @ rng.normal(size=(5, shape[1]))).astype(np.float32)
    code = _low_rank(matrix, 8)
    assert code.shape == (shape[0], 8)
    np.testing.assert_allclose(code @ code.T, matrix @ matrix.T, atol=0.01)
