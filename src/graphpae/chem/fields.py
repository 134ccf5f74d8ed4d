"""OGB's nine atom and three bond fields, as small integers. A vocabulary's last code means "other"."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import Atom, Bond, BondType, HybridizationType, rdCIPLabeler

from graphpae.chem.records import ATOM, BOND, read_parts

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


def encode(molecules: Iterable[Chem.Mol]) -> Codes:
    """Read the fields of parsed molecules. No code depends on the order of the atoms."""
    atom_bytes, bond_bytes = bytearray(), bytearray()
    counts: list[tuple[int, int]] = []
    ring_counts: list[int] = []
    chiral: dict[int, int] = {}
    geometric: dict[int, int] = {}
    # One molecule at a time: it is freed while still in the processor's cache.
    for molecule in molecules:
        first_atom, first_bond = len(atom_bytes) // ATOM.itemsize, len(bond_bytes) // BOND.itemsize
        own_atoms, own_bonds = read_parts(molecule)
        atom_bytes += own_atoms
        bond_bytes += own_bonds
        counts.append((len(own_atoms) // ATOM.itemsize, len(own_bonds) // BOND.itemsize))
        ring_counts += map(molecule.GetRingInfo().NumAtomRings, range(counts[-1][0]))
        centres = np.frombuffer(own_atoms, ATOM)["chiral_tag"].nonzero()[0].tolist()
        doubles = np.frombuffer(own_bonds, BOND)["stereo"].nonzero()[0].tolist()
        if centres or doubles:
            ranked = _rank(molecule)
            chiral.update(
                (first_atom + at, _atom_stereo(molecule.GetAtomWithIdx(at), ranked)) for at in centres
            )
            geometric.update(
                (first_bond + at, _bond_stereo(molecule.GetBondWithIdx(at), ranked)) for at in doubles
            )

    atoms, bonds = np.frombuffer(atom_bytes, ATOM), np.frombuffer(bond_bytes, BOND)
    atom_counts, bond_counts = np.array(counts, np.int32).reshape(-1, 2).T
    starts = np.cumsum(atom_counts, dtype=np.int32) - atom_counts
    ends = np.stack([bonds["begin"], bonds["end"]]) + np.repeat(starts, bond_counts)
    atom_fields = [
        atoms["number"] - 1,
        _scatter(chiral, len(atoms)),
        np.bincount(ends.ravel(), minlength=len(atoms)) + atoms["hydrogens"],
        atoms["charge"] + 5,
        atoms["hydrogens"],
        atoms["radicals"],
        _position(atoms["hybridisation"], _HYBRIDISATIONS),
        atoms["aromatic"],
        np.array(ring_counts, bool),
    ]
    bond_fields = [_position(bonds["order"], _ORDERS), _scatter(geometric, len(bonds)), bonds["conjugated"]]
    return Codes(atom_counts, _pack(atom_fields, ATOM_FIELDS), ends, _pack(bond_fields, BOND_FIELDS))


def join(parts: Sequence[Codes]) -> Codes:
    starts = np.cumsum([0, *(len(part.atoms) for part in parts)]).tolist()
    return Codes(
        np.concatenate([part.atom_counts for part in parts]),
        np.concatenate([part.atoms for part in parts]),
        np.hstack([part.ends + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([part.bonds for part in parts]),
    )


def _scatter(codes: dict[int, int], length: int) -> np.ndarray:
    column = np.zeros(length, np.int16)
    column[list(codes)] = list(codes.values())
    return column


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


def _atom_stereo(atom: Atom, ranked: bool) -> int:
    return _cip_code(atom) if ranked and atom.GetChiralTag() in _TETRAHEDRAL else _OTHER_STEREO


def _bond_stereo(bond: Bond, ranked: bool) -> int:
    # A plain SMILES can say neither "either isomer" nor which way a single bond is twisted.
    if bond.GetStereo() == Chem.BondStereo.STEREOANY or bond.GetBondType() != BondType.DOUBLE:
        return 0
    return _cip_code(bond) if ranked else _OTHER_STEREO


def _cip_code(part: Atom | Bond) -> int:
    return _CIP_CODES.get(part.GetProp("_CIPCode"), _OTHER_STEREO) if part.HasProp("_CIPCode") else 0
