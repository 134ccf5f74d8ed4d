"""Find a data set's files in GRAPHPAE_DATA, or download them into the cache."""

import csv
import hashlib
import io
import logging
import os
from functools import cache
from importlib import resources
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from graphpae.config.cache import cache_folder
from graphpae.errors import InputError

logger = logging.getLogger(__name__)


class Remote(NamedTuple):
    url: str
    sha256: str | None


@cache
def remotes() -> dict[str, Remote]:
    """Map each file's path inside the data folder to where it is downloaded from."""
    lines = resources.files("graphpae.datasets").joinpath("files.tsv").read_text("utf-8").splitlines()
    return {
        row["path"]: Remote(row["url"], None if row["sha256"] == "-" else row["sha256"])
        for row in csv.DictReader(lines, delimiter="\t")
    }


def data_folder() -> Path:
    return Path(os.environ.get("GRAPHPAE_DATA") or cache_folder() / "datasets")


def fetch(name: str) -> Path:
    """Return a local copy of a file. A download is named as in its URL, so its suffix may differ."""
    remote = remotes()[name]
    path = data_folder() / name
    if not os.environ.get("GRAPHPAE_DATA"):
        return _download(remote, path.parent)
    if not path.is_file():
        raise InputError(f"{path} is missing. Unset GRAPHPAE_DATA to download it from {remote.url}.")
    return path


def fetch_pickle(name: str) -> io.BytesIO:
    """Return a pickle's bytes only if they are the published ones: unpickling can run code."""
    path = fetch(name)
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != remotes()[name].sha256:
        raise InputError(
            f"{path} does not have the published checksum, so it was not opened. "
            f"Get it again from {remotes()[name].url}."
        )
    return io.BytesIO(content)


def _download(remote: Remote, folder: Path) -> Path:
    import pooch

    path = folder / PurePosixPath(remote.url).name
    if not path.exists():
        logger.info("Downloading %s.", remote.url)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(remote.url, known_hash=remote.sha256, fname=path.name, path=folder)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {remote.url}: {error}\nTry again, or save that file as {path}."
        ) from error
    return path
