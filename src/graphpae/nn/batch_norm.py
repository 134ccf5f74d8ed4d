"""Batch normalisation that copes with one row, with two threads, and with a batch shared among processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.kernels.team import averaged, team

_postponed: ContextVar[list[tuple[Any, Tensor, Tensor]] | None] = ContextVar("postponed", default=None)


@contextmanager
def postponing_updates() -> Iterator[Callable[[], None]]:
    """Leave the running statistics alone until the function yielded is called."""
    batches: list[tuple[Any, Tensor, Tensor]] = []

    def update() -> None:
        for norm, mean, variance in batches:  # through `data`, as torch's own update is: unseen by autograd
            norm.running_mean.data.lerp_(mean, norm.momentum)
            norm.running_var.data.lerp_(variance, norm.momentum)

    token = _postponed.set(batches)
    try:
        yield update
    finally:
        _postponed.reset(token)


def normalise(norm: nn.BatchNorm1d, states: Tensor) -> Tensor:
    if norm.training and team().size > 1:
        return _normalise_together(norm, states)
    # One row has no spread, so such a batch uses the running statistics.
    learning = norm.training and len(states) > 1
    if learning and (batches := _postponed.get()) is not None:
        batches.append((norm, torch.zeros(norm.num_features), torch.zeros(norm.num_features)))
        return F.batch_norm(states, *batches[-1][1:], norm.weight, norm.bias, True, momentum=1.0)
    return F.batch_norm(states, norm.running_mean, norm.running_var, norm.weight, norm.bias, learning)


def _normalise_together(norm: nn.BatchNorm1d, states: Tensor) -> Tensor:
    """Take the statistics of the whole team's batch. Torch's SyncBatchNorm does not run on a CPU."""
    assert norm.running_mean is not None and norm.running_var is not None and norm.momentum is not None
    rows = states.float()
    centre = rows.detach().sum(0) / max(len(rows), 1)  # keeps the squares small enough for float32
    apart, middle = rows - centre, centre.double()
    first, second = apart.sum(0).double(), torch.linalg.vecdot(apart, apart, dim=0).double()
    total = first + len(rows) * middle
    sums = averaged(
        torch.stack([total, second + middle * (first + total), torch.full_like(total, len(rows))])
    )
    mean, count = sums[0] / sums[2].clamp_min(1e-9), sums[2].detach() * team().size
    variance = (sums[1] / sums[2].clamp_min(1e-9) - mean.square()).clamp_min(0)
    with torch.no_grad():
        norm.running_mean.lerp_(mean.float(), norm.momentum)
        norm.running_var.lerp_((variance * count / (count - 1).clamp_min(1)).float(), norm.momentum)
    scale = (variance + norm.eps).rsqrt().float() * norm.weight
    return torch.addcmul(norm.bias + (middle - mean).float() * scale, apart, scale).to(states.dtype)
