"""Warnings that a reader of the scores must see too."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


class Notes(list[str]):
    """Each is logged at once, and kept for the JSON object and the report."""

    def add(self, text: str) -> None:
        if text not in self:
            logger.warning("%s", text)
            self.append(text)


@contextmanager
def repeats_silenced() -> Iterator[None]:
    """Each fit would say again how it read the columns and the edges."""
    loggers = [
        logging.getLogger(f"graphpae.{layer}") for layer in ("features", "graph", "estimators", "views")
    ]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
