"""The default study, as a command on all cores: tall and wide tables, threads, and start-up."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import fewer
from benchmarks.study import run_study
from benchmarks.timing import print_table, seconds

SHAPES = ((10_000, 50), (100_000, 50), (1_000_000, 50), (200, 500), (200, 5_000), (200, 50_000))


def simulated(n_rows, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, width))
    risk = 1.5 * X[:, 0] - X[:, 1] + np.abs(X[:, 2]) + X[:, 3] * X[:, 4] + 0.5 * X[:, 5] - 1.5
    return pd.DataFrame(X).add_prefix("x").assign(y=risk + rng.logistic(size=n_rows) > 0)


def sizes():
    for shape in SHAPES:
        time, memory = run_study(simulated(*shape), "y")
        yield "{:,} x {:,}".format(*shape), f"{time:.0f} s", memory


def python_seconds(*arguments):
    return seconds(
        partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True), 5
    )


def start_up():
    table = simulated(300, 6)
    with tempfile.TemporaryDirectory() as folder:
        fewer.study(table, "y", learners="forest", progress=False).save(folder)
        table[:5].to_csv(rows := Path(folder, "rows.csv"), index=False)
        yield "fewer --help", f"{python_seconds('-m', 'fewer', '--help'):.2f} s"
        yield (
            "fewer predict, 5 rows",
            f"{python_seconds('-m', 'fewer', 'predict', folder, rows):.2f} s",
        )
    yield (
        "import sklearn.ensemble, pandas",
        f"{python_seconds('-c', 'import sklearn.ensemble, pandas'):.2f} s",
    )


def threads():
    for shape in ((500, 30), (5_000, 100)):
        study = partial(fewer.study, simulated(*shape), "y", progress=False)
        study(max_columns=2)
        one, two = (seconds(partial(study, jobs=jobs)) for jobs in (1, 2))
        yield "{:,} x {:,}".format(*shape), f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x"


def main():
    print_table(("start-up", "time"), start_up())
    print_table(("table", "one job", "two jobs", "ratio"), threads())
    print_table(("table", "time", "memory"), sizes())
