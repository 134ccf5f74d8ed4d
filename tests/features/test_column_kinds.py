import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphpae.features.columns import classify
from graphpae.features.encoder import FeatureEncoder

ROWS = 120
RNG = np.random.default_rng(0)
SERIALS = RNG.permutation(10**6)[:ROWS] + 10**8
AMOUNTS = (RNG.permutation(900)[:ROWS] + 100) / 10
MOMENTS = pd.Timestamp("2019-01-01") + pd.to_timedelta(RNG.integers(10**6, size=ROWS), "min")
GENRES = [
    RNG.choice(["War", "Sci-Fi", "Film Noir", "Drama"], 1 + row % 3, replace=False) for row in range(ROWS)
]


def read(cells, name="column"):
    cells = pd.Series(cells)
    return classify(name, cells).numbers(cells)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("account_number", SERIALS, "unique ids"),
        ("CustomerNo", SERIALS, "unique ids"),
        ("userid", SERIALS, "unique ids"),
        ("phone", [f"+1 555 {n // 1000} {n % 1000}" for n in SERIALS], "unique ids"),
        ("zip", [2139, 94110, 501] * 40, "category"),
        ("modularity_class", [0, 7, 3] * 40, "category"),
        ("atomic_number", [6, 7, 8] * 40, "number"),
        ("income", SERIALS, "number"),
        ("totalpaid", SERIALS, "number"),
        ("views_number", SERIALS, "number"),
        ("lines_of_code", SERIALS, "number"),
        ("network", ["2G", "4G", "5G"] * 40, "category"),
        ("city", ["Austin, TX", "London", "Paris, TX", "Reno, NV"] * 30, "category"),
        ("bio", ["".join(RNG.choice(list("音乐电影旅行读书"), 12)) for _ in range(ROWS)], "text"),
    ],
)
def test_a_column_is_known_by_its_name_and_values(name, cells, kind):
    assert classify(name, pd.Series(cells)).kind == kind


@pytest.mark.parametrize("form", ["{} kg", "{}kg", "{} EUR", "{} °C", "{} mg/dl", "{} m²"])
def test_numbers_with_one_unit_are_numbers(form):
    np.testing.assert_allclose(read([form.format(amount) for amount in AMOUNTS]), AMOUNTS)


def test_a_number_in_another_unit_is_a_gap_and_never_a_wrong_value():
    numbers = read(["950", "3 g", *(f"{amount} kg" for amount in AMOUNTS)])
    np.testing.assert_allclose(numbers, [np.nan, np.nan, *AMOUNTS])


def test_a_word_for_gaps_may_fill_half_a_column():
    np.testing.assert_allclose(read([*map(str, AMOUNTS), *["unknown"] * ROWS]), [*AMOUNTS, *[np.nan] * ROWS])


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y %I:%M %p",
        "%d/%m/%y %H:%M",
        "%d %b %Y, %H:%M",
        "%a %b %d %H:%M:%S %Y",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%A, %B %d, %Y %H:%M",
        "%Y/%m/%d %I:%M:%S %p",
    ],
)
def test_moments_are_read_to_the_minute(form):
    expected = (MOMENTS - pd.Timestamp(0)) / pd.Timedelta(days=1)
    np.testing.assert_allclose(read(MOMENTS.strftime(form)), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "cells",
    [
        ["1. März 2021", "1. Dezember 2021"],
        ["1er mars 2021", "1 déc. 2021"],
        ["1 de marzo de 2021", "1 de diciembre de 2021"],
        ["2021年3月1日", "2021年12月1日"],
        ["03/2021", "12/2021"],
        ["1 Mar 2021 02:00 +0200", "30 Nov 2021 7:00 PM -0500"],
    ],
)
def test_dates_in_other_languages_and_zones_are_days(cells):
    np.testing.assert_allclose(read(cells), [18687, 18962], rtol=0, atol=1e-6)


@pytest.mark.parametrize("separator", ["|", ";", ",", ", "])
def test_separated_words_are_tags(separator):
    frame = pd.DataFrame({"genres": [separator.join(genres) for genres in GENRES]})
    expected = [[genre in own for genre in ("Drama", "Film Noir", "Sci-Fi", "War")] for own in GENRES]
    np.testing.assert_array_equal(FeatureEncoder.fit(frame).transform(frame, ROWS), expected)


def test_a_coordinate_that_is_named_like_a_label_draws_a_warning(caplog):
    FeatureEncoder.fit(pd.DataFrame({"x": AMOUNTS, "y": AMOUNTS}), ["y"])
    assert "left out" not in caplog.text
    FeatureEncoder.fit(pd.DataFrame({"x": AMOUNTS, "y": AMOUNTS}))
    assert "'y' is left out" in caplog.text


def test_hashed_features_keep_only_the_columns_in_use():
    hashed = sparse.csr_array(([1.0, 1.0, 1.0], ([0, 1, 1], [9, 9, 2**20 - 1])), (9, 2**20))
    settings, arrays = FeatureEncoder.fit(hashed).state()
    features = FeatureEncoder.from_state(json.loads(json.dumps(settings)), arrays).transform(hashed, 9)
    assert features.dtype == np.float32
    np.testing.assert_allclose(features.toarray(), [[1, 0], [1, 1], *[[0, 0]] * 7], rtol=1e-6)
