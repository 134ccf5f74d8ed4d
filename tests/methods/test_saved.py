"""Models with the plain encoders still open, and give the vectors that they gave. Never regenerate them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphpae

SAVED = Path(__file__).parent / "saved"
LINKS = [(f"n{node}", f"n{(node * node + step) % 10}", step) for node in range(10) for step in (1, 4)]
GRAPH = (
    pd.DataFrame(LINKS, columns=["source", "target", "weight"]),
    pd.DataFrame(
        {"id": [f"n{node}" for node in range(10)], "size": np.arange(10) ** 2 / 7, "plan": [*"ab"] * 5}
    ),
)
MOLECULES = ["CCO", "C[C@H](N)C(=O)O", "C/C=C\\C", "c1ccccc1Cl", "[Na+].[Cl-]", "C1CC1"]
DATA = {"mvgrl-gcn": GRAPH, "graphmae-gat": GRAPH, "sp2gcl-gin": MOLECULES}


@pytest.mark.parametrize("name", DATA)
def test_it_gives_the_vectors_that_it_gave(name):
    vectors = graphpae.load(SAVED / name).transform(DATA[name])
    np.testing.assert_allclose(vectors, np.load(SAVED / name / "vectors.npy"), atol=2e-4)
