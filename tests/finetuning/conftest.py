from itertools import product

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def tiny():
    """Settings under which a whole run takes a fraction of a second."""
    return {
        "encoder.width": 16,
        "encoder.layers": 2,
        "readout.dimensions": 32,
        "train.epochs": 1,
        "train.precision": "float32",
        "finetune.epochs": 6,
        "finetune.hidden": 16,
        "finetune.trees": 30,
    }


@pytest.fixture(scope="session")
def assay():
    """80 molecules. `mass` is a number far from 0, and `kind` says whether the chain ends in a halogen."""
    rings = ["c1ccccc1", "C1CCCCC1", "c1ccncc1", "C1CCOC1", "c1ccsc1"]
    rows = [
        (ring + "C" * length + end, 5000 + 100.0 * length + 7 * index, "halide" if end in "FCl" else "polar")
        for (index, ring), length, end in product(enumerate(rings), range(1, 5), ["F", "Cl", "O", "N"])
    ]
    return pd.DataFrame(rows, columns=["smiles", "mass", "kind"])


@pytest.fixture(scope="session")
def thirds():
    """Split that many rows at random: a half for training, and a quarter each for validation and test."""
    return lambda count: tuple(
        np.split(np.random.default_rng(0).permutation(count), [count // 2, 3 * count // 4])
    )
