"""The probes of the GraphPAE paper, without its use of test labels."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.preprocessing import normalize

from graphpae.evaluation.basis import Vectors
from graphpae.evaluation.logistic import logistic_scores
from graphpae.evaluation.metrics import Metric
from graphpae.evaluation.probes import Candidate, finite_mean, ridge
from graphpae.evaluation.targets import Target

STRENGTHS = np.logspace(3, -3, 7)  # strongest first, so that it wins a tie
FOLDS = 5


def node_probe(
    vectors: Vectors, targets: Sequence[Target], train: np.ndarray, query: np.ndarray, metric: Metric
) -> Iterator[tuple[int, Candidate]]:
    """Multinomial logistic regression, its penalty left to the validation rows. Numbers get ridge."""
    if not targets[0].classes:
        yield from ridge(vectors, targets, train, query, metric)
        return
    basis = vectors.basis(train, query, "common")
    strengths = np.logspace(2, -5, 8)
    for index, target in enumerate(targets):
        _, logits = logistic_scores(basis, target.outputs(train), strengths)
        for column, strength in enumerate(strengths):
            yield index, Candidate(logits[:, column], float(strength), "common")


def molecule_probe(
    vectors: Vectors, targets: Sequence[Target], train: np.ndarray, query: np.ndarray, metric: Metric
) -> Iterator[tuple[int, Candidate]]:
    """Ridge on unit-length rows or logistic regression on standardised columns, cross-validated."""
    fit = _logistic if targets[0].classes else _ridge
    yield from enumerate(fit(vectors, targets, train, query, metric))


def _logistic(
    vectors: Vectors, targets: Sequence[Target], train: np.ndarray, query: np.ndarray, metric: Metric
) -> Iterator[Candidate]:
    basis = vectors.basis(train, query, "columns")
    for target in targets:
        truth, outputs = target.values[train], target.outputs(train)
        folds = _deal(len(train), truth)
        weights = np.tile(folds[:, None] != np.arange(FOLDS), len(STRENGTHS))
        logits, _ = logistic_scores(basis, outputs, np.repeat(STRENGTHS, FOLDS), weights)
        logits = logits.reshape(len(train), len(STRENGTHS), FOLDS, -1)
        held_out = logits[np.arange(len(train)), :, folds].transpose(1, 0, 2)
        strength = _best_strength(truth, held_out, folds, metric)
        yield Candidate(logistic_scores(basis, outputs, strength)[1][:, 0], float(strength[0]), "columns")


def _ridge(
    vectors: Vectors, targets: Sequence[Target], train: np.ndarray, query: np.ndarray, metric: Metric
) -> Iterator[Candidate]:
    unit = Vectors(normalize(np.where(vectors.present[:, None], vectors.values, 0)))
    outputs = np.hstack([target.outputs(train) for target in targets])
    folds = _deal(len(train), np.zeros(len(train)))
    held_out = np.zeros((len(STRENGTHS), *outputs.shape))
    for fold in np.unique(folds):
        held = folds == fold
        held_out[:, held] = unit.basis(train[~held], train[held], "none").ridge(outputs[~held], STRENGTHS)
    basis = unit.basis(train, query, "none")
    for column in range(len(targets)):
        strength = _best_strength(outputs[:, column], held_out[:, :, [column]], folds, metric)
        yield Candidate(basis.ridge(outputs[:, [column]], strength)[0], float(strength[0]), "rows")


def _deal(count: int, strata: np.ndarray) -> np.ndarray:
    """Give each row a fold, at random, with every stratum spread evenly."""
    folds = np.empty(count, int)
    folds[np.lexsort([np.random.default_rng(0).random(count), strata])] = np.arange(count) % FOLDS
    return folds


def _best_strength(truth: np.ndarray, held_out: np.ndarray, folds: np.ndarray, metric: Metric) -> np.ndarray:
    """Choose from held-out predictions, [strengths, train, C]; returns [1]."""
    masks = [folds == fold for fold in range(FOLDS)]
    merits = [metric.merit(finite_mean([metric(truth[m], scores[m]) for m in masks])) for scores in held_out]
    return STRENGTHS[[np.argmax(merits)]]
