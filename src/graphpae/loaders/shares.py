"""Dealing an epoch's batches out to the processes of a team."""

import numpy as np

from graphpae.kernels.team import team


def batch_count(items: int, batch_size: int) -> int:
    """A last batch too small to give each process an item joins the one before it."""
    full, rest = divmod(items, max(batch_size, team().size))
    return max(full + (rest >= team().size), 1)


def own_share(batch: np.ndarray) -> np.ndarray:
    """With fewer items than processes, each takes them all."""
    return batch if len(batch) < team().size else batch[team().share(len(batch))]
