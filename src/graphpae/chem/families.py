"""RDKit's descriptors, computed with as few calls as give the same values.

Its list has a function for each descriptor, and those of one family each repeat the family's whole work.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from rdkit import Chem
from rdkit.Chem import Descriptors, rdMolDescriptors
from rdkit.Chem.EState import EStateIndices

FUNCTIONS = dict(Descriptors.descList)
Family = Callable[[Chem.Mol], Sequence[float]]
_MAX_IPC_ATOMS = 500  # The time for Ipc and AvgIpc grows with the fourth power of the atom count.


def _extreme_states(molecule: Chem.Mol) -> list[float]:
    states = EStateIndices(molecule).tolist()
    return [max(states), min(states), max(map(abs, states)), min(map(abs, states))]


_FAMILIES: dict[tuple[str, ...], Family] = {
    ("MaxEStateIndex", "MinEStateIndex", "MaxAbsEStateIndex", "MinAbsEStateIndex"): _extreme_states,
    tuple(f"PEOE_VSA{n + 1}" for n in range(14)): rdMolDescriptors.PEOE_VSA_,
    tuple(f"SMR_VSA{n + 1}" for n in range(10)): rdMolDescriptors.SMR_VSA_,
    tuple(f"SlogP_VSA{n + 1}" for n in range(12)): rdMolDescriptors.SlogP_VSA_,
}
if hasattr(rdMolDescriptors, "CalcFragmentDescriptors"):  # Older releases count each fragment in Python.
    _FAMILIES[tuple(rdMolDescriptors.GetFragmentDescriptorNames())] = rdMolDescriptors.CalcFragmentDescriptors


def compute(names: Sequence[str], molecules: Sequence[Chem.Mol]) -> np.ndarray:
    """Return float64 [molecules, names], with NaN where RDKit fails."""
    families = {
        members: family for members, family in _FAMILIES.items() if not set(members).isdisjoint(names)
    }
    for name in names:
        if not any(name in members for members in families):
            families[name,] = partial(_alone, FUNCTIONS[name], _MAX_IPC_ATOMS if "Ipc" in name else None)
    order = [name for members in families for name in members]
    values = np.empty((len(molecules), len(order)))
    for row, molecule in zip(values, molecules, strict=True):
        found: list[float] = []
        for members, family in families.items():
            try:
                found += family(molecule)
            except (ArithmeticError, LookupError, RuntimeError, ValueError):
                found += [np.nan] * len(members)
        row[:] = found
    return values[:, list(map(order.index, names))]


def _alone(function: Callable[[Chem.Mol], float], max_atoms: int | None, molecule: Chem.Mol) -> list[float]:
    return [np.nan if max_atoms and molecule.GetNumAtoms() > max_atoms else function(molecule)]
