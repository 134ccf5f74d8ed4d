import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from torch_geometric.utils import from_networkx

from graphpae import GraphEmbedder, InputError, MoleculeEmbedder


@pytest.fixture(scope="module", params=[None, "paper/esol", "paper/bace"])
def fitted(request, molecules):
    embedder = MoleculeEmbedder(request.param, epochs=10, settings={"train.batch_size": 8})
    return embedder, embedder.fit_transform(molecules)


@given(random=st.randoms(use_true_random=True))
def test_one_molecule_has_one_vector(fitted, molecules, spell, random):
    embedder, wanted = fitted
    chosen = random.sample(range(len(molecules)), random.randint(1, 8))
    found = embedder.transform([spell(molecules[index], random) for index in chosen])
    np.testing.assert_allclose(found, wanted[chosen], atol=1e-4)


@pytest.mark.parametrize("isomers", [("C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"), ("C/C=C/C", "C/C=C\\C")])
def test_stereoisomers_stay_apart(fitted, isomers):
    assert np.ptp(fitted[0].transform(isomers), axis=0).max() > 1e-3


def test_rare_chemistry_embeds(fitted):
    rare = ["[U+4]", "[H][H]", "[13CH4]", "[CH3]", "[Fe+2].c1cc[cH-]c1.c1cc[cH-]c1", "*", "[Og]", "C" * 700]
    assert np.isfinite(fitted[0].transform(rare)).all()


def test_every_container_gives_the_same_and_an_invalid_row_is_nan(fitted, molecules, caplog):
    embedder, wanted = fitted
    first = list(molecules[:3])
    tables = (
        pd.Series(first, index=[5, 3, 4]),
        pd.DataFrame({"x": 1, "SMILES": first}),
        np.array(first)[:, None],
    )
    for container in (*tables, map(Chem.MolFromSmiles, first)):
        np.testing.assert_allclose(embedder.transform(container), wanted[:3], atol=1e-4)
    assert list(np.isnan(embedder.transform(["C1", "CC", None])).all(axis=1)) == [True, False, True]
    assert "index 0: unclosed ring" in caplog.text
    with pytest.raises(InputError, match="list"):
        embedder.transform("CCO")


@pytest.mark.parametrize("preset", [None, "paper/bace"])
@pytest.mark.parametrize("table", [["C"], ["CC"], ["C", "O"]])
def test_a_model_of_the_smallest_table_still_tells_molecules_apart(preset, table):
    vectors = MoleculeEmbedder(preset, epochs=2).fit(table).transform(["CCO", "c1ccccc1"])
    assert np.isfinite(vectors).all() and np.ptp(vectors, axis=0).max() > 1e-3


def test_learning_from_a_sample_still_embeds_every_row(molecules):
    vectors = MoleculeEmbedder(epochs=1, settings={"train.sample": 5}).fit_transform(molecules)
    assert len(np.unique(vectors, axis=0)) == len(molecules) and np.isfinite(vectors).all()


def test_a_grid_search_over_a_pipeline_learns_from_fifty_rows():
    smiles = [
        head + "C" * length for head in ("O", "N", "Cl", "c1ccccc1", "OC(=O)") for length in range(1, 11)
    ]
    sizes = [Chem.MolFromSmiles(one).GetNumAtoms() for one in smiles]
    pipeline = make_pipeline(MoleculeEmbedder(epochs=2), Ridge(0.01))
    grid = {"moleculeembedder__encoder__width": [8, 16]}
    search = GridSearchCV(pipeline, grid, cv=KFold(2, shuffle=True, random_state=0), error_score="raise").fit(
        smiles, sizes
    )
    assert search.best_score_ > 0.9
    assert search.best_estimator_[0].config_.encoder.width in (8, 16)


@pytest.mark.parametrize("preset", [None, "paper/molecules"])
def test_graphs_that_are_alike_get_one_vector_in_either_library(preset):
    graphs = [
        nx.cycle_graph(6),
        nx.path_graph(6),
        nx.star_graph(5),
        nx.empty_graph(1),
        nx.Graph(nx.path_graph(6).edges),
    ]
    embedder = GraphEmbedder(preset, epochs=2)
    vectors = embedder.fit_transform(graphs)
    assert len(np.unique(vectors.round(3), axis=0)) == 4
    np.testing.assert_allclose(
        embedder.transform([from_networkx(graph) for graph in graphs]), vectors, atol=1e-4
    )


def test_a_graphs_features_count_and_its_label_does_not():
    def labelled(colour, label):
        graph = from_networkx(nx.path_graph(4))
        graph.x, graph.y = torch.eye(2)[[colour, 0, 0, 0]], torch.tensor([label])
        return graph

    vectors = GraphEmbedder(epochs=2).fit_transform([labelled(0, 0), labelled(0, 1), labelled(1, 0)])
    assert np.allclose(vectors[0], vectors[1], atol=1e-4) and not np.allclose(
        vectors[0], vectors[2], atol=1e-3
    )
