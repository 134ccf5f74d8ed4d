"""Splits of the node benchmarks: published ones, and seeded ones where none is published."""

import numpy as np

from graphpae.datasets.dataset import Split
from graphpae.datasets.files import fetch_pickle

# Seeded splits use RandomState, whose stream NumPy promises never to change.
SEEDS = range(5)


def mask_split(train: np.ndarray, validation: np.ndarray, test: np.ndarray) -> Split:
    return Split(np.flatnonzero(train), np.flatnonzero(validation), np.flatnonzero(test))


def linkx_splits(stem: str) -> list[Split]:
    published = np.load(fetch_pickle(f"linkx_splits/{stem}-splits.npy"), allow_pickle=True)
    return [Split(*(np.sort(split[part]) for part in ("train", "valid", "test"))) for split in published]


def random_splits(labelled: np.ndarray) -> list[Split]:
    """Deal the labelled nodes out 50/25/25."""
    cuts = [len(labelled) // 2, len(labelled) * 3 // 4]
    orders = (np.random.RandomState(seed).permutation(labelled) for seed in SEEDS)
    return [Split(*map(np.sort, np.split(order, cuts))) for order in orders]


def per_class_splits(labels: np.ndarray) -> list[Split]:
    """Draw 20 training nodes a class, then 500 validation and 1,000 test nodes from the rest."""
    splits = []
    for seed in SEEDS:
        order = np.random.RandomState(seed).permutation(len(labels))
        train = np.concatenate([order[labels[order] == label][:20] for label in np.unique(labels)])
        rest = order[~np.isin(order, train)]
        splits.append(Split(np.sort(train), np.sort(rest[:500]), np.sort(rest[500:1500])))
    return splits
