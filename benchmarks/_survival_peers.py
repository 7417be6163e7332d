"""SurvSet's tables, and other libraries' survival models on them.

A table counts if it has a row per subject, over 10 columns and at least 40 events. In alphabetical
order they go in turn to the reported and the tuning half. Results are cached.
"""

import warnings
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv
from SurvSet.data import SurvLoader

from benchmarks._peers import memory

SIZES = (5, 10)
MAX_ROWS = 2_000
_TABLES = """actg AML_Bull burn chop cost d.oropha.rec dataOvarian1 DBCD DLBCL gse3143
hepatoCellular MCLcleaned nki70 Pbc3 pharmacoSmoking phpl04K8a prostate rhc rott2 smarto support2
vlbw whas500 wpbc zinc""".split()  # noqa: SIM905
REPORTED, TUNING = _TABLES[::2], _TABLES[1::2]
_PENALTIES = np.geomspace(300, 1e-3, 18)
_GRID = 50


class Case(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    folds: list[tuple[np.ndarray, np.ndarray]]


@cache
def case(name):
    """At most `MAX_ROWS` rows in a random order, in five folds that every method shares."""
    table = SurvLoader().load_dataset(ds_name=name)["df"]
    table = table.sample(min(len(table), MAX_ROWS), random_state=0).reset_index(drop=True)
    y = Surv.from_arrays(table["event"] == 1, table["time"])
    # SUPPORT's `sfdm2` says who had died after two months.
    X = table.drop(columns=["pid", "event", "time", "fac_sfdm2"], errors="ignore")
    X = X.astype({name: str for name in X if name.startswith("fac_")})
    return Case(X, y, list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["event"])))


def c_index(y, risks):
    return concordance_index_censored(y["event"], y["time"], risks)[0]


def terms(X, train):
    """Standardised terms, and the column of each: a mark per level, or a median and a mark."""
    levels = [name for name in X if name.startswith("fac_")]
    numbers = [name for name in X if name not in levels]
    encoding = make_column_transformer(
        (OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False), levels),
        (SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True), numbers),
    )
    values = make_pipeline(encoding, StandardScaler()).fit(X.iloc[train]).transform(X)
    counts = [n if (n := X[name].iloc[train].nunique()) > 2 else 1 for name in levels]
    gaps = np.flatnonzero(X[numbers].iloc[train].isna().any())
    column_of = np.repeat(np.arange(X.shape[1]), counts + [1] * len(numbers))
    column_of = np.r_[column_of, len(levels) + gaps]
    kept = [at for at in np.argsort(column_of, kind="stable") if np.ptp(values[train, at]) > 1e-9]
    return values[:, kept], np.unique(column_of[kept], return_inverse=True)[1]


def _risk_set_sums(y, by_row):
    """For each event, the sum over the rows still at risk."""
    order = np.argsort(-y["time"])
    last = np.searchsorted(-y["time"][order], -y["time"][y["event"]], "right") - 1
    return by_row[order].cumsum(axis=0)[last]


def _log_likelihood(y, scores):
    return (scores[y["event"]] - np.log(_risk_set_sums(y, np.exp(scores)))).sum(axis=0)


def _ridge_path(X, y):
    model = CoxnetSurvivalAnalysis(l1_ratio=1e-9, alphas=_PENALTIES, tol=1e-6)
    found = model.fit(X, y).coef_
    return np.pad(found, ((0, 0), (0, len(_PENALTIES) - found.shape[1])), "edge")


def ridge(X, y, unseen):
    """The penalty is chosen by cross-validated partial likelihood, as glmnet's is."""
    if X.shape[1] > len(X):  # A ridge fit lies in the span of the rows.
        basis = np.linalg.svd(X, full_matrices=False)[2][:-1].T
        X, unseen = X @ basis, unseen @ basis
    merits = np.zeros(len(_PENALTIES))
    for train, _ in StratifiedKFold(5).split(X, y["event"]):
        scores = X @ _ridge_path(X[train], y[train])
        merits += _log_likelihood(y, scores) - _log_likelihood(y[train], scores[train])
    return unseen @ _ridge_path(X, y)[:, np.nanargmax(merits)]


def forest(X, y, unseen, leaf):
    """Its cost grows with the distinct times, so they are put on a grid, as R's forests do."""
    grid = np.quantile(y["time"][y["event"]], np.linspace(0, 1, _GRID))
    y = Surv.from_arrays(y["event"], grid.searchsorted(y["time"], "right"))
    model = RandomSurvivalForest(200, min_samples_leaf=leaf, low_memory=True, random_state=0)
    return model.fit(X, y).predict(unseen)


def coxnet(X, y, column_of, size):
    """The lasso at the weakest penalty before it takes too many columns."""
    model = CoxnetSurvivalAnalysis(
        l1_ratio=1, n_alphas=200, alpha_min_ratio=0.2 if X.shape[1] > len(X) else 0.005
    )
    path = model.fit(X, y).coef_.T
    counts = np.array([len(set(column_of[weights != 0])) for weights in path])
    return path[np.flatnonzero(np.maximum.accumulate(counts) <= size)[-1]]


def abess(X, y, column_of, size):
    from abess import CoxPHSurvivalAnalysis

    # On five tables this ridge penalty raised its mean C-index by 0.015 over its default of none.
    model = CoxPHSurvivalAnalysis(support_size=[size], group=column_of, alpha=[10.0], thread=1)
    return model.fit(X, np.column_stack([y["time"], y["event"]])).coef_


def screening(X, y, column_of, size):
    """The columns with the least p in the score test of a Cox model of each alone."""
    at_risk = _risk_set_sums(y, np.ones((len(X), 1)))
    hazards = (y["time"][:, None] >= y["time"][y["event"]]) @ (1 / at_risk[:, 0])
    means, log_p = _risk_set_sums(y, X) / at_risk, []
    for column in range(column_of.max() + 1):
        own, mean = X[:, column_of == column], means[:, column_of == column]
        slope, information = (y["event"] - hazards) @ own, (own.T * hazards) @ own - mean.T @ mean
        inverse, freedom = np.linalg.pinv(information, 1e-9), np.linalg.matrix_rank(own)
        log_p.append(stats.chi2.logsf(slope @ inverse @ slope, freedom))
    return np.isin(column_of, np.argsort(log_p)[:size]).astype(float)


@memory.cache
def peer_scores(table, fold):
    """The C-index on one fold, by peer and number of columns (None for all)."""
    warnings.simplefilter("ignore")
    X, y, folds = case(table)
    train, test = folds[fold]
    values, column_of = terms(X, train)
    known, unseen = values[train], values[test]
    risks = {("ridge Cox", None): ridge(known, y[train], unseen)}
    for leaf in (3, 15):
        risks[f"forest, leaves of {leaf}", None] = forest(known, y[train], unseen, leaf)
    for name, select in (("Coxnet", coxnet), ("abess", abess), ("screening", screening)):
        for size in SIZES:
            weights = select(known, y[train], column_of, size)
            if select is not screening:
                risks[name, size] = unseen @ weights
            chosen = np.isin(column_of, column_of[weights != 0])
            risks[f"{name}, then ridge", size] = ridge(
                known[:, chosen], y[train], unseen[:, chosen]
            )
    return {key: c_index(y[test], own) for key, own in risks.items()}
