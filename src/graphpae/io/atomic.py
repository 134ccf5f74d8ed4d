"""Outputs that appear whole or not at all, and never replace an input."""

import glob
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphpae.errors import InputError

_ABANDONED_SECONDS = 3600


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield an unused sibling path with the same suffix; the file written there replaces `path` on success.

    A link is followed, and a file that is replaced keeps its permissions. On any failure `path` stays
    as it was.
    """
    final = Path(os.path.realpath(path))
    draft = _draft_beside(final)
    with suppress(OSError):
        _drop_abandoned_drafts(final)
    try:
        yield draft
        with draft.open("r+b") as stream:
            os.fsync(stream.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        raise _refusal(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def check_writable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse an output file that cannot be written, or that is one of `inputs` under any name."""
    final = Path(os.path.realpath(path))
    try:
        if final.exists():
            for source in inputs:
                if source is not None and Path(source).exists() and final.samefile(source):
                    raise InputError(f"Writing {path} would replace the input {source}. Choose another name.")
            if not final.is_file():
                raise InputError(f"{path} is a folder or a device. Give the name of a file.")
            if not os.access(final, os.W_OK):
                raise InputError(f"{path} is read-only. Choose another name.")
        if not final.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {final.parent}. Create it first.")
        draft = _draft_beside(final)
        draft.touch(exist_ok=False)
        draft.unlink()
    except OSError as error:
        raise _refusal(path, error) from error


def _draft_beside(path: Path) -> Path:
    return path.parent / f".{path.stem[:40]}.{secrets.token_hex(4)}.part{path.suffix}"


def _drop_abandoned_drafts(path: Path) -> None:
    """A run that is killed while it writes leaves its draft, which can be gigabytes."""
    pattern = f".{glob.escape(path.stem[:40])}.{'[0-9a-f]' * 8}.part{glob.escape(path.suffix)}"
    for draft in path.parent.glob(pattern):
        if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
            draft.unlink()


def _refusal(path: Path, error: OSError) -> InputError:
    reason = os.strerror(error.errno) if error.errno else error
    # Windows denies replacing a file that a spreadsheet has open.
    way_out = "Close it in other programs" if isinstance(error, PermissionError) else "Free some space"
    return InputError(f"Cannot write {path}: {reason}. {way_out} or choose another place.")
