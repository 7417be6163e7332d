"""Harrell's C: of the pairs whose order is known, the share that the scores put in that order."""

from typing import NamedTuple

import numpy as np

from fewer.arrays import Array, Bools, Floats, Ints
from fewer.jit import inline, kernel
from fewer.measures.survival import COMPETING, EVENT


class Ranking(NamedTuple):
    """A row that `leads` should score above every row in a later place. Places count from 0."""

    places: Ints
    leads: Bools


def ranking_of_times(times: Floats, status: Array) -> Ranking:
    """An event leads the rows that outlast it, and those whose competing event rules theirs out.

    The second part is from Wolbers and others (2009).
    """
    is_event = status == EVENT
    event_times = np.unique(times[is_event])
    passed = event_times.searchsorted(np.where(status == COMPETING, np.inf, times), "right")
    return Ranking(2 * passed - is_event, is_event)


def concordance(ranking: Ranking, scores: Floats, sample_weight: Floats | None = None) -> float:
    agreeing, known = _pairs(ranking, scores, sample_weight)
    return float(agreeing.sum() / known.sum()) if known.any() else np.nan


def of_concordance(ranking: Ranking, scores: Floats, sample_weight: Floats | None = None) -> Floats:
    """Each row's influence. A pair is counted once for each of its rows."""
    agreeing, known = _pairs(ranking, scores, sample_weight)
    if not known.any():
        return np.zeros(len(scores))
    return 2 * (agreeing - known * agreeing.sum() / known.sum()) / known.sum()


def _pairs(ranking: Ranking, scores: Floats, weights: Floats | None) -> Floats:
    weights = np.ones(len(scores)) if weights is None else weights
    scores = np.ascontiguousarray(scores, float)
    return _count_pairs(*ranking, scores, np.argsort(scores), weights)


@kernel
def _count_pairs(
    places: Ints, leads: Bools, scores: Floats, rising: Ints, weights: Floats
) -> Floats:
    """By row, the weight of its pairs that agree, and of all its pairs. Ties count half."""
    last = 0
    for place in places:
        last = max(last, place)
    # Fenwick trees of the rows so far: all of them from the last place, and leaders from the first.
    behind, ahead = np.zeros(last + 2), np.zeros(last + 2)
    pairs, start = np.zeros((2, len(places))), 0
    while start < len(rising):
        end = start + 1
        while end < len(rising) and scores[rising[end]] == scores[rising[start]]:
            end += 1
        for is_added in range(2):  # Before and after the rows of this score join the trees.
            for at in range(start, end * is_added):
                row = rising[at]
                _add(behind, last - places[row], weights[row])
                if leads[row]:
                    _add(ahead, places[row], weights[row])
            for at in range(start, end):
                row = rising[at]
                led = _below(behind, last - places[row]) if leads[row] else 0.0
                pairs[0, row] += (led - _below(ahead, places[row])) / 2
        start = end
    for row in range(len(places)):
        led = _below(behind, last - places[row]) if leads[row] else 0.0
        leaders = _below(ahead, places[row])
        pairs[0, row] = weights[row] * (pairs[0, row] + leaders)
        pairs[1, row] = weights[row] * (led + leaders)
    return pairs


@inline
def _add(tree: Floats, place: int, weight: float) -> None:
    place += 1
    while place < len(tree):
        tree[place] += weight
        place += place & -place


@inline
def _below(tree: Floats, place: int) -> float:
    total = 0.0
    while place:
        total += tree[place]
        place &= place - 1
    return total
