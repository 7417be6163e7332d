"""How the cells of a column are spelt."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from fewer import InputError
from fewer.tables import Column, describe_columns, encode, read_table


@pytest.fixture
def column(read):
    """Read these texts as the column `x` of a file."""

    def read_column(*texts, separator=",", **options):
        rows = [f'{at}{separator}"{text}"' for at, text in enumerate(texts, 1)]
        return read("\n".join([f"n{separator}x", *rows]), **options)

    return read_column


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1 234", "12,34,567", "1'000"], [1234, 1234567, 1000]),
        (["²", "1,234"], [2, 1234]),
        (["3.5", "3,5"], [3.5, 3.5]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["$1,200", "($35)", "-$5", "$ 7"], [1200, -35, -5, 7]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12%", "0.5 %"], [12, 0.5]),
        (["\u22124", "5-", "+6", "1e3", "\uff17"], [-4, -5, 6, 1000, 7]),
        (["<5", "7", ">= 90", "3+"], [5, 7, 90, 3]),
        (["1", "NA", ".", "-", "None", "#DIV/0!"], [1, None, None, None, None, None]),
        (["9007199254740993", "", "1"], [9007199254740993, None, 1]),
        (["007", "012", "NA"], ["007", "012", None]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["01", "12"], [1, 12]),
        (["TRUE", "false", ""], [True, False, None]),
        (["Yes", "yes ", " YES", "yes", "no", "NA"], ["yes"] * 4 + ["no", None]),
        (["None", "Mild", "?", "unknown", "-"], ["None", "Mild", None, "unknown", "-"]),
        (["NA", "EU", "APAC"], ["NA", "EU", "APAC"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["1", "2", "3a", "3b"], ["1", "2", "3a", "3b"]),
        (["0-9", "10-19", "1.2.10"], ["0-9", "10-19", "1.2.10"]),
        (["5 kg", "11 lb"], ["5 kg", "11 lb"]),
    ],
)
def test_spellings(column, cells, texts, expected):
    assert cells(column(*texts))["x"] == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["13/02/2024", "01/03/2024"], ["2024-02-13", "2024-03-01"]),
        (["2/13/24", "1/3/68"], ["2024-02-13", "1968-01-03"]),
        (["01.02.2024"], ["2024-02-01"]),
        (
            ["3 Feb 2024", "March 1st, 2024", "05JAN2020"],
            ["2024-02-03", "2024-03-01", "2020-01-05"],
        ),
        (["2/13/2024 1:05 PM", "2/14/2024 12:00 AM"], ["2024-02-13 13:05", "2024-02-14"]),
        (["2024-02-13T10:00:00+05:30", "2024-02-13"], ["2024-02-13 04:30", "2024-02-13"]),
        (["2024-01", "2024-02"], ["2024-01-01", "2024-02-01"]),
    ],
)
def test_dates(column, texts, expected):
    table = column(*texts)
    assert list(table["x"]) == list(map(pd.Timestamp, expected))
    assert not table.attrs["warnings"]


def test_doubt_is_a_warning(column):
    monthly = column("01/01/2024", "02/01/2024", "03/01/2024", "01/01/2025")
    assert "two ways" in monthly.attrs["warnings"][0]
    for separator, value in ((",", 1234), (";", 1.234)):
        table = column("1,234", "5,678", separator=separator)
        assert table["x"][0] == value
        assert "two ways" in table.attrs["warnings"][0]


def test_few_stray_cells_leave_a_column_numeric(column):
    texts = [*map(str, range(20)), "pending"]
    table = column(*texts)
    assert table["x"].sum() == 190
    assert "'pending'" in table.attrs["warnings"][0]
    assert column(*texts, like=describe_columns(table))["x"].isna().sum() == 1
    assert column(*texts, categorical="x")["x"].nunique() == 21


def test_an_impossible_date_is_not_swapped_into_a_possible_one(column):
    table = column(*(f"{day}/01/2024" for day in range(13, 25)), "01/31/2024")
    assert table["x"].isna().tolist() == [False] * 12 + [True]
    assert "01/31/2024" in table.attrs["warnings"][0]


def test_declared_codes(column, cells):
    table = column("-1", "999.0", "5", "x", missing=["-1,999", "x"])
    assert cells(table)["x"] == [None, None, 5, None]
    new = pd.DataFrame({"n": [3, 3], "x": [-1, 5]})
    assert encode(new, describe_columns(table)).empty == {"x": 1}
    assert cells(column("1.0", "2", "NA", categorical="X"))["x"] == ["1", "2", None]
    with pytest.raises(InputError, match="--categorical"):
        column("1", categorical="y")


def test_free_text_is_left_as_it_is(column):
    assert list(column("?", "Ok  then", "ok then", text="x")["x"]) == ["?", "Ok  then", "ok then"]


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (["007", "012", "A1"], "7", "007"),
        (["NA", "EU"], "NA", "NA"),
        (["yes", "no"], " YES", "yes"),
        (["yes", "no"], "NA", None),
        (["1", "2", "b"], "1.0", "1"),
        (["1,5", "0,25"], "1,234", 1.234),
        (["1,000.5", "2,500"], "1,234", 1234),
        (["1.000,5", "2.500,5"], "1.234", 1234),
        (["0.1", "0.5"], "25%", 0.25),
        (["10%", "50%"], "25%", 25),
        (["2/13/2024"], "01/02/2024", pd.Timestamp("2024-01-02")),
        (["13/2/2024"], "01/02/2024", pd.Timestamp("2024-02-01")),
        (["2024-02-13"], "45120", pd.Timestamp("2023-07-13")),
    ],
)
def test_one_new_row_reads_as_training_did(column, cells, training, new, expected):
    like = describe_columns(column(*training))
    assert cells(column(new, like=like))["x"] == [expected]


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        ("5", "tall", "'x' holds 'tall'"),
        ("5 kg", "11 lb", "was in kg"),
        ("2024-02-13", "01/02/2024", "day or the month"),
    ],
)
def test_new_cells_that_cannot_be_read(column, training, new, message):
    with pytest.raises(InputError, match=message):
        column(new, like=describe_columns(column(training)))


def test_empty_cases_keep_their_place_for_prediction(read):
    like = describe_columns(read("a,b\n1,2\n"))
    assert len(read("a,b\n1,2\n,\n\n3,4\n,\n", like=like)) == 4
    assert list(read("a\n\n1\n\n2\n", like=like[:1])["a"].isna()) == [True, False, True, False]


def test_frames_follow_the_same_rules(cells):
    frame = pl.DataFrame({" a": ["1,5", "?", None], "b": ["x", "X ", "x"], "c": [1.0, None, 3.0]})
    assert cells(read_table(frame)) == {"a": [1.5, None, None], "b": ["x"] * 3, "c": [1, None, 3]}
    mixed = pd.DataFrame({0: [1.125, "3,5", None], 1: pd.Categorical([1, 2, 1]), 2: [[1], [2], []]})
    expected = {"0": [1.125, 3.5, None], "1": ["1", "2", "1"], "2": ["[1]", "[2]", "[]"]}
    assert cells(read_table(mixed)) == expected


def test_a_frame_is_not_shared_with_its_table():
    frame = pd.DataFrame(np.ones((3, 2)) / 2, columns=["a", "b"])
    table = read_table(frame)
    table.iloc[0, 0] = 9
    assert frame.iloc[0, 0] == 0.5


def test_value_labels_and_declared_missing_values(tmp_path, cells):
    frame = pd.DataFrame({"sex": [1.0, 2.0, 9.0], "pain": [0.0, 4.0, 10.0]})
    labels = {"sex": {1: "man", 2: "woman"}, "pain": {0: "none", 10: "worst"}}
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"sex": [9]})
    assert cells(read_table(path)) == {"sex": ["man", "woman", None], "pain": [0, 4, 10]}
    assert cells(read_table(path, like=describe_columns(frame)))["sex"] == [1, 2, None]


def test_arff_dates_and_sparse_rows(read, cells):
    header = (
        "@relation r\n@attribute n integer\n@attribute c {b,a}\n@attribute d date 'yyyy-MM-dd'\n"
    )
    table = read(header + "@data\n{0 2.5, 2 2024-01-02}\n{1 a, 2 ?}\n", name="t.arff")
    assert cells(table) == {"n": [2.5, 0], "c": ["b", "a"], "d": [pd.Timestamp("2024-01-02"), None]}


def test_an_id_is_never_a_missing_code(column):
    table = column("999", "NA", " 007", like=[Column("x", "category")], missing=999)
    assert list(table["x"]) == ["999", "NA", "007"]


@pytest.mark.parametrize(
    "levels",
    [
        ("<5", "5-9", "10-14", "100+", "unknown"),
        ("Under 18", "18 to 64", "65 and over"),
        ("<=20", "20-50", ">50"),
        ("less than $5,000", "$5,000-$9,999", "$10,000-$99,999", "over $100,000"),
        ("(-inf, -2.5]", "(-2.5, 5]", "(5,100]", "(100,250]"),
        ("stage 2", "stage 10", "staged"),
    ],
)
def test_bands_come_in_the_order_of_their_numbers(levels):
    (column,) = describe_columns(pd.DataFrame({"x": sorted(levels)}))
    assert column.levels == levels


@pytest.mark.parametrize("code", ["007", " 012", "12345678901234567890"])
def test_one_code_far_down_a_column_makes_labels(read, code):
    table = read("\n".join(["n,x", *(f"{at},{at % 7}" for at in range(1500)), f"5,{code}"]))
    assert table["x"].iloc[-1] == code.strip()


@pytest.mark.parametrize("late", ["NA", " NA ", " 4"])
def test_words_for_empty_cells_are_found_past_the_first_rows(read, late):
    rows = [f"{at},{'?' if at == 3 else at % 7},2024-01-0{1 + at % 7}" for at in range(1500)]
    table = read("\n".join(["n,x,day", *rows, f"5,{late},NA"]))
    assert table["x"].isna().sum() == 1 + ("NA" in late)
    assert table["x"].dtype == "Int64"
    assert table["day"].isna().sum() == 1 and table["day"][1] == pd.Timestamp("2024-01-02")


@pytest.mark.parametrize("missing", [None, 2])
def test_a_very_wide_file_is_read_as_its_columns_are_in_a_narrow_one(read, missing):
    grid = np.random.default_rng(0).integers(0, 3, (12, 1600)).astype(object)
    odd = {10: "007", 300: "2.5", 310: "", 600: '"a, b"', 900: "9007199254740993", 1100: "NA"}
    for place, text in odd.items():
        grid[4, place] = text

    def table_of(places):
        rows = [[f"c{place}" for place in places], *grid[:, places]]
        return read("\r\n".join(",".join(map(str, row)) for row in rows), missing=missing)

    compared = [0, *odd, 1599]
    narrow = table_of(compared)
    pd.testing.assert_frame_equal(table_of(range(1600))[narrow.columns], narrow)
