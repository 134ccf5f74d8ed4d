import errno
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphpae.errors import InputError
from graphpae.io.atomic import check_writable, written_whole
from graphpae.io.vectors import check_vector_path, read_vectors, write_vectors

IDS = ["=1+1", "+44", "-3", "@dock", "plain"]
VECTORS = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)


@given(
    ids=st.lists(st.text("=+-@'\",;# \n07aé", min_size=1, max_size=4), min_size=1, max_size=6),
    suffix=st.sampled_from(["csv", "parquet", "npz"]),
)
def test_ids_and_vectors_come_back_exactly(tmp_path_factory, ids, suffix):
    path = tmp_path_factory.mktemp("v") / f"out.{suffix}"
    vectors = np.random.default_rng(0).normal(size=(len(ids), 3)).astype(np.float32)
    vectors[1:2] = np.nan
    frame = pd.DataFrame({"id": ids, "kept": 1.5, "note": "x"})
    assert write_vectors(path, [(frame[:2], vectors[:2]), (frame[2:], vectors[2:])]) == len(ids)
    read_ids, read = read_vectors(path)
    assert read_ids.tolist() == ids
    np.testing.assert_array_equal(read, vectors)
    assert list(path.parent.iterdir()) == [path]


def test_formulas_are_guarded_in_cells_and_headers_unless_raw(tmp_path, caplog):
    chunk = pd.DataFrame({"id": IDS, "=sum": "-x"}), VECTORS
    write_vectors(tmp_path / "out.csv", [chunk])
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert written["id"].tolist() == ["'=1+1", "+44", "-3", "'@dock", "plain"]
    assert set(written["'=sum"]) == {"'-x"}
    assert "apostrophe" in caplog.text
    write_vectors(tmp_path / "out.csv", [chunk], raw_text=True)
    assert pd.read_csv(tmp_path / "out.csv", dtype=str)["id"].tolist() == IDS


def test_a_row_without_a_vector_has_empty_cells(tmp_path):
    write_vectors(tmp_path / "out.csv", [(pd.DataFrame({"id": ["a"]}), np.full((1, 2), np.nan))])
    assert (tmp_path / "out.csv").read_text() == "id,dim_0,dim_1\na,,\n"


def test_npz_holds_kept_columns_without_pickles(tmp_path):
    first = pd.DataFrame({"smiles": ["C"], "name": [None], "ids": [1]})
    second = pd.DataFrame({"smiles": ["CCO"], "name": ["ethanol"], "ids": [2.5]})
    write_vectors(tmp_path / "out.npz", [(first, VECTORS[:1]), (second, VECTORS[1:2])])
    with np.load(tmp_path / "out.npz", allow_pickle=False) as stored:
        kept = {name: stored[name].tolist() for name in stored if name != "embeddings"}
    assert kept == {"ids": ["C", "CCO"], "name": ["", "ethanol"], "ids.1": [1, 2.5]}


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("2 2\na 0.5 1.5\nb 2.5 3.5\n", ["a", "b"]),
        ("a,0.5,1.5\nb,2.5,3.5\n", ["a", "b"]),
        ("0.5 1.5\n2.5 3.5\n", ["0", "1"]),
        (",0,1\n07,0.5,1.5\n7,2.5,3.5\n", ["07", "7"]),
        ("dim_1,dim_0,id\n1.5,0.5,a\n3.5,2.5,b\n", ["a", "b"]),
        ("node,e1,e2,genre\na,0.5,1.5,1\nb,2.5,3.5,0\n", ["a", "b"]),
    ],
)
def test_other_programs_vectors_are_read(tmp_path, content, ids):
    (tmp_path / "theirs.txt").write_text(content)
    read_ids, vectors = read_vectors(tmp_path / "theirs.txt")
    assert read_ids.tolist() == ids
    assert vectors.tolist() == [[0.5, 1.5], [2.5, 3.5]]


def test_many_slices_of_a_csv_file_keep_their_order(tmp_path, monkeypatch):
    monkeypatch.setattr("graphpae.io.vectors._CSV_SLICE_CELLS", 3)
    write_vectors(tmp_path / "out.csv", [(pd.DataFrame({"id": IDS}), VECTORS)] * 4)
    ids, vectors = read_vectors(tmp_path / "out.csv")
    assert ids.tolist() == IDS * 4
    np.testing.assert_array_equal(vectors, np.tile(VECTORS, (4, 1)))


def test_one_huge_id_does_not_pad_an_npz_file_to_gigabytes(tmp_path):
    frame = pd.DataFrame({"id": ["x" * 10**6, *map(str, range(999))]})
    with pytest.raises(InputError, match=r"1,000,000 characters.*Parquet"):
        write_vectors(tmp_path / "out.npz", [(frame, np.ones((1000, 2)))])
    assert not list(tmp_path.iterdir())


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "v.npz", ids=np.array(IDS, dtype=object), embeddings=VECTORS)
    with pytest.raises(InputError, match="cannot be read"):
        read_vectors(tmp_path / "v.npz")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz"])
def test_a_failure_leaves_the_old_output(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    path.write_text("old")

    def chunks():
        yield pd.DataFrame({"id": IDS}), VECTORS
        raise OSError(errno.ENOSPC, "full")

    with pytest.raises(InputError, match="No space"):
        write_vectors(path, chunks())
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_only_old_drafts_of_the_same_output_are_cleared_away(tmp_path):
    abandoned, running, *others = (
        tmp_path / name
        for name in (
            ".v[1].0123abcd.part.csv",
            ".v[1].4567abcd.part.csv",
            ".v1.0123abcd.part.csv",
            ".v[1].old.csv",
        )
    )
    running.touch()
    for path in (abandoned, *others):
        path.touch()
        os.utime(path, (0, 0))
    with written_whole(tmp_path / "v[1].csv") as draft:
        draft.touch()
    assert set(tmp_path.iterdir()) == {tmp_path / "v[1].csv", running, *others}


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    with written_whole(tmp_path / "new") as draft:
        draft.write_text("x")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_unusable_output_paths_are_refused(tmp_path):
    edges = tmp_path / "edges.csv"
    edges.touch()
    (tmp_path / "soft.csv").symlink_to(edges)
    (tmp_path / "hard.csv").hardlink_to(edges)
    for name in ("edges.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="would replace the input"):
            check_writable(tmp_path / name, [None, edges])
    with pytest.raises(InputError, match="no folder"):
        check_writable(tmp_path / "absent" / "out.csv")
    with pytest.raises(InputError, match="is a folder"):
        check_writable(tmp_path)
    with pytest.raises(InputError, match="End the name in"):
        check_vector_path(tmp_path / "out.txt")
    check_writable(tmp_path / "out.csv", [edges])
    assert len(list(tmp_path.iterdir())) == 3
