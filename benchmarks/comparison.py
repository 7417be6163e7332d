"""The rfecv protocol: how often Scott-Knott errs, and its speed at the paper's 366 x 225.

The peer does the same nested steps in plain scikit-learn and XGBoost. That would take hours, so
its total is an estimate from timed fits at sampled sizes. Both sides have one thread.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import fewer
from benchmarks.timing import print_table, seconds
from fewer.measures.metrics import METRICS
from fewer.outcomes.classes import Classes
from fewer.validation import scott_knott

PEERS = {
    "linear": make_pipeline(StandardScaler(), LogisticRegression()),
    "forest": RandomForestClassifier(random_state=0),
    "boosting": GradientBoostingClassifier(random_state=0),
    "xgboost": XGBClassifier(n_jobs=1),
    "gaussian-nb": GaussianNB(),
    "knn": make_pipeline(StandardScaler(), KNeighborsClassifier()),
}
FILTER_SIZES = (8, 23, 45, 90, 113)


def fold_scores(seed, n_models, copies, advantage):
    """MCC in 5 folds of models that each see their own three equally telling columns.

    With `copies`, each model comes so many times, with a little noise on its columns.
    """
    rng, y = np.random.default_rng(seed), np.arange(300) % 2
    shifts = np.r_[0.5 + advantage, np.full(n_models - 1, 0.5)]
    X = rng.normal(size=(n_models, 300, 3)) + shifts[:, None, None] * (y[:, None] - 0.5)
    if copies > 1:
        X = X.repeat(copies, axis=0) + rng.normal(0, 0.05, (n_models * copies, 300, 3))
    scores = np.empty((len(X), 5))
    for fold, (train, test) in enumerate(StratifiedKFold(5).split(y, y)):
        # Nearest neighbours: unstable enough that folds which share training rows err together.
        for model, own in enumerate(X):
            nearest = ((own[test, None] - own[train]) ** 2).sum(axis=2).argpartition(5)[:, :5]
            votes = y[train][nearest].mean(axis=1)
            scores[model, fold] = Classes.of(y[test], (0, 1)).score(
                METRICS["mcc"], np.c_[1 - votes, votes]
            )
    return scores


def error_rates(n_models, copies):
    equal, one_ahead = (
        [fold_scores(seed, n_models, copies, ahead) for seed in range(300)] for ahead in (0, 0.8)
    )
    splits = (
        np.mean([scott_knott(s, independent=classic).max() > 1 for s in equal])
        for classic in (True, False)
    )
    groups = np.array([scott_knott(scores) for scores in one_ahead])
    found = np.mean(groups[:, copies:].min(axis=1) > groups[:, :copies].max(axis=1))
    return n_models, copies, *(f"{share:.0%}" for share in (*splits, found))


def peer_seconds(X, y):
    """31 training sets, each with 4 RFECVs of 5 folds, 6 x 5 fits for M10, and 156 models."""
    total, sampled = 0.0, (8, 60, 140, 225)
    for share, count in ((0.64, 25), (0.8, 5), (1.0, 1)):
        rows = int(share * len(y) * 0.8)
        for name, model in PEERS.items():

            def fit_and_score(size, model=model, rows=rows):
                clone(model).fit(X[:rows, :size], y[:rows]).predict_proba(X[rows:, :size])

            times = [seconds(partial(fit_and_score, size), 2) for size in sampled]
            fits = [*FILTER_SIZES * 4, 10, *[225] * 6]
            if name not in ("gaussian-nb", "knn"):
                fits += [*range(1, 226)] * 5 + [*range(113, 226)]
            total += count * np.interp(fits, sampled, times).sum()
    return total


def peer_auc(model, X, y):
    steps, folds = (
        make_pipeline(SelectKBest(k=23), model),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    return cross_val_score(steps, X, y, cv=folds, scoring="roc_auc").mean()


def main():
    header = (
        "models",
        "copies of each",
        "equal ones split: classic",
        "paired",
        "a better one set apart",
    )
    print_table(header, (error_rates(*design) for design in ((6, 1), (26, 1), (4, 6))))
    X, y = make_classification(
        366, 225, n_informative=8, n_redundant=20, flip_y=0.15, random_state=0
    )
    table, results = pd.DataFrame(X).assign(y=y), []
    fewer.study(table[[0, 1, "y"]], "y", protocol="rfecv", folds=3, progress=False)
    ours = seconds(
        lambda: results.append(fewer.study(table, "y", protocol="rfecv", jobs=1, progress=False))
    )
    peer = peer_seconds(X, y)
    print(f"\nfewer: {ours:.0f} s. Peer: {peer:.0f} s (estimate), {peer / ours:.0f} times as long.")

    own = (
        results[0].candidates.query("selector == 'correlation' and size == 23").set_index("learner")
    )
    print_table(
        ("AUC on the 23 most correlated", "fewer", "its standard error", "peer"),
        (
            (
                name,
                f"{own['score'][name]:.3f}",
                f"{own['standard_error'][name]:.3f}",
                f"{peer_auc(model, X, y):.3f}",
            )
            for name, model in PEERS.items()
        ),
    )
