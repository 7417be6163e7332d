"""The default study, as a command: tall and wide tables, threads, and start-up."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import fewer
from benchmarks.timing import print_table, seconds

CASES = [((10_000, 50), "classes")]
CASES += product(((1_000_000, 50), (200, 50_000)), ("classes", "survival", "weights"))

# Time and peak memory are read by the process itself, the latter where the system has a way.
COMMAND = """
import sys, time
from fewer.cli import main
assert main() == 0
status = open("/proc/self/status").read() if sys.platform == "linux" else "VmHWM: nan"
print(time.process_time(), status.split("VmHWM:")[1].split()[0])
"""


def run_study(table, target, *options):
    """The command's CPU seconds, and its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(path := Path(folder, "table.parquet"))
        arguments = "study", path, "--target", target, "--out", folder, *options
        printed = subprocess.check_output([sys.executable, "-c", COMMAND, *arguments])
    time, kilobytes = map(float, printed.split()[-2:])
    return time, f"{kilobytes / 2**20:.2f} GB"


def simulated(n_rows, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, width))
    risk = 1.5 * X[:, 0] - X[:, 1] + np.abs(X[:, 2]) + X[:, 3] * X[:, 4] + 0.5 * X[:, 5] - 1.5
    return pd.DataFrame(X).add_prefix("x").assign(y=risk + rng.logistic(size=n_rows) > 0)


def as_outcome(table, outcome):
    """The table, and its study's options. Rows that had the event get earlier times."""
    rng = np.random.default_rng(1)
    if outcome == "survival":
        days = np.ceil(rng.exponential(np.where(table["y"], 300, 900)))
        return table.assign(days=days), "--follow-up", "days"
    if outcome == "weights":
        return table.assign(weight=rng.lognormal(0, 0.7, len(table))), "--weights", "weight"
    return (table,)


def sizes(cases):
    for shape, outcome in cases:
        table, *options = as_outcome(simulated(*shape), outcome)
        time, memory = run_study(table, "y", *options)
        yield "{:,} x {:,}".format(*shape), outcome, f"{time:.0f} s", memory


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
    print_table(("table", "outcome", "CPU time", "memory"), sizes(CASES))
