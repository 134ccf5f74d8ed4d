import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graphpae.chem.scaffolds import murcko_scaffolds
from graphpae.errors import InputError
from graphpae.evaluation.columns import with_labels
from graphpae.evaluation.links import hide_edges
from graphpae.evaluation.notes import Notes
from graphpae.evaluation.prepare import prepare
from graphpae.evaluation.splits import random_split
from graphpae.evaluation.subject import as_subject
from graphpae.evaluation.targets import Target
from graphpae.graph.convert import as_network

CHAINS = ["C" * n + "O" for n in range(2, 22)]
RESPELLED = ["O" + "C" * n for n in range(2, 22)]


def molecule_problem(smiles, notes=None, part="", **options):
    table = pd.DataFrame({"smiles": smiles, "y": np.linspace(0, 1, len(smiles)), "part": part})
    return prepare(with_labels(as_subject(table), "y"), notes=notes, **options)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30)), min_size=1, max_size=80), st.integers(0, 9))
def test_a_random_split_uses_each_row_once_and_keeps_identities_together(items, seed):
    labels, identities = np.array(items).T
    split = random_split([Target.of(pd.Series(labels), True)], np.arange(len(items)), identities, seed)
    assert sorted(np.concatenate(split)) == list(range(len(items)))
    assert sum(len(set(identities[part])) for part in split) == len(set(identities))


def test_a_rare_class_of_any_column_reaches_every_part():
    rows = np.arange(200)
    targets = [Target.of(pd.Series(rows % 2), True), Target.of(pd.Series(rows < 5), True)]
    for seed in range(5):
        assert [np.sum(part < 5) for part in random_split(targets, rows, rows, seed)] == [3, 1, 1]


def test_molecules_are_split_by_scaffold_by_default():
    smiles = np.array([f"{tail}C1{'C' * n}C1" for n in range(1, 16) for tail in ("O", "N", "F")])
    problem = molecule_problem(smiles)
    assert problem.protocol["split"] == "by scaffold" and len(problem.splits) == 3
    for split in problem.splits:
        assert sum(len(set(murcko_scaffolds(smiles[part]))) for part in split) == 15


def test_without_scaffolds_the_split_is_random_and_spellings_stay_together():
    notes = Notes()
    for split in molecule_problem(CHAINS + RESPELLED, notes).splits:
        assert [len(set(part % 20)) for part in split] == [12, 4, 4]
    assert "too few scaffolds" in notes[0]
    with pytest.raises(InputError, match="too few scaffolds"):
        molecule_problem(CHAINS, split="scaffold")


def test_a_column_gives_the_split_and_a_test_molecule_leaves_training():
    notes = Notes()
    parts = ["Train"] * 14 + [" valid"] * 3 + [None] * 3 + ["TEST"] * 2
    (split,) = molecule_problem(CHAINS + RESPELLED[:2], notes, parts, split="Part").splits
    assert [list(part) for part in split] == [list(range(2, 14)), [14, 15, 16], [20, 21]]
    assert "2 rows repeat a molecule" in notes[0]


def test_missing_validation_rows_come_from_training_rows():
    (split,) = molecule_problem(CHAINS, part=["train"] * 10 + ["test"] * 10, split="part").splits
    assert len(split.validation) == 2 and split.validation.max() < 10
    assert list(split.test) == list(range(10, 20))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "part", "part": ["train"] * 19 + ["tset"]}, "row 20: 'tset'"),
        ({"split": "part", "part": "train"}, "0 labelled test rows"),
        ({"split": "own"}, "no splits of its own"),
        ({"split": ([0, 1, 2], [3], [2, 4])}, "at most once"),
    ],
)
def test_a_faulty_split_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        molecule_problem(CHAINS, **options)


@given(st.integers(0, 50))
def test_hidden_edges_are_gone_both_ways_and_the_other_pairs_were_never_edges(seed):
    network = as_network(sparse.random_array((30, 30), density=0.3, rng=seed, format="csr"))
    visible, pairs = hide_edges(network, seed)
    before, after = ((one.adjacency + one.adjacency.T).toarray() > 0 for one in (network, visible))
    first, second = pairs.ends
    np.testing.assert_array_equal(before[first, second], pairs.target.values)
    assert not after[first, second].any()
    assert before.sum() - after.sum() == len(first) == len(set(zip(first, second, strict=True)))
    assert (first < second).all()
