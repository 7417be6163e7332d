"""Fits for a number, and predictions for one row and for 100,000, on one thread.

A simulated table of 10,000 x 40. Each peer's time is given as a multiple of ours.
"""

from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from xgboost import XGBRegressor, XGBRFRegressor

from benchmarks.timing import print_table, seconds
from fewer.learners import BoostingRegressor, ForestRegressor

TRAINING_ROWS = 10_000
FOREST = {"max_features": 1 / 3, "min_samples_leaf": 5, "random_state": 0}
LIGHTGBM = {"n_jobs": 1, "verbose": -1}
CONTENDERS = {
    "forest": (
        ForestRegressor(**FOREST),
        RandomForestRegressor(**FOREST),
        XGBRFRegressor(
            max_depth=20, colsample_bynode=1 / 3, subsample=0.632, min_child_weight=5, n_jobs=1
        ),
        LGBMRegressor(
            boosting_type="rf",
            num_leaves=4096,
            min_child_samples=5,
            subsample=0.632,
            subsample_freq=1,
            feature_fraction_bynode=1 / 3,
            **LIGHTGBM,
        ),
    ),
    "boosting": (
        BoostingRegressor(random_state=0),
        GradientBoostingRegressor(random_state=0),
        XGBRegressor(max_depth=3, learning_rate=0.1, n_jobs=1),
        LGBMRegressor(max_depth=3, num_leaves=8, min_child_samples=1, **LIGHTGBM),
    ),
}


def measure(model, X, y):
    new, new_y = X[TRAINING_ROWS:], y[TRAINING_ROWS:]
    fit = seconds(partial(model.fit, X[:TRAINING_ROWS], y[:TRAINING_ROWS]))
    r2 = model.score(new, new_y)
    return (
        fit,
        seconds(partial(model.predict, new[:1]), 50),
        seconds(partial(model.predict, new)),
        r2,
    )


def rows():
    X, y = make_friedman1(TRAINING_ROWS + 100_000, 40, noise=1, random_state=0)
    for kind, models in CONTENDERS.items():
        models[0].fit(X[:200], y[:200]).predict(X[:1])
        *times, r2 = np.array([measure(model, X, y) for model in models]).T
        for job, (ours, *peers) in zip(("fit", "one row", "100,000 rows"), times, strict=True):
            yield (
                f"{kind}, {job}",
                f"{ours * 1000:.3g} ms",
                *(f"{peer / ours:.1f}x" for peer in peers),
            )
        yield f"{kind}, held-out R2", *(f"{value:.3f}" for value in r2)


def main():
    print_table(("job", "fewer", "scikit-learn", "XGBoost", "LightGBM"), rows())
