import random
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from graphpae.chem import fields, records
from graphpae.chem.fields import ATOM_FIELDS, BOND_FIELDS
from graphpae.chem.graphs import featurise
from graphpae.chem.parsing import parse
from graphpae.errors import InputError

RARE = ("C", "[He]", "[H][H]", "[H+]", "[Na+].[Cl-]", "[Fe+6]", "[CH2]", "[13CH4]", "*", "N->[Cu]", "[Og]")
RARE += (
    "[Rh]$[Rh]",
    "F[S](F)(F)(F)(F)F",
    "Cl[Pt@SP1](Cl)(N)N",
    "C~C",
    "C" * 255,
    "C" * 256,
    "C1" + "C" * 300 + "1",
)


def codes(matrix, sizes):
    return matrix.indices.reshape(-1, len(sizes)) - np.cumsum([0, *sizes.values()])[:-1]


def labelled(item):
    graph = featurise([item]).graph
    result = nx.Graph()
    result.add_nodes_from((n, {"f": tuple(row)}) for n, row in enumerate(codes(graph.features, ATOM_FIELDS)))
    bonds = ({"f": tuple(row)} for row in codes(graph.edge_features, BOND_FIELDS))
    result.add_edges_from(zip(*graph.adjacency.nonzero(), bonds, strict=True))
    return result


def alike(first, second):
    return nx.is_isomorphic(labelled(first), labelled(second), dict.__eq__, dict.__eq__)


def test_acetate_has_the_expected_fields():
    graph = featurise(["CC(=O)[O-]"]).graph
    assert codes(graph.features, ATOM_FIELDS).tolist() == [
        [5, 0, 4, 5, 3, 0, 2, 0, 0],
        [5, 0, 3, 5, 0, 0, 1, 0, 0],
        [7, 0, 1, 5, 0, 0, 1, 0, 0],
        [7, 0, 1, 4, 0, 0, 1, 0, 0],
    ]
    assert graph.adjacency.indices.tolist() == [1, 0, 2, 3, 1, 1]
    assert codes(graph.edge_features, BOND_FIELDS)[:, 0].tolist() == [0, 0, 1, 0, 1, 0]
    assert graph.maskable == 119
    assert graph.features.dtype == graph.edge_features.dtype == graph.adjacency.dtype == np.float32


@given(seed=st.integers(0, 2**32))
def test_no_spelling_changes_any_atom_or_bond(molecules, spell, seed):
    chance = random.Random(seed)
    for smiles in molecules:
        spelled = spell(smiles, chance)
        assert alike(smiles, spelled), spelled
        assert alike(smiles, Chem.AddHs(Chem.MolFromSmiles(spelled))), spelled


@pytest.mark.parametrize(
    "isomers",
    [
        ("C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O", "CC(N)C(=O)O"),
        ("C/C=C/C", "C/C=C\\C", "CC=CC"),
        ("C[C@H]1CC[C@@H](C)CC1", "C[C@H]1CC[C@H](C)CC1", "CC1CCC(C)CC1"),
        ("C[C@H]1C[C@@H](C)C[C@@H](C)C1", "C[C@H]1C[C@H](C)C[C@@H](C)C1", "CC1CC(C)CC(C)C1"),
        ("C1CC[C@H]2CCCC[C@@H]2C1", "C1CC[C@H]2CCCC[C@H]2C1", "C1CCC2CCCCC2C1"),
        ("C[S@](=O)CC", "C[S@@](=O)CC", "CS(=O)CC"),
    ],
)
def test_stereoisomers_stay_apart(isomers):
    first, second, unspecified = isomers
    assert not (alike(first, second) or alike(first, unspecified) or alike(second, unspecified))


def test_centres_too_costly_to_rank_are_other(monkeypatch):
    monkeypatch.setattr(fields, "_CIP_STEPS", 1)
    atoms = codes(featurise(["O[C@H]1[C@H](O)[C@H](O)[C@@H](O)[C@H](O)[C@H]1O"]).graph.features, ATOM_FIELDS)
    assert sorted(atoms[:, 1]) == [0] * 6 + [5] * 6


