"""Keeping large graphs' positions on disk, by content."""

import contextlib
import hashlib
import logging
import zipfile
from pathlib import Path

import numpy as np
from scipy import sparse

from graphpae.config.cache import cache_folder
from graphpae.config.settings import PositionConfig
from graphpae.errors import InputError
from graphpae.io.atomic import written_whole
from graphpae.spectral.positions import DENSE_NODES, Positions, compute_positions

log = logging.getLogger(__name__)

_RECIPE = 1  # raise it when compute_positions changes its result
_MOST_BYTES = 2 << 30


def cached_positions(adjacency: sparse.csr_array, config: PositionConfig) -> Positions:
    """A cache that is damaged, full or read-only costs only time."""
    if adjacency.shape[0] <= DENSE_NODES:
        return compute_positions(adjacency, config)
    digest = hashlib.sha256(f"{_RECIPE} {config} {adjacency.shape} {adjacency.indices.dtype}".encode())
    for part in (adjacency.indptr, adjacency.indices, adjacency.data):
        digest.update(np.ascontiguousarray(part).data)
    path = cache_folder() / "positions" / f"{digest.hexdigest()[:32]}.npz"
    unreadable = (OSError, ValueError, TypeError, EOFError, NotImplementedError, zipfile.BadZipFile)
    with contextlib.suppress(*unreadable), path.open("rb") as file, np.load(file) as stored:
        return Positions(**stored)  # the zip's checksums are checked on the way
    positions = compute_positions(adjacency, config)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as partial, partial.open("wb") as sink:
            np.savez(sink, **vars(positions))
        _drop_oldest(path.parent)
    except (OSError, InputError) as error:
        log.debug("Positions were not cached: %s", error)
    return positions


def _drop_oldest(folder: Path) -> None:
    used = 0
    for path in sorted(folder.glob("*.npz"), key=lambda path: -path.stat().st_mtime):
        used += path.stat().st_size
        if used > _MOST_BYTES:
            path.unlink(missing_ok=True)
