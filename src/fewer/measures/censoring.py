"""Weights by which the rows whose outcome is known at a horizon stand for those that were lost.

A row that is lost hands its weight to the rows that are still observed (Efron 1967). If all get
equal parts, a weight ends as one over Kaplan and Meier's chance of still being observed. Rows that
are lost at a higher rate get larger parts, as under a Cox model of censoring.

One over that model's own chances would lose weight for good where late entrants cannot reach the
horizon. Their early events would count, and none of their survivors.
"""

import numpy as np

from fewer.arrays import Bools, Floats, Ints
from fewer.jit import kernel
from fewer.measures.survival import sum_after

_STEP, _WIDEST = 0.1, 3  # Of the levels that log rates are rounded to.
_MOST_UNEVEN = 5.0  # A row that has gained so many times the mean gets no more.


def censoring_weights(
    times: Floats, is_lost: Bools, weights: Floats, log_rates: Floats | None
) -> Floats:
    """`times` end at the horizon, and some row must stay that long. Lost rows get 0."""
    log_rates = np.zeros(len(times)) if log_rates is None else log_rates.clip(-_WIDEST, _WIDEST)
    steps, level_of = np.unique(np.rint(log_rates / _STEP), return_inverse=True)
    order = np.lexsort((is_lost, times))  # An event comes before a loss at the same time.
    rows = times, is_lost, weights, level_of
    return _hand_on(rows, order, np.exp(_STEP * steps), np.bincount(level_of, weights))


@kernel
def _hand_on(
    rows: tuple[Floats, Bools, Floats, Ints], order: Ints, rates: Floats, staying: Floats
) -> Floats:
    times, is_lost, weights, level_of = rows
    found, gains, loose = np.zeros(len(order)), np.zeros(len(rates)), 0.0
    gains += 1
    for at, row in enumerate(order):
        staying[level_of[row]] -= weights[row]
        if not is_lost[row]:
            found[row] = weights[row] * gains[level_of[row]]
            continue
        loose += weights[row] * gains[level_of[row]]
        if at + 1 == len(order) or times[order[at + 1]] == times[row]:
            continue
        plain = gained = claims = 0.0
        for level in range(len(rates)):
            plain, gained = plain + staying[level], gained + staying[level] * gains[level]
        most = _MOST_UNEVEN * gained / plain
        for level in range(len(rates)):
            claims += staying[level] * gains[level] * rates[level] * (gains[level] < most)
        for level in range(len(rates)):
            gains[level] *= 1 + rates[level] * loose / claims * (gains[level] < most)
        loose = 0.0
    return found


def through_censoring(influence: Floats, times: Floats, is_lost: Bools, weights: Floats) -> Floats:
    """What each row adds to a score's influence by moving the others' weights.

    A lost row shares in the mean influence of those that stay. That is exact for equal parts.
    """
    place = np.unique(times, return_inverse=True)[1]
    lost = np.bincount(place, weights * is_lost)
    staying, pull = (sum_after(np.bincount(place, own)) for own in (weights, influence))
    means = np.divide(pull, staying, out=np.zeros(len(pull)), where=staying > 0)
    steps = np.divide(means * lost, staying + lost, out=np.zeros(len(pull)), where=staying > 0)
    expected = np.cumsum(steps)[place] - steps[place] * ~is_lost
    return weights * (means[place] * is_lost - expected)
