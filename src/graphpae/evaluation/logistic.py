"""Many logistic regressions at once, as the columns of one matrix product."""

import numpy as np
from scipy import special

from graphpae.evaluation.basis import Basis

STEPS = 150


def logistic_scores(
    basis: Basis, outputs: np.ndarray, strengths: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise summed cross-entropy + strength / 2 * |coefficients|^2, for P problems.

    The principal axes make a bound on the Hessian diagonal (Boehning 1992), so accelerated gradient steps
    need no line search. They stop after `STEPS`, which under the weakest penalties is short of the optimum.

    Args:
        outputs: One-hot classes of the training rows, [train, C].
        strengths: [P].
        weights: 1 where a problem trains on a row and 0 elsewhere, [train, P]; by default all 1.

    Returns:
        Logits of the training rows, [train, P, C], and of the query rows, [query, P, C].
    """
    binary = outputs.shape[1] == 2
    truth = outputs[:, None, 1:] if binary else outputs[:, None, :]
    shape = len(strengths), truth.shape[2]
    train, query = (np.insert(rows, 0, 1, axis=1) for rows in basis.coordinates())
    penalty = np.tile(np.repeat(strengths, shape[1]).astype(np.float32), (train.shape[1], 1))
    penalty[0] = 0  # the intercept
    curvature = np.insert(basis.energy, 0, len(train))[:, None] / (4 if binary else 2) + penalty
    coefficients = ahead = np.zeros_like(penalty)
    run = np.zeros(shape[0], np.float32)
    for _ in range(STEPS):
        logits = (train @ ahead).reshape(len(train), *shape)
        errors = special.expit(logits) if binary else special.softmax(logits, axis=2)
        errors -= truth
        if weights is not None:
            errors *= weights[:, :, None]
        gradient = train.T @ errors.reshape(len(train), -1) + penalty * ahead
        move = ahead - gradient / curvature - coefficients
        # A problem that moves uphill drops its momentum.
        run = (run + 1) * ((gradient * move).sum(axis=0).reshape(shape).sum(axis=1) < 0)
        coefficients = coefficients + move
        ahead = coefficients + np.repeat(run / (run + 3), shape[1]) * move
    logits = (np.concatenate([train, query]) @ coefficients).reshape(-1, *shape)
    if binary:
        logits = np.insert(logits, 0, 0, axis=2)
    return logits[: len(train)], logits[len(train) :]
