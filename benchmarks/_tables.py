"""The tables on which accuracy is compared, in two halves fixed before any measurement."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from benchmarks.timing import DATA
from fewer import read_table

MAX_ROWS = 3_000

_SUPPORT_LATER = "id death d.time slos sfdm2 charges totcst totmcst avtisst dnr dnrday"
_SUPPORT_PROGNOSES = "surv2m surv6m prg2m prg6m sps aps"
# File, target, and the ids and leaks to drop.
_FILES = {
    "copd": ("copd.csv", "Exacer", "CAX_ID"),
    "madelon": ("madelon.csv.gz", "label", ""),
    "colon": ("colon.csv.gz", "label", ""),
    "ames": ("ames.csv", "SalePrice", "Order PID"),
    "oaks": ("oaks.csv.gz", "species", ""),
    "support2": ("icu-support2.csv.gz", "hospdead", f"{_SUPPORT_LATER} {_SUPPORT_PROGNOSES}"),
    "icu": ("icu-physionet2012.csv.gz", "In-hospital_death", "recordid Survival Length_of_stay"),
    "sms": ("sms-distilbert.parquet", "label", ""),
    "prostate": ("prostate.csv.gz", "label", ""),
    "isolet": ("isolet.csv.gz", "label", ""),
    "who-gho": ("who-gho.csv", "life_expectancy", ""),
    "adult": ("adult.csv.gz", "income", ""),
}
TUNING = ("copd", "madelon", "colon", "ames", "oaks", "support2", "breast-cancer")
HELD_OUT = ("icu", "sms", "prostate", "isolet", "who-gho", "adult", "digits")


class Case(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    is_number: bool
    groups: pd.Series | None
    folds: list[tuple[np.ndarray, np.ndarray]]


def whole(name):
    """A table's predictors and target."""
    if name not in _FILES:
        load = getattr(datasets, f"load_{name.replace('-', '_')}")
        return load(as_frame=True, return_X_y=True)
    file, target, dropped = _FILES[name]
    table = read_table(DATA / file).drop(columns=dropped.split()).dropna(subset=target)
    return table.drop(columns=target), table[target]


@cache
def case(name):
    """At most `MAX_ROWS` distinct rows, in five folds that every method shares."""
    X, y = whole(name)
    X = X.drop_duplicates()
    X = X.sample(min(len(X), MAX_ROWS), random_state=0)
    X, y = X.reset_index(drop=True), y[X.index].reset_index(drop=True)
    is_number = name in ("ames", "who-gho")
    groups = X.pop("country") if "country" in X else None
    splitter = GroupKFold if groups is not None else KFold if is_number else StratifiedKFold
    return Case(
        X, y, is_number, groups, list(splitter(5, shuffle=True, random_state=0).split(X, y, groups))
    )
