import pandas as pd
import pytest
from rdkit import Chem

from graphpae.chem.parsing import MAX_ATOMS, parse
from graphpae.errors import InputError


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        ("C1CCCC", "unclosed ring"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("[H]C(C)(C)(C)C", "valence"),
        ("c1cccc1", "kekulize"),
        ("not_measured", "syntax error"),
        *((cell, "only part") for cell in ("CCO junk", "C C", "CCO\nCCN", "CCO\tname", "CCOé", "CCO |junk|")),
        ("CC |$a;b$| name", "only part"),
        *((gap, "empty") for gap in ("", "  ", None, float("nan"), pd.NA, Chem.Mol())),
        (3, "type int"),
        pytest.param("C" * (MAX_ATOMS + 1), "limit is 2,000", id="many atoms"),
        pytest.param("C" * 300_000, "limit is 200,000", id="long text"),
        (Chem.MolFromSmiles("c1cccc1", sanitize=False), "kekulize"),
    ],
)
def test_an_invalid_item_is_refused_quietly_with_its_reason(item, reason, capfd):
    with pytest.raises(InputError, match=reason):
        parse(item)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("item", "plain"),
    [
        (" CCO\r\n", "CCO"),
        ("CCO |$a;b;c$|", "CCO"),
        ("C[C@H](N)O |&1:1|", "C[C@H](N)O"),
        ("[H]OC([H])([H])C", "CCO"),
        ("[CH3:1][C@H:2]([CH3:3])O", "CC(C)O"),
        ("[H]/N=C(/C)C", "CC(C)=N"),
        ("[H+]", "[H+]"),
    ],
)
def test_blanks_extensions_hydrogens_and_maps_leave_the_plain_molecule(item, plain, capfd):
    assert Chem.MolToSmiles(parse(item)) == plain
    assert capfd.readouterr().err == ""


def test_a_callers_molecule_is_left_as_it_was():
    molecule = Chem.AddHs(Chem.MolFromSmiles("[CH3:7]O"))
    assert parse(molecule).GetNumAtoms() == 2
    assert (molecule.GetNumAtoms(), molecule.GetAtomWithIdx(0).GetAtomMapNum()) == (6, 7)
