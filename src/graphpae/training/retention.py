"""How long checkpoints stay: until the whole job that they belong to has succeeded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_removals: ContextVar[list[Callable[[], None]] | None] = ContextVar("removals", default=None)


@contextmanager
def one_job() -> Iterator[None]:
    """Keep the checkpoints of the trainings inside until the outermost job ends without an error.

    A run that fails while it embeds or writes, or in its third training, then loses no training.
    """
    if _removals.get() is not None:
        yield
        return
    removals: list[Callable[[], None]] = []
    token = _removals.set(removals)
    try:
        yield
    finally:
        _removals.reset(token)
    for remove in removals:
        remove()


def when_job_is_done(remove: Callable[[], None]) -> None:
    if (removals := _removals.get()) is None:
        remove()
    else:
        removals.append(remove)
