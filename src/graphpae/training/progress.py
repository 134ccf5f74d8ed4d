"""Showing a run's messages and its progress on standard error."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 10


@contextmanager
def showing_messages(wanted: bool) -> Iterator[None]:
    """Print what graphpae logs, unless a handler of its own is already there."""
    logger = logging.getLogger("graphpae")
    if not wanted or logger.handlers:
        yield
        return
    handler, level = logging.StreamHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def with_progress(items: Iterable[T], total: int, what: str, wanted: bool = True) -> Iterator[T]:
    """Show a bar on a terminal, and elsewhere log a line now and then. Both give the time left."""
    if not wanted or not total:
        yield from items
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, what, total, console=Console(stderr=True), update_period=0.5)
    else:
        first = shown = 0.0
        for done, item in enumerate(items, start=1):
            now = time.monotonic()
            first = first or now  # the first item also pays for warming up
            if done == total or (done > 2 and now - shown > _SECONDS_BETWEEN_LINES):
                left = timedelta(seconds=round((now - first) / max(done - 1, 1) * (total - done)))
                log.info("%s: %d of %d, %s left.", what, done, total, left)
                shown = now
            yield item
