"""Whether a few columns hold all the signal, or many hold a little each."""

import numpy as np
from scipy.special import expit, gammaln

from fewer.data.terms import linear_terms, spline_terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners.kernel import can_bend, surprise
from fewer.selectors.forward import Forward
from fewer.selectors.path import OWN

_MAX_ROWS = 700  # With more, useless columns do little harm.
_TEMPERING = 2.0  # Both models are wrong, so their Bayes factor overstates.
_NEGLIGIBLE = 0.05


def sparse_alternative(train: TrainingSet, columns: Subset) -> tuple[Subset, float]:
    """Those of the columns that forward selection keeps, and the chance that no others matter.

    The chance compares the evidence of two additive models. The smaller one pays for having been
    picked from all sets of its size.
    """
    if len(train.rows) > _MAX_ROWS:
        return (), 0.0
    narrowed = TrainingSet(train.data.of(columns), train.rows, train.seed)
    if len(columns) == len(train.all_columns):
        narrowed = train
    few = tuple(columns[place] for place in Forward().path(narrowed, [OWN]).at(OWN))
    if len(few) == len(columns):
        return (), 0.0
    terms = (spline_terms if can_bend(train, columns) else linear_terms)(train)
    dense, sparse = (
        surprise(terms.of(own).expand(train.values(own)), train) for own in (columns, few)
    )
    width, count = len(train.all_columns), len(few)
    picking = gammaln(width + 1) - gammaln(count + 1) - gammaln(width - count + 1)
    log_odds = max(train.outcome.n_outputs - 1, 1) * (dense - sparse) / 2 - picking
    chance = expit(log_odds / _TEMPERING)
    return few, float(np.clip((chance - _NEGLIGIBLE) / (1 - 2 * _NEGLIGIBLE), 0, 1))
