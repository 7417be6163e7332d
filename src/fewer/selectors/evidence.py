"""How much each column would add to an additive model, for all columns at once.

Around the fitted model the log-likelihood is taken as quadratic, so that adding a group of terms
is a weighted ridge regression whose Bayes factor needs only small blocks of the Gram matrix.
"""

from collections.abc import Sequence

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.terms import Terms
from fewer.data.training import Subset, TrainingSet
from fewer.jit import summing_kernel
from fewer.learners import ridge
from fewer.measures import weighted
from fewer.outcomes.losses import Loss, SquaredError

# At first, a prior spread of half a unit of log odds, or of the noise, per standardised term.
_FIRST_PENALTY, _LEAST_PENALTY = 4.0, 1e-7
_LOOSENING = 30
_WORTH_LOOSENING = 2.0  # As a log Bayes factor.
_LEAST_FOR_32_BITS = 0.1
_TRUSTED_SHARE = 0.99


class Evidence:
    """Members and results are numbered by place in `pool`."""

    def __init__(self, train: TrainingSet, terms: Terms, pool: Subset) -> None:
        terms = terms.of(pool)
        self._loss, self._penalty = train.loss.standardised(), _FIRST_PENALTY
        self._design = terms.expand(train.values(pool)).astype(np.float32)
        self._starts = np.searchsorted(terms.column, np.arange(len(pool) + 1))
        self._offsets = np.r_[0, np.cumsum(np.diff(self._starts) ** 2)]
        self._rows: dict[int, Floats] = {}

    def refit(self, members: Sequence[int]) -> None:
        """Take the quadratic around the model of these members."""
        loss, own = self._loss, self._design[self._terms_of(members)].astype(float)
        own = own if len(own) else np.zeros((1, own.shape[1]))
        if isinstance(loss, SquaredError):
            row_weights, response = _robust_response(own, loss)
            if not self._rows:  # The weights are the same around every model.
                self._set_weights(row_weights)
        else:
            row_weights, response = _working_response(own, loss, self._penalty)
            self._set_weights(row_weights)
        response -= np.outer(row_weights, response.sum(axis=0) / row_weights.sum())
        self._pull = (self._design @ response.astype(self._design.dtype)).astype(float)
        if members and self._loosen(members):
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
        """

        def best(penalty: float) -> float:
            own, fits, costs = self._weigh(members, penalty)
            return own + (fits - costs).max()

        looser = self._penalty / _LOOSENING
        if looser < _LEAST_PENALTY or best(looser) <= best(self._penalty) + _WORTH_LOOSENING:
            return False
        self._penalty = looser
        if looser < _LEAST_FOR_32_BITS and self._design.dtype == np.float32:
            self._design, self._rows = self._design.astype(float), {}
        return True

    def _weigh(self, members: Sequence[int], penalty: float) -> tuple[float, Floats, Floats]:
        """The members' log Bayes factor, and each newcomer's as a gain in fit less a cost."""
        own, pull = self._terms_of(members), self._pull
        explained, evidence = np.empty((len(pull), 0)), 0.0
        if len(own):
            rows = self._gram_rows(members)
            squares, axes = np.linalg.eigh(rows[:, own])
            squares = np.maximum(squares, 0) + penalty
            whitening = axes / np.sqrt(squares)
            explained, along = rows.T @ whitening, whitening.T @ pull[own]
            evidence = ((along**2).sum() - pull.shape[1] * np.log(squares / penalty).sum()) / 2
            pull = pull - explained @ along
        fits, costs = _group_gains(
            self._blocks, self._offsets, self._starts, explained, pull, penalty
        )
        fits[list(members)] = -np.inf
        return evidence, fits, costs

    def _terms_of(self, members: Sequence[int]) -> Ints:
        spans = [np.arange(self._starts[member], self._starts[member + 1]) for member in members]
        return np.concatenate([np.empty(0, np.intp), *spans])

    def _set_weights(self, row_weights: Floats) -> None:
        """Centre the terms on their weighted means, which frees the intercept."""
        self._weights, self._rows = row_weights.astype(self._design.dtype), {}
        self._blocks = _centre_and_square(self._design, self._weights, self._starts, self._offsets)

    def _gram_rows(self, members: Sequence[int]) -> Floats:
        if new := [member for member in members if member not in self._rows]:
            rows = (self._design[self._terms_of(new)] * self._weights) @ self._design.T
            ends = np.cumsum(np.diff(self._starts)[new])
            self._rows |= dict(zip(new, np.split(rows.astype(float), ends[:-1]), strict=True))
        return np.concatenate([self._rows[member] for member in members])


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


@summing_kernel
def _centre_and_square(design: Floats, weights: Floats, starts: Ints, offsets: Ints) -> Floats:
    """Centre each term in place, and give each group's own block of the weighted Gram matrix."""
    blocks, scaled, whole = np.empty(offsets[-1]), np.empty_like(weights), weights.sum()
    zero = weights.dtype.type(0)
    for group in range(len(starts) - 1):
        first, width = starts[group], starts[group + 1] - starts[group]
        for i in range(width):
            term, mean = design[first + i], zero
            for row in range(len(term)):
                mean += term[row] * weights[row]
            mean /= whole
            for row in range(len(term)):
                term[row] -= mean
                scaled[row] = term[row] * weights[row]
            for j in range(i + 1):
                other, total = design[first + j], zero
                for row in range(len(term)):
                    total += scaled[row] * other[row]
                blocks[offsets[group] + i * width + j] = total
    return blocks


@summing_kernel
def _group_gains(
    blocks: Floats, offsets: Ints, starts: Ints, explained: Floats, pull: Floats, penalty: float
) -> tuple[Floats, Floats]:
    """Per group, by a Cholesky factor of what the members leave of its block."""
    fits, costs = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
    n_outputs, widest = pull.shape[1], 0
    for group in range(len(fits)):
        widest = max(widest, starts[group + 1] - starts[group])
    factor, solved = np.empty((widest, widest)), np.empty((widest, n_outputs))
    for group in range(len(fits)):
        first, width = starts[group], starts[group + 1] - starts[group]
        for i in range(width):
            for j in range(i + 1):
                left = blocks[offsets[group] + i * width + j]
                one, other = explained[first + i], explained[first + j]
                for k in range(len(one)):
                    left -= one[k] * other[k]
                for k in range(j):
                    left -= factor[i, k] * factor[j, k]
                factor[i, j] = left / factor[j, j] if j < i else np.sqrt(max(left, 0) + penalty)
            for output in range(n_outputs):
                left = pull[first + i, output]
                for k in range(i):
                    left -= factor[i, k] * solved[k, output]
                solved[i, output] = left / factor[i, i]
                fits[group] += solved[i, output] ** 2 / 2
            costs[group] += n_outputs * np.log(factor[i, i] ** 2 / penalty) / 2
    return fits, costs
