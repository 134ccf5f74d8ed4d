"""Murcko scaffolds, and splits that keep each scaffold on one side."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.Scaffolds.MurckoScaffold import GetScaffoldForMol

from graphpae.chem.parsing import parse_each
from graphpae.chem.workers import map_chunks
from graphpae.errors import SettingError


def murcko_scaffolds(items: Iterable[Any], workers: int = 1) -> list[str | None]:
    """Return each scaffold's SMILES, with stereo: "" if there is no ring, None if the item is invalid.

    All spellings of one molecule among the items get the same scaffold.
    """
    # Whether RDKit's scaffold keeps a double bond's stereo depends on the spelling. OGB's splits rest on
    # that, so the molecule is not respelled; its first spelling speaks for the others.
    first: dict[str | None, str | None] = {}
    return [first.setdefault(*pair) for chunk in map_chunks(_scaffolds, items, workers) for pair in chunk]


def scaffold_split(
    smiles: Iterable[Any],
    shares: tuple[float, float, float] = (0.8, 0.1, 0.1),
    seed: int | None = None,
    workers: int = 1,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return sorted training, validation and test indices. Invalid items are in none of them.

    Without a seed this is OGB's split. Few or large scaffold groups can leave a part empty.
    """
    return split_by_scaffold(murcko_scaffolds(smiles, workers), shares, seed)


def split_by_scaffold(
    scaffolds: Iterable[str | None],
    shares: tuple[float, float, float] = (0.8, 0.1, 0.1),
    seed: int | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Do the same from `murcko_scaffolds`, so that several seeds share that work.

    Each group goes to the first part with room. OGB takes the largest groups first, and later ones before
    earlier ones. A seed shuffles those that fill at most half of a held-out part.
    """
    if len(shares) != 3 or min(shares) < 0 or not np.isclose(sum(shares), 1):
        raise SettingError(f"A split needs three shares that add up to 1, not {shares}.")
    members: dict[str, list[int]] = {}
    for index, scaffold in enumerate(scaffolds):
        if scaffold is not None:
            members.setdefault(scaffold, []).append(index)
    groups = sorted(members.values(), key=lambda group: (len(group), group[0]), reverse=True)
    count = sum(map(len, groups))
    if seed is not None:
        big = sum(len(group) > max(1, count * min(shares[1:]) / 2) for group in groups)
        groups[big:] = [
            groups[big + index] for index in np.random.default_rng(seed).permutation(len(groups) - big)
        ]
    train: list[int] = []
    validation: list[int] = []
    test: list[int] = []
    for group in groups:
        if len(train) + len(group) <= shares[0] * count:
            train += group
        elif len(train) + len(validation) + len(group) <= (shares[0] + shares[1]) * count:
            validation += group
        else:
            test += group
    return np.array(sorted(train), int), np.array(sorted(validation), int), np.array(sorted(test), int)


def _scaffolds(items: list[Any]) -> list[tuple[str | None, str | None]]:
    """Pair each molecule's canonical SMILES with its scaffold's."""
    with rdBase.BlockLogs():
        return [
            (None, None)
            if isinstance(molecule, str)
            else (Chem.MolToSmiles(molecule), Chem.MolToSmiles(GetScaffoldForMol(molecule)))
            for molecule in parse_each(items)
        ]
