"""Score the vectors that `graphpae reproduce nodes` saved, in the way of the paper's released code.

python benchmarks/pooled_scoring.py results/chameleon.npz ...

That code trains a linear layer on one split and scores it on the test nodes of all splits together, many
of which are that split's training nodes. It keeps the best such score among the steps that tie or raise
the validation score. This script shows what that gives; graphpae itself never scores so.
"""

import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from graphpae.datasets import load_dataset

STEPS = 2000
WEIGHT_DECAY = {"actor": 1e-4}
SPLITS = 3


def both_scores(vectors, classes, split, pooled, weight_decay):
    """Return the accuracy on the split's own test nodes, chosen on validation, and the pooled one."""
    layer = torch.nn.Linear(vectors.shape[1], int(classes.max()) + 1)
    optimiser = torch.optim.Adam(layer.parameters(), 0.01, weight_decay=weight_decay)
    training = vectors[split.train]
    best_validation = own = released = 0.0
    for _ in range(STEPS):
        optimiser.zero_grad()
        F.cross_entropy(layer(training), classes[split.train]).backward()
        optimiser.step()
        with torch.no_grad():
            right = (layer(vectors).argmax(1) == classes).numpy()
        if (validation := right[split.validation].mean()) >= best_validation:
            best_validation, own = validation, right[split.test].mean()
            released = max(released, right[pooled].mean())
    return own, released


for path in map(Path, sys.argv[1:]):
    torch.manual_seed(0)
    dataset, embeddings = load_dataset(path.stem), torch.tensor(np.load(path)["embeddings"])
    labels = torch.tensor(dataset.labels.iloc[:, 0].factorize()[0])
    all_tests, splits = np.concatenate([split.test for split in dataset.splits]), dataset.splits[:SPLITS]
    decay = WEIGHT_DECAY.get(dataset.name, 0)
    clean, pooled_score = np.mean(
        [both_scores(embeddings, labels, split, all_tests, decay) for split in splits], 0
    )
    seen = np.mean([np.isin(all_tests, split.train).mean() for split in splits])
    print(f"{dataset.name}: own test nodes {clean:.1%}, pooled {pooled_score:.1%} ({seen:.0%} trained on)")
