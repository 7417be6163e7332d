"""Filters that compare means: Pearson correlation and the inertia ratio."""

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.terms import linear_terms
from fewer.data.training import Subset, TrainingSet
from fewer.measures import weighted
from fewer.selectors.base import Preset, Ranker
from fewer.selectors.path import as_subset, best_first


def _best_term(train: TrainingSet, targets: Floats, weights: Floats | None, summed: bool) -> Floats:
    """Per column, the largest squared cosine between one of its terms and the rows of `targets`."""
    terms = linear_terms(train)
    design = terms.expand(train.values())
    if weights is not None:
        design -= weighted.mean(design, weights)[:, None]
    lengths = np.outer(weighted.squares(design, weights), weighted.squares(targets, weights))
    products = design @ (targets if weights is None else targets * weights).T
    cosines = products**2 / np.maximum(lengths, 1e-200)
    per_term = cosines.sum(axis=1) if summed else cosines.max(axis=1)
    return np.maximum.reduceat(per_term, np.unique(terms.column, return_index=True)[1])


class Correlation(Ranker):
    """The absolute Pearson correlation with the target.

    A category scores as its best level, and a column with empty cells at least as their mark.
    Past two classes, the best class against the rest counts.

    Parameters
    ----------
    size
        How many columns to keep. None leaves it to the selector's own rule or, if it has none, to
        cross-validation.
    outcome
        "classes", "ordered", "number" or "count". With None, `y`'s type, the learner or the metric
        settles it. Otherwise text and a few whole numbers are classes.
    random_state
        The seed of every random draw.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.selectors import Correlation
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> Correlation(size=2).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    takes_weights = True
    presets = (Preset("correlation", "Pearson correlation"),)

    def column_scores(self, train: TrainingSet) -> Floats:
        targets, weights = np.ascontiguousarray(train.outcome.responses().T), train.outcome.weights
        centred = targets - weighted.mean(targets, weights)[:, None]
        return np.sqrt(_best_term(train, centred, weights, False))


class InertiaRatio(Ranker):
    """The share of a column's variance that lies between the classes, or a number's fifths.

    Parameters
    ----------
    size
        How many columns to keep. None leaves it to the selector's own rule or, if it has none, to
        cross-validation.
    outcome
        "classes", "ordered", "number" or "count". With None, `y`'s type, the learner or the metric
        settles it. Otherwise text and a few whole numbers are classes.
    random_state
        The seed of every random draw.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.selectors import InertiaRatio
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> InertiaRatio(size=2).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    takes_weights = True
    presets = (Preset("inertia-ratio", "inertia ratio"),)

    def column_scores(self, train: TrainingSet) -> Floats:
        codes, weights = train.labels
        members = (codes == np.unique(codes)[:, None]).astype(float)
        return _best_term(train, members, weights, True)


def by_association(train: TrainingSet) -> Ints:
    """All columns by their correlation with the target, which needs no cuts and so rarely ties."""
    return train.cached("association", lambda: best_first(Correlation().column_scores(train)))


def screened(train: TrainingSet, most: int) -> Subset:
    """All columns or, if there are more than `most`, the kept and the most correlated ones."""
    if len(train.all_columns) <= most:
        return train.all_columns
    return as_subset({*by_association(train)[:most], *train.data.kept})
