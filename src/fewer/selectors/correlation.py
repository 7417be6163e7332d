"""Filters that compare means: Pearson correlation and the inertia ratio."""

import numpy as np

from fewer.arrays import Floats
from fewer.data.terms import linear_terms
from fewer.data.training import Subset, TrainingSet
from fewer.selectors.base import Ranker
from fewer.selectors.path import as_subset, best_first


def _best_term(train: TrainingSet, targets: Floats, summed: bool) -> Floats:
    """Per column, the largest squared cosine between one of its terms and the rows of `targets`."""
    terms = linear_terms(train)
    design = terms.expand(train.values())
    lengths = np.outer(np.einsum("ij,ij->i", design, design), (targets**2).sum(axis=1))
    cosines = (design @ targets.T) ** 2 / np.maximum(lengths, 1e-200)
    per_term = cosines.sum(axis=1) if summed else cosines.max(axis=1)
    return np.maximum.reduceat(per_term, np.unique(terms.column, return_index=True)[1])


def _members(train: TrainingSet) -> Floats:
    return (train.classes == np.unique(train.classes)[:, None]).astype(float)


class Correlation(Ranker):
    """The absolute Pearson correlation with the target.

    A category scores as its best level, and a column with empty cells at least as their mark.
    Past two classes, the best class against the rest counts.
    """

    def column_scores(self, train: TrainingSet) -> Floats:
        targets = _members(train) if train.n_classes else train.target[None]
        return np.sqrt(_best_term(train, targets - targets.mean(axis=1, keepdims=True), False))


class InertiaRatio(Ranker):
    """The share of a column's variance that lies between the classes, or a number's fifths."""

    def column_scores(self, train: TrainingSet) -> Floats:
        return _best_term(train, _members(train), True)


def screened(train: TrainingSet, most: int) -> Subset:
    """All columns or, if there are more than `most`, the kept and the most correlated ones."""
    if len(train.all_columns) <= most:
        return train.all_columns
    ranking = train.keep("screening", lambda: best_first(Correlation().column_scores(train)))
    return as_subset({*ranking[:most], *train.data.kept})
