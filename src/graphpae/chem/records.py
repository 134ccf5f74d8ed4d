"""Read a molecule's atoms and bonds with few calls into RDKit.

Asking RDKit for each field of each atom takes twice as long as parsing. But its binary form of a molecule
is lossless, so atoms or bonds with equal records in it are equal, and few records are distinct. Each one
is looked up through RDKit's methods once. Nothing but the records' lengths is taken from the format, and
a molecule whose layout is unfamiliar is read through the methods alone.
"""

import re
import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from rdkit import Chem

_ATOM_GETTERS = {
    "number": Chem.Atom.GetAtomicNum,
    "chiral_tag": Chem.Atom.GetChiralTag,
    "charge": Chem.Atom.GetFormalCharge,
    "hydrogens": Chem.Atom.GetTotalNumHs,
    "radicals": Chem.Atom.GetNumRadicalElectrons,
    "hybridisation": Chem.Atom.GetHybridization,
    "aromatic": Chem.Atom.GetIsAromatic,
}
_BOND_GETTERS = {
    "begin": Chem.Bond.GetBeginAtomIdx,
    "end": Chem.Bond.GetEndAtomIdx,
    "order": Chem.Bond.GetBondType,
    "stereo": Chem.Bond.GetStereo,
    "conjugated": Chem.Bond.GetIsConjugated,
}
ATOM = np.dtype([(name, np.int16) for name in _ATOM_GETTERS])
BOND = np.dtype([(name, np.int16) for name in _BOND_GETTERS])

_KNOWN_VERSION = struct.pack("<4I", 0xDEADBEEF, 0, 16, 4)
_HEADER_LENGTH = 30
_BONDS_FOLLOW = b"\x0b"
_MAX_SHORT_INDEX = 255
_MAX_REMEMBERED = 100_000


def _one_of(values: Iterable[int]) -> bytes:
    return b"[" + re.escape(bytes(values)) + b"]"


# An atom: element, flags, a 32-bit mask, and a byte for each of the mask's bits that is set.
_ATOM_TAILS = (
    _one_of(mask for mask in range(0, 256, 2) if mask.bit_count() == count) + b"\0\0\0" + b"." * count
    for count in (3, 2, 4, 5, 1, 6, 0, 7)
)
_ATOM_RECORD = b"." + _one_of([0, 0x20, 0x40, 0x60]) + b"(?:" + b"|".join(_ATOM_TAILS) + b")"
# A bond: its ends, flags, and then an order (8), a direction (4) and stereo with two atoms (2) if flagged.
_BOND_TAILS = (
    _one_of(flags | extras for flags in (0, 0x20, 0x40, 0x60))
    + b"." * (extras & 12).bit_count()
    + (b".\x02.." if extras & 2 else b"")
    for extras in (0, 8, 4, 10, 12, 2, 6, 14)
)
_BOND_RECORD = b"..(?:" + b"|".join(_BOND_TAILS) + b")"


class _Memory:
    """The values that belong to each record of one kind."""

    def __init__(self, record: bytes, getters: Iterable[Callable[[Any], int]]) -> None:
        # Whatever is no record takes the rest with it, so all pieces but the last are successive records.
        self.split = re.compile(record + b"|.+", re.DOTALL).findall
        self.getters = list(getters)
        self.known: dict[bytes, bytes] = {}

    def ask(self, part: Any) -> bytes:
        return struct.pack(f"{len(self.getters)}h", *(get(part) for get in self.getters))

    def recall(self, records: list[bytes], part_at: Callable[[int], Any]) -> bytes:
        known = self.known
        try:
            return b"".join(map(known.__getitem__, records))
        except KeyError:
            if len(known) > _MAX_REMEMBERED:
                known = self.known = {}
            for index, record in enumerate(records):
                if record not in known:
                    known[record] = self.ask(part_at(index))
            return b"".join(map(known.__getitem__, records))


_atoms = _Memory(_ATOM_RECORD, _ATOM_GETTERS.values())
_bonds = _Memory(_BOND_RECORD, _BOND_GETTERS.values())


def read_parts(molecule: Chem.Mol) -> tuple[bytes, bytes]:
    """Return the bytes of an ATOM array and of a BOND array."""
    atom_count, bond_count = molecule.GetNumAtoms(), molecule.GetNumBonds()
    binary = molecule.ToBinary(Chem.PropertyPickleOptions.NoProps)
    if atom_count <= _MAX_SHORT_INDEX and binary.startswith(_KNOWN_VERSION):
        atoms = _atoms.split(binary, _HEADER_LENGTH)[:-1][:atom_count]
        end = _HEADER_LENGTH + sum(map(len, atoms))
        bonds = _bonds.split(binary, end + 1)[:-1][:bond_count]
        if len(atoms) == atom_count and len(bonds) == bond_count and binary.startswith(_BONDS_FOLLOW, end):
            return _atoms.recall(atoms, molecule.GetAtomWithIdx), _bonds.recall(
                bonds, molecule.GetBondWithIdx
            )
    return ask_parts(molecule)


def ask_parts(molecule: Chem.Mol) -> tuple[bytes, bytes]:
    """Return the same through RDKit's methods alone."""
    return b"".join(map(_atoms.ask, molecule.GetAtoms())), b"".join(map(_bonds.ask, molecule.GetBonds()))
