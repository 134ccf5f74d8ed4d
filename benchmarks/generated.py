"""Generated graphs of any size, with about ten edges a node."""

import numpy as np
import pandas as pd

CLASSES = 10


def planted_edges(nodes, hub=0, seed=0):
    """Degrees follow a power law, and a third of the links are drawn within a class.

    Returns sources, targets and classes. With `hub`, one node gets that many more neighbours.
    """
    rng = np.random.default_rng(seed)
    sources = rng.integers(nodes, size=10 * nodes - hub)
    targets = (nodes * rng.random(len(sources)) ** 2).astype(int)
    within = targets - targets % CLASSES + sources % CLASSES
    targets = np.where(rng.random(len(sources)) < 1 / 3, within % nodes, targets)
    sources, targets = (
        np.r_[sources, rng.choice(nodes, hub, replace=False)],
        np.r_[targets, np.zeros(hub, int)],
    )
    # Neither a node's number nor an edge's direction says anything.
    name, flip = rng.permutation(nodes), rng.random(len(sources)) < 0.5
    ends = name[np.where(flip, sources, targets)], name[np.where(flip, targets, sources)]
    return *ends, np.argsort(name) % CLASSES


def planted_tables(nodes, hub=0, seed=0):
    """Return the edge table and the node table: 64 faint features, and the class in `label`."""
    sources, targets, classes = planted_edges(nodes, hub, seed)
    rng = np.random.default_rng(seed + 1)
    features = 0.1 * rng.normal(size=(CLASSES, 64))[classes] + rng.normal(size=(nodes, 64))
    table = pd.DataFrame(features.round(4)).add_prefix("f")
    table.insert(0, "id", np.arange(nodes))
    return pd.DataFrame({"source": sources, "target": targets}), table.assign(label=classes)


def grid_edges(nodes):
    side = round(nodes**0.5)
    cells = np.arange(side * side).reshape(side, side)
    return np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()], np.r_[cells[1:].ravel(), cells[:, 1:].ravel()]


def component_edges(nodes, seed=0):
    """Separate random graphs of 2 to 5,000 nodes."""
    rng = np.random.default_rng(seed)
    sizes = np.minimum(2 / rng.random(nodes) ** 1.3, 5000).astype(int)
    sizes = sizes[np.cumsum(sizes) <= nodes]
    own_size, own_start = (np.repeat(values, 3 * sizes) for values in (sizes, np.cumsum(sizes) - sizes))
    return np.repeat(np.arange(sizes.sum()), 3), own_start + rng.integers(own_size)
