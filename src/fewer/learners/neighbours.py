"""Nearest neighbours."""

import numpy as np
from sklearn.utils import check_scalar

from fewer.data.terms import linear_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners.base import Classifier, Learner, Preset, Regressor
from fewer.learners.fitted import StoredRows
from fewer.learners.unknowns import learn_unknowns


class Neighbours(Learner):
    """The mean outcome of the nearest training rows, by distance on standardised columns."""

    presets = (Preset("knn", "nearest neighbours"),)
    complexity = 40
    takes_weights = _counts_rows = True

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def learn(self, train: TrainingSet, columns: Subset) -> StoredRows:
        count = int(check_scalar(self.n_neighbors, "n_neighbors", (int, np.integer), min_val=1))
        terms = linear_terms(train).of(columns)
        outcomes = train.outcome.responses()
        rows = terms.expand(train.values(columns))
        unknowns = learn_unknowns(train, columns, stand_ins=True)
        weights = train.outcome.weights
        count = min(count, len(outcomes)) if weights is None else count
        return StoredRows(terms, rows, outcomes, count, unknowns, weights=weights)


class NeighboursClassifier(Classifier, Neighbours):
    """Nearest neighbours for classes. The fitted model holds the training rows.

    Parameters
    ----------
    n_neighbors
        How many of the nearest rows count.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.learners import NeighboursClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> NeighboursClassifier().fit(X, y).predict(X.iloc[[0, 60, 120]]).tolist()
    [0, 1, 2]
    """


class NeighboursRegressor(Regressor, Neighbours):
    """Nearest neighbours for a number. The fitted model holds the training rows.

    Parameters
    ----------
    n_neighbors
        How many of the nearest rows count.

    Examples
    --------
    >>> from fewer.learners import NeighboursRegressor
    >>> doses = [[dose] for dose in range(100)]
    >>> model = NeighboursRegressor().fit(doses, [dose / 10 for dose in range(100)])
    >>> model.predict([[20], [70]]).round().tolist()
    [2.0, 7.0]
    """
