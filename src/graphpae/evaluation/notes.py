"""Warnings that a reader of the scores must see too."""

import logging

logger = logging.getLogger(__name__)


class Notes(list[str]):
    """Each is logged at once, and kept for the JSON object and the report."""

    def add(self, text: str) -> None:
        if text not in self:
            logger.warning("%s", text)
            self.append(text)
