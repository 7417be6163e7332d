"""Fits of 100 trees on one thread, at each library's settings nearest scikit-learn's defaults.

AUC is the mean over held-out folds. Times are of one fit on the stated shape.
"""

from functools import partial

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from xgboost import XGBClassifier, XGBRFClassifier

from benchmarks.timing import DATA, print_table, seconds
from fewer import read_table
from fewer.learners import BoostingClassifier, ForestClassifier
from fewer.tables import describe_columns, encode


def matrix(file, target, ignore=()):
    """A table as numbers that every library takes: categories as codes, empty cells as medians."""
    table = read_table(DATA / file)
    classes = np.unique(table[target], return_inverse=True)[1]
    table = table.drop(columns=[target, *ignore])
    values = encode(table, describe_columns(table)).values.T
    return np.where(np.isnan(values), np.nanmedian(values, axis=0), values), classes


def cases():
    X, y = matrix("sms-distilbert.parquet", "label")
    yield "sms-distilbert", X[:, :225], y, 204, 10
    X, y = matrix(
        "icu-physionet2012.csv.gz", "In-hospital_death", ["recordid", "Survival", "Length_of_stay"]
    )
    yield "icu-physionet2012", X[:, :40], y, 4_000, 3
    yield (
        "simulated",
        *make_classification(35_800, 40, n_informative=10, flip_y=0.1, random_state=0),
        25_800,
        1,
    )
    adult = read_table(DATA / "adult.csv.gz")
    X, y = matrix("adult.csv.gz", "income")
    levels = [
        adult[name].eq(level).fillna(False)
        for name in ("occupation", "relationship", "marital-status")
        for level in sorted(adult[name].dropna().unique())
    ]
    yield "adult, one-hot", np.column_stack([X, *levels]).astype(float)[:, :40], y, 25_800, 1
    X, y = make_classification(20_000, 40, n_informative=10, flip_y=0.1, random_state=1)
    yield "simulated, 0/1", (X > 0.5).astype(float), y, 10_000, 1
    yield "simulated, five values", np.rint(X / X.std(axis=0)).clip(-2, 2), y, 10_000, 1


def contenders(width):
    share = int(np.sqrt(width)) / width
    quiet = {"n_estimators": 100, "n_jobs": 1, "verbose": -1}
    yield (
        "forest",
        (
            ForestClassifier(random_state=0),
            RandomForestClassifier(random_state=0),
            XGBRFClassifier(
                n_estimators=100,
                max_depth=20,
                colsample_bynode=share,
                subsample=0.632,
                min_child_weight=0,
                n_jobs=1,
            ),
            LGBMClassifier(
                boosting_type="rf",
                num_leaves=4096,
                min_child_samples=1,
                subsample=0.632,
                subsample_freq=1,
                feature_fraction_bynode=share,
                **quiet,
            ),
        ),
    )
    yield (
        "boosting",
        (
            BoostingClassifier(random_state=0),
            GradientBoostingClassifier(random_state=0),
            XGBClassifier(n_estimators=100, max_depth=3, learning_rate=0.1, n_jobs=1),
            LGBMClassifier(max_depth=3, num_leaves=8, min_child_samples=1, **quiet),
        ),
    )


def measure(model, X, y, splits):
    times, scores = [], []
    for train, test in splits:
        times.append(seconds(partial(model.fit, X[train], y[train])))
        scores.append(roc_auc_score(y[test], model.predict_proba(X[test])[:, 1]))
    return np.median(times), np.mean(scores)


def rows():
    for name, X, y, n_rows, repeats in cases():
        splitter = StratifiedShuffleSplit(repeats, train_size=n_rows, random_state=0)
        splits = list(splitter.split(X, y))
        for kind, models in contenders(X.shape[1]):
            models[0].fit(X[:100], y[:100])
            (ours, our_auc), *peers = (measure(model, X, y, splits) for model in models)
            ratios = [f"{time / ours:.1f}x" for time, _ in peers]
            scores = our_auc, peers[0][1], max(auc for _, auc in peers)
            described = name, f"{n_rows:,} x {X.shape[1]}", kind, f"{ours * 1000:.0f} ms"
            yield *described, *ratios, *(f"{score:.3f}" for score in scores)


def main():
    header = "table", "rows x columns", "learner", "fewer", "scikit-learn", "XGBoost", "LightGBM"
    print_table((*header, "our AUC", "scikit-learn's", "the best peer's"), rows())
