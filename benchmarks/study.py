"""Recursive elimination, and a whole default study, against one call of scikit-learn's RFECV.

All on one thread. The study is the command, in a new process: imports, estimate and report
included. Its first run, which compiles the kernels, is timed too. Where RFECV would take over ten
minutes, its time is estimated from fits at sampled sizes.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV

from benchmarks._tables import DATA, whole  # noqa: F401 - marks the need for tables.
from benchmarks.timing import print_table, seconds
from fewer.learners import ForestClassifier
from fewer.selectors import RFE
from fewer.tables import describe_columns, encode

CASES = (("copd", 1), ("madelon", 0.1), ("breast-cancer", 1), ("icu", 1), ("colon", 1), ("sms", 1))
RFE_TABLES = ("copd", "madelon")
LONGEST = 600

# Peak memory is read by the process itself, where the system has a way.
COMMAND = """
import sys
from fewer.cli import main
assert main(sys.argv[1:]) == 0
if sys.platform == "linux":
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def run_study(table, target, *options, **environment):
    """Seconds for the command, and its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(path := Path(folder, "table.parquet"))
        command = [
            sys.executable,
            "-c",
            COMMAND,
            "study",
            path,
            "--target",
            target,
            "--out",
            folder,
            *options,
        ]
        printed = []
        time = seconds(
            lambda: printed.extend(
                subprocess.run(
                    command, env=os.environ | environment, capture_output=True, check=True
                ).stdout.split()
            )
        )
    return time, f"{int(printed[-1]) / 2**20:.2f} GB" if sys.platform == "linux" else "n/a"


def rfecv_seconds(X, y, step):
    """The time and whether it is an estimate: five folds down to one column, and half a refit."""
    sizes = np.arange(X.shape[1], 0, -(step if step >= 1 else int(step * X.shape[1])))
    sampled, rows = np.linspace(1, X.shape[1], 4).astype(int), np.arange(len(y)) % 5 > 0
    fits = [
        seconds(partial(RandomForestClassifier().fit, X[rows, :size], y[rows])) for size in sampled
    ]
    if (estimate := 5.5 * np.interp(sizes, sampled, fits).sum()) > LONGEST:
        return estimate, " (estimate)"
    return seconds(
        partial(RFECV(RandomForestClassifier(random_state=0), step=step, cv=5).fit, X, y)
    ), ""


def row(name, step):
    table, y = whole(name)
    X, y = encode(table, describe_columns(table)).values.T, np.asarray(y)
    peer, label = rfecv_seconds(X, y, step)
    study, memory = run_study(table.assign(target=y), "target", "--jobs", "1")
    cells = ["", f"{study:.1f} s, {peer / study:.1f}x", memory]
    if name in RFE_TABLES:
        selector = RFE(ForestClassifier(random_state=0), step=step).fit(X[::5, :3], y[::5])
        elimination = seconds(partial(selector.fit, X, y))
        cells[0] = f"{elimination:.1f} s, {peer / elimination:.1f}x"
    return f"{name}, {len(y):,} x {X.shape[1]}", step, f"{peer:.0f} s{label}", *cells


def main():
    table, y = whole("breast-cancer")
    with tempfile.TemporaryDirectory() as cache:
        first, second = (
            run_study(table.assign(y=y), "y", NUMBA_CACHE_DIR=cache)[0] for _ in range(2)
        )
    print(f"\nThe breast-cancer study on all cores: {first:.0f} s at first, then {second:.1f} s.")
    run_study(table.assign(y=y), "y")
    print_table(
        ("table", "step", "RFECV", "our RFE", "whole study", "its memory"),
        (row(*case) for case in CASES),
    )
