import numpy as np
import pandas as pd
import pytest

from graphpae.errors import InputError
from graphpae.evaluation.labels import read_targets
from graphpae.evaluation.notes import Notes
from graphpae.graph.table import Table

NAN = np.nan


def read(cells, task="auto"):
    notes = Notes()
    table = Table(pd.DataFrame({"y": cells}), "t.csv", lambda row: row + 2, unit="line")
    return read_targets(table, ["y"], task, notes)[0], " ".join(notes)


def test_bounds_are_left_out_and_reported_with_their_line():
    target, notes = read(["1.5", ">10", "2,5", "NA", "3", "4", "5", "< 0.1"])
    np.testing.assert_array_equal(target.values, [1.5, NAN, 2.5, NAN, 3, 4, 5, NAN])
    assert "2 values" in notes and "'>10', '< 0.1'" in notes and "t.csv, line 3" in notes


def test_a_column_of_mostly_bounds_is_still_numbers():
    target, notes = read([">10"] * 20 + ["1", "2", "3", "4", "5.5"])
    assert target.kind == "regression" and "20 values" in notes


def test_a_stray_word_is_a_class_only_on_request():
    cells = ["0", "1"] * 4 + ["unclear"]
    assert read(cells)[0].classes == ("0", "1")
    assert read(cells, "classification")[0].classes == ("0", "1", "unclear")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([0, 1, NAN] * 4, "binary"),
        ([True, False, None] * 4, "binary"),
        (["<=50K", ">50K"] * 4, "binary"),
        ([2019, 2020, 2021] * 4, "multiclass"),
        (list(range(40)) * 4, "multiclass"),
        (pd.Categorical([0.5, 1.5, 2.5] * 4), "multiclass"),
        (list(range(18, 80)) * 4, "regression"),
        ([0.5, 1.5, 2.5] * 4, "regression"),
        ([1, 2, 3, 4, 5, 6], "regression"),
    ],
)
def test_classes_are_told_from_numbers(cells, kind):
    assert read(cells)[0].kind == kind


def test_the_task_overrides_the_guess():
    assert read([1, 2, 3] * 4, "regression")[0].kind == "regression"
    assert read([0.5, 1.5, 2.5] * 4, "classification")[0].classes == ("0.5", "1.5", "2.5")


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["Active", "active ", "inactive", "N/A"], ("Active", "inactive")),
        (["none", "mild", "severe"], ("mild", "none", "severe")),
        (["+", "-"], ("+", "-")),
        (["A", "a"], ("A", "a")),
        (["NA", "DE", "FR"], ("DE", "FR", "NA")),
        (["YES", "NO", "NA"], ("NO", "YES")),
    ],
)
def test_words_become_the_classes_that_were_meant(cells, classes):
    assert read(cells * 4)[0].classes == classes


@pytest.mark.parametrize(
    ("cells", "reason"),
    [([0] * 9, "all its 9 labels are 0"), ([NAN] * 9, "holds no"), (list("abcdefgh"), "too many classes")],
)
def test_a_column_that_cannot_be_scored_is_named(cells, reason):
    with pytest.raises(InputError, match=f"'y' cannot be scored: .*{reason}"):
        read(cells)
