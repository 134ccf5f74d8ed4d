import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import GridSearchCV, KFold

import graphpae
from graphpae import GraphClassifier, MoleculeClassifier, MoleculeRegressor, NodeClassifier, NodeEmbedder
from graphpae.errors import InputError, SettingError
from graphpae.finetuning.settings import split_settings


@pytest.fixture(scope="module")
def regressor(assay, tiny):
    return MoleculeRegressor(settings=tiny, ensemble=2).fit(assay["smiles"][::2], assay["mass"][::2])


def test_a_regressor_predicts_new_molecules_in_the_labels_units(regressor, assay):
    assert is_regressor(regressor) and len(regressor.shares_) == 3
    assert (
        np.abs(regressor.predict(assay["smiles"][1::2]) - assay["mass"][1::2]).mean() < 60
    )  # of 100 by chance


def test_a_prediction_depends_neither_on_the_spelling_nor_on_the_other_rows(regressor, caplog):
    frame = regressor.predict_frame(["c1ccccc1CCO", "no molecule", "CCN", "OCCC1=CC=CC=C1"])
    assert list(frame.columns) == ["mass", "mass_spread"] and "index 1" in caplog.text
    assert frame.iloc[1].isna().all() and (frame["mass_spread"].dropna() > 0).all()
    np.testing.assert_allclose(frame["mass"].iloc[[0, 3]], regressor.predict(["c1ccccc1CCO"])[0], atol=0.01)
    assert np.isnan(regressor.predict(["?"])).all() and regressor.predict([]).shape == (0,)


def test_a_saved_model_predicts_the_same_and_holds_no_pickle(regressor, assay, tmp_path):
    regressor.save(tmp_path)
    loaded = graphpae.load(tmp_path)
    assert type(loaded) is MoleculeRegressor
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    pd.testing.assert_frame_equal(loaded.predict_frame(assay[:5]), regressor.predict_frame(assay[:5]))
    with pytest.raises(InputError, match="fine-tuned"):
        graphpae.MoleculeEmbedder.load(tmp_path)


def test_several_labels_with_gaps_keep_their_classes_types(assay, tiny, tmp_path):
    labels = pd.DataFrame({"kind": assay["kind"], "long": np.where(assay["mass"] > 5250, 10, 2)})
    gappy = labels.mask(np.random.default_rng(0).random(labels.shape) < 0.3)
    MoleculeClassifier(settings=tiny).fit(assay["smiles"], gappy).save(tmp_path)
    classifier = graphpae.load(tmp_path)
    assert is_classifier(classifier) and [list(own) for own in classifier.classes_] == [
        ["halide", "polar"],
        [2, 10],
    ]
    assert (classifier.predict(assay["smiles"]) == labels.to_numpy())[gappy.isna()].mean() > 0.9
    assert classifier.score(assay["smiles"], gappy) > 0.95
    np.testing.assert_allclose(classifier.predict_proba(["CCF"])[0].sum(), 1)


def test_nodes_without_labels_get_predictions(planted, tiny):
    edges, nodes, classes = planted
    known = np.where(np.arange(240) < 60, classes, np.nan)
    predicted = NodeClassifier(settings=tiny).fit(edges, known, nodes=nodes).predict(edges, nodes)
    assert (predicted == classes)[60:].mean() > 0.85


def test_test_labels_do_not_change_the_model(planted, tiny, thirds):
    (edges, nodes, classes), split = planted, thirds(240)
    frames, scores = [], []
    for shift in (0, 1):
        labels = (classes + shift * np.isin(np.arange(240), split[2])) % 3
        estimator = graphpae.NodePredictor(settings=tiny)
        table = nodes.assign(group=labels, size=labels * 2.5)
        result = estimator.fit_and_score(edges, ["group", "size"], nodes=table, split=split, baselines=False)
        frames.append(estimator.predict_frame(edges, nodes))
        scores.append(result.rows[0].mean)
    pd.testing.assert_frame_equal(*frames, check_exact=True)
    assert (
        scores[0]
        == (frames[0]["group"].astype(int) == classes).iloc[split[2]].mean()
        > 0.85
        > 0.2
        > scores[1]
    )


