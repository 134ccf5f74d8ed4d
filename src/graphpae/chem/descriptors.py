"""Classical descriptions of molecules: count fingerprints and RDKit's descriptors."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from rdkit import rdBase
from rdkit.Chem import rdFingerprintGenerator
from scipy import sparse

from graphpae.chem.families import FUNCTIONS, compute
from graphpae.chem.parsing import parse_each, respell
from graphpae.chem.workers import map_chunks
from graphpae.errors import SettingError, suggest

FINGERPRINT_WIDTH = 2048
CHUNK_SIZE = 100
DESCRIPTOR_NAMES = tuple(FUNCTIONS)
Description = tuple[np.ndarray, sparse.csr_array]


def count_fingerprints(items: Iterable[Any], workers: int = 1) -> sparse.csr_array:
    """Return ECFP counts of radius 2 as float32, [items, 2048]. An invalid item's row is empty."""
    return sparse.vstack(map_chunks(_fingerprints, items, workers), format="csr")


def descriptors(items: Iterable[Any], workers: int = 1, names: Sequence[str] | None = None) -> np.ndarray:
    """Return the named descriptors, or all of DESCRIPTOR_NAMES, as float64, [items, names].

    A value that is not finite or cannot be computed is NaN, and so is an invalid item's row.
    Some values, such as Ipc's, are too large for float32.
    """
    return describe(items, workers, DESCRIPTOR_NAMES if names is None else names)[0]


def describe(items: Iterable[Any], workers: int, names: Sequence[str]) -> Description:
    """Return `descriptors` and `count_fingerprints` together, from one parse."""
    return join_descriptions(map_chunks(partial(_describe, checked(names)), items, workers, CHUNK_SIZE))


def checked(names: Sequence[str]) -> tuple[str, ...]:
    for name in names:
        if name not in FUNCTIONS:
            raise SettingError(f"RDKit has no descriptor {name!r}. {suggest(name, FUNCTIONS)}")
    return tuple(names)


def describe_parsed(names: Sequence[str], molecules: list[Any]) -> Description:
    """Describe what `parse_each` yields."""
    values = np.full((len(molecules), len(names)), np.nan)
    valid = [row for row, molecule in enumerate(molecules) if not isinstance(molecule, str)]
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        # Some descriptors bin sums whose rounding depends on the order of the atoms.
        values[valid] = compute(names, [respell(molecules[row]) for row in valid])
    return np.where(np.isfinite(values), values, np.nan), _count_fingerprints(molecules)


def join_descriptions(parts: Iterable[Description]) -> Description:
    values, counts = zip(*parts, strict=True)
    return np.vstack(values), sparse.vstack(counts, format="csr")


def _describe(names: Sequence[str], items: list[Any]) -> Description:
    return describe_parsed(names, list(parse_each(items)))


def _fingerprints(items: list[Any]) -> sparse.csr_array:
    return _count_fingerprints(list(parse_each(items)))


def _count_fingerprints(molecules: list[Any]) -> sparse.csr_array:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_WIDTH)
    counts = np.zeros((len(molecules), FINGERPRINT_WIDTH), np.float32)
    for row, molecule in zip(counts, molecules, strict=True):
        if not isinstance(molecule, str):
            row[:] = generator.GetCountFingerprintAsNumPy(molecule)
    return sparse.csr_array(counts)
