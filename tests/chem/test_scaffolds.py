import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphpae.chem.scaffolds import murcko_scaffolds, scaffold_split, split_by_scaffold
from graphpae.errors import SettingError


def test_a_scaffold_is_the_rings_and_their_linkers():
    assert murcko_scaffolds(["Cc1ccccc1CC1CC1", "CCO", "C1C"]) == ["c1ccc(CC2CC2)cc1", "", None]


@pytest.mark.parametrize("name", ["esol", "freesolv", "bace", "bbbp"])
def test_the_split_equals_ogbs_official_one(data, name):
    folder = data / f"ogbg_mol{name}"
    parts = scaffold_split(pd.read_csv(folder / "mapping/mol.csv.gz").smiles)
    for ours, part in zip(parts, ("train", "valid", "test"), strict=True):
        assert ours.tolist() == sorted(np.loadtxt(folder / f"split/scaffold/{part}.csv.gz", dtype=int))


@given(seed=st.integers(0, 2**32), shuffled=st.booleans())
def test_spellings_of_one_molecule_stay_on_one_side(molecules, spell, seed, shuffled):
    chance = random.Random(seed)
    # RDKit's scaffold of the last one keeps or loses its stereo according to the spelling.
    molecules = (*molecules, "CN1C(=C(\\O)Nc2cc(C)on2)/C(=O)c3ccccc3S1(=O)=O")
    items = [spell(smiles, chance) for smiles in molecules * 3]
    parts = scaffold_split([*items, "junk"], (0.4, 0.3, 0.3), seed if shuffled else None)
    assert sorted(np.concatenate(parts)) == list(range(len(items)))
    assert sum(len(set(part % len(molecules))) for part in parts) == len(molecules)
    assert len(set(murcko_scaffolds(items[len(molecules) - 1 :: len(molecules)]))) == 1


def test_seeds_shuffle_the_small_groups_and_keep_big_ones_in_training():
    scaffolds = ["big"] * 30 + ["middling"] * 8 + [str(n) for n in range(62)]
    splits = [split_by_scaffold(scaffolds, seed=seed) for seed in (0, 1, 0)]
    for train, validation, test in splits:
        assert (len(train), len(validation), len(test)) == (80, 10, 10)
        assert train[:38].tolist() == list(range(38))
    assert splits[0][2].tolist() == splits[2][2].tolist() != splits[1][2].tolist()


def test_shares_must_add_up():
    with pytest.raises(SettingError, match="add up to 1"):
        scaffold_split(["C"], (0.8, 0.3, 0.1))
