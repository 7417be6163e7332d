"""Whatever a header or a cell holds, the reader gives a table or says what is wrong."""

import os
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from fewer import InputError
from fewer.tables import Column, describe_columns, encode, read_table, screen_columns

# Set FUZZ_ROUNDS for a longer run.
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 80))
CELLS = [
    *("", "a", "b", "id", "Total", "yes", "N", "TRUE", "NA", "ND", "[Not Available]", "#x", "# c"),
    *("0", "1", "007", "-2.5", "1,234", "1.234,5", "1e308", "-1e999", "inf", "9" * 20, "<5", "(3)"),
    *("12%", "$4", "5 kg", "2 days", "²", "٣", "½", "1:40", "13:26:24", "999999 days 999999:59"),
    *("1:05 PM", "P1DT2H", "2024-02-13", "31/02/2024", "01/02/03", "0001-01-01", "45120"),
    *("9999-12-31 23:59:59.999999999-23:59", "07JUL2023:13:26:24", "3 Feb 2024 9:00 EDT"),
    *("Response", '{"ImportId":1}', "b'x'", "\ud7ff", "İ"),
]
MARKS = list("\"',;\t|\n\r :-+.eE0912#%{}\\\0\xa0\ufeffT/")
MODELS = [
    Column("a", "number", low=0, high=1, unit="days", extremes=(-1, 2), extreme_names=("ND", "")),
    Column("a", "number", low=0, high=9, decimal=","),
    Column("a", "date"),
    Column("a", "category", ("no", "yes")),
]


def pick(random, options):
    return options[random.integers(len(options))]


def damaged(random, text, rate):
    while random.random() < rate:
        at = random.integers(len(text) + 1)
        text = text[:at] + pick(random, MARKS) + text[at + random.integers(2) :]
    return text


def random_rows(random):
    """Columns of a few kinds of cell each, with other rows strewn in."""
    width = random.integers(1, 5)
    kinds = [[pick(random, CELLS) for _ in range(random.integers(1, 4))] for _ in range(width)]
    rows = [
        [damaged(random, pick(random, cells), 0.1) for cells in kinds]
        for _ in range(random.integers(1, 12))
    ]
    for _ in range(random.integers(3)):
        rows.insert(random.integers(len(rows)), [pick(random, CELLS) for _ in range(width)])
    return rows if random.random() < 0.1 else [["a", "b", "id", "d"][:width], *rows]


def use(source, random, **options):
    for like in ([], [pick(random, MODELS)]):
        try:
            table = read_table(source, like=like, needed=pick(random, [None, "b"]), **options)
            assert encode(table, like or describe_columns(table)).values.shape[1] == len(table)
            screen_columns(table)
        except InputError as error:
            # Faults inside a format's reader are reported as a damaged file.
            cause = error
            while cause := cause.__cause__:
                assert not isinstance(cause, LookupError | TypeError | AttributeError), error


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["csv", "arff", "frame", "join"])
def test_any_cells_give_a_table_or_an_input_error(tmp_path, form):
    for seed in range(ROUNDS):
        random = np.random.default_rng(seed)
        rows, path = random_rows(random), tmp_path / f"{seed % 2}.{form}"
        print(seed, rows)  # pytest shows it on a failure
        if form == "frame":
            frame = pd.DataFrame(rows[1:], columns=rows[0])
            use(frame, random)
            with suppress(InputError):
                encode(frame, [pick(random, MODELS)])
            continue
        text = "\n".join(map(pick(random, ",;\t").join, rows))
        if form == "arff":
            kinds = ["real", "string", "{a,b}", "date", "date yyyy-MM-dd", "date 'dd/MM/yy z'"]
            head = "".join(f"@attribute {name} {pick(random, kinds)}\n" for name in rows[0])
            text = f"@relation r\n{head}@data\n" + "\n".join(map(",".join, rows[1:]))
        path.write_bytes(damaged(random, text, 0.4).encode())
        if form == "join":
            use(path, random, join=pd.DataFrame({"id": [*rows[0], *rows[-1]][:3], "y": 1}))
        else:
            use(path, random)
