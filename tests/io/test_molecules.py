import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from graphpae.chem.graphs import featurise
from graphpae.errors import InputError
from graphpae.io.molecules import holds_molecules, iter_molecules, read_molecules


@pytest.fixture
def write(tmp_path):
    def save(name, text):
        path = tmp_path / name
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return path

    return save


def lines(table):
    return [table.line(row) for row in range(len(table.frame))]


def record(smiles, title, **properties):
    block = title + Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))
    return block + "".join(f">  <{name}>  (1) \n{value}\n\n" for name, value in properties.items()) + "$$$$\n"


@pytest.mark.parametrize(
    ("case", "rows", "invalid"),
    [("14-invalid-smiles", 10, [3, 5, 7, 8]), ("15-salts-atoms-empty", 11, [6]), ("16-spellings", 14, [])],
)
def test_invalid_cells_keep_their_rows_and_lines(inputs, case, rows, invalid):
    table = read_molecules(inputs / case / "molecules.csv")
    assert len(table.frame) == rows
    assert [table.line(row) for row in featurise(table.smiles).problems] == invalid


def test_gaps_in_labels_stay_gaps(inputs):
    frame = read_molecules(inputs / "17-missing-labels/molecules.csv").frame
    assert frame.count().to_dict() == {"smiles": 20, "assay_a": 15, "assay_b": 9, "pic50": 13}
    assert frame["assay_a"].sum() == 7


@pytest.mark.parametrize(
    ("name", "text", "first_line"),
    [
        ("a.csv", "id,SMILES\n1,CC#N\n2,c1ccccc1\n", 2),
        ("a.csv.gz", "\ufeffAssay export\n\nid;Canonical_SMILES\r\n1;CC#N\r\n2;c1ccccc1\r\n;\r\n", 4),
        ("a.tsv", "grade\tmol\nB\tCC#N\nB\tc1ccccc1\n", 2),
        ("a.csv", "input,BBB,pIC50\nCC#N,1,5.5\nc1ccccc1,0,6\n", 2),
        ("a.csv", "Ligand SMILES\nCC#N\nc1ccccc1\n", 2),
        ("a.csv", "Drug Name,Input\nx,CC#N\ny,c1ccccc1\n", 2),
        ("a.csv", "CC#N,drug\nc1ccccc1,decoy\n", 1),
        ("a.csv", "CC#N,1\nc1ccccc1,2\n", 1),
        ("a.csv", "CC#N\nc1ccccc1", 1),
        ("a.smi", "# list\nCC#N methyl cyanide\nc1ccccc1\n", 2),
        ("a.smi", "SMILES Name\nCC#N methyl cyanide\nc1ccccc1 benzene\n", 2),
        ("a.smi", "id smiles\n1 CC#N\n2 c1ccccc1\n", 2),
        ("a.smiles.gz", "CC#N\tx\t1\nc1ccccc1\ty\t2\n", 1),
        ("a.txt", "CC#N methyl cyanide, dry\nc1ccccc1 benzene\n", 1),
    ],
)
def test_the_smiles_are_found_in_any_layout(write, name, text, first_line):
    path = write(name, text)
    table = read_molecules(path)
    assert table.smiles.tolist() == ["CC#N", "c1ccccc1"]
    assert lines(table) == [first_line, first_line + 1]
    assert [part.smiles.tolist() for part in iter_molecules(path, rows=1)] == [["CC#N"], ["c1ccccc1"]]
    assert holds_molecules(path)


@pytest.mark.parametrize("first", ["C1CC", "not_measured"])
@pytest.mark.parametrize(
    ("name", "rest"), [("a.csv", ""), ("a.csv", ",1.5"), ("a.csv", ",x"), ("a.smi", " x")]
)
def test_an_invalid_first_row_is_not_a_header(write, first, name, rest):
    cells = [first, "CCO", "CCN"]
    assert read_molecules(write(name, "".join(f"{cell}{rest}\n" for cell in cells))).smiles.tolist() == cells


def test_a_cell_with_a_blank_or_with_nothing_stays_whole(write):
    table = read_molecules(write("a.csv", 'smiles\nCCO junk\n""\n CCN \nC C\n'))
    assert table.smiles.tolist() == ["CCO junk", "", " CCN ", "C C"]


