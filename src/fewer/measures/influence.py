"""How far each row moves a score. Summed in squares, these give the score's sampling variance."""

from collections.abc import Callable

import numpy as np

from fewer.arrays import Bools, Floats, Ints
from fewer.measures.scores import precision_curve

_NUDGE = 1e-4
_CELLS_AT_ONCE = 2_000_000


def of_mean(losses: Floats) -> Floats:
    return (losses - losses.mean()) / len(losses)


def of_binary_auc(is_positive: Bools, scores: Floats) -> Floats:
    """From the placement values of DeLong, DeLong and Clarke-Pearson (1988)."""
    influence = np.zeros(len(scores))
    if is_positive.all() or not is_positive.any():
        return influence
    rising = np.argsort(scores)  # Searching in order is several times faster on many rows.
    positives, negatives = rising[is_positive[rising]], rising[~is_positive[rising]]
    for rows, other_rows, sign in ((positives, negatives, 1), (negatives, positives, -1)):
        own, others = scores[rows], scores[other_rows]
        below = others.searchsorted(own, "left") + others.searchsorted(own, "right")
        influence[rows] = sign * of_mean(below / (2 * len(others)))
    return influence


def of_binary_precision(is_positive: Bools, scores: Floats) -> Floats:
    """For average precision: a row counts in the precision at every positive row not above it."""
    if not is_positive.any():
        return np.zeros(len(scores))
    own, flagged, precisions = precision_curve(is_positive, scores)
    reached = own.searchsorted(scores, "right")
    as_flagged, as_found = (
        np.r_[0, np.cumsum(part / flagged)][reached] for part in (precisions, 1)
    )
    at_itself = precisions[reached - 1] - precisions.mean()
    return (is_positive * (at_itself + as_found) - as_flagged) / len(own)


def of_r2(observed: Floats, predicted: Floats) -> Floats:
    errors, spreads = (observed - predicted) ** 2, (observed - observed.mean()) ** 2
    return (errors.mean() / spreads.mean() * of_mean(spreads) - of_mean(errors)) / spreads.mean()


def of_rmse(observed: Floats, predicted: Floats) -> Floats:
    errors = (observed - predicted) ** 2
    return of_mean(errors) / (2 * np.sqrt(errors.mean()) or 1)


def of_cells(function: Callable[[Floats], float | Floats], counts: Ints) -> Floats:
    """For a score of a confusion matrix: its slope in each cell that holds rows."""
    slopes, held = np.zeros(counts.size), np.flatnonzero(counts)
    for cells in np.array_split(held, len(held) * counts.size // _CELLS_AT_ONCE + 1):
        nudged = np.tile(counts.ravel().astype(float), (len(cells), 1))
        nudged[np.arange(len(cells)), cells] += _NUDGE
        slopes[cells] = function(nudged.reshape(-1, *counts.shape)) - function(counts.astype(float))
    return slopes.reshape(counts.shape) / _NUDGE
