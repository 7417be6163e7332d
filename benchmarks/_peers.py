"""Other libraries' selectors, each with the better of a forest and a linear model.

They get medians for empty cells and target encoding for categories, so that a column stays one
column. Results are cached in the system's temporary folder: a full run takes over an hour.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from joblib import Memory
from sklearn import feature_selection
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV, lars_path
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from benchmarks._tables import case

SIZES = (5, 10)
INNER_FOLDS = 3
memory = Memory(Path(tempfile.gettempdir()) / "fewer-benchmarks", verbose=0)


def forest(is_number, **settings):
    if is_number:
        return RandomForestRegressor(max_features=1 / 3, random_state=0, **settings)
    return RandomForestClassifier(random_state=0, **settings)


def linear(is_number):
    return RidgeCV(np.geomspace(0.1, 1e4, 11)) if is_number else LogisticRegression(max_iter=300)


def scoring(y, is_number):
    return "r2" if is_number else "roc_auc" if y.max() == 1 else "roc_auc_ovr"


def prefixes(scores):
    ranking = np.argsort(-np.nan_to_num(scores), kind="stable")
    return {size: [ranking[:size]] for size in SIZES}


def select_k_best(X, y, is_number):
    test = feature_selection.f_regression if is_number else feature_selection.f_classif
    return prefixes(feature_selection.SelectKBest(test, k="all").fit(X, y).scores_)


def forest_importance(X, y, is_number):
    return prefixes(forest(is_number).fit(X, y).feature_importances_)


def l1(X, y, is_number):
    """Weights at the strongest penalty that lets enough columns in."""
    if is_number:
        path = np.abs(lars_path(X, y - y.mean(), method="lasso", max_iter=60)[2].T)
    else:
        path, members = [], [y == label for label in np.unique(y)[int(y.max() == 1) :]]
        for strength in np.geomspace(1 / len(y), 10, 60):
            model = LogisticRegression(l1_ratio=1, C=strength, solver="liblinear", random_state=0)
            path.append(sum(np.abs(model.fit(X, member).coef_[0]) for member in members))
            if np.count_nonzero(path[-1]) >= max(SIZES):
                break
    return {
        size: prefixes(next((w for w in path if np.count_nonzero(w) >= size), path[-1]))[size]
        for size in SIZES
    }


def rfe(X, y, is_number):
    """Around both learners: coarse steps down to 100 and 30 columns, then one at a time."""
    found = {size: [] for size in SIZES}
    for learner in (forest(is_number), linear(is_number)):
        columns = np.arange(X.shape[1])
        for size, step in ((100, 0.2), (30, 0.1), (20, 2), (10, 1), (5, 1)):
            if size < len(columns):
                selector = feature_selection.RFE(learner, n_features_to_select=size, step=step)
                columns = columns[selector.fit(X[:, columns], y).support_]
            found.get(size, []).append(columns)
    return found


def rfecv(X, y, is_number):
    """Its own size, around both learners. A twentieth of the columns go at a time."""
    step, metric = max(X.shape[1] // 20, 1), scoring(y, is_number)
    selectors = [
        feature_selection.RFECV(learner, step=step, cv=INNER_FOLDS, scoring=metric).fit(X, y)
        for learner in (forest(is_number), linear(is_number))
    ]
    chosen = max(selectors, key=lambda selector: selector.cv_results_["mean_test_score"].max())
    return {None: [chosen.get_support(indices=True)]}


def mrmr(X, y, is_number):
    import pandas as pd
    from mrmr import mrmr_classif, mrmr_regression

    select = mrmr_regression if is_number else mrmr_classif
    ranking = select(pd.DataFrame(X), pd.Series(y), max(SIZES), n_jobs=1, show_progress=False)
    return {size: [np.array(ranking[:size])] for size in SIZES}


def boruta(X, y, is_number):
    """By Boruta's rank, and by mean importance within a rank. Depth 5 is its authors' advice."""
    from boruta import BorutaPy

    selector = BorutaPy(
        forest(is_number, max_depth=5), n_estimators=100, max_iter=25, random_state=0
    )
    selector.fit(X, y)
    return prefixes(np.nanmean(selector.importance_history_, axis=0) - selector.ranking_)


def abess(X, y, is_number):
    import abess

    kind = abess.LogisticRegression if y.max() == 1 else abess.MultinomialRegression
    varying, found = np.flatnonzero(np.ptp(X, axis=0) > 1e-9), {}  # It refuses constant columns.
    for size in SIZES:
        model = (abess.LinearRegression if is_number else kind)(support_size=[size], thread=1)
        weights = np.abs(model.fit(X[:, varying], y).coef_).reshape(len(varying), -1).sum(axis=1)
        found[size] = [varying[weights > 0]]
    return found


PEERS = {
    "SelectKBest": select_k_best,
    "forest importance": forest_importance,
    "L1": l1,
    "RFE": rfe,
    "mRMR": mrmr,
    "Boruta": boruta,
    "abess": abess,
    "RFECV": rfecv,
}


@memory.cache
def peer_scores(table, fold, peer):
    """By size (None for the peer's own): the score on the fold, and the number of columns."""
    warnings.simplefilter("ignore")
    X, y, is_number, _, folds = case(table)
    train, test = folds[fold]
    y = y.to_numpy(float) if is_number else np.unique(y, return_inverse=True)[1]
    X = X.astype(
        {name: float if dtype.kind in "iufb" else object for name, dtype in X.dtypes.items()}
    )
    encoding = make_column_transformer(
        (TargetEncoder(target_type="continuous"), make_column_selector(dtype_include=object)),
        remainder=SimpleImputer(strategy="median"),
    )
    preparation = make_pipeline(encoding, StandardScaler())
    np.random.seed(0)  # noqa: NPY002 - the target encoder's folds.
    known = preparation.fit_transform(X.iloc[train], y[train])
    unseen, metric, results = preparation.transform(X.iloc[test]), scoring(y, is_number), {}
    for size, subsets in PEERS[peer](known, y[train], is_number).items():
        options = [(columns, make(is_number)) for columns in subsets for make in (forest, linear)]
        inner = [
            cross_val_score(
                model, known[:, columns], y[train], cv=INNER_FOLDS, scoring=metric
            ).mean()
            for columns, model in options
        ]
        columns, model = options[np.argmax(inner)]
        model.fit(known[:, columns], y[train])
        results[size] = get_scorer(metric)(model, unseen[:, columns], y[test]), len(columns)
    return results
