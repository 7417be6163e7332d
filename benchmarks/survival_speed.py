"""Survival fits against R and other libraries: CPU seconds on one thread, and held-out C-index.

Forests and boosting have 100 trees. The other forests have leaves of 15 rows, with which they are
quicker and no less accurate, and are spared their out-of-bag errors and most of their curves. R
needs its packages survival, ranger and randomForestSRC.
"""

import os
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sksurv.ensemble import RandomSurvivalForest
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

from benchmarks.growth import run_study
from benchmarks.timing import print_table
from fewer import learners

SHAPES = ((2_000, 30), (9_000, 40))
HELD_OUT = 4_000
LONG_ENOUGH = 2  # Seconds for which a quick fit is repeated. Its least time counts.

IN_R = {
    "ranger": (
        """ranger::ranger(Surv(time, event) ~ ., known, num.trees = 100, num.threads = 1,
            min.bucket = 15, oob.error = FALSE, time.interest = 150, verbose = FALSE)""",
        "rowSums(predict(model, unseen, num.threads = 1)$chf)",
    ),
    "randomForestSRC": (
        'randomForestSRC::rfsrc(Surv(time, event) ~ ., known, ntree = 100, perf.type = "none")',
        "predict(model, unseen)$predicted",
    ),
    "coxph": ("coxph(Surv(time, event) ~ ., known)", "predict(model, unseen)"),
}
R_SCRIPT = """
library(survival); set.seed(0); options(rf.cores = 1, mc.cores = 1)
known <- read.csv("known.csv"); unseen <- read.csv("unseen.csv"); times <- c()
while (sum(times) < {enough}) times <- c(times, sum(system.time(model <- {fit})[1:2]))
cat(min(times), {predict})
"""


def cohort(n_rows, width):
    """Six columns count, with a bend and an interaction. Times are weeks; 37% are censored."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, width)) + 0.4 * rng.normal(size=(n_rows, 1))
    X[:, 2::3] = X[:, 2::3] > 0.3
    a, b, c, d, e, f = X.T[:6]
    score = 0.6 * a - 0.4 * b + 0.7 * c + 0.5 * np.abs(d) + 0.6 * e * f
    due = 1_500 * (rng.exponential(size=n_rows) / np.exp(score)) ** 0.8
    lost = rng.uniform(0, 2_200, n_rows)
    return X, Surv.from_arrays(due <= lost, np.ceil(np.minimum(due, lost) / 7))


def as_table(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(time=y["time"], event=y["event"].astype(int))


def in_python(model, X, y, unseen):
    times = []
    with threadpool_limits(1):
        while sum(times) < LONG_ENOUGH:
            start = time.process_time()
            model.fit(X, y)
            times.append(time.process_time() - start)
        return min(times), model.predict(unseen)


def ours(model, X, y, unseen):
    model.fit(X[:200], y[:200])  # Loads the kernels.
    return in_python(model, X, y, unseen)


def xgboost_cox(X, y, unseen):
    model = XGBRegressor(objective="survival:cox", max_depth=3, learning_rate=0.1, n_jobs=1)
    return in_python(model, X, np.where(y["event"], y["time"], -y["time"]), unseen)


def in_r(name, X, y, unseen):
    fit, predict = IN_R[name]
    with tempfile.TemporaryDirectory() as folder:
        as_table(X, y).to_csv(Path(folder, "known.csv"), index=False)
        pd.DataFrame(unseen).add_prefix("x").to_csv(Path(folder, "unseen.csv"), index=False)
        Path(folder, "fit.R").write_text(
            R_SCRIPT.format(enough=LONG_ENOUGH, fit=fit, predict=predict)
        )
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.check_output(["Rscript", "fit.R"], cwd=folder, env=one_thread)
    seconds, *risks = map(float, printed.split())
    return seconds, np.array(risks)


def contenders():
    """Each of our learners, and then its peers."""
    r = {name: partial(in_r, name) for name in IN_R if shutil.which("Rscript")}
    forest = RandomSurvivalForest(min_samples_leaf=15, low_memory=True, random_state=0)
    yield {
        "ForestSurvival": partial(ours, learners.ForestSurvival(random_state=0)),
        "scikit-survival": partial(in_python, forest),
        **{name: r[name] for name in r if name != "coxph"},
    }
    yield {
        "BoostingSurvival": partial(ours, learners.BoostingSurvival(random_state=0)),
        "XGBoost": xgboost_cox,
    }
    yield {
        "CoxSurvival": partial(ours, learners.CoxSurvival(alpha=0)),
        "CoxSurvival, choosing its penalty": partial(ours, learners.CoxSurvival()),
        **{name: r[name] for name in r if name == "coxph"},
    }


def fits():
    for n_rows, width in SHAPES:
        X, y = cohort(n_rows + HELD_OUT, width)
        for group in contenders():
            own = None
            for name, run in group.items():
                seconds, risks = run(X[:n_rows], y[:n_rows], X[n_rows:])
                score = concordance_index_censored(y["event"][n_rows:], y["time"][n_rows:], risks)
                own = own or seconds
                cells = f"{seconds:.4f}", f"{seconds / own:.1f}x", f"{score[0]:.4f}"
                yield f"{n_rows:,} x {width}", name, *cells


def whole_study():
    """The command in a new process, on one thread, after a small run that compiles."""
    for shape in (400, SHAPES[-1][1]), SHAPES[-1]:
        table = as_table(*cohort(*shape))
        seconds, memory = run_study(table, "event", "--follow-up", "time", "--jobs", "1")
    print(f"\nThe default study of {len(table):,} rows takes {seconds:.1f} s and {memory}.")


def main():
    print_table(("table", "learner", "CPU s", "over ours", "C-index"), fits())
    whole_study()
