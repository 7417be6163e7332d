"""How much each column would add to an additive model, for all columns at once.

Around the fitted model the log-likelihood is taken as quadratic, so that adding a group of terms
is a weighted ridge regression whose Bayes factor needs only small blocks of the Gram matrix.
"""

from collections.abc import Sequence

import numpy as np

from fewer.arrays import Floats
from fewer.data.terms import Terms
from fewer.data.training import Subset, TrainingSet
from fewer.learners import ridge
from fewer.measures import weighted
from fewer.outcomes.losses import Loss, SquaredError
from fewer.selectors.gram import Gram, terms_of

# At first, a prior spread of half a unit of log odds, or of the noise, per standardised term.
_FIRST_PENALTY = 4.0
_LOOSENING, _LOOSEN_UP_TO = 30, 12  # The factor at a time, and the most members.
_WORTH_LOOSENING = 2.0  # As a log Bayes factor.
_COLLINEAR = 0.1  # The members leave less than this share of most other columns.
# Rounding must stay far below the penalty. These are its least shares of the rows' weight.
_LEAST_FOR_32_BITS, _LEAST_FOR_64_BITS = 1e-4, 1e-11
_TRUSTED_SHARE = 0.99


class Evidence:
    """Members and results are numbered by place in `pool`."""

    def __init__(self, train: TrainingSet, terms: Terms, pool: Subset) -> None:
        terms = terms.of(pool)
        self._loss, self._penalty = train.loss.standardised(), _FIRST_PENALTY
        self._design = terms.expand(train.values(pool)).astype(np.float32)
        self._starts = np.searchsorted(terms.column, np.arange(len(pool) + 1))
        self._gram: Gram | None = None

    def refit(self, members: Sequence[int]) -> None:
        """Take the quadratic around the model of these members."""
        loss, own = self._loss, self._design[terms_of(self._starts, members)].astype(float)
        own = own if len(own) else np.zeros((1, own.shape[1]))
        if isinstance(loss, SquaredError):  # The weights are the same around every model.
            row_weights, response = _robust_response(own, loss)
        else:
            row_weights, response = _working_response(own, loss, self._penalty)
            self._gram = None
        self._least = _LEAST_FOR_64_BITS * row_weights.sum()
        self._penalty = max(self._penalty, self._least)
        is_coarse = self._design.dtype == np.float32
        if is_coarse and self._penalty < _LEAST_FOR_32_BITS * row_weights.sum():
            self._design, self._gram = self._design.astype(float), None
        self._gram = self._gram or Gram(self._design, self._starts, row_weights)
        response -= np.outer(row_weights, response.sum(axis=0) / row_weights.sum())
        self._pull = (self._design @ response.astype(self._design.dtype)).astype(float)
        if 0 < len(members) <= _LOOSEN_UP_TO and self._loosen(members):
            self.refit(members)

    def gains(self, members: Sequence[int]) -> Floats:
        """The log Bayes factor of adding each column to `members`.

        A near copy of a member adds nothing and costs nothing, and would beat every small true
        gain. So once the penalty is loosened, each column pays what it would pay alone.
        """
        _, fits, costs = self._weigh(members, self._penalty)
        if self._penalty < _FIRST_PENALTY:
            costs = self._weigh((), _FIRST_PENALTY)[2]
        return fits - costs

    def _loosen(self, members: Sequence[int]) -> bool:
        """Lower the penalty, if the members and the best newcomer then have more evidence.

        Nearly collinear columns tell most by their small differences, which take large weights.
        Other tables keep the first penalty: classes that lie apart would drive it to 0.
        """
        looser = self._penalty / _LOOSENING
        alone = self._weigh((), looser)[2]
        own, fits, costs = self._weigh(members, looser)
        # A term costs half the logarithm of the sum of squares that it has left.
        n_weights = np.diff(self._starts) * self._pull.shape[1]
        shares_left = np.exp(2 * (costs - alone) / n_weights)
        is_collinear = 2 * np.count_nonzero(shares_left[fits > -np.inf] < _COLLINEAR) > len(fits)
        if looser < self._least or not is_collinear:
            return False
        then = own + (fits - costs).max()
        own, fits, costs = self._weigh(members, self._penalty)
        if then <= own + (fits - costs).max() + _WORTH_LOOSENING:
            return False
        self._penalty = looser
        return True

    def _weigh(self, members: Sequence[int], penalty: float) -> tuple[float, Floats, Floats]:
        assert self._gram is not None
        evidence, fits, costs = self._gram.weigh(members, self._pull, penalty)
        fits[list(members)] = -np.inf
        return evidence, fits, costs


def _working_response(terms: Floats, loss: Loss, penalty: float) -> tuple[Floats, Floats]:
    """Row weights and the weighted response, as in iteratively reweighted least squares."""
    weights, intercept = ridge.fit(terms, loss, penalty)
    scores = (weights @ terms).T + intercept
    near = loss.at(scores.T)
    noise = loss.dispersion(near, min(len(terms), loss.total / 2))
    residuals = near.residuals.T / noise
    variances = (near.curvature + loss.weighted(np.full(1, 1e-4))).T / noise
    # The scores share one weight per row, and each has a scale of its own.
    row_weights = variances.mean(axis=1)
    scales = np.sqrt(variances.mean(axis=0) / row_weights.mean())
    return row_weights, scores * scales * row_weights[:, None] + residuals / scales


def _robust_response(terms: Floats, loss: SquaredError) -> tuple[Floats, Floats]:
    """Likewise for a number, clipped so that no column gains by marking one wild row."""
    weights, intercept = ridge.fit(terms, loss, None)
    fitted = weights[0] @ terms
    residuals = loss.observed[0] - intercept - fitted
    reach = weighted.quantile(np.abs(residuals), _TRUSTED_SHARE, loss.weights) or np.inf
    residuals = residuals.clip(-reach, reach)
    noise = max(np.sqrt(loss.mean((residuals - loss.mean(residuals)) ** 2)), 1e-3)
    row_weights = loss.weighted(np.ones(len(fitted)))
    return row_weights, (row_weights * (fitted + residuals) / noise)[:, None]
