import json
import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graphpae.errors import InputError
from graphpae.features.encoder import FeatureEncoder
from graphpae.io.network import read_network

DAYS = pd.Series(pd.to_datetime(["2021-03-14", "2020-01-02", None, "2022-11-30", "2019-07-04"]))
MIXED = pd.DataFrame(
    {
        "size": [1.5, None, 3.0, 900.0, 2.0],
        "plan": ["a", "b", "a", None, "b"],
        "active": [True, False, True, True, False],
        "joined": DAYS,
        "bio": ["red fox runs", "red hen sits", "a fox sits down", None, "one hen runs"],
        "tags": [[1, 2], [], [2], None, [3, 3]],
        "x": [[0.5, 1], [1, 2], None, [3, 4], [0, 0]],
    }
)


@pytest.fixture(autouse=True)
def everything_logged(caplog):
    caplog.set_level(logging.INFO)


def dense(matrix):
    assert matrix.dtype == np.float32
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def encode(attributes, exclude=()):
    attributes = pd.DataFrame(attributes) if isinstance(attributes, dict) else attributes
    return dense(FeatureEncoder.fit(attributes, exclude).transform(attributes, attributes.shape[0]))


def test_mixed_columns_are_all_accounted_for(inputs, caplog):
    folder = inputs / "06-mixed-columns"
    features = encode(read_network(folder / "edges.csv", folder / "nodes.csv").attributes)
    for said in ("age_days (3 missing), spend (2 missing)", "plan (3 levels)", "(2 levels): active"):
        assert said in caplog.text
    assert "Unused (constant): version" in caplog.text
    assert "Unused (empty): notes" in caplog.text
    spend = features[:, 2]
    assert spend.argmax() == 1
    assert spend[9] - spend[8] > 0.25 * spend.max()  # The huge value does not flatten 1900 and -20.


@pytest.mark.parametrize("attributes", [None, pd.DataFrame({"k": [1, 1], "Label": [0, 1]})])
def test_without_usable_columns_only_structure_is_used(attributes, caplog):
    assert FeatureEncoder.fit(attributes).transform(None, 2).shape == (2, 0)
    assert "only structure is used" in caplog.text


def test_labels_never_reach_the_features():
    labels = pd.DataFrame(np.arange(25).reshape(5, 5), columns=["Label", "CLASS", "y", "y", "Genre Name"])
    encoder = FeatureEncoder.fit(pd.concat([MIXED, labels], axis=1), ["genre_name"])
    np.testing.assert_array_equal(dense(encoder.transform(MIXED, 5)), encode(MIXED))
    with pytest.raises(InputError, match="Did you mean 'plan'"):
        FeatureEncoder.fit(MIXED, ["plann"])


@given(st.permutations(list(MIXED)), st.lists(st.integers(0, 4), min_size=1, max_size=6))
def test_a_saved_encoder_ignores_column_order_case_and_other_rows(columns, rows):
    settings, arrays = FeatureEncoder.fit(MIXED[columns]).state()
    assert all(array.dtype.kind in "bif" for array in arrays.values())
    encoder = FeatureEncoder.from_state(json.loads(json.dumps(settings)), arrays)
    later = MIXED.iloc[rows][columns[::-1]].rename(columns=str.upper)
    np.testing.assert_allclose(dense(encoder.transform(later, len(rows))), encode(MIXED)[rows], atol=1e-6)


def test_new_rows_may_be_empty_or_unseen_but_columns_may_not_be_missing():
    encoder = FeatureEncoder.fit(MIXED)
    assert np.isfinite(dense(encoder.transform(pd.DataFrame(np.nan, [0], MIXED.columns), 1))).all()
    with pytest.raises(InputError, match="columns plan"):
        encoder.transform(MIXED.drop(columns="plan"), 5)
    plans = FeatureEncoder.fit(pd.DataFrame({"plan": ["a", "b", "a"]}))
    assert dense(plans.transform(pd.DataFrame({"plan": [" B", "new"]}), 2)).tolist() == [[0, 1], [0, 0]]


@given(st.lists(st.one_of(st.floats(), st.sampled_from([0, 1])), min_size=1, max_size=12))
def test_any_numbers_give_finite_features(values):
    for attributes in ({"n": values}, np.array([values, values[::-1]], float).T):
        assert np.abs(encode(attributes)).max(initial=0) <= 1e4


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%A, %B %d, %Y", "%Y/%m/%d 00:00", "%Y%m%d"],
)
def test_dates_give_the_same_however_spelled(spelling):
    np.testing.assert_allclose(encode({"day": DAYS.dt.strftime(spelling)}), encode({"day": DAYS}), atol=1e-6)


def test_dates_saved_as_integers_are_dates():
    compact = pd.to_numeric(DAYS.dt.strftime("%Y%m%d"))
    np.testing.assert_array_equal(encode({"day": compact}), encode({"day": DAYS}))


def test_ambiguous_dates_are_refused_unless_the_fit_settled_them():
    doubtful = pd.DataFrame({"day": ["02/01/2020", "04/07/2019"]})
    with pytest.raises(InputError, match="'02/01/2020' is ambiguous"):
        FeatureEncoder.fit(doubtful)
    encoder = FeatureEncoder.fit(pd.DataFrame({"day": DAYS.dt.strftime("%d/%m/%Y")}))
    np.testing.assert_allclose(dense(encoder.transform(doubtful, 2)), encode({"day": DAYS})[[1, 4]])


def test_a_dirty_cell_is_named_and_the_column_stays_numeric(caplog):
    dirty = encode({"n": ["1,5", "about 3", "7", "n/a", "2"]})
    np.testing.assert_array_equal(dirty, encode({"n": [1.5, None, 7, None, 2]}))
    assert "'about 3'" in caplog.text


def test_ids_are_not_features_but_codes_are_categories(caplog):
    columns = {
        "email": [f"p{n}@example.org" for n in range(40)],
        "account_id": np.arange(40) * 977,
        "row": np.arange(40),
        "school_id": np.arange(40) % 3 * 100,
    }
    np.testing.assert_array_equal(encode(columns), np.eye(3)[np.arange(40) % 3])
    assert "Unused (unique ids): account_id, email, row" in caplog.text


def test_free_text_becomes_tf_idf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = ["Red fox, red hen", "the red hen sits", "a fox sits down", "the lone hen"]
    expected = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(texts).toarray()
    np.testing.assert_allclose(encode({"bio": texts}), expected, atol=1e-6)


def test_a_bag_of_words_stays_sparse_even_with_unlisted_nodes():
    counts = np.random.default_rng(0).poisson(0.15, size=(200, 60))
    table = pd.DataFrame(counts).add_prefix("word").reindex(range(201))
    features = FeatureEncoder.fit(table).transform(table, 201)
    assert sparse.issparse(features)
    np.testing.assert_array_equal(np.sign(features.toarray()[:200, :60]), np.sign(counts))
    assert features.toarray()[200].tolist() == [0] * 60 + [1]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_matrix_is_used_as_it_is_unless_its_scales_lie_far_apart(form):
    matrix = np.array([[1.0, -2.0], [3.0, np.nan], [0.5, 2.0]])
    np.testing.assert_array_equal(encode(form(matrix)), np.nan_to_num(matrix))
    wild = encode(form(np.random.default_rng(0).normal(size=(99, 2)) * [1e3, 1]))
    assert 0.5 < wild[:, 0].std() / wild[:, 1].std() < 2
    with pytest.raises(InputError, match="1 columns, but the model has 2"):
        FeatureEncoder.fit(form(matrix)).transform(matrix[:, :1], 3)
