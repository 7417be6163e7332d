"""MDL cuts as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from fewer.arrays import Floats
from fewer.binning.mdl import UNKNOWN, mdl_cuts, to_levels
from fewer.estimator import TableEstimator, class_codes


class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Replace each number by its interval's index, and each category by its level's.

    A value equal to a cut is in the lower interval. Empty cells stay empty.

    Attributes
    ----------
    cuts_ : list
        The ascending cuts of each column, or None for a category.

    Examples
    --------
    >>> from fewer.binning import MDLDiscretizer
    >>> X, y = [[age] for age in range(40, 80)], ["well"] * 20 + ["ill"] * 20
    >>> MDLDiscretizer().fit(X, y).cuts_
    [[59.5]]
    """

    takes_weights = _counts_rows = True

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        values, target, weights, _ = self._learn_rows(X, y, sample_weight)
        found = mdl_cuts(values, class_codes(target)[1], weights)
        self.cuts_ = [
            None if column.kind == "category" else cuts.tolist()
            for column, cuts in zip(self.columns_, found, strict=True)
        ]
        return self

    def transform(self, X: Any) -> Floats:
        levels = to_levels(self._read_table(X), self.cuts_).T
        return np.where(levels == UNKNOWN, np.nan, levels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
