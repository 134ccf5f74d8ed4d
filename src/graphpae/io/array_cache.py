"""Arrays kept in the cache folder. A cache that is damaged, full, shared or read-only costs only time."""

import logging
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphpae.config.cache import cache_folder
from graphpae.errors import InputError
from graphpae.io.atomic import written_whole

log = logging.getLogger(__name__)
_MOST_BYTES = 2 << 30  # of each shelf; its newest entry stays whatever its size
_UNREADABLE = (OSError, ValueError, EOFError, KeyError, NotImplementedError, RuntimeError, zipfile.BadZipFile)


@dataclass(frozen=True)
class CacheEntry:
    shelf: str
    key: str

    @property
    def path(self) -> Path:
        return cache_folder() / self.shelf / f"{self.key}.npz"

    def read(self) -> dict[str, np.ndarray] | None:
        with suppress(*_UNREADABLE), self.path.open("rb") as file, np.load(file) as stored:
            arrays = dict(stored)  # the zip's checksums are checked on the way
            # They do not cover the list of names, so the key and the count are stored too.
            if str(arrays.pop(self.key)) == str(len(arrays)):
                return arrays
        return None

    def write(self, arrays: Mapping[str, np.ndarray]) -> bool:
        """Tell whether it worked."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(self.path) as draft, draft.open("wb") as sink:
                np.savez(sink, **arrays, **{self.key: len(arrays)})  # type: ignore[arg-type]
        except (OSError, InputError) as error:
            log.debug("Nothing was cached: %s", error)
            return False
        with suppress(OSError):
            _drop_oldest(self.path.parent)
        return True

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()


def _drop_oldest(folder: Path) -> None:
    used = 0
    for index, path in enumerate(sorted(folder.glob("*.npz"), key=lambda path: -path.stat().st_mtime)):
        used += path.stat().st_size
        if index and used > _MOST_BYTES:
            path.unlink(missing_ok=True)
