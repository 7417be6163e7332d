import dataclasses
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from fewer import InputError, read_table
from fewer.tables import Column, as_frame, describe_columns, encode, level_name
from fewer.tables.columns import describe_numbers
from fewer.tables.encoding import learn_columns

NAN = np.nan


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "size": [1.5, np.inf, NAN, -2.0],
            "count": pd.array([3, None, 5, 4], dtype="Int64"),
            "code": pd.Categorical([10, 2, 2, None]),
            "flag": [True, False, True, True],
            "day": pd.to_datetime(
                ["1970-01-03 12:00", None, "1969-12-31 00:00", "1970-01-01 00:00"]
            ),
            "boxed": pd.Series([1, 2.5, pd.NA, None], dtype=object),
        }
    )


def test_descriptions(frame):
    columns = describe_columns(frame)
    assert [dataclasses.replace(column, extremes=()) for column in columns] == [
        Column("size", "number", low=-2, high=1.5, extreme_names=("", "inf")),
        Column("count", "number", low=3, high=5),
        Column("code", "category", ("2", "10")),
        Column("flag", "category", ("False", "True")),
        Column("day", "date", low=-1, high=2.5),
        Column("boxed", "number", low=1, high=2.5),
    ]
    assert describe_columns(frame[::-1]) == columns
    saved = json.dumps([dataclasses.asdict(column) for column in columns], allow_nan=False)
    assert [Column(**fields) for fields in json.loads(saved)] == columns


@pytest.mark.parametrize("copies", [1, 50])
def test_values(frame, copies):
    encoded = encode(pd.concat([frame] * copies), describe_columns(frame))
    expected = [
        [1.5, 1.535, NAN, -2],
        [3, NAN, 5, 4],
        [1, 0, 0, NAN],
        [1, 0, 1, 1],
        [2.5, NAN, -1, 0],
        [1, 2.5, NAN, NAN],
    ]
    assert_array_equal(encoded.values, np.tile(expected, copies))
    assert encoded.values.flags.c_contiguous
    empty = {"size": 1, "count": 1, "code": 1, "day": 1, "boxed": 2}
    assert encoded.empty == {name: count * copies for name, count in empty.items()}
    assert not encoded.unseen and not encoded.outside


def test_new_rows_in_any_order_and_dtype():
    columns = [Column("age", "number", low=0, high=9), Column("code", "category", ("1", "2"))]
    new = pd.DataFrame(
        {"more": 0, " CODE": [1, 1.0, "1.0", 7, None], "Age": ["3,5", "?", 10, 2, 2]}
    )
    encoded = encode(new, columns)
    assert_array_equal(encoded.values, [[3.5, NAN, 10, 2, 2], [0, 0, 0, NAN, NAN]])
    assert (encoded.empty, encoded.unseen) == ({"age": 1, "code": 1}, {"code": 1})
    assert encoded.outside == {"age": 1}


def test_mistakes_are_named():
    columns = [Column(name, "number") for name in "abc"]
    with pytest.raises(InputError, match="'a', 'c'"):
        encode(pd.DataFrame({"b": [1]}), columns)
    with pytest.raises(InputError, match="'a' holds 'old'"):
        encode(pd.DataFrame({"a": ["old"]}), columns[:1])
    with pytest.raises(InputError, match="More than one column is named 'a'"):
        encode(pd.DataFrame([[1, 2]], columns=["a", "a"]), columns[:1])


def test_the_callers_array_is_shared_but_never_changed():
    X = np.asfortranarray([[1.0, np.inf], [2.0, 3.0]])
    frame = as_frame(X)
    assert np.shares_memory(frame.to_numpy(), X)
    encode(frame, describe_columns(frame))
    assert X[0, 1] == np.inf


def test_other_inputs():
    kinds = [(c.name, c.kind) for c in describe_columns(as_frame([[1, "a"], [2.5, "b"]]))]
    assert kinds == [("x0", "number"), ("x1", "category")]
    assert list(as_frame(pl.DataFrame({"a": [1]}))) == ["a"]
    assert list(as_frame(pd.DataFrame([[1, 2]]))) == ["0", "1"]
    with pytest.raises(InputError, match="2D"):
        as_frame([1, 2])


def test_level_names():
    values = [1, 1.0, np.float32(0.1), -0.0, " a ", True, None, NAN, pd.Timestamp("2024-01-02")]
    assert list(map(level_name, values)) == [
        "1",
        "1",
        "0.1",
        "0",
        "a",
        "True",
        "",
        "",
        "2024-01-02",
    ]


def test_imports_stay_light():
    heavy = {"sklearn", "scipy", "numba", "torch", "pyreadstat", "python_calamine", "arff"}
    code = f"import sys, fewer.tables, fewer.text; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("last", [2.5, np.inf, np.nan])
def test_learning_columns_in_one_pass_gives_what_two_give(last):
    frame = pd.DataFrame(
        {
            "x": [1.0, -3.0, last],
            "n": pd.array([4, None, 6], "Int64"),
            "level": pd.Categorical(["b", None, "a"], ["c", "b", "a"]),
            "mixed": [1, "1.0", True],
            "day": pd.to_datetime(["2024-01-02", None, "2020-05-06"]),
            "wait": pd.to_timedelta([1, 2, None], "h"),
        }
    )
    columns, values = learn_columns(frame)
    assert columns == describe_columns(frame)
    np.testing.assert_array_equal(values, encode(frame, columns).values)
    plain = np.array([[1.0, np.nan, 0.0], [np.nan, np.nan, 0.0], [-2.0, np.nan, 0.0]])
    assert describe_numbers(plain.T) == describe_columns(as_frame(plain))


def test_a_date_that_is_declared_missing_is_empty_in_a_typed_column_too():
    typed = pd.DataFrame({"seen": pd.to_datetime(["1900-01-01", "2020-01-01", "2021-05-06"])})
    table = read_table(typed, missing=["1900-01-01", 2020])
    assert table["seen"].isna().tolist() == [True, False, False]
    assert encode(typed, describe_columns(table)).empty == {"seen": 1}


@pytest.mark.filterwarnings("error")
def test_the_empty_number_of_r_is_read_without_a_warning():
    cells = np.array([1.0, 2.0, 3.0])
    cells.view(np.uint64)[1] = 0x7FF00000000007A2
    assert read_table(pd.DataFrame({"dose": cells}))["dose"].isna().tolist() == [False, True, False]
