"""How much each part of a predictor counts."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import optimize, special

from graphpae.finetuning.tasks import Task, errors

_PRIOR = 3.0  # the pull towards equal shares, which a few validation rows cannot overcome


def mixing_shares(
    outputs: Mapping[str, np.ndarray], tasks: Sequence[Task], labels: np.ndarray
) -> dict[str, float]:
    """Give each part a share, the same for all tasks, from its outputs on the validation rows.

    The shares are the most probable ones under Gaussian errors of unknown size and a Dirichlet prior.
    """
    wrong = [own.astype(np.float64) for own in errors(tasks, np.stack(list(outputs.values())), labels)]
    products = [(own.shape[1], np.einsum("arc,brc->ab", own, own) + 1e-12) for own in wrong]

    def loss(logits: np.ndarray) -> float:
        shares = special.softmax(logits)
        misfit = sum(rows / 2 * np.log(shares @ own @ shares) for rows, own in products) / max(
            len(products), 1
        )
        return misfit - _PRIOR * special.log_softmax(logits).sum()

    found = optimize.minimize(loss, np.zeros(len(outputs))).x
    return dict(zip(outputs, special.softmax(found).tolist(), strict=True))
