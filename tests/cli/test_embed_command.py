"""The cases of tests/inputs/README.md, and the command's promises."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from graphpae.io.vectors import read_vectors

RECIPES = {"default": ((), ()), "paper": (("--preset", "paper/chameleon"), ("--preset", "paper/bace"))}


@pytest.fixture(params=RECIPES)
def case(request, inputs, tmp_path, monkeypatch, graphpae):
    """Embed a numbered case in a copy of its folder. Returns the rows by id, and the messages."""

    def embed(number, *options, suffix="", refused=False):
        shutil.copytree(next(inputs.glob(f"{number:02}-*")), tmp_path, dirs_exist_ok=True)
        monkeypatch.chdir(tmp_path)
        files = [*tmp_path.glob(f"edges{suffix}.*"), *tmp_path.glob("molecules.csv")]
        nodes = [*tmp_path.glob(f"nodes{suffix}.csv"), *tmp_path.glob("nodes.csv")]
        given = [
            files[0].name,
            *(["--nodes", nodes[0].name] if nodes else []),
            *RECIPES[request.param][number > 13],
        ]
        code, _, said = graphpae("embed", *given, "-o", "out.csv", "--epochs", 3, *options)
        assert (code, (tmp_path / "out.csv").exists()) == ((1, False) if refused else (0, True)), said
        if refused:
            return said
        rows = pd.read_csv("out.csv", converters={0: str}, keep_default_na=False, na_values=[""])
        rows = rows.set_index(rows.columns[0]).rename(lambda name: "" if pd.isna(name) else name)
        assert number > 13 or np.isfinite(rows.to_numpy()).all()
        return rows, said

    return embed


def equal(rows, *others):
    return all(np.abs(np.asarray(rows) - np.asarray(other)).max() <= 1e-4 for other in others)


def test_ids_stay_as_typed(case):
    rows, said = case(1)
    assert " ".join(rows.index) == "007 7 7.0 NA null 1e3 1000 9007199254740993 9007199254740992"
    assert "10 edges" in said


def test_isolated_and_edge_only_nodes(case):
    rows, said = case(2)
    assert "".join(rows.index) == "abcdefgzy"
    assert "3 isolated: a, f, g" in said and "2 nodes without features" in said
    assert equal(rows.loc["f"], rows.loc["g"]) and not equal(rows.loc["f"], rows.loc["a"])


@pytest.mark.parametrize("options", [(), ("--undirected",)])
def test_repeated_edges_change_nothing(case, options):
    rows, said = case(3, *options)
    assert "3 repeats" in said and "2 self-loops" in said and "".join(rows.index) == "abcdef"
    assert equal(rows, case(3, *options, suffix="_plain")[0])


def test_many_components(case):
    rows, said = case(4)
    assert list(rows.index[9:12]) == ["p10", "a1", "b1"] and len(rows) == 70 and "31 components" in said
    assert not any(equal(row, rows.loc["a1"]) for row in rows.to_numpy()[:10])


def test_structure_alone(case):
    rows, said = case(5)
    assert "only structure" in said
    assert equal(*rows.loc[["s1", "s2", "s3"]].to_numpy()) and not equal(rows.loc["hub"], rows.loc["s1"])


def test_mixed_columns(case):
    rows, said = case(6)
    assert len(rows) == 10
    for words in (
        "age_days (3 missing)",
        "spend (2 missing)",
        "plan (3 levels)",
        "(constant): version",
        "(empty): notes",
    ):
        assert words in said


def test_a_european_export(case):
    assert equal(case(7)[0], case(7, suffix="_plain")[0])


def test_title_rows(case):
    rows, said = case(8)
    assert list(rows.index) == ["d1", "d2", "d3", "d4", "d5"] and said.count("line 3") == 2


def test_no_header(case):
    rows, said = case(9)
    assert " ".join(rows.index) == "10 2 33 4 500 6" and "7 edges" in said


@pytest.mark.parametrize(
    ("number", "words"), [(10, ("nodes.csv", "birch", "3", "6")), (11, ("edges.csv, line 5",))]
)
def test_refusals_come_before_training(case, number, words):
    said = case(number, refused=True)
    assert all(word in said for word in words) and "Epochs" not in said


def test_formulas_stay_text(case, tmp_path):
    typed = ["=1+1", "+44", "-3", "@dock", "plain"]
    rows, said = case(12)
    assert list(rows.index) == ["'=1+1", "+44", "-3", "'@dock", "plain"] and "apostrophe" in said
    assert list(read_vectors(tmp_path / "out.csv")[0]) == typed
    assert list(case(12, "--raw-text")[0].index) == typed


def test_two_nodes_differ(case):
    rows, _ = case(13)
    assert not equal(rows.loc["left"], rows.loc["right"])


@pytest.mark.parametrize(("number", "count", "lines"), [(14, 10, [3, 5, 7, 8]), (15, 11, [6]), (17, 20, [])])
def test_only_invalid_molecules_are_empty_and_reported(case, number, count, lines):
    rows, said = case(number)
    assert len(rows) == count and list(np.flatnonzero(rows.isna().any(axis=1)) + 2) == lines
    assert all(f"molecules.csv, line {line}:" in said for line in lines)


def test_single_atoms_differ(case):
    rows, _ = case(15)
    assert not any(equal(rows.loc[a], rows.loc[b]) for a, b in ("CO", "CN", "ON"))


def test_spellings_agree(case):
    rows = case(16)[0].to_numpy()
    assert all(equal(*rows[start:stop]) for start, stop in [(0, 3), (3, 6), (6, 8), (8, 10), (10, 12)])
    assert not equal(rows[0], rows[12]) and not equal(rows[0], rows[13])


def test_a_molecules_labels_change_nothing(case, tmp_path, graphpae):
    rows, _ = case(17, "--preset", "paper/esol")
    pd.DataFrame({"smiles": rows.index}).to_csv("alone.csv", index=False)
    graphpae("embed", "alone.csv", "-o", "alone.npz", "--epochs", 3, "--preset", "paper/esol")
    assert equal(rows, np.load("alone.npz")["embeddings"])


@pytest.fixture
def customers(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return "embed", "edges.csv", "--nodes", "nodes.csv"


def test_a_saved_model_gives_the_same_vectors_in_every_format(customers, graphpae):
    _, printed, _ = graphpae(*customers, "-o", "a.csv", "--save-model", "model", "--epochs", 2, "--json")
    assert json.loads(printed)["rows"] == 300
    for name in ("b.parquet", "c.npz"):
        assert graphpae(*customers, "-o", name, "--model", "model")[0] == 0
        assert equal(read_vectors("a.csv")[1], read_vectors(name)[1])
    assert (
        "uses the column 'churned'"
        in graphpae(*customers, "-o", "d.npz", "--model", "model", "--label", "churned")[2]
    )
    assert "model of nodes" in graphpae("embed", "molecules.csv", "-o", "d.npz", "--model", "model")[2]


def test_flags_override_the_file_which_overrides_the_preset(customers, graphpae, tmp_path):
    (tmp_path / "my.toml").write_text("[train]\nepochs = 9\nlr = 0.5\n[encoder]\nwidth = 8\n")
    options = ("--preset", "paper/chameleon", "--config", "my.toml", "--set", "train.lr=0.01", "--epochs", 1)
    settings = json.loads(graphpae(*customers, "-o", "a.npz", *options, "--json")[1])["settings"]
    assert [settings["encoder"][key] for key in ("layers", "width")] == [3, 8]
    assert [settings["train"][key] for key in ("lr", "epochs")] == [0.01, 1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "-o"),
        (("-o", "nodes.csv"), "replace the input"),
        (("-o", "missing/a.csv"), "no folder"),
        (("-o", "a.xyz"), ".parquet"),
        (("--save-model", "."), "no graphpae model"),
        (("--save-model", "edges.csv"), "is a file"),
        (("-o", "a.csv", "--model", "."), "model.json"),
        (("-o", "a.csv", "--model", ".", "--epochs", 3), "--epochs"),
        (("-o", "a.csv", "--label", "churn"), "churned"),
        (("-o", "a.csv", "--keep", "plan"), "--keep does not apply"),
        (("-o", "a.csv", "--config", "nodes.csv"), "line 1"),
        (("-o", "a.csv", "--set", "lr"), "key=value"),
        (("-o", "a.csv", "--device", "tpu"), "Unknown device"),
        (("-o", "a.csv", "--dataset", "cora"), "either"),
    ],
)
def test_a_refusal_comes_before_training_and_changes_no_file(customers, graphpae, tmp_path, options, words):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, _, said = graphpae(*customers, *options)
    assert code == 1 and words in said and "Epochs" not in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_molecules_stream_with_their_kept_columns(customers, graphpae, monkeypatch):
    graphpae("embed", "molecules.csv", "-o", "whole.npz", "--save-model", "model", "--epochs", 1)
    monkeypatch.setattr("graphpae.cli.embedding._MOLECULES_AT_ONCE", 7)
    assert (
        graphpae("embed", "molecules.csv", "-o", "parts.parquet", "--model", "model", "--keep", "name")[0]
        == 0
    )
    parts = pd.read_parquet("parts.parquet")
    assert parts.iloc[:, :2].equals(pd.read_csv("molecules.csv")[["smiles", "name"]])
    assert equal(parts.iloc[:, 2:], np.load("whole.npz")["embeddings"])


def test_a_table_without_a_valid_molecule_is_refused(customers, graphpae, tmp_path):
    (tmp_path / "one.csv").write_text("smiles\nCCO\n")
    (tmp_path / "none.csv").write_text("smiles\nC1CC\nsalt\n")
    assert graphpae("embed", "one.csv", "-o", "one.npz", "--save-model", "model", "--epochs", 1)[0] == 0
    assert np.isfinite(np.load("one.npz")["embeddings"]).all()
    for options in ((), ("--model", "model")):
        code, _, said = graphpae("embed", "none.csv", "-o", "none.npz", *options)
        assert code == 1 and "no valid molecule" in said and not (tmp_path / "none.npz").exists()


def test_an_edge_table_of_many_graphs_gives_a_row_for_each(tmp_path, graphpae):
    rows = ["a,1,2", "a,2,3", "b,1,2", "b,2,3", "b,3,1", "c,9,8", "c,7,8"]
    (tmp_path / "edges.csv").write_text("\n".join(["graph,source,target", *rows]))
    graphpae(
        "embed", tmp_path / "edges.csv", "--graph-column", "graph", "-o", tmp_path / "a.npz", "--epochs", 2
    )
    ids, vectors = read_vectors(tmp_path / "a.npz")
    assert (
        list(ids) == ["a", "b", "c"] and equal(vectors[0], vectors[2]) and not equal(vectors[0], vectors[1])
    )


@pytest.mark.parametrize(("name", "rows"), [("texas", 183), ("freesolv", 642), ("mutag", 188)])
def test_named_data_sets_embed(data, graphpae, tmp_path, name, rows):
    assert graphpae("embed", "--dataset", name, "-o", tmp_path / "a.npz", "--epochs", 1)[0] == 0
    assert len(np.load(tmp_path / "a.npz")["ids"]) == rows


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "graphpae", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "embed" in done.stdout and "typer" in loaded and not loaded & {"torch", "numpy", "pandas"}
