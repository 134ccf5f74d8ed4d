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


def describe(items: Iterable[Any], workers: int, names: Sequence[str]) -> Description:
    """Return the named descriptors, float64 [items, names], and ECFP4 counts, float32 [items, 2048].

    A descriptor that is not finite or cannot be computed is NaN; some, such as Ipc, are too large for
    float32. An invalid item has NaN descriptors and no counts.
    """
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


def _count_fingerprints(molecules: list[Any]) -> sparse.csr_array:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_WIDTH)
    counts = np.zeros((len(molecules), FINGERPRINT_WIDTH), np.float32)
    for row, molecule in zip(counts, molecules, strict=True):
        if not isinstance(molecule, str):
            row[:] = generator.GetCountFingerprintAsNumPy(molecule)
    return sparse.csr_array(counts)
