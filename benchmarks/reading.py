"""Reading a table with no options, beside `pandas.read_csv` told how the file is written."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.timing import print_table, seconds
from fewer.tables import read_table

SHAPES = ((2_000, 50), (100_000, 50), (1_000_000, 50), (200, 5_000), (200, 50_000))


def _write(path: Path, rows: int, columns: int) -> None:
    """Of every ten columns, seven are decimals, two whole numbers and one labels."""
    random = np.random.default_rng(0)
    labels = pa.array(["north", "south", "east", "west"])
    table = {}
    for at in range(columns):
        if at % 10 == 0:
            table[f"c{at}"] = labels.take(random.integers(0, 4, rows))
        elif at % 10 < 3:
            table[f"c{at}"] = pa.array(random.integers(0, 500, rows))
        else:
            values = random.normal(50, 20, rows).round(4)
            table[f"c{at}"] = pa.array(values, mask=random.random(rows) < 0.02)
    csv.write_csv(pa.table(table), path, csv.WriteOptions(quoting_style="none"))


def _compare(path: Path, **dialect: str) -> list[str]:
    repeats = 3 if path.stat().st_size < 10_000_000 else 1
    ours = seconds(lambda: read_table(path), repeats)
    theirs = seconds(lambda: pd.read_csv(path, **dialect), repeats)
    return [f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x"]


def _rows(path: Path) -> Iterator[list[str]]:
    for rows, columns in SHAPES:
        _write(path, rows, columns)
        yield [f"{rows:,} x {columns:,}", "plain", *_compare(path)]
        if rows == 100_000:
            path.write_bytes(path.read_bytes().replace(b",", b";").replace(b".", b","))
            yield [
                f"{rows:,} x {columns:,}",
                "decimal commas",
                *_compare(path, sep=";", decimal=","),
            ]


def main() -> None:
    pa.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as folder:
        header = ["table", "form", "fewer, s", "pandas, s", "speed ratio"]
        print_table(header, _rows(Path(folder) / "table.csv"))