@pytest.mark.parametrize("given", ["name", "series", "array", "codes"])
def test_a_label_is_never_a_feature(planted, tiny, given):
    edges, nodes, classes = planted
    table = nodes.assign(team=np.array(["red", "green", "blue"])[classes])
    y = {"name": "team", "series": table["team"], "array": table["team"].to_numpy(), "codes": classes}[given]
    estimator = NodeClassifier(settings=tiny, epochs=0, ignore="a").fit(edges, y, nodes=table)
    assert [column.name for column in estimator.predictor_.base.columns["node"].columns] == list("bcdef")


def test_a_base_model_that_saw_the_label_is_refused(planted):
    edges, nodes, classes = planted
    table = nodes.assign(Team=classes)
    base = NodeEmbedder(epochs=0, settings={"encoder.width": 8}).fit(edges, nodes=table)
    with pytest.raises(InputError, match="uses the column 'Team'"):
        NodeClassifier(model=base).fit(edges, "team", nodes=table)


def test_a_grid_search_starts_from_a_base_model_and_leaves_it_unchanged(tiny):
    graphs = [make(size) for size in range(5, 20) for make in (nx.cycle_graph, nx.path_graph)]
    is_ring, (settings, own) = np.arange(30) % 2 == 0, split_settings(tiny)
    base = graphpae.GraphEmbedder(settings=settings).fit(graphs)
    before, estimator = base.transform(graphs), GraphClassifier(model=base, settings={"finetune": own})
    search = GridSearchCV(estimator, {"finetune__lr": [0.01]}, cv=KFold(2, shuffle=True, random_state=0))
    assert search.fit(graphs, is_ring).best_score_ > 0.9 and search.predict(graphs).dtype == bool
    assert search.best_estimator_.predictor_.config.lr == 0.01 and clone(estimator).model is base
    np.testing.assert_array_equal(base.transform(graphs), before)


def test_from_scratch_is_the_network_alone(assay, tiny):
    settings = {"encoder.width": 16, "train.lr": 0.02, "train.epochs": 20, "train.precision": "float32"}
    estimator = MoleculeClassifier(from_scratch=True, settings=settings).fit(assay, "kind")
    assert estimator.shares_ == {"network": 1} and not estimator.predictor_.base.history
    assert estimator.predictor_.config.lr == 0.02 and estimator.score(assay, "kind") > 0.9


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"settings": {"finetune.rate": 1}}, "Unknown setting 'finetune.rate'"),
        ({"ensemble": 0}, "from 1 to 100"),
        ({"model": "base", "from_scratch": True}, "Leave out from_scratch"),
        ({"model": "base", "settings": {"train.lr": 1}}, "Leave out train.lr"),
        ({"model": graphpae.MoleculeEmbedder()}, "Fit it first"),
        ({"from_scratch": True, "epochs": 0}, "nothing to train"),
    ],
)
def test_settings_that_cannot_work_are_refused(assay, params, message):
    with pytest.raises(SettingError, match=message):
        MoleculeRegressor(**params).fit(assay, "mass")


def test_a_label_that_spans_decades_is_predicted_positive_and_within_a_factor(assay, tiny):
    potency = 10 ** ((assay["mass"] - 5400) / 60)
    regressor = MoleculeRegressor(settings=tiny, ensemble=2).fit(assay["smiles"][::2], potency[::2])
    predicted = regressor.predict_frame(assay["smiles"][1::2])
    assert np.abs(np.log10(predicted["mass"].to_numpy() / potency[1::2])).mean(skipna=False) < 1
    assert predicted["mass"].corr(predicted["mass_spread"]) > 0.8
