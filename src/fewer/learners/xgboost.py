"""XGBoost, from the `xgboost` extra, on raw tables."""

from typing import Any

import numpy as np

from fewer.data.terms import linear_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners.base import Classifier, Learner, Regressor
from fewer.learners.fitted import XGBoostTrees, xgboost_module
from fewer.learners.unknowns import learn_unknowns
from fewer.learners.xgboost_limits import check_target, within_range


class XGBoost(Learner):
    """XGBoost at its own defaults. `params` passes any further ones on to it."""

    complexity = 70

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        learning_rate: float = 0.3,
        max_depth: int = 6,
        params: dict[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.params = params
        self.random_state = random_state

    @property
    def ignores_unused_columns(self) -> bool:
        return not self.params

    def check_ready(self) -> None:
        xgboost_module()

    def learn(self, train: TrainingSet, columns: Subset) -> XGBoostTrees:
        xgboost = xgboost_module()
        params = {
            "eta": self.learning_rate,
            "max_depth": self.max_depth,
            "seed": self._seed(train),
            "nthread": 1,
            **_objective(train.n_classes),
            **(self.params or {}),
        }
        terms = linear_terms(train).of(columns).unscaled().unfilled()
        check_target(train.target)
        cells = within_range(terms.expand(train.values(columns)))
        rows = xgboost.DMatrix(cells.T, train.target, nthread=1)
        booster = xgboost.train(params, rows, self.n_estimators)
        gains = np.zeros(len(terms.column))
        for name, gain in booster.get_score(importance_type="gain").items():
            gains[int(name.removeprefix("f"))] = gain
        document = np.frombuffer(booster.save_raw("json"), np.uint8)
        unknowns = learn_unknowns(train, columns, stand_ins=True)
        fitted = XGBoostTrees(terms, document, train.n_classes, terms.by_column(gains), unknowns)
        fitted.__dict__["booster"] = booster
        return fitted


def _objective(n_classes: int) -> dict[str, Any]:
    if not n_classes:
        return {"objective": "reg:squarederror"}
    if n_classes == 2:
        return {"objective": "binary:logistic"}
    return {"objective": "multi:softmax", "num_class": n_classes}


class XGBoostClassifier(Classifier, XGBoost):
    """XGBoost for classes."""


class XGBoostRegressor(Regressor, XGBoost):
    """XGBoost for a number."""
