"""Classical descriptions of molecules: count fingerprints and RDKit's descriptors."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors, rdFingerprintGenerator
from scipy import sparse

from graphpae.chem.parsing import parse_each, respell
from graphpae.chem.workers import map_chunks
from graphpae.errors import SettingError, suggest

FINGERPRINT_WIDTH = 2048
_MAX_IPC_ATOMS = 500  # The time for Ipc and AvgIpc grows with the fourth power of the atom count.
_FUNCTIONS = dict(Descriptors.descList)
DESCRIPTOR_NAMES = tuple(_FUNCTIONS)


def count_fingerprints(items: Iterable[Any], workers: int = 1) -> sparse.csr_array:
    """Return ECFP counts of radius 2 as float32, [items, 2048]. An invalid item's row is empty."""
    return sparse.vstack(map_chunks(_fingerprints, items, workers), format="csr")


def descriptors(items: Iterable[Any], workers: int = 1, names: Sequence[str] | None = None) -> np.ndarray:
    """Return the named descriptors, or all of DESCRIPTOR_NAMES, as float64, [items, names].

    A value that is not finite or cannot be computed is NaN, and so is an invalid item's row.
    Some values, such as Ipc's, are too large for float32.
    """
    return describe(items, workers, DESCRIPTOR_NAMES if names is None else names)[0]


def describe(items: Iterable[Any], workers: int, names: Sequence[str]) -> tuple[np.ndarray, sparse.csr_array]:
    """Return `descriptors` and `count_fingerprints` together, from one parse."""
    for name in names:
        if name not in _FUNCTIONS:
            raise SettingError(f"RDKit has no descriptor {name!r}. {suggest(name, _FUNCTIONS)}")
    values, counts = zip(
        *map_chunks(partial(_describe, tuple(names)), items, workers, chunk_size=100), strict=True
    )
    return np.vstack(values), sparse.vstack(counts, format="csr")


def _describe(names: Sequence[str], items: list[Any]) -> tuple[np.ndarray, sparse.csr_array]:
    molecules = list(parse_each(items))
    return _descriptors(names, molecules), _count_fingerprints(molecules)


def _fingerprints(items: list[Any]) -> sparse.csr_array:
    return _count_fingerprints(list(parse_each(items)))


def _count_fingerprints(molecules: list[Any]) -> sparse.csr_array:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_WIDTH)
    counts = np.zeros((len(molecules), FINGERPRINT_WIDTH), np.float32)
    for row, molecule in zip(counts, molecules, strict=True):
        if not isinstance(molecule, str):
            row[:] = generator.GetCountFingerprintAsNumPy(molecule)
    return sparse.csr_array(counts)


def _descriptors(names: Sequence[str], molecules: list[Any]) -> np.ndarray:
    values = np.full((len(molecules), len(names)), np.nan)
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        for row, parsed in zip(values, molecules, strict=True):
            if not isinstance(parsed, str):
                # Some descriptors bin sums whose rounding depends on the order of the atoms.
                molecule = respell(parsed)
                row[:] = [_compute(name, molecule) for name in names]
    return np.where(np.isfinite(values), values, np.nan)


def _compute(name: str, molecule: Chem.Mol) -> float:
    if name.endswith("Ipc") and molecule.GetNumAtoms() > _MAX_IPC_ATOMS:
        return np.nan
    try:
        return float(_FUNCTIONS[name](molecule))
    except (ArithmeticError, LookupError, RuntimeError, ValueError):
        return np.nan
