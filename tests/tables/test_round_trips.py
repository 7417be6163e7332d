"""Random tables, written in each form by other libraries, must read back equal."""

import csv
import datetime
import gzip
import io
import zipfile

import arff
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewer.tables import describe_columns, encode, read_table

LABELS = ["north", "Süd-Ost", "None", "a, b", 'the "old" one', "x;y", "@home", "<b>", "l'été"]


@st.composite
def tables(draw, kinds=("whole", "decimal", "label", "date", "truth")):
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    rows = draw(st.integers(3, 40))
    # The first column leaves no doubt about the decimal mark, and no row is empty.
    table = {"weight": random.integers(100, 900_000, rows) / 10 + 0.05}
    table["weight"] = table["weight"].round(2)
    for at, kind in enumerate(draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=5))):
        if kind == "whole":
            column = pd.Series(random.integers(-50_000, 50_000, rows), dtype="Int64")
        elif kind == "decimal":
            column = pd.Series(random.normal(0, 300, rows).round(3))
        elif kind == "label":
            column = pd.Series(random.choice(LABELS, rows)).mask(np.arange(rows) == 0, "north")
        elif kind == "date":
            days = np.r_[20, random.integers(0, 9000, rows - 1)]
            column = pd.Series(pd.Timestamp("1995-01-01") + pd.to_timedelta(days, "D"))
        else:
            column = pd.Series(random.random(rows) < 0.5, dtype="boolean")
        gaps = (random.random(rows) < draw(st.sampled_from([0, 0.2]))) & (np.arange(rows) > 0)
        table[f"{kind}_{at}"] = column.mask(gaps)
    return pd.DataFrame(table)


def assert_reads_back(path, table):
    """Once with nothing known, and once as a model trained on the clean table would."""
    columns = describe_columns(table)
    found = read_table(path)
    assert list(found) == list(table)
    described = describe_columns(found)
    assert [(c.kind, c.levels) for c in described] == [(c.kind, c.levels) for c in columns]
    for frame in (found, read_table(path, like=columns)):
        np.testing.assert_array_equal(encode(frame, columns).values, encode(table, columns).values)


@settings(max_examples=200)
@given(
    table=tables(),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from(
        [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"), (".", "'")]
    ),
    dates=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"]
    ),
    empty=st.sampled_from(["", "NA", "?", "#N/A", "NULL"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    extras=st.sets(st.sampled_from(["title", "gap", "header again", "total", "footnote"])),
    is_packed=st.booleans(),
)
def test_delimited(
    tmp_path_factory,
    table,
    separator,
    marks,
    dates,
    empty,
    quoting,
    line_end,
    encoding,
    extras,
    is_packed,
):
    def written(cell):
        if pd.isna(cell):
            return empty
        if isinstance(cell, datetime.date):
            return cell.strftime(dates)
        if isinstance(cell, bool | str):
            return str(cell)
        return f"{cell:,}".translate({ord("."): marks[0], ord(","): marks[1]})

    rows = [list(table), *([written(cell) for cell in row] for row in table.astype(object).values)]
    if "gap" in extras:
        rows.insert(2, [])
    if "header again" in extras:
        rows.insert(3, list(table))
    if "total" in extras:
        rows.append(["Total"] + [""] * (table.shape[1] - 2) + ["12"])
    if "footnote" in extras:
        rows += [[], ["Source: the registry"]]
    if "title" in extras:
        rows = [["Cohort of 2024"], [], *rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end).writerows(rows)
    content = text.getvalue().encode(encoding)
    path = tmp_path_factory.getbasetemp() / "random.txt"
    path.write_bytes(gzip.compress(content) if is_packed else content)
    assert_reads_back(path, table)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
@settings(max_examples=12)
@given(table=tables(), top=st.integers(0, 3), left=st.integers(0, 2))
def test_workbooks(tmp_path_factory, suffix, table, top, left):
    pytest.importorskip({"xlsx": "openpyxl", "ods": "odf"}[suffix])
    path = tmp_path_factory.getbasetemp() / f"random.{suffix}"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Exported on Monday"]}).to_excel(
            book, sheet_name="About", index=False
        )
        table.to_excel(book, sheet_name="Data", index=False, startrow=top, startcol=left)
    assert_reads_back(path, table)


@pytest.mark.parametrize("suffix", ["parquet", "feather", "zip"])
@settings(max_examples=12)
@given(table=tables())
def test_other_containers(tmp_path_factory, suffix, table):
    path = tmp_path_factory.getbasetemp() / f"random.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("table.csv", table.to_csv(index=False))
    else:
        getattr(table, f"to_{suffix}")(path)
    assert_reads_back(path, table)


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
@settings(max_examples=12)
@given(table=tables(kinds=("whole", "label", "date")))
def test_statistics_packages(tmp_path_factory, suffix, table):
    path = tmp_path_factory.getbasetemp() / f"random.{suffix}"
    floats = table.astype(dict.fromkeys(table.select_dtypes("Int64"), float))
    getattr(pyreadstat, f"write_{'xport' if suffix == 'xpt' else suffix}")(floats, path)
    assert_reads_back(path, table)


@settings(max_examples=12)
@given(table=tables(kinds=("whole", "decimal", "label")))
def test_arff(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "random.arff"
    attributes = [(name, LABELS if "label" in name else "NUMERIC") for name in table]
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    path.write_bytes(arff.dumps({"relation": "r", "attributes": attributes, "data": rows}).encode())
    assert_reads_back(path, table)


@given(table=tables())
def test_frames(table):
    table.index = table.index[::-1] // 2
    before = table.copy()
    found = read_table(table)
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(found, table, check_dtype=False)
    pd.testing.assert_frame_equal(read_table(found), found)
