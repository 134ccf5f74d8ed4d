import json

import numpy as np
import pandas as pd
import pytest

from graphpae.cli import embedding
from graphpae.cli.main import main
from graphpae.experiments import transfer


@pytest.fixture(scope="module")
def quick(tiny):
    return [f"--set={key}={value}" for key, value in tiny.items()]


@pytest.fixture(scope="module")
def folder(assay, quick, tmp_path_factory):
    """An assay table with gaps, a base model, and a model that was fine-tuned from it."""
    folder = tmp_path_factory.mktemp("assay")
    assay.mask(np.arange(240).reshape(80, 3) % 9 == 1).to_csv(folder / "assay.csv", index=False)
    own = [option for option in quick if "finetune" in option]
    for command in (
        ["embed", "--save-model", folder / "base", *set(quick) - set(own)],
        ["finetune", "--model", folder / "base", "--save-model", folder / "tuned", *own],
    ):
        more = ["--label=mass", "--label=kind", "--ensemble=2", "--refit", "--no-baselines"] * (
            "--model" in command
        )
        with pytest.raises(SystemExit) as stop:
            main([*map(str, command), str(folder / "assay.csv"), *more])
        assert not stop.value.code
    return folder


def test_predictions_stream_in_order_and_invalid_rows_stay_empty(graphpae, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "_MOLECULES_AT_ONCE", 2)
    (tmp_path / "new.csv").write_text("mass,smiles\n1,C1CC\n2,=1+1\n3,FCc1ccccc1\n4,C(\n5,OCCCCc1ccccc1\n")
    arguments = (
        "predict",
        tmp_path / "new.csv",
        "--model",
        folder / "tuned",
        "--keep",
        "mass",
        "--json",
        "-o",
    )
    code, output, messages = graphpae(*arguments, tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert code == 0 and "line 5" in messages and len(json.loads(output)["invalid"]) == 3
    assert (
        " ".join(table.columns)
        == "smiles mass_given mass mass_spread kind kind_p_halide kind_p_polar kind_spread"
    )
    assert table["smiles"][1] == "'=1+1" and list(table["mass_given"]) == [1, 2, 3, 4, 5]
    assert table.iloc[[0, 1, 3], 2:].isna().all(axis=None) and list(table["kind"][[2, 4]]) == [
        "halide",
        "polar",
    ]
    np.testing.assert_allclose(table["mass"][[2, 4]], [5100, 5400], atol=80)
    assert graphpae(*arguments, tmp_path / "out.parquet")[0] == 0
    pd.testing.assert_series_equal(pd.read_parquet(tmp_path / "out.parquet")["kind"], table["kind"])


def test_the_scores_stand_beside_the_baselines_and_are_the_saved_models(graphpae, planted, quick, tmp_path):
    edges, nodes, classes = planted
    parts = np.array(["train", "train", "validation", "test"])[np.arange(240) % 4]
    edges.to_csv(tmp_path / "edges.csv", index=False)
    nodes.assign(team=classes, part=parts).to_csv(tmp_path / "nodes.csv", index=False)
    nodes.to_csv(tmp_path / "unlabelled.csv", index=False)
    nodes.drop(columns="c").to_csv(tmp_path / "lacking.csv", index=False)
    graph, model = (tmp_path / "edges.csv", "--nodes"), tmp_path / "model"
    options = ("--label=team", "--split=part", "--json", "--save-model", model, *quick)
    result = json.loads(graphpae("finetune", *graph, tmp_path / "nodes.csv", *options)[1])
    names = [row["name"] for row in result["rows"]]
    assert names[0] == "predictor" and {"raw features", "untrained encoder"} < set(names)
    assert sum(part["share"] for part in result["parts"]) == pytest.approx(1)

    output = ("--model", model, "-o", tmp_path / "out.csv")
    code, _, messages = graphpae("predict", *graph, tmp_path / "lacking.csv", *output)
    assert code == 1 and "columns c" in messages and not (tmp_path / "out.csv").exists()
    assert graphpae("predict", *graph, tmp_path / "unlabelled.csv", *output)[0] == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table["id"]) == list(nodes["id"])
    assert (table["team"] == classes)[parts == "test"].mean() == pytest.approx(result["rows"][0]["mean"])


