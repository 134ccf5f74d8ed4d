"""Choosing the device, the precision and the threads, and setting the machine up for training."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from graphpae.errors import SettingError, suggest

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_PINNED = 1 << 27  # bytes; torch keeps pinned memory until the process ends


def choose_device(name: str) -> torch.device:
    if name not in (names := ("auto", "cpu", "cuda")):
        raise SettingError(f"Unknown device {name!r}. {suggest(name, names)}")
    if name == "cuda" and not torch.cuda.is_available():
        raise SettingError(
            "This torch sees no CUDA device. Install a CUDA build of torch, or use the device 'cpu'."
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """For 'auto', take bfloat16 only where the hardware multiplies it: emulation is far slower."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get(
            "avx512_bf16", False
        )
    return torch.bfloat16 if native else torch.float32


def to_device(array: np.ndarray, device: torch.device | str) -> torch.Tensor:
    """Share an array's memory on a CPU. To a GPU, send it without waiting for the work queued there."""
    tensor = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    if torch.device(device).type == "cuda" and array.nbytes <= _LARGEST_PINNED:
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Limit torch, the kernels and BLAS to `count` threads; None leaves them as they are."""
    if count is not None and (not isinstance(count, int) or count < 1):
        raise SettingError(f"The number of threads must be a whole number from 1 up, not {count!r}.")
    if count is None:
        yield
        return
    before = torch.get_num_threads()
    with threadpool_limits(count):
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Keep freed tensors in the process.

    glibc returns each large block to the system and faults it in again on the next step, which
    makes filling a tensor eight times slower. Other allocators are left alone.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 1 << 28)
    libc.mallopt(_M_TRIM_THRESHOLD, (1 << 31) - 1)
    try:
        yield
    finally:
        # The values at which glibc's own adjustment ends.
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 25)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 26)
        release_memory()


def release_memory() -> None:
    """Hand back to the system what glibc keeps of freed blocks."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
