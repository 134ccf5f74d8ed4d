import gzip
import hashlib
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from graphpae.cli.datasets import datasets
from graphpae.datasets import load_dataset, molecules, nodes
from graphpae.datasets.catalogue import CATALOGUE, find_entry
from graphpae.datasets.files import Remote, remotes
from graphpae.errors import InputError

# Edges, features, classes, unlabelled nodes, splits, and the first split's sizes.
NODE_SETS = {
    "chameleon": (31371, 2325, 5, 0, 10, [1092, 729, 456]),
    "squirrel": (198353, 2089, 5, 0, 10, [2496, 1664, 1041]),
    "actor": (26659, 932, 5, 0, 10, [3648, 2432, 1520]),
    "texas": (279, 1703, 5, 0, 10, [87, 59, 37]),
    "wisconsin": (450, 1703, 5, 0, 10, [120, 80, 51]),
    "chameleon_filtered": (8854, 2325, 5, 0, 10, [409, 287, 194]),
    "squirrel_filtered": (46998, 2089, 5, 0, 10, [1053, 718, 452]),
    "minesweeper": (39402, 7, 2, 0, 10, [5000, 2500, 2500]),
    "cora": (5278, 1433, 7, 0, 1, [140, 500, 1000]),
    "citeseer": (4552, 3703, 6, 15, 1, [120, 500, 1000]),
    "blogcatalog": (171743, 8189, 6, 0, 5, [120, 500, 1000]),
    "reed98": (18812, 745, 2, 97, 5, [432, 216, 217]),
    "amherst41": (90954, 1193, 2, 203, 5, [1016, 508, 508]),
    "cornell5": (790777, 4735, 2, 1838, 5, [8411, 4205, 4206]),
    "twitch_engb": (35324, 3170, 2, 0, 0, None),
    "facebook_pages": (170823, 4714, 4, 0, 0, None),
    "lastfm_asia": (27806, None, 18, 0, 0, None),
}


@pytest.mark.parametrize("name", NODE_SETS)
def test_a_node_set_has_its_published_counts(data, name):
    found = load_dataset(name)
    adjacency, features, labels = found.data.adjacency, found.data.attributes, found.labels["label"]
    assert (
        (adjacency + adjacency.T).nnz // 2,
        None if features is None else features.shape[1],
        labels.nunique(),
        labels.isna().sum(),
        len(found.splits),
        list(map(len, found.splits[0])) if found.splits else None,
    ) == NODE_SETS[name]
    assert features is None or (features.dtype == np.float32 and features.max() == 1)
    assert ((adjacency != adjacency.T).nnz == 0) == (found.data.directed is False)
    for used in map(np.concatenate, found.splits):
        assert len(set(used)) == len(used) and labels[used].notna().all()


def test_unsorted_rows_reach_their_own_nodes(data):
    actor = load_dataset("actor")  # The file's first row is node 4873.
    assert actor.data.attributes[[4873]].indices.tolist() == [77, 92, 111, 521, 770]
    assert actor.labels["label"][4873] == 3
    cora = load_dataset("cora")  # Shuffled test rows would spoil the homophily of 0.81.
    sources, targets = cora.data.adjacency.nonzero()
    labels = cora.labels["label"].to_numpy()
    assert np.mean(labels[sources] == labels[targets]) == pytest.approx(0.81, abs=0.001)


def test_dense_feature_text_is_read_digit_for_digit(data):
    lines = (data / "texas/out1_node_feature_label.txt").read_text().splitlines()[1:]
    expected = [list(map(int, line.split("\t")[1].split(","))) for line in lines]
    assert load_dataset("texas").data.attributes.toarray().tolist() == expected


@pytest.mark.parametrize(
    ("name", "tasks", "gaps", "task"),
    [
        *((name, 1, 0, "regression") for name in ("esol", "freesolv", "lipo")),
        *((name, 1, 0, "classification") for name in ("bace", "bbbp", "hiv", "mutag", "proteins")),
        ("clintox", 2, 0, "classification"),
        ("tox21", 12, 16026, "classification"),
        ("qm9", 12, 0, "regression"),
    ],
)
def test_molecules_and_graphs_have_only_their_tasks_as_labels(data, name, tasks, gaps, task):
    found = load_dataset(name)
    assert found.labels.shape == (CATALOGUE[name].size, tasks)
    assert (found.labels.isna().sum().sum(), found.task) == (gaps, task)


