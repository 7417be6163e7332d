"""The arithmetic of scores. One that some rows cannot give, as AUC on one class, is NaN.

For two classes, `probabilities` are those of the second alone. For more, they have a column each.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewer.arrays import Array, Bools, Floats, Ints


def binary_auc(is_positive: Bools, scores: Floats) -> float:
    """The chance that a positive row scores above a negative one, ties counting half."""
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    if not len(positives) or not len(negatives):
        return np.nan
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(below.sum() / (2 * len(positives) * len(negatives)))


def binary_precision(is_positive: Bools, scores: Floats) -> float:
    """The share of positives among the rows that score at least as high, over the positive rows."""
    if is_positive.all() or not is_positive.any():
        return np.nan
    _, _, precisions = precision_curve(is_positive, scores)
    return float(precisions.mean())


def precision_curve(is_positive: Bools, scores: Floats) -> tuple[Floats, Ints, Floats]:
    """The positive rows' rising scores and, from each up, the rows flagged and the precision."""
    own = np.sort(scores[is_positive])
    flagged = len(scores) - np.sort(scores).searchsorted(own)
    return own, flagged, (len(own) - own.searchsorted(own)) / flagged


def against_the_rest(binary: Callable[[Bools, Floats], Any]) -> Callable[[Ints, Floats], Any]:
    """For the second of two classes; past two, the mean over those present."""

    def mean(classes: Ints, probabilities: Floats) -> Any:
        if probabilities.ndim == 1:
            return binary(classes == 1, probabilities)
        present = np.unique(classes)
        return sum(binary(classes == c, probabilities[:, c]) for c in present) / len(present)

    return mean


def confusion(observed: Ints, predicted: Ints, n_classes: int) -> Ints:
    """Counts of rows, observed class by predicted class."""
    cells = np.bincount(observed * n_classes + predicted, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes)


def confusion_by_cutoff(is_positive: Bools, scores: Floats) -> tuple[Floats, Ints]:
    """Falling cut-offs, from no row positive to every row, and the confusion matrix at each."""
    order = np.argsort(-scores)
    falling = scores[order].astype(float)
    flagged = np.r_[0, np.flatnonzero(np.diff(falling)) + 1, len(scores)]
    hits = np.r_[0, np.cumsum(is_positive[order])][flagged]
    alarms = flagged - hits
    between = (falling[flagged[1:-1] - 1] + falling[flagged[1:-1]]) / 2
    cutoffs = np.r_[max(1.0, np.nextafter(falling[0], 2)), between, 0.0]
    counts = np.stack([alarms[-1] - alarms, alarms, hits[-1] - hits, hits], axis=1)
    return cutoffs, counts.reshape(-1, 2, 2)


def class_recalls(counts: Ints) -> Floats:
    """The share of each class that was found: of two, specificity then sensitivity."""
    return _ratio(_hits(counts), counts.sum(axis=-1))


def _hits(counts: Ints) -> Ints:
    return np.diagonal(counts, axis1=-2, axis2=-1)


def _ratio(part: Array | float, whole: Array | float, otherwise: float = np.nan) -> Floats:
    return np.divide(part, whole, out=np.full(np.shape(part), otherwise), where=whole != 0)


def _positive_or_mean(by_class: Floats) -> Floats:
    return by_class[..., 1] if by_class.shape[-1] == 2 else np.nanmean(by_class, axis=-1)


def accuracy(counts: Ints) -> Floats:
    return _hits(counts).sum(axis=-1) / counts.sum(axis=(-2, -1))


def balanced_accuracy(counts: Ints) -> Floats:
    return np.nanmean(class_recalls(counts), axis=-1)


def recall(counts: Ints) -> Floats:
    return _positive_or_mean(class_recalls(counts))


def f1(counts: Ints) -> Floats:
    return _positive_or_mean(_ratio(2 * _hits(counts), counts.sum(axis=-1) + counts.sum(axis=-2)))


def mcc(counts: Ints) -> Floats:
    observed, predicted = counts.sum(axis=-1, dtype=float), counts.sum(axis=-2, dtype=float)
    n = observed.sum(axis=-1)
    covariance = _hits(counts).sum(axis=-1) * n - (observed * predicted).sum(axis=-1)
    spread = (n**2 - (observed**2).sum(axis=-1)) * (n**2 - (predicted**2).sum(axis=-1))
    return _ratio(covariance, np.sqrt(spread), otherwise=0.0)


def surprises(classes: Ints, probabilities: Floats) -> Floats:
    of_observed = _by_class(probabilities)[np.arange(len(classes)), classes].astype(float)
    return -np.log(np.maximum(of_observed, np.finfo(float).eps))


def squared_errors(classes: Ints, probabilities: Floats) -> Floats:
    """Half the squared error over all classes, which for two is the usual Brier score."""
    by_class = _by_class(probabilities)
    return ((by_class - np.eye(by_class.shape[1])[classes]) ** 2).sum(axis=1) / 2


def _by_class(probabilities: Floats) -> Floats:
    return np.c_[1 - probabilities, probabilities] if probabilities.ndim == 1 else probabilities


def r2(observed: Floats, predicted: Floats) -> float:
    if observed.min() == observed.max():
        return np.nan
    return float(1 - np.mean((observed - predicted) ** 2) / observed.var())


def rmse(observed: Floats, predicted: Floats) -> float:
    return float(np.sqrt(np.mean((observed - predicted) ** 2)))


def predictive_values(counts: Ints) -> Floats:
    return _ratio(_hits(counts), counts.sum(axis=-2))
