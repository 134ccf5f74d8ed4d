"""Score each method on Cora or MUTAG under its own paper's protocol, beside the published figure.

Finished runs are kept in the results file, so the script can be stopped and started again.
"""

import argparse
import json
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.svm import SVC

from graphpae import GraphEmbedder, NodeEmbedder
from graphpae.config.resolve import parse_settings
from graphpae.datasets import load_dataset
from graphpae.evaluation.prepare import prepare
from graphpae.evaluation.subject import as_subject
from graphpae.finetuning.supervised import supervised_rows

STRENGTHS = np.logspace(-3, 3, 7)
ROWS_SUM_TO_1 = {"features.scaling": "sum"}


def public_split(vectors, labels, split, seed, epochs=300, lr=0.01, decay=1e-4, dropout=0.0):
    """A linear layer under Adam, at its first best epoch on validation.

    Like every protocol here, it returns the validation score and the test score.
    """
    torch.manual_seed(seed)
    (train, truth), *held_out = ((torch.tensor(vectors[rows]), torch.tensor(labels[rows])) for rows in split)
    layer = torch.nn.Linear(vectors.shape[1], labels.max() + 1)
    optimiser, scores = torch.optim.Adam(layer.parameters(), lr, weight_decay=decay), []
    for _ in range(epochs):
        optimiser.zero_grad()
        F.cross_entropy(layer(F.dropout(train, dropout)), truth).backward()
        optimiser.step()
        with torch.no_grad():
            scores.append([(layer(x).argmax(1) == y).float().mean().item() for x, y in held_out])
    return max(scores, key=lambda pair: pair[0])


def random_tenth(vectors, labels, split, seed):
    """Logistic regression on a random 10% of the nodes; a further 10% choose its penalty."""
    train, rest = train_test_split(np.arange(len(labels)), train_size=0.1, random_state=seed)
    held_out = np.split(rest, [len(train)])
    models = (LogisticRegression(C=c, max_iter=500).fit(vectors[train], labels[train]) for c in (1, 10, 100))
    scores = [[model.score(vectors[rows], labels[rows]) for rows in held_out] for model in models]
    return max(scores, key=lambda pair: pair[0])


def svm_folds(vectors, labels, split, seed, folds=10, kernels=("rbf",), strengths=STRENGTHS):
    """Stratified folds; five inner folds choose the SVM's C and kernel, and give the validation score."""
    vectors = vectors.astype(np.float64)
    grams = {"rbf": rbf_kernel(vectors, gamma=1 / (vectors.shape[1] * vectors.var()))}
    grams["linear"] = (products := linear_kernel(vectors - vectors.mean(0))) / products.diagonal().mean()

    def score(kernel, strength, train, test):
        model = SVC(C=strength, kernel="precomputed").fit(grams[kernel][np.ix_(train, train)], labels[train])
        return model.score(grams[kernel][np.ix_(test, train)], labels[test])

    choices, scores = [(kernel, strength) for kernel in kernels for strength in strengths], []
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels):
        inner = list(StratifiedKFold(5).split(train, labels[train]))
        merits = [np.mean([score(*choice, train[a], train[b]) for a, b in inner]) for choice in choices]
        scores.append([max(merits), score(*choices[np.argmax(merits)], train, test)])
    return np.mean(scores, axis=0)


@dataclass
class Case:
    """`settings` are what the published run has that the method's preset has not."""

    reference: float | None
    settings: dict = field(default_factory=dict)
    protocol: object = public_split
    options: dict = field(default_factory=dict)


def on_folds(reference, settings=None, **options):
    return Case(reference, settings or {}, svm_folds, options)


CASES = {
    "cora": {
        "supervised": Case(81.5),
        "dgi": Case(82.3, ROWS_SUM_TO_1),
        "bgrl": Case(82.7),
        "mvgrl": Case(83.5, ROWS_SUM_TO_1),
        "cca-ssg": Case(84.0, ROWS_SUM_TO_1, options={"epochs": 2000}),
        "sp2gcl": Case(None),
        "vgae": Case(76.3),
        "graphmae": Case(84.2),
        "graphmae2": Case(84.5, options={"lr": 0.025}),
        "aug-mae": Case(84.3),
        "maskgae": Case(84.3, options={"epochs": 100, "decay": 1e-3}),
        "s2gae": on_folds(86.15, folds=5, strengths=[1]),
        "bandana": Case(84.62, options={"epochs": 100, "decay": 5e-3}),
        "seegera": Case(84.3, options={"lr": 1e-3, "dropout": 0.9}),
        "gigamae": Case(84.72, protocol=random_tenth),
    },
    "mutag": {
        "infograph": on_folds(89.01),
        "graphcl": on_folds(86.8, kernels=["rbf", "linear"]),
        "joao": on_folds(87.35, kernels=["rbf", "linear"]),
        "mvgrl": on_folds(89.7, {"train.epochs": 40}, kernels=["linear"]),
        "sp2gcl": on_folds(None),
        "graphmae": on_folds(88.19),
        "graphmae2": on_folds(86.6),
        "aug-mae": on_folds(88.28, {"method.mask_ratio": 0.9}),
        "structmae": on_folds(87.91, {"method.mask_ratio": 0.9}),
    },
}


def run(dataset, embedder, case):
    """Return the validation and the test score in percent, and the seconds of training."""
    if embedder.method == "supervised":
        problem, started = prepare(as_subject(dataset), repeats=1), time.process_time()
        (row,) = supervised_rows(problem, embedder)
        return [100 * row.validation, 100 * row.mean, time.process_time() - started]
    started, labels = time.process_time(), np.unique(dataset.labels.iloc[:, 0], return_inverse=True)[1]
    vectors = embedder.fit_transform(dataset.data)
    seconds, split = time.process_time() - started, dataset.splits[0] if dataset.splits else None
    return [
        *(100 * score for score in case.protocol(vectors, labels, split, embedder.seed, **case.options)),
        seconds,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=CASES)
    parser.add_argument("methods", nargs="*", help="all, if none is named")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--results", type=Path, default=Path("method_references.jsonl"))
    arguments = parser.parse_args()
    dataset, cases = load_dataset(arguments.dataset), CASES[arguments.dataset]
    # The protocol for MUTAG reads only the nodes' labels.
    estimator = NodeEmbedder if dataset.kind == "nodes" else partial(GraphEmbedder, ignore="edge_type")
    arguments.results.touch()
    done = dict(map(json.loads, arguments.results.read_text().splitlines()))
    print("| Method | Published | Test | Spread | Validation | CPU seconds |\n|---|---|---|---|---|---|")
    for method in arguments.methods or cases:
        case, runs = cases[method], []
        settings = case.settings | parse_settings(arguments.set)
        for seed in range(arguments.seeds):
            embedder = estimator(method=method, seed=seed, settings=settings)
            key = repr((dataset.name, embedder.resolved_config().as_dict(), case.options))
            if key not in done:
                done[key] = run(dataset, embedder, case)
                with arguments.results.open("a") as file:
                    print(json.dumps([key, done[key]]), file=file)
            runs.append(done[key])
        (validation, test, seconds), spread = np.mean(runs, axis=0), np.std(runs, axis=0)[1]
        cells = [method, case.reference or "none", *(f"{x:.1f}" for x in (test, spread, validation, seconds))]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
