import csv
import gzip
import io
import logging

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphpae.errors import InputError
from graphpae.graph.table import clean_names
from graphpae.io.tables import iter_table, read_table

OPTIONS = {"text": ["id", "smiles"], "header_names": ["id", "smiles"]}
CLEAN = {"id": ["007", "Zoë", "NA"], "size": [1.5, 1200.25, -3.0], "zone": ["north", "süd", "north"]}


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, **OPTIONS | options)


PLAIN = "id,size,zone\n007,1.5,north\nZoë,1200.25,süd\nNA,-3,north\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        PLAIN.replace("1200.25", '"$1,200.25"').replace("-3", "(3)"),
        "sep=,\n" + PLAIN,
        "Export,,\n,,\n" + PLAIN + ",,\n,,\n",
        "Exported,2024-01-31\nBy,someone\n\n" + PLAIN,
        "# made, by, hand\n" + PLAIN + "# the end\n",
        "# " + PLAIN,
        PLAIN.replace("Zoë", "id,size,zone\nZoë"),
        PLAIN.replace("north\n", "north,\n").replace("süd", "süd,"),
    ],
)
def test_dialects_give_the_clean_table(tmp_path, content):
    assert read(tmp_path, content).frame.to_dict("list") == CLEAN


@pytest.mark.parametrize("name", ["t.CSV.gz", "t.parquet", "t.xlsx"])
def test_formats_give_the_clean_table_whole_or_in_parts(tmp_path, name):
    path = tmp_path / name
    if name.endswith("gz"):
        path.write_bytes(gzip.compress(PLAIN.encode()))
    elif name.endswith("parquet"):
        pd.DataFrame(CLEAN).set_index("id").to_parquet(path)
    else:
        pd.DataFrame(CLEAN).to_excel(path, index=False)
    whole = read_table(path, **OPTIONS)
    parts = list(iter_table(path, 2, **OPTIONS))
    assert whole.frame.to_dict("list") == pd.concat(part.frame for part in parts).to_dict("list") == CLEAN
    assert list(whole.frame) == list(CLEAN)
    assert [len(part.frame) for part in parts] == [2, 1]
    assert parts[1].line(0) == whole.line(2) == (3 if name.endswith("parquet") else 4)


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    frame = pd.DataFrame(CLEAN)
    frame[:2].to_parquet(tmp_path / "part-0.snappy.parquet", index=False)
    frame[2:].to_parquet(tmp_path / "part-1.snappy.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert read_table(tmp_path, **OPTIONS).frame.to_dict("list") == CLEAN
    assert pd.concat(part.frame for part in iter_table(tmp_path, 1, **OPTIONS)).to_dict("list") == CLEAN


@pytest.mark.parametrize(("name", "way_out"), [("t.jsonl", "CSV or Parquet"), ("t.csv.zip", "Unpack it")])
def test_other_formats_are_named_and_not_split_at_their_commas(tmp_path, name, way_out):
    with pytest.raises(InputError, match=way_out):
        read(tmp_path, '{"source":1,"target":2}\n' * 3, name)


def test_the_sheet_with_the_expected_header_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"note": list("abcdef")}).to_excel(book, sheet_name="notes", index=False)
        pd.DataFrame({"id": [7, 8]}).to_excel(book, sheet_name="nodes", index=False, startrow=2)
    table = read_table(tmp_path / "book.xlsx", **OPTIONS)
    assert table.frame["id"].tolist() == ["7", "8"]
    assert table.place(1).endswith("sheet 'nodes', row 5")


def test_an_accent_far_down_a_windows_file_is_read(tmp_path, caplog):
    table = read(tmp_path, ("id,n\n" + "abcdefgh,1\n" * 120_000 + "Müller,2\n").encode("cp1252"))
    assert table.frame["id"].iloc[-1] == "Müller"
    assert "read as Western European text" in caplog.text


def test_a_hash_is_a_comment_only_where_it_cannot_be_data(tmp_path):
    table = read(tmp_path, "# note\nid,smiles\n#tag,CC#N\n#more notes\nb,C#C\n")
    assert table.frame.to_numpy().tolist() == [["#tag", "CC#N"], ["b", "C#C"]]
    assert table.line(1) == 5


