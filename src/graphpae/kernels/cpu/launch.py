"""Compiling kernels and running them on all cores.

A kernel is `kernel(part, parts, *arrays)` and does its own share of the rows, without the GIL.
"""

import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from numba.core.caching import FunctionCache
from torch import Tensor

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_SMALL_JOB = 1 << 19  # numbers touched; below this, waking a thread costs more than it saves
_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


class _Cache(FunctionCache):
    """Numba's cache of a kernel, where a damaged file or a full disk costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Any:
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the home folder can be written.
        compiled._cache = _Cache(function)
    return compiled


@inlined
def share(part: int, parts: int, count: int) -> range:
    return range(count * part // parts, count * (part + 1) // parts)


@inlined
def share_by_edges(part: int, parts: int, indptr: np.ndarray) -> range:
    """Split rows so that each part has about as many edges plus rows."""
    return range(_first_row(part, parts, indptr), _first_row(part + 1, parts, indptr))


@inlined
def _first_row(part: int, parts: int, indptr: np.ndarray) -> int:
    low, high = 0, len(indptr) - 1
    work = (indptr[high] + high) * part // parts
    while low < high:
        middle = (low + high) // 2
        if indptr[middle] + middle < work:
            low = middle + 1
        else:
            high = middle
    return low


def parts_for(work: int) -> int:
    return torch.get_num_threads() if work > _SMALL_JOB else 1


def launch(compiled: Any, parts: int, *args: Any) -> None:
    """Run all parts of a kernel. Tensors must be contiguous; kernels see them as arrays."""
    arrays = [_as_array(arg) if isinstance(arg, Tensor) else arg for arg in args]
    if parts == 1:
        compiled(0, 1, *arrays)
    else:
        (_on_torch_threads if _openmp() else _on_pool)(lambda part: compiled(part, parts, *arrays), parts)


def _as_array(tensor: Tensor) -> np.ndarray:
    if not tensor.is_contiguous():
        raise ValueError("kernels need contiguous tensors")
    tensor = tensor.detach()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


@cache
def _openmp() -> Any:
    """Find the entry to the OpenMP runtime that torch has loaded, where it exports one."""
    return getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


def _on_torch_threads(work: Callable[[int], None], parts: int) -> None:
    # Torch's threads spin for milliseconds after each product, so threads of our own would fight
    # them for the cores. Borrowing them also avoids a second OpenMP runtime.
    waiting = iter(range(parts))
    finished: list[int] = []
    errors: list[BaseException] = []

    def take_parts(_: Any) -> None:
        try:
            for part in waiting:
                work(part)
                finished.append(part)
        except BaseException as error:  # ctypes would print it and carry on
            errors.append(error)

    _openmp()(_Task(take_parts), None, parts, 0)
    if errors or len(finished) < parts:
        raise errors[0] if errors else KeyboardInterrupt()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="graphpae")


def _on_pool(work: Callable[[int], None], parts: int) -> None:
    list(_pool(parts).map(work, range(parts)))
