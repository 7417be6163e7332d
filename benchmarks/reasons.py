"""The trees' reasons against XGBoost's own contributions, on one thread.

Both learn 100 trees of the same depth from 5,000 rows, and explain 1,000 others. Our time is that
of `Model.explain`, from a frame. XGBoost's leaves out making its matrix.
"""

from functools import partial

import pandas as pd
import xgboost
from sklearn.datasets import make_friedman1

import fewer
from benchmarks.timing import print_table, seconds

TRAINING_ROWS, EXPLAINED = 5_000, 1_000
FOREST = {"max_features": 1 / 3, "min_samples_leaf": 5}
LIKE_FOREST = {"colsample_bynode": 1 / 3, "subsample": 0.632, "min_child_weight": 5}
CASES = {
    "boosting, depth 3": ({"use": "boosting", "max_depth": 3}, xgboost.XGBRegressor, 3),
    "boosting, depth 5": ({"use": "boosting", "max_depth": 5}, xgboost.XGBRegressor, 5),
    "forest": ({"use": "forest", **FOREST}, partial(xgboost.XGBRFRegressor, **LIKE_FOREST), 20),
}


def times(case, width):
    settings, peer, depth = CASES[case]
    X, y = make_friedman1(TRAINING_ROWS + EXPLAINED, width, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x")
    known, new, y = table[:TRAINING_ROWS], table[TRAINING_ROWS:], y[:TRAINING_ROWS]
    protocol = {"learners": {"trees": settings}, "selectors": {}}
    options = {"protocol": protocol, "selectors": "all", "folds": 2, "progress": False, "jobs": 1}
    model = fewer.study(known.assign(y=y), "y", **options).model
    model.explain(new[:1])
    rate = {"learning_rate": 0.1} if peer is xgboost.XGBRegressor else {}
    booster = peer(max_depth=depth, n_jobs=1, **rate).fit(known, y).get_booster()
    contributions = partial(booster.predict, xgboost.DMatrix(new), pred_contribs=True)
    repeats = 1 if case == "forest" else 3
    return seconds(partial(model.explain, new), repeats), seconds(contributions, repeats)


def rows():
    for case in CASES:
        for width in (5, 20):
            ours, peer = times(case, width)
            yield case, width, f"{ours * 1000:,.0f} ms", f"{peer / ours:.1f}x"


def main():
    print_table(("trees", "columns", "fewer", "XGBoost"), rows())
