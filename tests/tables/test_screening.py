import numpy as np
import pandas as pd
import pytest

from fewer.tables import screen_columns

ROWS = 300


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_reasons(random):
    weight = random.normal(70, 9, ROWS)
    frame = pd.DataFrame(
        {
            "void": np.nan,
            "same": 1,
            "flagged": np.where(weight > 70, 1, np.nan),
            "weight": weight,
            "weight again": weight,
            "counter": random.permutation(ROWS),
            "chart": random.choice(4 * ROWS, ROWS, replace=False),
            "PatientID": random.choice(10**9, ROWS),
            "income": random.choice(10**7, ROWS, replace=False),
            "lipid": random.choice(10**7, ROWS, replace=False),
            "name": [f"p{at}" for at in range(ROWS)],
            "street": [f"s{at % 200}" for at in range(ROWS)],
            "subject_id": np.arange(ROWS) // 5,
            "note": [f"seen again on day {at}" for at in range(ROWS)],
            "answer": random.choice(["I do not agree at all", "I agree with all of it"], ROWS),
            "day": pd.date_range("2020-01-01", periods=ROWS),
        }
    )
    excluded = screen_columns(frame)
    assert {name: why.reason.split(":")[0] for name, why in excluded.items()} == {
        "void": "empty",
        "same": "constant",
        "weight again": "an exact copy of weight",
        **dict.fromkeys(["counter", "chart", "PatientID", "name"], "an id"),
        "street": "too many levels",
        "note": "free text",
    }
    assert screen_columns(frame.iloc[:, ::-1]) == excluded
    kept = screen_columns(frame, keep=["weight again", "name"])
    assert "name" not in kept
    assert kept["weight"].copy_of == "weight again"


@pytest.mark.parametrize("rows", [12, 30, 100, 1000])
def test_whole_measurements_are_never_ids(random, rows):
    spreads = np.geomspace(3, 1e7, 1500)
    frame = pd.DataFrame(np.rint(random.normal(size=(rows, 1500)) * spreads)).add_prefix("m")
    assert not screen_columns(frame)
