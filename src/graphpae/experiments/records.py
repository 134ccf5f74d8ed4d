"""Finished runs, kept as JSON files that are named by all that decides their result."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphpae.config.version import VERSION
from graphpae.io.atomic import written_whole


@dataclass(frozen=True)
class Record:
    """The place of one run in `folder`. Without a folder nothing is kept."""

    folder: Path | None
    name: str
    asked: Mapping[str, Any]

    def read(self) -> dict[str, Any] | None:
        """Return what was asked and what came of it; None if the file is missing or damaged."""
        with suppress(OSError, ValueError):
            stored = self.folder and json.loads(self._path(self.folder).read_bytes())
            if isinstance(stored, dict) and self.asked.keys() <= stored.keys():
                return stored
        return None

    def write(self, result: Mapping[str, Any]) -> dict[str, Any]:
        """Returns what `read` will."""
        text = json.dumps({**result, **self._key}, indent=1)
        if self.folder:
            (path := self._path(self.folder)).parent.mkdir(parents=True, exist_ok=True)
            with written_whole(path) as draft:
                draft.write_text(text, encoding="utf-8")
        return json.loads(text)

    @property
    def _key(self) -> dict[str, Any]:
        return {**self.asked, "version": VERSION}

    def _path(self, folder: Path) -> Path:
        digest = hashlib.sha256(json.dumps(self._key, sort_keys=True).encode()).hexdigest()[:12]
        name = re.sub(r"[^\w-]+", "_", self.name, flags=re.ASCII)[-80:]
        return folder / "runs" / f"{name}-{digest}.json"