def test_a_collection_is_fine_tuned_and_predicted(graphpae, tmp_path):
    rows = [
        (f"g{size}{shape}", node, (node + 1) % size if shape == "ring" else size, shape)
        for size in range(4, 16)
        for shape in ("ring", "star")
        for node in range(size)
    ]
    pd.DataFrame(rows, columns=["graph", "source", "target", "shape"]).to_csv(tmp_path / "e.csv", index=False)
    data = (tmp_path / "e.csv", "--graph-column=graph")
    options = ("--label=shape", "--method=supervised", "--epochs=40", "--no-baselines")
    assert graphpae("finetune", *data, *options, "--save-model", tmp_path / "model")[0] == 0
    assert graphpae("predict", *data, "--model", tmp_path / "model", "-o", tmp_path / "out.csv")[0] == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert len(table) == 24 and (table["shape"] == table["id"].str[-4:]).all()


def test_a_label_that_the_test_rows_cannot_score_is_still_learnt(graphpae, assay, quick, tmp_path):
    parts = np.where(assay["smiles"].str.endswith("F"), "test", "train")
    assay.assign(part=parts).to_csv(tmp_path / "assay.csv", index=False)
    options = (
        "--label=kind",
        "--label=mass",
        "--split=part",
        "--no-baselines",
        "--save-model",
        tmp_path / "m",
    )
    code, _, messages = graphpae("finetune", tmp_path / "assay.csv", *options, *quick)
    tasks = json.loads((tmp_path / "m/model.json").read_text())["predictor"]["tasks"]
    assert (
        code == 0
        and "'kind' cannot be scored" in messages
        and [task["name"] for task in tasks] == ["kind", "mass"]
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict assay.csv --model base -o out.csv", "only embeds"),
        ("predict EDGES --model tuned -o out.csv", "model of molecules"),
        ("predict assay.csv --model tuned -o assay.csv", "would replace the input"),
        ("predict assay.csv --model tuned -o out.txt", ".csv or .parquet"),
        ("embed assay.csv --model tuned -o out.csv", "is a fine-tuned model"),
        ("finetune assay.csv --label mass --model base --save-model base", "would replace the base model"),
        ("finetune EDGES --label mass --model base", "model of molecules"),
        ("finetune assay.csv --label mas", "Did you mean 'mass'"),
        ("finetune assay.csv", "Name a column with --label"),
        ("finetune assay.csv --label mass --task links", "Unknown task"),
        ("finetune assay.csv --label mass --refit", "Add --save-model"),
        ("reproduce transfer --dataset esol", "not apply"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(graphpae, folder, examples, monkeypatch, command, message):
    monkeypatch.chdir(folder)
    code, _, messages = graphpae(
        *(examples / "edges.csv" if word == "EDGES" else word for word in command.split())
    )
    assert code == 1 and message in messages
    assert {path.name for path in folder.iterdir()} == {"assay.csv", "base", "tuned"}


def test_transfer_compares_two_starts_and_keeps_finished_runs(graphpae, assay, tmp_path, monkeypatch):
    labels = assay[["mass"]].rename(columns={"mass": "mu"})
    rings = [
        "C1CC1",
        "C1CCC1",
        "C1CCCC1",
        "C1CNC1",
        "C1COC1",
        "C1CSC1",
        "C1CCNC1",
        "C1CCSC1",
        "C1CN1",
        "C1CO1",
    ]
    smiles = np.array([ring + "C" * length for ring in rings for length in range(8)], object)
    monkeypatch.setattr(
        transfer,
        "load_dataset",
        lambda name: transfer.Dataset(name, "molecules", smiles, labels, "regression", "mae", []),
    )
    command = ("reproduce", "transfer", "--epoch-share", 0.01, "-o", tmp_path)
    code, output, _ = graphpae(*command)
    scores = pd.read_csv(tmp_path / "transfer.csv", index_col="row")
    assert code == 0 and list(scores.index) == ["from scratch", "pre-trained", "published"]
    assert (
        scores["mean"].nunique() == 3 and scores["mean"].max() < 300 and list(scores["epochs"][:2]) == [1, 1]
    )
    monkeypatch.setattr(transfer, "Recipe", None)
    assert graphpae(*command)[:2] == (0, output)
