import json
import tomllib

import numpy as np
import pandas as pd
import pytest

from graphpae.evaluation.columns import with_labels
from graphpae.evaluation.prepare import prepare
from graphpae.evaluation.subject import as_subject
from graphpae.experiments.paper import DATASETS, cells_of
from graphpae.experiments.tuning import _without_test_rows


@pytest.fixture
def customers(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nodes = pd.read_csv(examples / "nodes.csv").assign(part=["train", "validation", "test"] * 100)
    nodes.to_csv("nodes.csv", index=False)
    return examples / "edges.csv", "--nodes", "nodes.csv"


QUICK = ("--label", "churned", "--split", "part", "--epochs", 2, "--set", "encoder.width=16", "--json")


def test_tuning_resumes_and_writes_settings_that_give_its_score(customers, graphpae, tmp_path):
    graphpae("tune", *customers, *QUICK, "--trials", 2)
    _, printed, said = graphpae("tune", *customers, *QUICK, "--trials", 4)
    assert "Trial 2:" not in said and "Trial 4:" in said
    scores = json.loads(printed)["validation"]
    assert scores["best"][0][2] >= scores["start"][0][2]
    assert tomllib.loads((tmp_path / "tuned.toml").read_text())["encoder"]["width"] == 16
    assert "fanout" not in (tmp_path / "tuned.toml").read_text()  # so a large graph is still sampled
    printed = graphpae(
        "evaluate", *customers, *QUICK[:4], "--config", "tuned.toml", "--no-baselines", "--json"
    )[1]
    assert json.loads(printed)["rows"][0]["validation"] == pytest.approx(scores["best"][0][2])


def test_tuning_ignores_test_labels_and_keeps_to_its_budget(customers, graphpae):
    first = graphpae("tune", *customers, *QUICK, "--trials", 3, "-o", "a.toml")[1]
    nodes = pd.read_csv("nodes.csv")
    nodes.loc[nodes.part == "test", "churned"] = np.random.default_rng(0).choice(["yes", "no"], 100)
    nodes.to_csv("nodes.csv", index=False)
    assert graphpae("tune", *customers, *QUICK, "--trials", 3, "-o", "b.toml")[1] == first
    assert json.loads(graphpae("tune", *customers, *QUICK, "--budget", 0, "-o", "c.toml")[1])["trials"] == 1


def test_no_trial_uses_the_rows_that_one_split_of_evaluate_tests_on(customers):
    subject = with_labels(as_subject(customers[0], "nodes.csv"), "churned")
    held = prepare(subject, repeats=1).splits[0].test
    searched = _without_test_rows(prepare(subject).splits)
    assert len(searched) == 5 and not any(np.isin(rows, held).any() for split in searched for rows in split)


def test_the_spectrum_is_a_plot_and_a_table(customers, graphpae, tmp_path):
    bands = json.loads(graphpae("spectrum", *customers, "--bands", 10, "--json")[1])["bands"]
    assert len(bands) == len(pd.read_csv("spectrum.csv")) == 10
    assert sum(band["eigenvalues"] for band in bands) == pytest.approx(300, abs=0.5)
    assert (tmp_path / "spectrum.png").read_bytes().startswith(b"\x89PNG")
    assert "replace the input" in graphpae("spectrum", *customers, "-o", "nodes.png")[2]


@pytest.mark.parametrize(("experiment", "count"), [*zip(DATASETS, [10, 14, 20, 16], strict=True)])
def test_each_experiment_has_all_its_cells(experiment, count):
    assert len({(cell.row, cell.dataset) for cell in cells_of(experiment)}) == count


def test_reproducing_resumes(data, graphpae, tmp_path):
    command = ("reproduce", "molecules", "--dataset", "freesolv", "--epoch-share", 0.01, "-o", tmp_path)
    assert graphpae(*command, "--seeds", 1)[2].count("seed 0") == 2
    _, table, said = graphpae(*command, "--seeds", 2)
    assert "seed 0" not in said and said.count("seed 1") == 2
    assert "| published | 2.058 |" in table and table == (tmp_path / "molecules.md").read_text()
    assert list(pd.read_csv(tmp_path / "molecules.csv").epochs[:2]) == [0, 1]
