import csv
import io

import pandas as pd

from fewer.tables import write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "@a", "-1+1", " =x", "a\r=b", "-1", "+2.5e3", "-", "é", None]
    frame = pd.DataFrame({"=name": pd.Categorical(texts), "n": -1}, index=[0] * 10)
    write_csv(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert first == (
        "'=name",
        "'=1+1",
        "'@a",
        "'-1+1",
        "' =x",
        "a\n=b",
        "-1",
        "+2.5e3",
        "-",
        "é",
        "",
    )
    assert set(second) == {"n", "-1"}
    assert frame.iloc[0, 0] == "=1+1"
    write_csv(frame, stream := io.StringIO())
    assert stream.getvalue().encode() == (tmp_path / "out.csv").read_bytes()