def test_a_list_keeps_extensions_with_the_smiles_and_blanks_in_names(write):
    frame = read_molecules(write("a.smi", "C[C@H](N)O |&1:1| my amine\nCCO ethyl alcohol\n")).frame
    assert frame.to_numpy().tolist() == [["C[C@H](N)O |&1:1|", "my amine"], ["CCO", "ethyl alcohol"]]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_kept_columns_stay_as_typed_and_other_numbers_are_numbers(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    frame = pd.DataFrame({"Batch": ["007", "1e3", "NA"], "Smiles": ["C", None, "N"], "y": [1.5, None, 2]})
    getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path, index=False)
    table = read_molecules(path, keep=["batch"])
    assert (list(table.frame.columns), table.kept) == (["Smiles", "Batch", "y"], ("Batch",))
    assert (table.smiles.tolist(), table.frame["Batch"].tolist()) == (["C", "", "N"], ["007", "1e3", "NA"])
    np.testing.assert_array_equal(table.frame["y"], [1.5, np.nan, 2])


def test_a_broken_sdf_record_keeps_its_row_its_properties_and_a_reason(write, capfd):
    first = record("C[C@H](N)C(=O)O", "alanine", code="007")
    broken = record("CC(C)(C)C", "bad", code="8").replace(" C ", " O ")
    path = write("a.sdf.gz", first + broken + "junk\n$$$$\n" + record("C/C=C/C", "", late="2.5")[:-5])
    table = read_molecules(path, keep=["code"])
    assert table.smiles.tolist() == ["C[C@H](N)C(=O)O", "", "", "C/C=C/C"]
    assert table.frame["name"].tolist()[:2] == ["alanine", "bad"]
    assert (table.frame["code"].tolist()[:2], table.frame["late"][3]) == (["007", "8"], 2.5)
    assert list(table.problems) == [1, 2] and "valence" in table.problems[1]
    assert table.line(1) == first.count("\n") + 1
    assert {tuple(part.frame.columns) for part in iter_molecules(path, 1)} == {tuple(table.frame.columns)}
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("name,value\nethanol,1\n", {}, "no SMILES column among name, value"),
        ("solute_smiles,solvent_smiles\nCCO,CCCC\n", {}, "several SMILES columns"),
        ("smiles,value\n", {}, "has no rows"),
        ("smiles,value\nC,1\n", {"smiles_column": "smile"}, "Did you mean 'smiles'"),
        ("smiles,value\nC,1\n", {"keep": ["valeu"]}, "Did you mean 'value'"),
        ("smiles,value\nC,1\nCC,2\nN,3,4\n", {}, "line 4"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(write, text, options, message):
    with pytest.raises(InputError, match=message):
        read_molecules(write("a.csv", text), **options)


def test_a_named_column_settles_a_choice(write):
    path = write("a.csv", "solute,solvent\nCCO,CCCC\n")
    assert read_molecules(path, smiles_column="Solvent").smiles.tolist() == ["CCCC"]


@pytest.mark.parametrize(
    "text",
    [
        "source,target\nC,N\nN,O\n",
        "C N\nN O\nO S\n",
        "b,c\nc,n\n",
        "n1 n2\nn2 n11\n",
        "from,to\nCOS,SFO\nBOS,CNS\n",
        "source target\nCOS SFO\nBOS CNS\n",
        "BOS,SFO\nSFO,COS\n",
        "C,1\nN,2\n",
        "id,name\n",
    ],
)
@pytest.mark.parametrize("name", ["edges.csv", "edges.txt"])
def test_ids_that_look_like_atoms_do_not_make_an_edge_table_molecules(write, name, text):
    assert not holds_molecules(write(name, text))


def test_ordinary_edge_tables_are_told_apart_without_rdkit(inputs):
    code = "import sys; from graphpae.io.molecules import holds_molecules as holds;"
    code += "print(any(map(holds, sys.argv[1:])), 'rdkit' in sys.modules)"
    paths = [*inputs.glob("*/edges.*"), inputs, inputs / "absent.csv"]
    assert subprocess.check_output([sys.executable, "-c", code, *paths], text=True).split() == [
        "False",
        "False",
    ]


def test_public_tables_are_read_as_they_are(data):
    assert read_molecules(data / "moleculenet/bace.csv.gz").frame.columns[0] == "mol"
    parts = list(iter_molecules(data / "moleculenet/HIV.csv.gz", rows=30_000))
    assert ([len(part.frame) for part in parts], parts[1].line(0)) == ([30_000, 11_127], 60_003)
