"""Cards of five columns against FasterRisk and our best model, on the same five folds.

FasterRisk needs an old NumPy. Install it in an environment of its own, and put that Python's path
in FASTERRISK_PYTHON. It keeps its defaults, and gets a 0/1 column for each of 23 quantiles of a
number, for each level, and for each column's empty cells.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import fewer
from benchmarks._tables import case, memory, whole
from benchmarks.timing import DATA as DATA
from benchmarks.timing import print_table
from fewer.learners import PointsClassifier

# The search's constants were chosen on other tables: copd, colon, support2, breast-cancer,
# hepatocellular, nki70, spectf, wpbc, nsbcd, pancreatitis, australian, bupa, saheart, yeast1,
# vehicle1, kc1, and two classes made from each of ames and doctor-visits.
HELD_OUT = ("adult", "icu", "rhc", "hypothyroid", "mammographic", "pima", "wisconsin", "cm1")
HELD_OUT += ("whas500", "ionosphere", "haberman", "hepatitis", "mcl", "prostate")
TIMED = ("support2", "adult")
SHARES = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]


def table(name, split):
    own = case(name)
    return own.X, pd.factorize(own.y, sort=True)[0], own.folds(split)


def zeros_and_ones(X, train):
    """The 0/1 columns that vary in the training rows."""
    marks = []
    for _, cells in X.items():
        seen, own = cells.iloc[train].dropna(), [cells.isna()]
        if cells.dtype.kind in "iuf":
            limits = np.unique(seen.quantile(SHARES, interpolation="lower"))
            own += [cells > limit for limit in limits]
            if len(seen) < len(train):  # Empty cells may then side with either end.
                own += [cells <= limit for limit in limits]
        else:
            own += [cells == level for level in seen.unique()]
        own = [mark.fillna(False).to_numpy(bool) for mark in own]
        marks += [mark for mark in own if 0 < mark[train].sum() < len(train)]
    return np.column_stack(marks)


def fasterrisk(X, y, train, test):
    """Its totals for the test rows, and the CPU seconds of its fit."""
    marks = zeros_and_ones(X, train)
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(given, train=marks[train], y=y[train], test=marks[test])
        script = Path(__file__).with_name("_fasterrisk.py")
        command = [os.environ["FASTERRISK_PYTHON"], "-I", script, given, found]
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, check=True, env=os.environ | one_thread, stdout=subprocess.DEVNULL)
        with np.load(found) as answer:
            return answer["totals"], float(answer["seconds"])


@memory.cache
def peer_score(name, split):
    X, y, folds = table(name, split)
    return np.mean([roc_auc_score(y[b], fasterrisk(X, y, a, b)[0]) for a, b in folds])


def mean_scores(name):
    """A small table is split three times, unless it is too wide for FasterRisk to repeat."""
    splits = case(name).splits if case(name).X.shape[1] < 1_000 else [0]
    return pd.DataFrame(scores(name, split) for split in splits).mean()


def scores(name, split):
    X, y, folds = table(name, split)
    given = {"folds": folds, "group": "none", "allow": list(X), "progress": False}
    summary = fewer.study(X.assign(y=y), "y", learners="points", max_columns=5, **given).summary
    cards = [(PointsClassifier().fit(X.iloc[a], y[a]), b) for a, b in folds]
    return {
        "rows": len(X),
        "columns": X.shape[1],
        "study's card": summary["estimate"]["value"],
        "PointsClassifier": np.mean(
            [roc_auc_score(y[b], card.predict_points(X.iloc[b])) for card, b in cards]
        ),
        "FasterRisk, 5 terms": peer_score(name, split),
        "our best of 5 columns": summary["card"]["rivals"][0]["estimate"]["value"],
    }


def accuracy(found):
    sizes, found = found.iloc[:, :2].astype(int), found.iloc[:, 2:]
    leads = found.rsub(found.iloc[:, 0], axis=0).iloc[:, 1:]
    lines = [(name, *sizes.loc[name], *map("{:.3f}".format, own)) for name, own in found.iterrows()]
    lines.append(("mean", "", "", *map("{:.4f}".format, found.mean())))
    lines.append(("the study's lead", "", "", "", *map("{:+.4f}".format, leads.mean())))
    lines.append(("its standard error", "", "", "", *map("{:.4f}".format, leads.sem())))
    print_table(("held-out AUC", *sizes, *found), lines)


def timings(name):
    """Ours starts from the raw frame. FasterRisk's 0/1 columns are made before its clock starts."""
    X, labels = whole(name)
    ours, y, rows = [], pd.factorize(labels)[0], np.arange(len(X))
    with threadpool_limits(1):
        for _ in range(3):  # The first loads the kernels.
            start = time.process_time()
            PointsClassifier().fit(X, y)
            ours.append(time.process_time() - start)
    theirs = fasterrisk(X, y, rows, rows)[1]
    return name, f"{min(ours):.2f}", f"{theirs:.1f}", f"{theirs / min(ours):.0f}x"


def main():
    if "FASTERRISK_PYTHON" not in os.environ:
        print("Skipped: it needs FASTERRISK_PYTHON.")
        return
    accuracy(pd.DataFrame({name: mean_scores(name) for name in HELD_OUT}).T)
    print_table(("one fit, CPU seconds", "fewer", "FasterRisk", "ratio"), map(timings, TIMED))
