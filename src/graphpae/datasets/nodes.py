"""Readers for the formats in which the node benchmarks are published."""

import json
import pickle
import warnings
import zipfile
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat

from graphpae.datasets.dataset import Contents, Split
from graphpae.datasets.files import fetch, fetch_pickle
from graphpae.datasets.splits import linkx_splits, mask_split, per_class_splits, random_splits
from graphpae.graph.edges import adjacency_from_edges, symmetrise
from graphpae.graph.network import Network

ACTOR_FEATURES = 932  # The file's header says 931, which is the highest index.


def read_geom_gcn(name: str) -> Contents:
    lines = fetch(f"{name}/out1_node_feature_label.txt").read_bytes().splitlines()[1:]
    rows = sorted((line.split(b"\t") for line in lines), key=lambda row: int(row[0]))
    if name == "actor":
        features = _multi_hot([list(map(int, row[1].split(b","))) for row in rows], ACTOR_FEATURES)
    else:
        # Every second byte of "0,1,0" is a feature, so no number needs parsing.
        digits = np.frombuffer(b",".join(row[1] for row in rows), np.uint8)[::2]
        features = sparse.csr_array(digits.reshape(len(rows), -1) == ord("1"))
    edges = pd.read_csv(fetch(f"{name}/out1_graph_edges.txt"), sep="\t").to_numpy()
    stem = "film" if name == "actor" else name
    splits = []
    for number in range(10):
        with np.load(fetch(f"{name}/{stem}_split_0.6_0.2_{number}.npz")) as masks:
            splits.append(mask_split(masks["train_mask"], masks["val_mask"], masks["test_mask"]))
    return _contents(edges.T, features, [int(row[2]) for row in rows], splits, directed=None)


def read_npz(name: str) -> Contents:
    with np.load(fetch(f"{name}/{name}.npz")) as arrays:
        splits = list(map(mask_split, arrays["train_masks"], arrays["val_masks"], arrays["test_masks"]))
        features = sparse.csr_array(arrays["node_features"])
        return _contents(arrays["edges"].T, features, arrays["node_labels"], splits, directed=None)


def read_planetoid(name: str) -> Contents:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The pickles name SciPy and NumPy modules that have moved.
        known_x, known_y, test_x, test_y, train_y, neighbours = (
            pickle.load(fetch_pickle(f"{name}/ind.{name}.{part}"), encoding="latin1")
            for part in ("allx", "ally", "tx", "ty", "y", "graph")
        )
    test = np.loadtxt(fetch(f"{name}/ind.{name}.test.index"), dtype=np.int64)
    # CiteSeer leaves some ids out: those nodes get no features and no label.
    nodes, count = np.concatenate([np.arange(len(known_y)), test]), test.max() + 1
    stacked = sparse.vstack([known_x, test_x]).tocoo()
    features = sparse.csr_array((stacked.data, (nodes[stacked.row], stacked.col)), (count, stacked.shape[1]))
    labels = pd.Series(np.vstack([known_y, test_y]).argmax(axis=1), index=nodes).reindex(range(count))
    edges = np.array([(node, other) for node, others in neighbours.items() for other in others])
    train = len(train_y)
    split = Split(np.arange(train), np.arange(train, train + 500), np.sort(test))
    return _contents(edges.T, features, labels, [split])


def read_blogcatalog(name: str) -> Contents:
    arrays = loadmat(fetch(f"{name}/BlogCatalog.mat"))
    labels = arrays["Label"].ravel().astype(np.int64) - 1
    features = sparse.csr_array(arrays["Attributes"] > 0)
    return _contents(arrays["Network"].nonzero(), features, labels, per_class_splits(labels))


def read_facebook100(name: str) -> Contents:
    arrays = loadmat(fetch(f"facebook100/{name.capitalize()}.mat"))
    profile = arrays["local_info"].astype(np.int64)
    gender = profile[:, 1]  # 0 means not given.
    levels = [np.unique(column, return_inverse=True)[1] for column in np.delete(profile, 1, axis=1).T]
    features = sparse.hstack([_multi_hot(level[:, None]) for level in levels], format="csr")
    splits = linkx_splits("fb100-Penn94") if name == "penn94" else random_splits(np.flatnonzero(gender))
    return _contents(arrays["A"].nonzero(), features, np.where(gender > 0, gender - 1, np.nan), splits)


def read_arxiv_year(name: str) -> Contents:
    """The classes are the quintiles of the year of publication."""
    with zipfile.ZipFile(fetch("ogbn_arxiv/arxiv.zip")) as archive:
        edges, features, years = (
            pd.read_csv(archive.open(f"arxiv/raw/{part}.csv.gz"), header=None, compression="gzip").to_numpy()
            for part in ("edge", "node-feat", "node_year")
        )
    labels = np.digitize(years.ravel(), np.quantile(years, [0.2, 0.4, 0.6, 0.8]))
    return _contents(edges.T, features, labels, linkx_splits(name), directed=True)


# The files' common stem, the id column, the label column, and whether there is a feature file.
MUSAE = {
    "twitch_engb": ("ENGB", "new_id", "mature", True),
    "facebook_pages": ("facebook", "id", "page_type", True),
    "lastfm_asia": ("lastfm_asia", "id", "target", False),
}


def read_musae(name: str) -> Contents:
    stem, id_column, label_column, has_features = MUSAE[name]
    labels = pd.read_csv(fetch(f"{name}/{stem}_target.csv")).sort_values(id_column)[label_column]
    features = None
    if has_features:
        lists = json.loads(fetch(f"{name}/{stem}_features.json").read_bytes())
        features = _multi_hot([lists[str(node)] for node in range(len(labels))])
    edges = pd.read_csv(fetch(f"{name}/{stem}_edges.csv")).to_numpy()
    return _contents(edges.T, features, labels.astype(int) if labels.dtype == bool else labels, [])


def _multi_hot(lists: Any, width: int | None = None) -> sparse.csr_array:
    columns = np.fromiter(chain.from_iterable(lists), np.int32)
    rows = np.repeat(np.arange(len(lists), dtype=np.int32), list(map(len, lists)))
    # Booleans, so that an index listed twice still counts once.
    return sparse.csr_array(
        (np.ones(len(rows), bool), (rows, columns)), (len(lists), width or columns.max() + 1)
    )


def _contents(
    edges: Any, features: Any, labels: Any, splits: Sequence[Split], directed: bool | None = False
) -> Contents:
    count = len(labels)
    adjacency = adjacency_from_edges(edges[0], edges[1], count)
    network = Network(
        ids=np.arange(count).astype(str).astype(object),
        adjacency=symmetrise(adjacency) if directed is False else adjacency,
        attributes=None if features is None else features.astype(np.float32),
        directed=directed,
    )
    return network, pd.DataFrame({"label": np.asarray(labels)}), splits
