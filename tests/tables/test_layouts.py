"""Where the table lies in a file, and what separates its cells."""

import openpyxl
import pytest

from fewer import InputError
from fewer.tables import read_table

TABLE = {"name": ["Ann", "Bo", "Cy"], "age": [31, 45, 52], "bmi": [22.5, 30.1, 27.0]}
ROWS = "Ann,31,22.5\nBo,45,30.1\nCy,52,27\n"


@pytest.mark.parametrize(
    "text",
    [
        "Report, second draft\n\nname,age,bmi\n" + ROWS,
        "Exported,2024-01-31\nRows,3\n\nname,age,bmi\n" + ROWS,
        "# made by a, b, c and d\n# name,age,bmi\n" + ROWS,
        "Person,Measures,\nname,age,bmi\n" + ROWS,
        "name,Measures,\n,age,bmi\n" + ROWS,
        "name,age,bmi\n,years,kg/m2\n" + ROWS,
        "name,age,bmi\n" + ROWS + "Mean,42.7,26.5\nSD,10.7,3.8\n",
        "name,age,bmi\n" + ROWS + "Source: the ward's own records\n",
        "name,age,bmi\n" + ROWS + "\nb,break in series,\n",
        "name,age,bmi,,\n" + ROWS.replace("\n", ",,\n") + ",,,,\n",
        "name,age,bmi\n" + ROWS.replace("\n", ",\n"),
        "sep=;\nname;age;bmi\n" + ROWS.replace(",", ";"),
        'name , "age", "bmi"\n"Ann", 31, 22.5\n "Bo", 45, 30.1\nCy, "52" , 27\n',
        "name  age  bmi\nAnn   31   22.5\n Bo   45   30.1\nCy    52   27\n",
        "name,age,bmi\r\r\n" + ROWS.replace("\n", "\r\r\n") + "\x1a",
    ],
)
def test_forms_of_one_table(read, cells, text):
    assert cells(read(text)) == TABLE


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ROWS, ["column_1", "column_2", "column_3"]),
        ("1,2\n3,4\n5,7\n", ["column_1", "column_2"]),
        ("a,x\nb,y\na,y\na,x\nb,x\nb,y\n", ["column_1", "column_2"]),
        ("kind,side\nb,y\na,y\na,x\nb,x\n", ["kind", "side"]),
        ("land,2012,2013\nPeru,71.5,72.1\nChad,51.2,50.3\n", ["land", "2012", "2013"]),
        ("0,1,2\n5.5,3.1,2\n4.1,9.5,1\n", ["0", "1", "2"]),
        ("a,a,,a_2, b \n1,2,3,4,5\n", ["a", "a_3", "column_3", "a_2", "b"]),
        ('"x","y"\n"1",5,6\n"2",7,8\n', ["column_1", "x", "y"]),
        ('"blood\npressure",age\n120,50\n', ["blood pressure", "age"]),
        ("dose\n1,5\n2,25\n", ["dose"]),
        ("comment\nfine\nbad, but better\ngood\nso so\n", ["comment"]),
    ],
)
def test_names(read, text, names):
    assert list(read(text)) == names


def test_a_needed_name_settles_the_header(read):
    text = "spam,words\n" + "spam,buy now\nham,see you\nham,on my way\nspam,win big\n"
    assert list(read(text, needed=["Spam"])) == ["spam", "words"]
    assert read("words\nhi, you\nno, thanks\n", needed="words").shape == (2, 1)


def test_a_model_of_unnamed_columns_expects_no_header(read):
    for text in (
        "ham\tSee you, then\n",
        "column_2\nSee you, then\n",
        "a\tcolumn_2\nb\tSee you, then",
    ):
        assert list(read(text, needed="column_2")["column_2"]) == ["See you, then"]


def test_a_label_given_as_a_needed_name_makes_no_header(read):
    assert len(read("age,died\n50,no\n60,yes\n70,no\n", needed=["yes"])) == 3


@pytest.mark.parametrize(
    "last_rows", ["Di,,\n", "\nDi,40,\n", "Total hip,40,20\n", "Max,40,20\n", ",,19.5\n", "?,?,?\n"]
)
def test_sparse_or_oddly_named_cases_stay(read, last_rows):
    assert len(read("name,age,bmi\n" + ROWS + last_rows)) == 4


def test_total_as_a_level_stays(read):
    assert len(read("sex,n\nMale,1\nTotal,3\nFemale,2\nTotal,4\n")) == 4


def test_skipped_and_padded_rows_are_reported(read):
    (warning,) = read("name,age,bmi\n" + ROWS + "Total,128,79.6\n").attrs["warnings"]
    assert "'Total'" in warning
    (warning,) = read("name,age,bmi\n" + ROWS + "Di,4").attrs["warnings"]
    assert "line 5" in warning


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('n,t\n1,"two\nlines"\n2,"say ""hi"""\n', ["two\nlines", 'say "hi"']),
        ('n,t\n1,"say \\"hi\\" now"\n2,b\n', ['say "hi" now', "b"]),
        ("n,t\n1,5' 11\"\n2,6' 1\"\n", ["5' 11\"", "6' 1\""]),
        ('n\tt\n1\t"open\n2\tmiddle\n3\tshut"\n', ['"open', "middle", 'shut"']),
        ('n\tt\n1\t"two\nlines"\n2\tb\n', ["two\nlines", "b"]),
    ],
)
def test_quotes(read, text, expected):
    assert list(read(text, text="t")["t"]) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "Line 4 has 3 cells"),
        ("a,b\n1,5,2\n2,5,3\n", "Line 2 has 3 cells"),
        ('a,b\n1,"x, y"\n2,"open\n3,z\n', "line 3 is not closed"),
        ('[{"a": 1}]', "JSON"),
        (b"\x1f\x8b\x08\x00 cut short", "archive"),
        (b"PAR1 cut short", "Parquet"),
        (b"\xd0\xcf\x11\xe0 cut short", "workbook"),
        (bytes(range(256)) * 4, "--encoding"),
    ],
)
def test_bad_files_are_named(read, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(content)


def test_absent_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"no file .*nothing\.csv"):
        read_table(tmp_path / "nothing.csv")
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path)


def test_encoding_option(read):
    content = "город,n\nИшим,1\n".encode("cp1251")
    assert list(read(content, encoding="cp1251")["город"]) == ["Ишим"]
    with pytest.raises(InputError, match="--encoding klingon"):
        read(content, encoding="klingon")


@pytest.fixture
def book(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Big"
    for row in [["a", "b", "c"]] + [[1, 2, 3]] * 30:
        book.active.append(row)
    small = book.create_sheet("Small")
    for row in [["ward", "died", "cost"], ["A", 1, 1.125], [None, 0, "1.200,5"], ["B", 1, "2.500"]]:
        small.append(row)
    small.merge_cells("A2:A3")
    book.create_sheet("Blank")
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_choice_of_sheet(book):
    assert list(read_table(book)) == ["a", "b", "c"]
    assert "died" in read_table(book, needed=["Died"])
    assert "died" in read_table(book, sheet=2)
    with pytest.raises(InputError, match="Did you mean 'Small'"):
        read_table(book, sheet="smal")


def test_merged_cells_and_stored_numbers_beside_text(book):
    table = read_table(book, sheet="Small")
    assert list(table["ward"]) == ["A", "A", "B"]
    assert list(table["cost"][:2]) == [1.125, 1200.5]


def test_repeated_names_are_recorded(read):
    table = read("y,a,y,,y_2\n1,2,3,4,5\n")
    assert table.attrs["repeated"] == read_table(table).attrs["repeated"] == {"y_3": "y"}