def test_rare_chemistry_has_one_code_within_each_field():
    result = featurise(RARE)
    assert result.valid.all()
    for matrix, sizes in ((result.graph.features, ATOM_FIELDS), (result.graph.edge_features, BOND_FIELDS)):
        assert ((codes(matrix, sizes) >= 0) & (codes(matrix, sizes) < list(sizes.values()))).all()
    atoms = codes(featurise(["*", "[Fe+6]"]).graph.features, ATOM_FIELDS)
    assert (atoms[0, 0], atoms[1, 3]) == (118, 11)


def test_invalid_items_are_left_out_and_named():
    result = featurise(["CCO", "C1CC", None, Chem.MolFromSmiles("N"), "CC"])
    assert result.valid.tolist() == [True, False, False, True, True]
    assert result.problems == {1: "unclosed ring", 2: "the cell is empty"}
    assert result.graph.offsets.tolist() == [0, 3, 4, 6]
    assert featurise([]).graph.offsets.tolist() == featurise(["?"]).graph.offsets.tolist() == [0]


def test_one_string_is_not_taken_for_a_list_of_atoms():
    with pytest.raises(InputError, match="in a list"):
        featurise("CCO")


def test_remembered_records_equal_rdkits_own_answers(molecules, monkeypatch):
    for molecule in map(parse, molecules + RARE):
        assert records.read_parts(molecule) == records.ask_parts(molecule)
    monkeypatch.setattr(records, "_MAX_REMEMBERED", 0)
    fresh = parse("[Xe+]C[Te]" + "C" * 200 + "=O")
    assert records.read_parts(fresh) == records.ask_parts(fresh)


def test_remembered_records_equal_rdkits_own_answers_on_metal_complexes_and_drugs(data):
    cells = [*pd.read_csv(data / "moleculenet/HIV.csv.gz").smiles[::20]]
    cells += [*pd.read_csv(data / "moleculenet/clintox.csv.gz").smiles]
    for molecule in filter(None, map(Chem.MolFromSmiles, cells)):
        assert records.read_parts(molecule) == records.ask_parts(molecule)


def test_workers_give_the_same_graph_in_order():
    items = ["C" * (1 + n % 7) + "O" if n % 100 else pd.NA for n in range(4100)]
    alone, shared = featurise(items), featurise(items, workers=2)
    assert alone.problems == shared.problems and len(alone.problems) == 41
    assert np.diff(shared.graph.offsets).tolist() == [len(item) for item in items if item is not pd.NA]
    assert (alone.graph.features != shared.graph.features).nnz == 0
    assert (alone.graph.adjacency != shared.graph.adjacency).nnz == 0


def test_workers_need_no_heavy_library():
    code = "import sys, graphpae.chem.graphs, graphpae.chem.descriptors, graphpae.chem.scaffolds;"
    code += "print({'torch', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", ["esol", "freesolv", "bace", "bbbp"])
def test_all_fields_but_stereo_equal_ogbs_files(data, name):
    folder = data / f"ogbg_mol{name}"
    atoms, bonds, ends, bond_counts = (
        pd.read_csv(folder / f"raw/{part}.csv.gz", header=None).to_numpy()
        for part in ("node-feat", "edge-feat", "edge", "num-edge-list")
    )
    graph = featurise(pd.read_csv(folder / "mapping/mol.csv.gz").smiles).graph
    np.testing.assert_array_equal(np.delete(codes(graph.features, ATOM_FIELDS), 1, 1), np.delete(atoms, 1, 1))
    ends = ends + np.repeat(graph.offsets[:-1], bond_counts.ravel())[:, None]
    both = np.vstack([ends, ends[:, ::-1]])
    order = np.lexsort(both.T[::-1])
    np.testing.assert_array_equal(np.column_stack(graph.adjacency.nonzero()), both[order])
    np.testing.assert_array_equal(
        codes(graph.edge_features, BOND_FIELDS)[:, ::2], np.tile(bonds, (2, 1))[order, ::2]
    )
