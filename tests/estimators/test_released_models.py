"""Models saved by released versions still open, and give the vectors and predictions that they gave."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphpae

SAVED = Path(__file__).parent / "saved"


def sample(kind):
    """Data that the saved models were fitted on. Changing it would void their vectors."""
    if kind == "molecules":
        return ["CCO", "C[C@H](N)C(=O)O", "C/C=C\\C", "c1ccccc1Cl", "[Na+].[Cl-]", "C1CC1"]
    if kind == "graphs":
        graphs = [nx.cycle_graph(5), nx.path_graph(4), nx.star_graph(3), nx.complete_graph(4)]
        for graph in graphs:
            nx.set_node_attributes(graph, {node: "ab"[node % 2] for node in graph}, "colour")
            nx.set_edge_attributes(graph, {ends: float(sum(ends)) for ends in graph.edges}, "length")
        return graphs
    links = [(f"n{a}", f"n{(a // 2 * 2 + step) % 12}", step) for a in range(12) for step in (2, 3, 7)]
    columns = {
        "id": [f"n{node}" for node in range(12)],
        "size": [1.5, None, 4, 90] * 3,
        "plan": ["basic", "pro", "team"] * 4,
        "joined": [f"2024-{month:02}-15" for month in range(1, 13)],
        "about": [
            f"likes {a} and {b}" for a in ("tea", "jam", "figs") for b in ("golf", "jazz", "maps", "owls")
        ],
    }
    return pd.DataFrame(links, columns=["source", "target", "weight"]), pd.DataFrame(columns)


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize("kind", ["nodes", "molecules", "graphs"])
def test_format_1(kind, recipe):
    folder = SAVED / "format-1" / f"{kind}-{recipe}"
    np.testing.assert_allclose(
        graphpae.load(folder).transform(sample(kind)), np.load(folder / "vectors.npy"), atol=2e-4
    )


@pytest.mark.parametrize("kind", ["nodes", "molecules", "graphs"])
def test_format_1_fine_tuned(kind):
    folder, data = SAVED / "format-1" / f"{kind}-tuned", sample(kind)
    predicted = graphpae.load(folder).predict_frame(*data if kind == "nodes" else [data])
    expected = pd.read_csv(folder / "predictions.csv")
    pd.testing.assert_frame_equal(predicted.reset_index(drop=True), expected, check_dtype=False, atol=2e-3)
