"""Turn a SMILES or an RDKit molecule into a checked molecule."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rdkit import Chem, rdBase

from graphpae.errors import InputError

MAX_ATOMS = 2000
MAX_CHARACTERS = 200_000

# RDKit stops at a blank or a foreign letter and skips unknown extensions, and would return the part before.
_EXTENSION = r"\|(?:(?:[($^&]|[A-Za-z]+\d*:|r\b)[^|]*)?\|"
_WHOLE_CELL = re.compile(rf"[!-~]+(?:[ \t]+{_EXTENSION})?")
_ATOM_MAP = re.compile(r":\d+\]")
_STEREO = re.compile(r"[@/\\]")
_HYDROGEN_OR_EXTENSION = re.compile(r"\[\d*[H#]|\|")
_LOG_PREFIX = re.compile(r"^\[[\d:]+\] (?:SMILES Parse Error: )?")


def parse(item: Any) -> Chem.Mol:
    """Return a new, sanitised molecule without hydrogen atoms or atom maps.

    Raises:
        InputError: With the reason alone, for the caller to say where.
    """
    with rdBase.BlockLogs():
        return _parse(item)


def parse_each(items: Iterable[Any]) -> Iterator[Chem.Mol | str]:
    """Yield a molecule for each item, or the reason why there is none."""
    for item in items:
        try:
            yield parse(item)
        except InputError as error:
            yield str(error)


def smiles_from_block(block: str) -> str:
    """Spell a molfile's molecule as SMILES, or raise InputError with the reason."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromMolBlock(block)
        if molecule is None:
            raise InputError(_reason(block, Chem.MolFromMolBlock))
        if not molecule.GetNumAtoms():
            raise InputError("the record has no atoms")
        return _write(molecule)


def respell(molecule: Chem.Mol) -> Chem.Mol:
    """Return a parsed molecule with its atoms and bonds in canonical order."""
    # RDKit cannot read back a few of its own spellings.
    return Chem.MolFromSmiles(Chem.MolToSmiles(molecule)) or molecule


def _parse(item: Any) -> Chem.Mol:
    # Maps go first: they would make equal neighbours differ, and so create stereocentres.
    text = _ATOM_MAP.sub("]", _as_text(item))
    molecule = Chem.MolFromSmiles(text, sanitize=False)
    if molecule is None:
        raise InputError(_reason(text))
    _check_size(molecule)
    if _HYDROGEN_OR_EXTENSION.search(text):
        return _parse_in_full(text)
    # The usual case: with no hydrogen atom to remove, these two steps are all that RDKit's parser adds.
    if Chem.SanitizeMol(molecule, catchErrors=True):
        raise InputError(_reason(text))
    if _STEREO.search(text):
        Chem.AssignStereochemistry(molecule, cleanIt=True, force=True)
    return molecule


def _check_size(molecule: Chem.Mol) -> None:
    if molecule.GetNumHeavyAtoms() > MAX_ATOMS or molecule.GetNumAtoms() > 4 * MAX_ATOMS:
        raise InputError(f"it has {molecule.GetNumAtoms():,} atoms; the limit is {MAX_ATOMS:,}")


def _parse_in_full(text: str) -> Chem.Mol:
    molecule = Chem.MolFromSmiles(text)
    if molecule is None:
        raise InputError(_reason(text))
    if molecule.GetNumAtoms() == molecule.GetNumHeavyAtoms():
        return molecule
    # The parser spares some hydrogens, such as one that marks a double bond which proves to have no stereo.
    options = Chem.RemoveHsParameters()
    options.removeDummyNeighbors = options.removeNontetrahedralNeighbors = True
    return Chem.RemoveHs(molecule, options)


def _as_text(item: Any) -> str:
    if isinstance(item, Chem.Mol):
        item = _write(item)
    if not isinstance(item, str):
        is_gap = item is None or str(item) in ("nan", "<NA>")
        raise InputError(
            "the cell is empty" if is_gap else f"it is of type {type(item).__name__}, not a SMILES"
        )
    text = item.strip()
    if not text:
        raise InputError("the cell is empty")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if not _WHOLE_CELL.fullmatch(text):
        raise InputError("only part of it is a SMILES: it holds a blank or a character that SMILES lacks")
    return text


def _write(molecule: Chem.Mol) -> str:
    _check_size(molecule)
    try:
        # With hydrogens as atoms, RDKit's writer can mirror a symmetric ring.
        return Chem.MolToSmiles(Chem.RemoveHs(molecule))
    except (RuntimeError, ValueError) as error:
        raise InputError(str(error).partition("\n")[0]) from error


def _reason(text: str, read: Callable[[str], Any] = Chem.MolFromSmiles) -> str:
    with rdBase.CaptureErrorLog() as log:
        read(text)
    first_line = _LOG_PREFIX.sub("", log.messages.partition("\n")[0])
    return re.split(r" (?:for input|while parsing):", first_line)[0].strip()[:200] or "RDKit cannot read it"
