"""OGB's nine atom and three bond fields, as small integers. A vocabulary's last code means "other"."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import Atom, Bond, BondType, HybridizationType, rdCIPLabeler

ATOM_FIELDS = {
    "element": 119,
    "chirality": 6,
    "degree": 12,
    "charge": 12,
    "hydrogens": 10,
    "radicals": 6,
    "hybridisation": 6,
    "aromatic": 2,
    "in_ring": 2,
}
BOND_FIELDS = {"order": 5, "stereo": 6, "conjugated": 2}

_HYBRIDISATIONS = [HybridizationType.names[name] for name in ("SP", "SP2", "SP3", "SP3D", "SP3D2")]
_ORDERS = [BondType.SINGLE, BondType.DOUBLE, BondType.TRIPLE, BondType.AROMATIC]
_TETRAHEDRAL = (Chem.CHI_TETRAHEDRAL_CW, Chem.CHI_TETRAHEDRAL_CCW)
# Lower case marks pseudo-asymmetry, which is what tells a ring's cis and trans isomers apart.
_CIP_CODES = {"R": 1, "S": 2, "r": 3, "s": 4, "Z": 1, "E": 2, "z": 3, "e": 4}
_OTHER_STEREO = 5
_CIP_STEPS = 1_250_000  # About a second; ranking the branches of a symmetric cage can take hours.


class Codes(NamedTuple):
    """Several molecules side by side."""

    atom_counts: np.ndarray  # [G]
    atoms: np.ndarray  # uint8, [N, 9]
    ends: np.ndarray  # int32, [2, B], each bond once, atoms numbered through all molecules
    bonds: np.ndarray  # uint8, [B, 3]


def encode(molecules: Sequence[Chem.Mol]) -> Codes:
    """Read the fields of parsed molecules. No code depends on the order of the atoms."""
    # Calls into RDKit are the cost: each field is one unbound method mapped over all molecules' atoms.
    atom_counts, bond_counts = _read(Chem.Mol.GetNumAtoms, molecules), _read(Chem.Mol.GetNumBonds, molecules)
    atoms: list[Atom] = []
    bonds: list[Bond] = []
    for molecule, atom_count, bond_count in zip(molecules, atom_counts, bond_counts, strict=True):
        atoms += map(molecule.GetAtomWithIdx, range(atom_count))
        bonds += map(molecule.GetBondWithIdx, range(bond_count))
    ends = np.stack([_read(Bond.GetBeginAtomIdx, bonds), _read(Bond.GetEndAtomIdx, bonds)])
    ends += np.repeat(np.cumsum(atom_counts) - atom_counts, bond_counts)
    hydrogens, orders = _read(Atom.GetTotalNumHs, atoms), _read(Bond.GetBondType, bonds)
    degrees = np.bincount(ends.ravel(), minlength=len(atoms)) + hydrogens
    owners = np.repeat(np.arange(len(molecules)), atom_counts)

    centres = [index for index in np.flatnonzero(degrees > 1).tolist() if atoms[index].GetChiralTag()]
    doubles = np.flatnonzero(orders == int(BondType.DOUBLE)).tolist()
    doubles = [index for index in doubles if bonds[index].GetStereo() > Chem.BondStereo.STEREOANY]
    unranked = [
        owner for owner in {*owners[centres], *owners[ends[0, doubles]]} if not _rank(molecules[owner])
    ]
    chirality, stereo = np.zeros(len(atoms), np.uint8), np.zeros(len(bonds), np.uint8)
    chirality[centres] = [
        _cip_code(atoms[index]) if atoms[index].GetChiralTag() in _TETRAHEDRAL else _OTHER_STEREO
        for index in centres
    ]
    stereo[doubles] = [_cip_code(bonds[index]) for index in doubles]
    chirality[centres] = np.where(np.isin(owners[centres], unranked), _OTHER_STEREO, chirality[centres])
    stereo[doubles] = np.where(np.isin(owners[ends[0, doubles]], unranked), _OTHER_STEREO, stereo[doubles])

    atom_fields = [
        _read(Atom.GetAtomicNum, atoms) - 1,
        chirality,
        degrees,
        _read(Atom.GetFormalCharge, atoms) + 5,
        hydrogens,
        _read(Atom.GetNumRadicalElectrons, atoms),
        _position(_read(Atom.GetHybridization, atoms), _HYBRIDISATIONS),
        _read(Atom.GetIsAromatic, atoms),
        _read(Atom.IsInRing, atoms),
    ]
    bond_fields = [_position(orders, _ORDERS), stereo, _read(Bond.GetIsConjugated, bonds)]
    return Codes(atom_counts, _pack(atom_fields, ATOM_FIELDS), ends, _pack(bond_fields, BOND_FIELDS))


def join(parts: Sequence[Codes]) -> Codes:
    starts = np.cumsum([0, *(len(part.atoms) for part in parts)]).tolist()
    return Codes(
        np.concatenate([part.atom_counts for part in parts]),
        np.concatenate([part.atoms for part in parts]),
        np.hstack([part.ends + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([part.bonds for part in parts]),
    )


def _read(method: Callable[[Any], int], objects: Sequence[Any]) -> np.ndarray:
    return np.fromiter(map(method, objects), np.int32, len(objects))


def _position(values: np.ndarray, vocabulary: Sequence[int]) -> np.ndarray:
    table = np.full(256, -1)
    table[vocabulary] = range(len(vocabulary))
    return table[values]


def _pack(columns: list[np.ndarray], fields: dict[str, int]) -> np.ndarray:
    codes, other = np.column_stack(columns), np.array(list(fields.values())) - 1
    return np.where((codes < 0) | (codes > other), other, codes).astype(np.uint8)


def _rank(molecule: Chem.Mol) -> bool:
    """Give the molecule its CIP labels, and say whether that worked."""
    try:
        rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=_CIP_STEPS)
    except (RuntimeError, ValueError):
        return False
    return True


def _cip_code(part: Atom | Bond) -> int:
    return _CIP_CODES.get(part.GetProp("_CIPCode"), _OTHER_STEREO) if part.HasProp("_CIPCode") else 0
