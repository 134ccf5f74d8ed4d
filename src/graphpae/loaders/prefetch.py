"""Making the next batch while the GPU works on the present one."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

T = TypeVar("T")


def prefetched(batches: Iterable[T], device: torch.device) -> Iterable[T]:
    """Give the same batches in the same order. On a CPU the step needs every core, so nothing changes."""
    if device.type != "cuda":
        return batches
    return _one_ahead(iter(batches), torch.cuda.current_device() if device.index is None else device.index)


def _one_ahead(batches: Iterator[T], gpu: int) -> Iterator[T]:
    # A new thread starts on GPU 0. Its uploads share the step's stream, so they need no events.
    with ThreadPoolExecutor(1, "graphpae-batches", torch.cuda.set_device, (gpu,)) as worker:
        coming = worker.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = worker.submit(next, batches, None)
            yield batch
