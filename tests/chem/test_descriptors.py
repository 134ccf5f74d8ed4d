import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit.Chem import Descriptors

from graphpae.chem.descriptors import DESCRIPTOR_NAMES, describe
from graphpae.chem.graphs import featurise
from graphpae.chem.parsing import parse, respell
from graphpae.errors import SettingError


def descriptors(items, names=DESCRIPTOR_NAMES):
    return describe(items, 1, names)[0]


def count_fingerprints(items):
    return describe(items, 1, [])[1]


def test_benzene_has_three_environments_six_times_each_and_junk_has_none():
    counts = count_fingerprints(["junk", "c1ccccc1"])
    assert counts.shape == (2, 2048)
    assert (counts.indptr.tolist(), counts.data.tolist()) == ([0, 0, 3], [6, 6, 6])


def test_named_descriptors_come_in_order_and_junk_is_nan():
    values = descriptors(["CCO", "junk"], names=["NumHDonors", "MolWt"])
    np.testing.assert_allclose(values, [[1, 46.069], [np.nan, np.nan]])
    assert np.isnan(descriptors(["C" * 501], names=["Ipc", "MolWt"])).tolist() == [[True, False]]
    with pytest.raises(SettingError, match="Did you mean 'MolWt'"):
        descriptors(["C"], names=["MolWgt"])


def test_rare_chemistry_gives_gaps_and_no_noise(capfd):
    values = descriptors(["[H][H]", "*", "[Na+].[Cl-]", "[Og]", "C" * 200])
    assert values.shape == (5, len(DESCRIPTOR_NAMES))
    assert np.isnan(values).any() and not np.isinf(values).any()
    assert np.isfinite(values).mean(axis=1).min() > 0.7
    assert capfd.readouterr().err == ""


@settings(max_examples=4)
@given(seed=st.integers(0, 2**32))
def test_no_spelling_changes_a_fingerprint_or_a_descriptor(molecules, spell, seed):
    chance = random.Random(seed)
    spelled = [spell(smiles, chance) for smiles in molecules]
    assert (count_fingerprints(molecules) != count_fingerprints(spelled)).nnz == 0
    np.testing.assert_allclose(descriptors(molecules), descriptors(spelled), rtol=1e-9, atol=1e-9)


def test_families_give_exactly_what_rdkit_gives_one_by_one(molecules):
    expected = [list(Descriptors.CalcMolDescriptors(respell(parse(s)), np.nan).values()) for s in molecules]
    np.testing.assert_array_equal(descriptors(molecules), np.where(np.isfinite(expected), expected, np.nan))


def test_one_parse_gives_the_same_graph_and_descriptions_as_two(molecules):
    items, names = ["junk", *molecules] * 5, ["PEOE_VSA7", "MolWt", "fr_benzene", "MinEStateIndex"]
    both, plain = featurise(items, descriptors=names), featurise(items)
    assert both.problems == plain.problems
    assert (both.graph.features != plain.graph.features).nnz == 0
    assert (both.graph.edge_features != plain.graph.edge_features).nnz == 0
    np.testing.assert_array_equal(both.description[0], descriptors(molecules * 5, names=names))
    assert (both.description[1] != count_fingerprints(molecules * 5)).nnz == 0
    assert featurise(["junk"], descriptors=names).description[0].shape == (0, 4)
