"""Ridge and logistic regression, on straight lines or on splines."""

import numpy as np
from sklearn.utils import check_scalar

from fewer.data.terms import Terms, linear_terms, spline_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners import ridge
from fewer.learners.base import Classifier, Learner, Preset, Regressor
from fewer.learners.fitted import Additive
from fewer.learners.unknowns import learn_unknowns
from fewer.measures import weighted


class Linear(Learner):
    """A weighted sum of terms, with a ridge penalty."""

    presets = (Preset("linear", "linear model"),)
    complexity = 10

    def __init__(self, alpha: float | None = None) -> None:
        self.alpha = alpha

    @property
    def _counts_rows(self) -> bool:  # type: ignore[override]
        return self.alpha is None

    def _terms(self, train: TrainingSet) -> Terms:
        return linear_terms(train)

    def learn(self, train: TrainingSet, columns: Subset) -> Additive:
        if self.alpha is not None:
            check_scalar(float(self.alpha), "alpha", float, min_val=0)
        terms = self._terms(train).of(columns)
        design = terms.expand(train.values(columns))
        weights, intercept = ridge.fit(design, train.loss, self.alpha)
        variances = (
            weighted.squares(design, train.outcome.weights) / train.outcome.row_weights.sum()
        )
        importance = np.sqrt(terms.by_column((weights**2).sum(axis=0) * variances))
        unknowns = learn_unknowns(train, columns)
        return Additive(terms, weights, intercept, train.outcome.link, importance, unknowns)


class Spline(Linear):
    """A sum of one bent line per column. Bends cost more penalty than a steady rise does."""

    presets = (Preset("spline", "spline model"),)
    complexity = 30

    def _terms(self, train: TrainingSet) -> Terms:
        return spline_terms(train)


def is_straight(learner: Learner) -> bool:
    return isinstance(learner, Linear) and not isinstance(learner, Spline)


class LinearClassifier(Classifier, Linear):
    """Logistic regression with a ridge penalty; multinomial past two classes.

    Parameters
    ----------
    alpha
        The ridge penalty on standardised terms. None takes the one with the most evidence.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.learners import LinearClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> LinearClassifier().fit(X, y).predict(X.iloc[[0, 60, 120]]).tolist()
    [0, 1, 2]
    """


class LinearRegressor(Regressor, Linear):
    """Linear regression with a ridge penalty.

    Parameters
    ----------
    alpha
        The ridge penalty on standardised terms. None takes the one with the most evidence.

    Examples
    --------
    >>> from fewer.learners import LinearRegressor
    >>> doses = [[dose] for dose in range(100)]
    >>> model = LinearRegressor().fit(doses, [dose / 10 for dose in range(100)])
    >>> model.predict([[20], [70]]).round().tolist()
    [2.0, 7.0]
    """


class SplineClassifier(Classifier, Spline):
    """Logistic regression on a spline of each column.

    Parameters
    ----------
    alpha
        The ridge penalty on standardised terms. None takes the one with the most evidence.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.learners import SplineClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> SplineClassifier().fit(X, y).predict(X.iloc[[0, 60, 120]]).tolist()
    [0, 1, 2]
    """


class SplineRegressor(Regressor, Spline):
    """Linear regression on a spline of each column.

    Parameters
    ----------
    alpha
        The ridge penalty on standardised terms. None takes the one with the most evidence.

    Examples
    --------
    >>> from fewer.learners import SplineRegressor
    >>> doses = [[dose] for dose in range(100)]
    >>> model = SplineRegressor().fit(doses, [dose / 10 for dose in range(100)])
    >>> model.predict([[20], [70]]).round().tolist()
    [2.0, 7.0]
    """