def test_a_commented_out_row_is_reported(tmp_path, caplog):
    assert read(tmp_path, "id,n\na,1\n# b,2\nc,3\n").frame["id"].tolist() == ["a", "c"]
    assert "line 3" in caplog.text


def test_one_column_keeps_spaces_and_quoted_empty_cells(tmp_path):
    table = read(tmp_path, 'smiles\nCCO \n""\n\nC C\nN N\nO O\nS S\n', keep_empty_rows=True)
    assert table.frame["smiles"].fillna("?").tolist() == ["CCO ", "?", "C C", "N N", "O O", "S S"]
    assert [table.line(row) for row in range(3)] == [2, 3, 5]


def test_one_column_without_a_header_is_all_data(tmp_path):
    table = read(tmp_path, "CCO\nCC#N\n", is_data=lambda cells: True)
    assert not table.has_header
    assert table.frame["column_1"].tolist() == ["CCO", "CC#N"]


def test_row_names_from_r_get_a_column(tmp_path):
    table = read(tmp_path, '"size" "rate"\n"a" 1 2\n"b" 3 4\n"c" 5 6\n')
    assert table.frame.to_dict("list") == {"column_1": list("abc"), "size": [1, 3, 5], "rate": [2, 4, 6]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,n\na,1\nb,2,3\nc,4\n", "line 3: 3 cells"),
        ("id,n\na,1\n\nb\nc,4\n", "line 4: 1 cell"),
        ("1,2,3\n4,5\n6,7\n8,9\n", "line 1: 3 cells"),
        ('id,n\na,1\nb,"two\nc,3\nd,4\n', "line 3: a quotation mark"),
        ('id,n\na,x\nb,"two\nc,3\nd,"four\ne,5\n', "line 3: a quotation mark"),
        ("", "is empty"),
        (bytes(range(256)), "not text"),
    ],
)
def test_broken_files_are_refused_with_the_place(tmp_path, content, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "t.xlsx"])
def test_damaged_and_missing_files_are_refused(tmp_path, name):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / name)
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path, gzip.compress(PLAIN.encode())[:30], name)


def test_gap_words_are_gaps_only_among_numbers(tmp_path):
    frame = read(tmp_path, "id;n;k;land;all\na;1,5;1.200;NA;NA\nb;NA;n/a;DE;NA\nc;-2,25;7;-;NA\n").frame
    assert frame[["n", "k"]].fillna(0).to_dict("list") == {"n": [1.5, 0, -2.25], "k": [1200, 0, 7]}
    assert frame[["land", "all"]].to_dict("list") == {"land": ["NA", "DE", "-"], "all": ["NA"] * 3}


def test_a_number_that_reads_both_ways_is_reported(tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        assert read(tmp_path, 'id,n\na,"1,234"\nb,999\n').frame["n"].tolist() == [1234, 999]
    assert "'1,234' can be read in two ways" in caplog.text


def test_columns_are_found_in_any_case_or_suggested(tmp_path):
    table = read(tmp_path, "ID, Floor Area \na,1\n")
    assert table.column("floor_area") == "Floor Area"
    with pytest.raises(InputError, match="Did you mean 'Floor Area'"):
        table.column("Flor Area")


@given(st.lists(st.sampled_from(["", "a", "a.1", "a.2", " a", "column_1", "column_2", "A"]), max_size=8))
def test_clean_names_are_distinct_and_stable(names):
    cleaned = clean_names(names)
    assert len(set(cleaned)) == len(names)
    assert clean_names(cleaned) == cleaned


@given(
    cells=st.lists(st.text('ab07é,;"\n ', max_size=5).map("k{}k".format), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
    title=st.sampled_from(["", "A title\n", "\n\n", "# note\n\nA title\n\n"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_saved_cells_come_back_with_their_lines(
    tmp_path_factory, cells, separator, title, line_end, encoding
):
    text, lines = io.StringIO(), []
    text.write(title)
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(["ID", "n"])
    for number, cell in enumerate(cells):
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow([cell, number])
    table = read(tmp_path_factory.mktemp("t"), text.getvalue().replace("\n", line_end).encode(encoding))
    assert table.frame.to_dict("list") == {"ID": cells, "n": list(range(len(cells)))}
    assert [table.line(row) for row in range(len(cells))] == lines
