import gzip
import zipfile

import openpyxl
import pandas as pd
import pytest

from fewer import InputError
from fewer.tables import limits, read_table


def test_too_many_rows_or_columns(read):
    with pytest.raises(InputError, match="10,000,000 rows"):
        read(gzip.compress(b"1\n" * 10_000_002, 1))
    with pytest.raises(InputError, match="200,000 columns"):
        read("a," * 200_001 + "\n" + "1," * 200_001)
    with pytest.raises(InputError, match="200,000,000 cells"):
        read("a," * 999 + "a\n" + "1," * 999 + "1\n" + "1,2\n" * 200_001)


def test_unpacked_size(read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    content = b"a,b\n" + b"1,2\n" * 30_000
    with zipfile.ZipFile(tmp_path / "table.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", content)
    for packed in (content, gzip.compress(content), (tmp_path / "table.zip").read_bytes()):
        with pytest.raises(InputError, match="GB, unpacked"):
            read(packed)


def test_parquet_is_refused_by_its_metadata(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    pd.DataFrame({"a": range(11)}).to_parquet(tmp_path / "table.parquet")
    with pytest.raises(InputError, match="10 rows"):
        read_table(tmp_path / "table.parquet")


def test_a_far_cell_is_refused_but_far_formatting_is_not(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "far.xlsx")
    assert read_table(tmp_path / "far.xlsx").shape == (1, 2)
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="cells"):
        read_table(tmp_path / "far.xlsx")


def test_repeated_cells_of_opendocument_are_counted(tmp_path):
    cell = '<table:table-cell table:number-columns-repeated="1000" office:value-type="float"/>'
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml", f'<table:table-row table:number-rows-repeated="90000">{cell}'
        )
    with pytest.raises(InputError, match="20,000,000 cells"):
        read_table(tmp_path / "far.ods")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_member_that_would_be_unpacked_whole_is_refused(read, tmp_path, method):
    with zipfile.ZipFile(tmp_path / "table.zip", "w", method) as archive:
        archive.writestr("table.csv", "a,b\n1,2\n")
    packed = (tmp_path / "table.zip").read_bytes()
    for content in (packed, gzip.compress(packed)):
        with pytest.raises(InputError, match="other than deflate"):
            read(content)
