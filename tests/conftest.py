import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

if not shutil.which("nvidia-smi"):  # Before anything imports Triton: it then runs the GPU kernels on the CPU.
    os.environ.setdefault("TRITON_INTERPRET", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHPAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def inputs():
    """The folder of small awkward inputs; its README gives each one's right result."""
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("GRAPHPAE_DATA"):
        pytest.skip("GRAPHPAE_DATA is not set")
    return Path(os.environ["GRAPHPAE_DATA"])


@pytest.fixture
def graphpae(capsys):
    """Run the command in this process. Returns its exit code, its output and its messages."""
    from graphpae.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def planted():
    """Edges, nodes and classes of a graph whose classes show in its links, and faintly in its features."""
    rng, classes = np.random.default_rng(0), np.arange(240) % 3
    chances = np.where(classes[:, None] == classes, 0.1, 0.005)
    sources, targets = np.nonzero(np.triu(rng.random(chances.shape) < chances, 1))
    ids = np.array([f"n{index}" for index in range(len(classes))])
    nodes = pd.DataFrame(rng.normal(size=(len(ids), 6)) + 0.7 * np.eye(3, 6)[classes], columns=list("abcdef"))
    return pd.DataFrame({"source": ids[sources], "target": ids[targets]}), nodes.assign(id=ids), classes


MOLECULES = (
    "CC(=O)Oc1ccccc1C(=O)O",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CN1CC[C@]23c4c5ccc(O)c4O[C@H]2[C@@H](O)C=C[C@H]3[C@H]1C5",  # Morphine
    "CC1(C)S[C@@H]2[C@H](NC(=O)Cc3ccccc3)C(=O)N2[C@H]1C(=O)[O-].[K+]",
    "CC/C(=C(\\c1ccccc1)c1ccc(OCCN(C)C)cc1)c1ccccc1",  # Tamoxifen
    "CN1[C@H]2CC[C@@H]1C[C@H](O)C2",  # Tropanol
    "O[C@H]1[C@H](O)[C@H](O)[C@@H](O)[C@H](O)[C@H]1O",  # An inositol
    "C[C@H]1CC[C@@H](C)CC1",
    "C[C@H]1C[C@@H](C)C[C@@H](C)C1",
    "C1CC[C@H]2CCCC[C@@H]2C1",
    "OC(=O)[C@H](O)[C@H](O)C(=O)O",
    "C/C=C/[C@H](O)/C=C\\C",
    "C12C3C4C1C5C2C3C45",  # Cubane
    "N[C@]12C[C@H]3C[C@H](C[C@H](C3)C1)C2",  # Amantadine
    "C12C3C4C5C1C6C7C2C8C3C9C4C%10C5C6C%11C7C8C9C%10%11",  # Dodecahedrane
    "c1cc2ccc3ccc4ccc5ccc6ccc1c1c2c3c4c5c61",  # Coronene
    "C[S@](=O)c1ccc(cc1)[N+](=O)[O-]",
    "[NH3]->[Pt](Cl)(Cl)<-[NH3]",
    "[2H][C@@H](C)O",
    "*c1cc[nH]c1",
    "CC1(C)CCCC(C)(C)N1[O]",
)


@pytest.fixture(scope="session")
def molecules():
    return MOLECULES


@pytest.fixture(scope="session")
def spell():
    """Write a molecule with its atoms and fragments shuffled, and maybe in Kekulé form, with H or maps."""
    from rdkit import Chem

    def write(smiles, random):
        molecule = Chem.MolFromSmiles(smiles)
        if random.random() < 0.5:
            molecule = Chem.AddHs(molecule)
        if random.random() < 0.5:
            Chem.Kekulize(molecule, clearAromaticFlags=True)

        order = random.sample(range(molecule.GetNumAtoms()), molecule.GetNumAtoms())
        molecule = Chem.RenumberAtoms(molecule, order)
        if random.random() < 0.5:
            for atom in molecule.GetAtoms():
                atom.SetAtomMapNum(random.randrange(99))
        # RDKit's writer keeps only the relative stereo of rings that it has marked, and may mirror them.
        for atom in molecule.GetAtoms():
            atom.ClearProp("_ringStereoAtoms")
        molecule.SetIntProp("_StereochemDone", 1)
        options = Chem.SmilesWriteParams()
        options.canonical = options.cleanStereo = False
        return Chem.MolToSmiles(molecule, options)

    return write
