"""Other libraries' selectors, each with the better of a forest and a linear model.

They get medians for empty cells and target encoding for categories, so that a column stays one
column. Their forest is ours at scikit-learn's settings, which scores alike in a tenth of the time.
Results are cached in the system's temporary folder.
"""

import warnings
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sklearn import feature_selection
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeCV, lars_path
from sklearn.metrics import get_scorer, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from benchmarks._tables import case, memory
from fewer.learners import ForestClassifier, ForestRegressor

SIZES = (5, 10)
INNER_FOLDS = 3
SHAP = "SHAP elimination"


def forest(is_number, **settings):
    if is_number:
        return ForestRegressor(max_features=1 / 3, random_state=0, **settings)
    return ForestClassifier(random_state=0, **settings)


def linear(is_number):
    return RidgeCV(np.geomspace(1e-6, 1e6, 25)) if is_number else LogisticRegression(max_iter=300)


def catboost(is_number, n_columns):
    """It sets its own rate for these rounds. On a wide table a split tries 150 columns."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    return (CatBoostRegressor if is_number else CatBoostClassifier)(
        iterations=300,
        border_count=64,
        rsm=min(1, 150 / n_columns),
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )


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


def mrmr(X, y, is_number):
    """The package's defaults, an F test and Pearson's correlation, worked out by whole arrays."""
    import pandas as pd
    from mrmr import mrmr_regression

    def relevance(**_):
        test = feature_selection.f_regression if is_number else feature_selection.f_classif
        return pd.Series(np.nan_to_num(test(X, y)[0]))

    def redundancy(target_column, features, **_):  # The columns are standardised.
        return pd.Series(X[:, target_column] @ X[:, features] / len(X), features)

    frame, most = pd.DataFrame(X), max(SIZES)
    ranking = mrmr_regression(frame, pd.Series(y), most, relevance, redundancy, show_progress=False)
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


def shap_elimination(X, y, is_number):
    """By LightGBM's mean absolute SHAP value. Half of the columns go, and under 60 a fifth."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMRegressor if is_number else LGBMClassifier)(
        min_child_samples=min(20, len(y) // 10), max_bin=63, n_jobs=1, verbose=-1
    )
    columns, found = np.arange(X.shape[1]), {}
    for size in sorted(SIZES, reverse=True):
        while (width := len(columns)) > size:
            shares = model.fit(X[:, columns], y).predict(X[:300, columns], pred_contrib=True)
            weights = np.abs(shares).reshape(-1, width + 1).mean(axis=0)[:-1]
            left = max(size, width // 2 if width > 60 else width * 4 // 5)
            # A column that no tree used cannot change the next fit.
            left = max(size, min(left, np.count_nonzero(weights)))
            columns = columns[np.argsort(-weights, kind="stable")[:left]]
        found[size] = [columns]
    return found


PEERS = {
    "SelectKBest": select_k_best,
    "forest importance": forest_importance,
    "L1": l1,
    "RFE": rfe,
    "mRMR": mrmr,
    "Boruta": boruta,
    "abess": abess,
    SHAP: shap_elimination,
}


class Fold(NamedTuple):
    """An outer fold as numbers. `inner` splits its training rows, and keeps groups together."""

    known: np.ndarray
    y: np.ndarray
    unseen: np.ndarray
    truth: np.ndarray
    is_number: bool
    names: list[str]
    inner: list

    def score(self, model, columns):
        scorer = get_scorer(scoring(self.y, self.is_number))
        model.fit(self.known[:, columns], self.y)
        return scorer(model, self.unseen[:, columns], self.truth)

    def best_score(self, subsets):
        """Of the subset and learner that do best in the inner folds."""
        options = [(own, make(self.is_number)) for own in subsets for make in (forest, linear)]
        metric = scoring(self.y, self.is_number)
        inner = [
            cross_val_score(model, self.known[:, own], self.y, cv=self.inner, scoring=metric).mean()
            for own, model in options
        ]
        columns, model = options[np.argmax(inner)]
        return self.score(model, columns)


@lru_cache(1)
def prepared(table, split, fold):
    warnings.simplefilter("ignore")
    X, y, is_number, _ = whole = case(table)
    train, test = whole.folds(split)[fold]
    y = y.to_numpy(float) if is_number else np.unique(y, return_inverse=True)[1]
    if others := {name: object for name, dtype in X.dtypes.items() if dtype.kind not in "iufb"}:
        X = X.astype(others)
    encoding = make_column_transformer(
        (TargetEncoder(target_type="continuous"), make_column_selector(dtype_include=object)),
        remainder=SimpleImputer(strategy="median"),
        verbose_feature_names_out=False,
    )
    preparation = make_pipeline(encoding, StandardScaler())
    np.random.seed(0)  # noqa: NPY002 - the target encoder's folds.
    known = preparation.fit_transform(X.iloc[train], y[train])
    unseen, names = preparation.transform(X.iloc[test]), list(encoding.get_feature_names_out())
    inner = whole.folds(split, INNER_FOLDS, train)
    return Fold(known, y[train], unseen, y[test], is_number, names, inner)


@memory.cache
def peer_scores(table, split, fold, peer):
    """By size: the score with the peer's own learner, and with the learners that all share."""
    own, results = prepared(table, split, fold), {}
    for size, subsets in PEERS[peer](own.known, own.y, own.is_number).items():
        shared = own.best_score(subsets)
        is_boosted = peer == SHAP
        first = own.score(catboost(own.is_number, size), subsets[0]) if is_boosted else shared
        results[size] = first, shared
    return results


@memory.cache
def shared_learner_score(table, split, fold, names):
    """The score of columns that were chosen by other means."""
    own = prepared(table, split, fold)
    return own.best_score([[own.names.index(name) for name in names]])


@memory.cache
def four_models(table, split, fold):
    """The score of the mean of CatBoost, extra trees, ridge and kernel ridge on all columns."""
    X, y, unseen, truth, is_number, _, inner = prepared(table, split, fold)
    targets = y[:, None] if is_number else np.eye(y.max() + 1)[y]
    centre = targets.mean(axis=0)
    trees = ExtraTreesRegressor(max_features=1 / 3) if is_number else ExtraTreesClassifier()
    trees.set_params(n_estimators=200, random_state=0)
    predictions = [
        model.fit(X, y).predict(unseen)[:, None]
        if is_number
        else model.fit(X, y).predict_proba(unseen)
        for model in (catboost(is_number, X.shape[1]), trees)
    ]
    kernel = KernelRidge(kernel="rbf", gamma=0.5 / X.shape[1])
    penalties = {"alpha": [0.001, 0.03, 0.3, 3]}
    tuned = GridSearchCV(kernel, penalties, cv=inner, scoring="neg_mean_squared_error")
    for model in (linear(is_number=True), tuned):
        fitted = model.fit(X, targets - centre)
        predictions.append(centre + fitted.predict(unseen).reshape(len(unseen), -1))
    mean = np.mean(predictions, axis=0)
    if is_number:
        return r2_score(truth, mean[:, 0])
    return roc_auc_score(np.eye(y.max() + 1)[truth], mean)
