"""Ridge and logistic regression, on straight lines or on splines."""

import numpy as np
from sklearn.utils import check_scalar

from fewer.data.terms import Terms, linear_terms, spline_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners import ridge
from fewer.learners.base import Classifier, Learner, Regressor
from fewer.learners.fitted import Additive
from fewer.learners.unknowns import learn_unknowns


class Linear(Learner):
    """`alpha` is the ridge penalty on standardised columns; None takes the likeliest one."""

    complexity = 10

    def __init__(self, alpha: float | None = None) -> None:
        self.alpha = alpha

    def _terms(self, train: TrainingSet) -> Terms:
        return linear_terms(train)

    def learn(self, train: TrainingSet, columns: Subset) -> Additive:
        if self.alpha is not None:
            check_scalar(float(self.alpha), "alpha", float, min_val=0)
        terms = self._terms(train).of(columns)
        design = terms.expand(train.values(columns))
        if train.n_classes:
            weights, intercept = ridge.logistic(design, train.target, train.n_classes, self.alpha)
        else:
            weights, intercept = ridge.least_squares(design, train.target, self.alpha)
        variances = np.einsum("ij,ij->i", design, design) / design.shape[1]
        importance = np.sqrt(terms.by_column((weights**2).sum(axis=0) * variances))
        unknowns = learn_unknowns(train, columns)
        return Additive(terms, weights, intercept, train.n_classes, importance, unknowns)


class Spline(Linear):
    """A sum of one bent line per column. Bends cost more penalty than a steady rise does."""

    complexity = 30

    def _terms(self, train: TrainingSet) -> Terms:
        return spline_terms(train)


def is_straight(learner: Learner) -> bool:
    return isinstance(learner, Linear) and not isinstance(learner, Spline)


class LinearClassifier(Classifier, Linear):
    """Logistic regression with a ridge penalty; multinomial past two classes."""


class LinearRegressor(Regressor, Linear):
    """Linear regression with a ridge penalty."""


class SplineClassifier(Classifier, Spline):
    """Logistic regression on a spline of each column."""


class SplineRegressor(Regressor, Spline):
    """Linear regression on a spline of each column."""
