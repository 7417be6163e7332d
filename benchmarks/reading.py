"""Reading a table with no options, beside `pandas.read_csv` told how the file is written.

Both get one thread.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.timing import print_table, seconds
from fewer.tables import read_table

CASES = (
    (2_000, 50, "mixed"),
    (100_000, 50, "decimals"),
    (100_000, 50, "digits"),
    (100_000, 50, "mixed"),
    (100_000, 50, "mixed, as R writes it"),
    (100_000, 50, "mixed, with decimal commas"),
    (1_000_000, 50, "mixed"),
    (200, 50_000, "decimals"),
    (20, 200_000, "digits"),
)


def _column(kind: str, rows: int, random: np.random.Generator) -> pa.Array:
    if kind == "decimals":
        return pa.array(random.normal(50, 20, rows).round(4))
    if kind == "digits":
        return pa.array(random.integers(0, 10, rows))
    if kind == "counts":
        return pa.array(random.integers(0, 500, rows))
    if kind == "dates":
        return pa.array(np.datetime64("2015-01-01") + random.integers(0, 3_000, rows))
    return pa.array(["north", "south", "east", "west"]).take(random.integers(0, 4, rows))


def _write(path: Path, rows: int, columns: int, form: str) -> dict[str, str]:
    """Gives what pandas must be told. A mixed table has 2% of its cells empty."""
    random, table = np.random.default_rng(0), {}
    is_mixed = form.startswith("mixed")
    kinds = 2 * ["labels", "counts"] + ["dates"] + 5 * ["decimals"] if is_mixed else [form]
    for at in range(columns):
        cells = _column(kinds[at % len(kinds)], rows, random)
        table[f"c{at}"] = pc.if_else(random.random(rows) < 0.02, None, cells) if is_mixed else cells
    is_from_r = form.endswith("R writes it")
    options = csv.WriteOptions(
        quoting_style="needed" if is_from_r else "none",
        quoting_header="needed" if is_from_r else "none",
        null_string="NA" if is_from_r else "",
    )
    csv.write_csv(pa.table(table), path, options)
    if not form.endswith("commas"):
        return {}
    path.write_bytes(path.read_bytes().replace(b",", b";").replace(b".", b","))
    return {"sep": ";", "decimal": ","}


def _row(path: Path, rows: int, columns: int, form: str) -> list[str]:
    dialect = _write(path, rows, columns, form)
    repeats = 5 if rows * columns <= 5_000_000 and columns < 1_000 else 1
    ours = seconds(lambda: read_table(path), repeats)
    theirs = seconds(lambda: pd.read_csv(path, **dialect), repeats)
    return [f"{rows:,} x {columns:,}", form, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.1f}"]


def main() -> None:
    pa.set_cpu_count(1)
    with suppress(pd.errors.OptionError):  # Before 3.1, pandas reads on one thread anyway.
        pd.set_option("mode.max_threads", 1)
    with tempfile.TemporaryDirectory() as folder:
        header = ["table", "form", "fewer, s", "pandas, s", "ours over pandas'"]
        print_table(header, (_row(Path(folder) / "table.csv", *case) for case in CASES))
