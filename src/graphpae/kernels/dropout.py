"""Dropout masks that cost one random number a row."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from graphpae.kernels.machine import to_device

_WINDOWS = 1 << 15


@dataclass(frozen=True)
class DropoutMask:
    """Row r is multiplied by the window of `pool`, [1, P], that begins at starts[r].

    The pool is a shuffle of zeros and 1 / (1 - rate) that stays in the CPU's cache.
    """

    pool: Tensor
    starts: Tensor


def draw_mask(like: Tensor, rate: float, rng: torch.Generator | None) -> DropoutMask | None:
    """Return None where nothing is dropped: at rate 0, or without a generator."""
    if rng is None or rate == 0:
        return None
    starts = torch.randint(_WINDOWS, (len(like),), generator=rng, device=like.device)
    return DropoutMask(_pool(rate, like.shape[1], like.device), starts)


@lru_cache(maxsize=32)
def _pool(rate: float, width: int, device: torch.device) -> Tensor:
    size = _WINDOWS + width
    kept = torch.randperm(size, generator=torch.Generator().manual_seed(0)) >= rate * size
    return to_device((kept / (1 - rate))[None].numpy(), device)
