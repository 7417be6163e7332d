"""Public files as their authors saved them, against what their documentation says."""

import csv

import numpy as np
import pandas as pd
import pytest

from fewer.tables import describe_columns, encode, read_table, screen_columns


@pytest.fixture
def messy(shared):
    return lambda name, **options: read_table(shared / "data" / "messy" / name, **options)


def test_decimal_commas(messy, shared):
    name = "nanotubes-decimal-comma.csv"
    expected = pd.read_csv(shared / "data" / "messy" / name, sep=";", decimal=",")
    pd.testing.assert_frame_equal(messy(name), expected)


def test_cp1252_and_day_first_dates(messy):
    table = messy("seoul-bikes-cp1252.csv")
    assert table.shape == (8760, 14)
    assert "Temperature(°C)" in table
    assert list(table["Date"].unique()) == list(pd.date_range("2017-12-01", "2018-11-30"))


def test_utf16_without_header(messy):
    table = messy("inflammations-utf16.data")
    assert table.shape == (120, 8)
    assert table.iloc[0, :3].to_dict() == {"column_1": 35.5, "column_2": "no", "column_3": "yes"}


def test_two_blocks(messy):
    table = messy("forest-fires-two-blocks.csv", needed=["Classes"])
    assert table.shape == (244, 14)
    assert table["Classes"].value_counts().to_dict() == {"fire": 138, "not fire": 106}
    assert table.select_dtypes("number").shape[1] == 13


def test_title_rows_and_footnotes(messy):
    table = messy("eurostat-title-rows.xlsx").set_index("TIME")
    years = [str(year) for year in range(2012, 2022)]
    assert list(table.select_dtypes("number")) == years
    assert (table.index[0], table.index[-1]) == (
        "European Union - 27 countries (from 2020)",
        "Azerbaijan",
    )
    assert table.loc["San Marino", "2012"] == 85.6
    assert table.loc["Russia", years].isna().all()


@pytest.mark.parametrize(("sheet", "width"), [(None, 40), ("raw data", 40), ("2", 42)])
def test_three_sheets(messy, sheet, width):
    table = messy("ctg-three-sheets.xls", needed=["NSP"], sheet=sheet)
    assert table.shape == (2126, width)
    assert table["NSP"].value_counts().to_dict() == {1: 1655, 2: 295, 3: 176}


def test_arff(messy):
    labor, enron = messy("labor.arff"), messy("enron-sparse.arff")
    assert labor.shape == (57, 17)
    assert labor.isna().sum().sum() == 326
    assert "none" in set(labor["pension"])
    assert enron.shape == (579, 1054)
    assert enron["A.A1"].value_counts().to_dict() == {"0": 297, "1": 282}


def test_spss(messy):
    table = messy("electric.sav")
    assert table.shape == (240, 13)
    assert set(table["VITAL10"]) == {"ALIVE", "DEAD"}
    assert table["DAYOFWK"].nunique() == 7
    assert table.attrs["labels"]["AGE"] == "AGE AT ENTRY"
    assert list(screen_columns(table)) == ["CASEID"]


def test_stata(messy, shared):
    table = messy("griliches76.dta")
    expected = pd.read_stata(shared / "data" / "messy" / "griliches76.dta")
    np.testing.assert_allclose(table.to_numpy(float), expected.to_numpy(float))
    assert table.attrs["labels"]["lw"] == "log wage"


def test_stray_quotes(shared):
    path = shared / "data" / "sms-spam.tsv"
    table = read_table(path, text="column_2")
    expected = pd.read_csv(path, sep="\t", header=None, quoting=csv.QUOTE_NONE, na_filter=False)
    assert table.to_numpy().tolist() == expected.to_numpy().tolist()
    assert "--text" in screen_columns(table)["column_2"].reason


@pytest.mark.parametrize(
    ("name", "excluded"),
    [
        ("ames.csv", {"Order", "PID"}),
        ("adult.csv.gz", set()),
        ("icu-physionet2012.csv.gz", {"recordid"}),
        ("swiss-trees.csv.gz", {"siteid"}),
        ("who-gho.csv", set()),
    ],
)
def test_clean_tables(shared, name, excluded):
    path = shared / "data" / name
    table = read_table(path)
    expected = pd.read_csv(path, keep_default_na=False, na_values=["", "?"])
    assert table.isna().equals(expected.isna())
    numbers = table.select_dtypes("number")
    np.testing.assert_allclose(numbers.to_numpy(float), expected[numbers.columns].to_numpy(float))
    assert set(screen_columns(table)) == excluded
    columns = describe_columns(table)
    again = read_table(path, like=columns)
    np.testing.assert_array_equal(encode(again, columns).values, encode(table, columns).values)
