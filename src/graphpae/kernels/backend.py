"""Which form of the operations a tensor gets."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from torch import Tensor

Backend = Literal["numba", "triton", "twins"]
_forced: ContextVar[Backend | None] = ContextVar("backend", default=None)


@contextmanager
def forced(backend: Backend) -> Iterator[None]:
    """Use one backend on every device, to compare it with another."""
    token = _forced.set(backend)
    try:
        yield
    finally:
        _forced.reset(token)


def backend_for(tensor: Tensor) -> Backend:
    return _forced.get() or ("numba" if tensor.is_cpu else "triton" if tensor.is_cuda else "twins")


def on_host(tensor: Tensor) -> bool:
    """Tell whether Python may read values, and shapes that depend on them, without waiting for a device.

    Where it may not, a step does some spare work in shapes that are known beforehand.
    """
    return tensor.is_cpu and _forced.get() != "triton"
