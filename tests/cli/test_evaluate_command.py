import json
import subprocess
import sys

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from graphpae.cli.evaluate import evaluate
from graphpae.errors import GraphPAEError

app = typer.Typer()
app.command()(evaluate)
QUICK = ["--epochs", "1", "--set", "encoder.width=16"]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def ring(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = [f"{n:03}" for n in range(40)]
    pd.DataFrame({"source": ids, "target": ids[1:] + ids[:1]}).to_csv("edges.csv", index=False)
    pd.DataFrame({"id": ids, "side": ["left", "right"] * 20}).to_csv("nodes.csv", index=False)
    pd.DataFrame({"id": ids, "a": [0, 1] * 20, "b": 1}).iloc[::-1].to_csv("vectors.csv", index=False)
    return ["edges.csv", "--nodes", "nodes.csv", "--label", "side", "--embeddings", "vectors.csv"]


def test_labels_with_gaps_are_counted_and_the_flat_one_is_named(inputs, tmp_path, caplog):
    caplog.set_level("INFO", "graphpae")
    labels = ["--label", "assay_a", "--label", "assay_b", "--label", "pic50"]
    file, report = inputs / "17-missing-labels" / "molecules.csv", tmp_path / "report.html"
    result = json.loads(run(file, *labels, *QUICK, "--json", "--report", report))
    assert "'assay_a': 15 labels in 2 classes: 0 (8), 1 (7)." in caplog.messages
    assert "'pic50': 13 labels, numbers from 4.2 to 7.4." in caplog.messages
    assert "'assay_b' cannot be scored: all its 9 labels are 0." in result["notes"]
    assert {(row["label"], row["metric"]) for row in result["rows"]} == {
        ("assay_a", "roc_auc"),
        ("pic50", "rmse"),
    }
    assert [row["name"] for row in result["rows"][:3]] == [
        "embedding",
        "count ECFP",
        "count ECFP, random forest",
    ]
    assert sum(sizes[0] for sizes in result["sizes"].values()) == 19
    assert report.read_text(encoding="utf-8").count("<img") == 3


def test_ready_vectors_are_joined_by_id_and_need_no_torch(ring):
    script = (
        "import sys, typer; from graphpae.cli.evaluate import evaluate; app = typer.Typer();"
        "app.command()(evaluate); app(standalone_mode=False); assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", script, *ring, "--no-baselines", "--json"]
    (row,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["rows"]
    assert (row["name"], row["metric"], row["mean"], row["std"]) == ("embedding", "roc_auc", 1, 0)


def test_the_table_ends_with_a_verdict(ring):
    assert run(*ring).splitlines()[-1].startswith("The embedding")


def test_grouped_edges_take_their_label_from_a_column(tmp_path):
    rows = [(f"g{g}", n + 1, n * (g % 2), ["star", "path"][g % 2]) for g in range(30) for n in range(6)]
    pd.DataFrame(rows, columns=["graph", "source", "target", "shape"]).to_csv(tmp_path / "e.csv", index=False)
    result = json.loads(
        run(tmp_path / "e.csv", "--graph-column", "graph", "--label", "shape", *QUICK, "--json")
    )
    assert {row["name"]: row["mean"] for row in result["rows"]}["degree histogram"] == 1


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--report", "nodes.csv"], "would replace the input"),
        (["--report", "report.txt"], "end the name"),
        (["--report", "absent/report.html"], "no folder"),
        (["--epochs", "3"], "Leave out --epochs"),
        (["--label", "sid"], "Did you mean 'side'"),
        (["--split", "scaffold"], "belong to molecules"),
    ],
)
def test_a_mistake_is_refused(ring, more, message):
    with pytest.raises(GraphPAEError, match=message):
        run(*ring, *more)
