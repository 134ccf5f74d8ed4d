"""Running each job in a process of its own: its memory is then its own, and so is its crash."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self

import psutil
import torch
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, get_reusable_executor

from graphpae.errors import GraphPAEError, TrainingError
from graphpae.kernels.machine import using_threads

Job = Callable[[], Any]
Preload = tuple[Hashable, Job]
_IDLE_SECONDS = 15  # after which a server whose parent was killed ends too
_ENDED = "Its process crashed or was killed, as happens when memory runs out."
_preloaded: set[Hashable] = set()  # in the server


class Isolator:
    """Forks each job from a server that has loaded its libraries and kernels.

    Forking is safe only on Linux and without an accelerator; elsewhere each job starts a new process.
    Unlike the standard library's fork server, this one neither runs the caller's script again nor loses
    the classes defined in it.
    """

    def __init__(self) -> None:
        self.forks = sys.platform == "linux" and not torch.accelerator.is_available()
        self._server: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._server is not None:
            self._server.shutdown(kill_workers=True)
        self._server = None

    def run(self, job: Job, preload: Preload | None = None) -> Any:
        """Return what the job returns. However it fails, raise a TrainingError that says how.

        Args:
            preload: A name, and what the server runs first, on one thread, unless it has under that name.
                All later jobs have what it loads.
        """
        self._server = self._server or ProcessPoolExecutor(1, initializer=_set_up, timeout=_IDLE_SECONDS)
        try:
            call = (_in_fork, job, preload) if self.forks else (_attempt, job)
            result, failure = self._server.submit(*call).result()
        except BrokenProcessPool:
            result, failure = None, _ENDED
        if failure == _ENDED or not self.forks:
            self.__exit__()
        if failure:
            raise TrainingError(failure)
        return result


def peak_bytes() -> int:
    """The most memory that this process has held."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # where getrusage carries the parent's peak over an exec
        with open("/proc/self/status") as status:  # noqa: PTH123
            return 1024 * next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent takes Ctrl-C, and ends us
    os.environ["GRAPHPAE_CHECKPOINT_SECONDS"] = "never"  # a resumed training would report too little time


def _attempt(job: Job) -> tuple[Any, str]:
    try:
        return job(), ""
    except GraphPAEError as error:
        return None, str(error)
    except (Exception, SystemExit) as error:
        return None, f"{type(error).__name__}: {error}"


def _in_fork(job: Job, preload: Preload | None) -> tuple[Any, str]:
    if preload is not None and preload[0] not in _preloaded:
        _preloaded.add(preload[0])
        # A fork of a process that has started OpenMP's threads would wait for them for ever.
        with using_threads(1):
            _attempt(preload[1])
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_answer, args=(job, sender))
    child.start()
    sender.close()
    outcome = None, _ENDED
    with receiver, suppress(EOFError):
        outcome = receiver.recv()
    child.join()
    return outcome


def _answer(job: Job, sender: Connection) -> None:
    gc.freeze()  # a collection would copy every page of the server's objects
    sender.send(_attempt(job))
    # A fork runs no exit hooks: it would wait for joblib's idle workers, and leave their folder behind.
    workers = get_reusable_executor(reuse=True)
    getattr(workers, "terminate", workers.shutdown)()
