"""A model on disk: `model.json` and the safetensors file that it names. Opening one runs no code from it."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from graphpae.errors import InputError
from graphpae.io.atomic import check_writable, written_whole

FORMAT = "graphpae-model"
FORMAT_VERSION = 1
_DESCRIPTION = "model.json"
_WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")


def check_model_path(folder: Path) -> None:
    """Refuse a place that cannot be written, or that holds something other than a model."""
    if not folder.exists():
        check_writable(folder)
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and a model is a folder. Choose another name.")
    check_writable(folder / _DESCRIPTION)
    if any(not path.name.startswith(".") and not _WEIGHTS.fullmatch(path.name) for path in folder.iterdir()):
        try:
            _read_description(folder)
        except InputError:
            raise InputError(
                f"{folder} holds files but no graphpae model. Choose a new or empty folder."
            ) from None


def write_model(folder: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Replace the model in `folder` in one step, and leave any other file there alone.

    The weights are named by their checksum, so the old ones stay whole until `model.json` is swapped.
    """
    check_model_path(folder)
    weights = save({name: np.asarray(array, order="C") for name, array in arrays.items()})
    name, is_new = _weights_name(weights), not folder.exists()
    content = {"format": FORMAT, "format_version": FORMAT_VERSION, "weights": name, **description}
    content["checksum"] = _checksum(content)
    try:
        with suppress(OSError):  # writing into it reports the cause
            Path(os.path.realpath(folder)).mkdir()
        with written_whole(folder / name) as draft:
            draft.write_bytes(weights)
        with written_whole(folder / _DESCRIPTION) as draft:
            draft.write_text(json.dumps(content, indent=1), encoding="utf-8")
    finally:
        with suppress(OSError):
            _drop_unused_weights(folder)
            if is_new:
                folder.rmdir()  # succeeds only if nothing was saved


def read_model(folder: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    description = _read_description(folder)
    version, name = description.get("format_version"), str(description.get("weights"))
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{folder} has model format {version}, from a newer graphpae. Upgrade graphpae.")
    way_out = "Restore the folder from a copy, or train again."
    if description.pop("checksum", None) != _checksum(description) or not _WEIGHTS.fullmatch(name):
        raise InputError(f"{folder / _DESCRIPTION} was changed after it was saved. {way_out}")
    try:
        weights = (folder / name).read_bytes()
        if _weights_name(weights) != name:
            raise InputError(f"{folder / name} is cut short or changed. {way_out}")
        return description, load(weights)
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read {folder / name}: {error}. {way_out}") from error


def _read_description(folder: Path) -> dict[str, Any]:
    path, way_out = folder / _DESCRIPTION, "Give a folder that --save-model or save() wrote."
    try:
        description = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {way_out}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}. {way_out}") from error
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise InputError(f"{path} does not describe a graphpae model. {way_out}")
    return description


def _weights_name(weights: bytes) -> str:
    return f"weights-{hashlib.sha256(weights).hexdigest()[:16]}.safetensors"


def _checksum(description: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:16]


def _drop_unused_weights(folder: Path) -> None:
    in_use = None
    with suppress(InputError):
        in_use = _read_description(folder).get("weights")
    for path in folder.iterdir():
        if _WEIGHTS.fullmatch(path.name) and path.name != in_use:
            path.unlink()
