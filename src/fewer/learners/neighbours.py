"""Nearest neighbours."""

import numpy as np
from sklearn.utils import check_scalar

from fewer.data.terms import linear_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners.base import Classifier, Learner, Regressor
from fewer.learners.fitted import StoredRows
from fewer.learners.unknowns import learn_unknowns


class Neighbours(Learner):
    """The mean outcome of the nearest training rows, by distance on standardised columns."""

    complexity = 40

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def learn(self, train: TrainingSet, columns: Subset) -> StoredRows:
        count = int(check_scalar(self.n_neighbors, "n_neighbors", (int, np.integer), min_val=1))
        terms = linear_terms(train).of(columns)
        outcomes = (
            np.eye(train.n_classes)[train.target] if train.n_classes else train.target[:, None]
        )
        rows = terms.expand(train.values(columns))
        unknowns = learn_unknowns(train, columns, stand_ins=True)
        return StoredRows(terms, rows, outcomes, min(count, len(outcomes)), unknowns)


class NeighboursClassifier(Classifier, Neighbours):
    """Nearest neighbours for classes. The fitted model holds the training rows."""


class NeighboursRegressor(Regressor, Neighbours):
    """Nearest neighbours for a number. The fitted model holds the training rows."""