def test_molecule_splits_are_official_or_recomputed(data):
    assert list(map(len, load_dataset("bace").splits[0])) == [1210, 151, 152]
    assert list(map(len, load_dataset("lipo").splits[0])) == [3360, 420, 420]
    zinc = load_dataset("zinc250k")
    assert (zinc.labels, zinc.splits, zinc.data[0]) == (None, [], "CC(C)(C)c1ccc2occ(CC(=O)Nc3ccccc3F)c2c1")


def test_zinc_is_read_from_its_authors_csv_too(tmp_path, monkeypatch):
    (tmp_path / "zinc.csv").write_text('smiles,logP,qed,SAS\n"CCO\n",1,2,3\n"CCN\n",4,5,6\n')
    monkeypatch.setattr(molecules, "fetch", lambda _: tmp_path / "zinc.csv")
    assert molecules.read_zinc("zinc250k")[0].tolist() == ["CCO", "CCN"]


@pytest.fixture
def linkx_folder(tmp_path, monkeypatch):
    """A data folder whose LINKX splits are small, and count as the published ones."""
    monkeypatch.setenv("GRAPHPAE_DATA", str(tmp_path))
    for folder in ("linkx_splits", "facebook100", "ogbn_arxiv"):
        (tmp_path / folder).mkdir()
    content = io.BytesIO()
    np.save(content, [{"train": [2, 0], "valid": [3], "test": [4]}])
    for name in ("linkx_splits/fb100-Penn94-splits.npy", "linkx_splits/arxiv-year-splits.npy"):
        (tmp_path / name).write_bytes(content.getvalue())
        monkeypatch.setitem(remotes(), name, Remote("", hashlib.sha256(content.getvalue()).hexdigest()))
    return tmp_path


def test_penn94_keeps_gender_out_of_its_features(linkx_folder):
    profile = np.ones((5, 7), np.uint16)
    profile[:, 1], profile[0, 5] = [1, 0, 2, 2, 1], 2008
    path = sparse.eye_array(5, k=1) + sparse.eye_array(5, k=-1)
    savemat(linkx_folder / "facebook100/Penn94.mat", {"A": path.tocsc(), "local_info": profile})
    network, labels, splits = nodes.read_facebook100("penn94")
    np.testing.assert_array_equal(labels["label"], [0, np.nan, 1, 1, 0])
    assert network.attributes.toarray()[:2].tolist() == [[1, 1, 1, 1, 0, 1, 1], [1, 1, 1, 1, 1, 0, 1]]
    assert (network.adjacency.nnz, [part.tolist() for part in splits[0]]) == (8, [[0, 2], [3], [4]])
    with pytest.raises(InputError, match="should have 41,554 nodes, but has 5"):
        load_dataset("penn94")


def test_arxiv_year_has_a_class_for_each_fifth_of_the_years(linkx_folder):
    parts = {
        "edge": "0,1\n4,2\n",
        "node-feat": "0.5,-1\n" * 6,
        "node_year": "2020\n1999\n2014\n2017\n2018\n2019\n",
    }
    with zipfile.ZipFile(linkx_folder / "ogbn_arxiv/arxiv.zip", "w") as archive:
        for part, text in parts.items():
            archive.writestr(f"arxiv/raw/{part}.csv.gz", gzip.compress(text.encode()))
    network, labels, _ = nodes.read_arxiv_year("arxiv-year")
    assert labels["label"].tolist() == [4, 0, 1, 2, 3, 4]
    assert np.transpose(network.adjacency.nonzero()).tolist() == [[0, 1], [4, 2]]
    assert network.directed and network.attributes[5].tolist() == [0.5, -1]


def test_published_linkx_splits_have_their_sizes(data):
    assert [list(map(len, split)) for split in nodes.linkx_splits("fb100-Penn94")] == [
        [19407, 9703, 9705]
    ] * 5
    assert list(map(len, nodes.linkx_splits("arxiv-year")[0])) == [84671, 42335, 42337]


def test_names_ignore_case_and_hyphens_and_a_typo_gets_a_suggestion():
    assert (find_entry("ARXIV_year").name, find_entry("Twitch-ENGB").name) == ("arxiv-year", "twitch_engb")
    with pytest.raises(InputError, match="Did you mean 'chameleon'"):
        load_dataset("cameleon")


def test_the_command_lists_every_set_as_a_table_and_as_json(capsys):
    datasets(json=True)
    assert {row["name"]: row["size"] for row in json.loads(capsys.readouterr().out)}["cora"] == 2708
    datasets(json=False)
    assert set(CATALOGUE) <= set(capsys.readouterr().out.split())


def test_listing_imports_nothing_heavy():
    code = "import sys, graphpae.cli.datasets; print({'numpy', 'pandas', 'pooch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
