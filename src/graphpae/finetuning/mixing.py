"""How much each part of a predictor counts."""

from collections.abc import Mapping

import numpy as np
from scipy import optimize, special

from graphpae.finetuning.tasks import Lesson, errors

NETWORK, PROBE, TREES = "network", "probe", "trees"
_PRIOR = 15.0  # the pull towards the usual shares, which a few validation rows cannot overcome
_EVEN_ROWS = 2500  # With this many training rows a network usually serves as well as the probe.


def usual_shares(lesson: Lesson) -> dict[str, float]:
    """What the parts tend to deserve, in proportion. Trees do better on classes than on numbers."""
    of_classes = np.mean([bool(task.classes) for task in lesson.tasks])
    network = np.clip(len(lesson.train) / _EVEN_ROWS, 0.4, 2)
    return {NETWORK: float(network), PROBE: 1.0, TREES: float(0.4 + 0.6 * of_classes)}


def mixing_shares(outputs: Mapping[str, np.ndarray], lesson: Lesson) -> dict[str, float]:
    """Give each part a share, the same for all tasks, from its outputs on the validation rows.

    The shares are the most probable ones under Gaussian errors of unknown size and a Dirichlet prior.
    """
    wrong = errors(
        lesson.tasks, np.stack(list(outputs.values()), dtype=np.float64), lesson.labels[lesson.validation]
    )
    products = [(rows, np.einsum("arc,brc->ab", own, own) + 1e-12) for own, rows in wrong if rows]
    usual = np.array([usual_shares(lesson)[part] for part in outputs])

    def loss(logits: np.ndarray) -> float:
        shares = special.softmax(logits)
        misfit = sum(rows / 2 * np.log(shares @ own @ shares) for rows, own in products) / max(
            len(products), 1
        )
        return misfit - _PRIOR * usual @ special.log_softmax(logits) / usual.sum()

    found = optimize.minimize(loss, np.log(usual)).x
    return dict(zip(outputs, special.softmax(found).tolist(), strict=True))
