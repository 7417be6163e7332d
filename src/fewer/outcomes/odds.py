"""The likelihood of ordered grades under proportional odds (McCullagh 1980).

The chance of at most grade `k` is the logistic function of `cuts[k] - score`. So a grade's chance
is that of being below its upper cut, times that of being above its lower cut, times a factor that
depends only on the gap between the two.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.jit import kernel
from fewer.outcomes.losses import Loss, Quadratic

_WIDEST = 100  # Scores further from their mean are held there.
_MAX_STEPS = 100


@dataclass(frozen=True, eq=False)
class ProportionalOdds(Loss):
    """`observed` holds the grades. The cuts are always those that suit the scores best.

    So a common shift of the scores changes nothing.
    """

    @cached_property
    def _grades(self) -> Ints:
        """Numbered afresh, so that each has rows."""
        return np.unique(self.observed[0], return_inverse=True)[1]

    @cached_property
    def _row_weights(self) -> Floats:
        return self.weighted(np.ones(len(self._grades)))

    def start(self) -> Floats:
        return np.zeros(1)

    def cuts(self, scores: Floats) -> Floats:
        """Between the grades that have rows."""
        return self._fitted(scores)[0] + scores.mean()

    def at(self, scores: Floats) -> Quadratic:
        _, misfit, (residuals, upper, lower), inverse = self._fitted(scores)
        grades, curvature, n_grades = self._grades, upper + lower, len(inverse) + 1

        def hessian(change: Floats) -> Floats:
            """The cuts follow the scores, which undoes part of the change."""
            pulls = np.bincount(grades, upper * change[0], n_grades)[:-1]
            pulls += np.bincount(grades, lower * change[0], n_grades)[1:]
            moves = np.zeros(n_grades + 1)
            moves[1:-1] = inverse @ pulls
            return curvature * change - upper * moves[1:][grades] - lower * moves[grades]

        return Quadratic(misfit, residuals[None], curvature[None], hessian)

    def _fitted(self, scores: Floats) -> tuple[Floats, float, Floats, Floats]:
        """The cuts, the misfit, what `_likeliest_cuts` gives by row, and the cuts' covariance."""
        centred = (scores[0] - scores.mean()).clip(-_WIDEST, _WIDEST)
        totals = np.bincount(self._grades, self._row_weights)
        below = np.cumsum(totals)[:-1]
        # Scores that vary push the cuts apart (Zeger, Liang and Albert 1988).
        stretch = np.sqrt(1 + 0.346 * centred.var())
        cuts = stretch * np.log(below / np.cumsum(totals[::-1])[-2::-1])
        by_row, information = np.empty((4, len(centred))), np.zeros((len(cuts), len(cuts)))
        rows = self._grades, self._row_weights, np.exp(centred)
        _likeliest_cuts(rows, totals, stretch, cuts, by_row, information)
        of_gaps = totals[1:-1] @ np.log(-np.expm1(cuts[:-1] - cuts[1:]))
        misfit = self._row_weights @ np.log(by_row[3]) - of_gaps
        return cuts, misfit, by_row[:3], np.linalg.inv(information)


@kernel
def _likeliest_cuts(
    rows: tuple[Ints, Floats, Floats],
    totals: Floats,
    reach: float,
    cuts: Floats,
    by_row: Floats,
    information: Floats,
) -> None:
    """Newton's method on `cuts`, in steps of at most `reach`. `information` is tridiagonal.

    `by_row` gets each row's residual, its curvatures at its upper and lower cut, and one over the
    product of its two chances.
    """
    grades, weights, odds = rows
    n_cuts = len(cuts)
    limits, slopes, bends = np.zeros(n_cuts + 2), np.zeros(n_cuts + 2), np.zeros(n_cuts + 2)
    couplings, move, last_move = np.zeros(n_cuts + 2), np.zeros(n_cuts + 2), np.zeros(n_cuts + 2)
    for _ in range(_MAX_STEPS):
        # Cut `k` has place `k + 1` in these. The two ends stand for infinite cuts.
        for k in range(n_cuts + 2):
            limits[k] = np.exp(cuts[k - 1]) if 0 < k <= n_cuts else (np.inf if k else 0.0)
            slopes[k], bends[k] = 0.0, 1e-12
        for row in range(len(grades)):
            grade, weight = grades[row], weights[row]
            over_upper, under_lower = odds[row] / limits[grade + 1], limits[grade] / odds[row]
            above, below = over_upper / (1 + over_upper), under_lower / (1 + under_lower)
            by_row[0, row] = weight * (below - above)
            by_row[1, row] = weight * above / (1 + over_upper)
            by_row[2, row] = weight * below / (1 + under_lower)
            by_row[3, row] = (1 + over_upper) * (1 + under_lower)
            slopes[grade + 1] += weight * above
            slopes[grade] -= weight * below
            bends[grade + 1] += by_row[1, row]
            bends[grade] += by_row[2, row]
        for k in range(1, n_cuts):
            push = 1 / np.expm1(cuts[k] - cuts[k - 1])
            couplings[k] = totals[k] * push * (1 + push)
            slopes[k], slopes[k + 1] = (
                slopes[k] - totals[k] * push,
                slopes[k + 1] + totals[k] * push,
            )
            information[k - 1, k] = information[k, k - 1] = -couplings[k]
        for k in range(1, n_cuts + 1):  # Thomas's algorithm.
            information[k - 1, k - 1] = bends[k] = bends[k] + couplings[k - 1] + couplings[k]
            bends[k] -= couplings[k - 1] ** 2 / bends[k - 1]
            slopes[k] += couplings[k - 1] * slopes[k - 1] / bends[k - 1]
        promise = longest = turn = 0.0
        for k in range(n_cuts, 0, -1):
            move[k] = (slopes[k] + couplings[k] * move[k + 1]) / bends[k]
            promise += slopes[k] ** 2 / bends[k]
            longest, turn = max(longest, abs(move[k])), turn + move[k] * last_move[k]
        if promise <= 1e-18 * totals[0]:
            return
        reach = reach / 2 if turn < 0 else reach
        length = min(1.0, reach / longest)
        for k in range(1, n_cuts):  # No gap may close.
            closing = move[k] - move[k + 1]
            if closing > 0:
                length = min(length, 0.8 * (cuts[k] - cuts[k - 1]) / closing)
        for k in range(1, n_cuts + 1):
            cuts[k - 1] += length * move[k]
            last_move[k] = move[k]
