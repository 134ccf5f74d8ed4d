"""Readers for the molecule benchmarks."""

from functools import partial

import numpy as np
import pandas as pd

from graphpae.datasets.dataset import Contents, LazySplits, Split
from graphpae.datasets.files import fetch

# Each file and its label columns. The other columns hold names, or give the label away.
TABLES = {
    "lipo": ("moleculenet/Lipophilicity.csv", "exp"),
    "clintox": ("moleculenet/clintox.csv.gz", "FDA_APPROVED CT_TOX"),
    "tox21": (
        "moleculenet/tox21.csv.gz",
        "NR-AR NR-AR-LBD NR-AhR NR-Aromatase NR-ER NR-ER-LBD NR-PPAR-gamma "
        "SR-ARE SR-ATAD5 SR-HSE SR-MMP SR-p53",
    ),
    "hiv": ("moleculenet/HIV.csv.gz", "HIV_active"),
    "qm9": ("qm9/qm9.csv.gz", "mu alpha homo lumo gap r2 zpve u0 u298 h298 g298 cv"),
}


def read_ogb(name: str) -> Contents:
    table = pd.read_csv(fetch(f"ogbg_mol{name}/mapping/mol.csv.gz"))
    parts = (fetch(f"ogbg_mol{name}/split/scaffold/{part}.csv.gz") for part in ("train", "valid", "test"))
    split = Split(*(np.sort(np.loadtxt(path, dtype=np.int64)) for path in parts))
    return _smiles(table), table.drop(columns=["smiles", "mol_id"]), [split]


def read_moleculenet(name: str) -> Contents:
    file, label_columns = TABLES[name]
    table = pd.read_csv(fetch(file))
    smiles = _smiles(table)
    return smiles, table[label_columns.split()], LazySplits(partial(_scaffold_splits, smiles))


def read_zinc(name: str) -> Contents:
    path = fetch(f"{name}/zinc250k.smiles.gz")
    # The download is a CSV with a header; the copy for a data folder is a bare list.
    return _smiles(pd.read_csv(path, names=None if path.suffix == ".csv" else ["smiles"])), None, []


def _smiles(table: pd.DataFrame) -> np.ndarray:
    return table["smiles"].str.strip().to_numpy(object)


def _scaffold_splits(smiles: np.ndarray) -> list[Split]:
    from graphpae.chem.scaffolds import scaffold_split

    return [Split(*scaffold_split(smiles))]
