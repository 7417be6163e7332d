"""Any scikit-learn estimator as a learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fewer.arrays import Floats
from fewer.learners.base import Learner
from fewer.learners.links import to_probabilities
from fewer.learners.terms import Terms, linear_terms
from fewer.learners.training import Subset, TrainingSet


@dataclass(frozen=True, eq=False)
class FittedOutside:
    terms: Terms
    estimator: Any
    n_classes: int

    @property
    def importance(self) -> Floats | None:
        """What scikit-learn's own recursive elimination would rank by, summed by column."""
        last = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
        if hasattr(last, "coef_"):
            weights = (np.atleast_2d(last.coef_) ** 2).sum(axis=0)
        else:
            weights = getattr(last, "feature_importances_", np.empty(0))
        return self.terms.by_column(weights) if len(weights) == len(self.terms.column) else None

    def predict(self, values: Floats) -> Floats:
        rows, estimator = self.terms.expand(values).T, self.estimator
        if not self.n_classes:
            return np.asarray(estimator.predict(rows), float).reshape(-1, 1)
        if hasattr(estimator, "predict_proba"):
            known = estimator.predict_proba(rows)
        elif hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(rows).reshape(len(rows), -1)
            known = to_probabilities(scores, len(estimator.classes_))
        else:
            known = estimator.predict(rows)[:, None] == estimator.classes_
        probabilities = np.zeros((len(rows), self.n_classes))
        probabilities[:, estimator.classes_] = known
        return probabilities


class Outside(Learner):
    """The estimator gets numbers in their own units, with means and marks for empty cells."""

    complexity = 100

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def learn(self, train: TrainingSet, columns: Subset) -> FittedOutside:
        estimator = clone(self.estimator)
        unseeded = {
            name: train.seed
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        terms = linear_terms(train).of(columns).unscaled()
        estimator.set_params(**unseeded).fit(terms.expand(train.values(columns)).T, train.target)
        return FittedOutside(terms, estimator, train.n_classes)
