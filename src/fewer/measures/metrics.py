"""Scores of predictions. A score that some rows cannot give, as AUC on one class, is NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fewer.arrays import Array, Bools, Floats, Ints
from fewer.errors import InputError, listing, unknown
from fewer.measures import influence

TOLERANCE = 0.005


@dataclass(frozen=True)
class Metric:
    """A score, and what its function reads.

    `order` and `probabilities` take classes and a column of probabilities per class. `counts`
    takes confusion matrices (observed by predicted, the positive class last) in its last two
    axes. `numbers` takes observed and predicted numbers. `by_row` takes the same as `function`,
    and gives each row's influence on the score; for `counts` that follows from `function`.
    """

    name: str
    label: str
    reads: Literal["order", "probabilities", "counts", "numbers"]
    function: Callable[..., float | Floats]
    by_row: Callable[..., Floats] | None = None
    low: float = 0.0
    high: float = 1.0
    sign: int = 1  # -1 where smaller is better.
    in_target_units: bool = False
    chance: float | None = None  # What guessing scores, if that is the same on every table.
    # From the classes' shares: the size, on this table, of what `TOLERANCE` is a share of.
    scale: Callable[[Floats], float | Floats] | None = None

    def slack(self, tolerance: float | None, best: float, target: Array) -> float:
        """How far below the best a score is still as good: `tolerance`, or else the default."""
        if tolerance is not None:
            return tolerance
        if self.in_target_units:
            return TOLERANCE * abs(best)
        if self.scale is None:
            return TOLERANCE
        counts = np.bincount(target)
        return TOLERANCE * float(self.scale(counts[counts > 0] / len(target)))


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
    own = np.sort(scores[is_positive])
    flagged = len(scores) - np.sort(scores).searchsorted(own)
    return float(np.mean((len(own) - own.searchsorted(own)) / flagged))


def _against_the_rest(binary: Callable[[Bools, Floats], Any]) -> Callable[[Ints, Floats], Any]:
    """For the second of two classes; past two, the mean over those present."""

    def mean(classes: Ints, probabilities: Floats) -> Any:
        if probabilities.shape[1] == 2:
            return binary(classes == 1, probabilities[:, 1])
        present = np.unique(classes)
        return sum(binary(classes == c, probabilities[:, c]) for c in present) / len(present)

    return mean


auc = _against_the_rest(binary_auc)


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


def _accuracy(counts: Ints) -> Floats:
    return _hits(counts).sum(axis=-1) / counts.sum(axis=(-2, -1))


def _balanced_accuracy(counts: Ints) -> Floats:
    return np.nanmean(class_recalls(counts), axis=-1)


def _recall(counts: Ints) -> Floats:
    return _positive_or_mean(class_recalls(counts))


def _f1(counts: Ints) -> Floats:
    return _positive_or_mean(_ratio(2 * _hits(counts), counts.sum(axis=-1) + counts.sum(axis=-2)))


def _mcc(counts: Ints) -> Floats:
    observed, predicted = counts.sum(axis=-1, dtype=float), counts.sum(axis=-2, dtype=float)
    n = observed.sum(axis=-1)
    covariance = _hits(counts).sum(axis=-1) * n - (observed * predicted).sum(axis=-1)
    spread = (n**2 - (observed**2).sum(axis=-1)) * (n**2 - (predicted**2).sum(axis=-1))
    return _ratio(covariance, np.sqrt(spread), otherwise=0.0)


def _surprises(classes: Ints, probabilities: Floats) -> Floats:
    of_observed = probabilities[np.arange(len(classes)), classes].astype(float)
    return -np.log(np.maximum(of_observed, np.finfo(float).eps))


def _squared_errors(classes: Ints, probabilities: Floats) -> Floats:
    """Half the squared error over all classes, which for two is the usual Brier score."""
    errors = probabilities - np.eye(probabilities.shape[1])[classes]
    return (errors**2).sum(axis=1) / 2


def _mean_loss(losses: Callable[[Array, Floats], Floats]) -> tuple[Callable, Callable]:
    """The `function` and `by_row` of a score that is the mean of a loss per row."""
    return lambda *rows: float(losses(*rows).mean()), lambda *rows: influence.of_mean(losses(*rows))


def _r2(observed: Floats, predicted: Floats) -> float:
    if observed.min() == observed.max():
        return np.nan
    return float(1 - np.mean((observed - predicted) ** 2) / observed.var())


def _rmse(observed: Floats, predicted: Floats) -> float:
    return float(np.sqrt(np.mean((observed - predicted) ** 2)))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("auc", "AUC", "order", auc, _against_the_rest(influence.of_binary_auc), chance=0.5),
        Metric(
            "average-precision",
            "average precision",
            "order",
            _against_the_rest(binary_precision),
            _against_the_rest(influence.of_binary_precision),
        ),
        Metric(
            "accuracy",
            "accuracy",
            "counts",
            _accuracy,
            scale=lambda shares: min(2 * (1 - shares.max()), 1),
        ),
        Metric("balanced-accuracy", "balanced accuracy", "counts", _balanced_accuracy),
        Metric("mcc", "MCC", "counts", _mcc, low=-1),
        Metric("f1", "F1", "counts", _f1),
        Metric("recall", "recall", "counts", _recall),
        Metric(
            "log-loss",
            "log loss",
            "probabilities",
            *_mean_loss(_surprises),
            high=np.inf,
            sign=-1,
            scale=lambda shares: -shares @ np.log(shares),
        ),
        Metric(
            "brier",
            "Brier score",
            "probabilities",
            *_mean_loss(_squared_errors),
            sign=-1,
            scale=lambda shares: (1 - shares @ shares) / 2,
        ),
        Metric("r2", "R²", "numbers", _r2, influence.of_r2, low=-np.inf, chance=0),
        Metric(
            "rmse",
            "RMSE",
            "numbers",
            _rmse,
            influence.of_rmse,
            high=np.inf,
            sign=-1,
            in_target_units=True,
        ),
        Metric(
            "mae",
            "MAE",
            "numbers",
            *_mean_loss(lambda observed, predicted: np.abs(observed - predicted)),
            high=np.inf,
            sign=-1,
            in_target_units=True,
        ),
    )
}


def _predictive_values(counts: Ints) -> Floats:
    return _ratio(_hits(counts), counts.sum(axis=-2))


# Reported for two classes, but never a goal: each alone is at its best at an absurd cut-off.
CLINICAL = {
    name: Metric(name, label, "counts", lambda counts, of=of, at=at: of(counts)[..., at])
    for name, label, of, at in (
        ("sensitivity", "Sensitivity", class_recalls, 1),
        ("specificity", "Specificity", class_recalls, 0),
        ("ppv", "Positive predictive value", _predictive_values, 1),
        ("npv", "Negative predictive value", _predictive_values, 0),
    )
}


def metrics_for(n_classes: int) -> list[Metric]:
    """The metrics that suit a target, the default first. A number has no classes."""
    return [metric for metric in METRICS.values() if (metric.reads == "numbers") != bool(n_classes)]


def metric_named(name: str | None, n_classes: int | None = None) -> Metric:
    """The metric of this name, or the default one, checked against the kind of target if given."""
    suited = list(METRICS.values()) if n_classes is None else metrics_for(n_classes)
    if name is None:
        return suited[0]
    by_spelling = {key.replace("-", ""): metric for key, metric in METRICS.items()}
    metric = by_spelling.get("".join(filter(str.isalnum, name.lower())))
    if metric is None:
        raise unknown("--metric", name, [choice.name for choice in suited])
    if metric not in suited:
        raise InputError(
            f"--metric {name} does not suit a target of {'classes' if n_classes else 'numbers'}. "
            f"Choose from {listing(choice.name for choice in suited)}."
        )
    return metric


def score(
    metric: Metric,
    observed: Array,
    predicted: Floats,
    labels: Ints | None = None,
    positive: int = 1,
) -> float:
    """Score a column of numbers, or a column of probabilities per class.

    `labels` are the predicted classes; without them the likeliest class is predicted.
    """
    if metric.reads == "numbers":
        return float(metric.function(observed, predicted[:, 0]))
    if metric.reads != "counts":
        return float(metric.function(*_positive_last(observed, predicted, positive)))
    labels = predicted.argmax(axis=1) if labels is None else labels
    counts = confusion(observed, labels, predicted.shape[1])
    return float(metric.function(counts[::-1, ::-1] if positive == 0 else counts))


def row_influence(
    metric: Metric,
    observed: Array,
    predicted: Floats,
    labels: Ints | None = None,
    positive: int = 1,
) -> Floats:
    """How far each row moves `score`."""
    if metric.by_row is not None:
        if metric.reads == "numbers":
            return metric.by_row(observed, predicted[:, 0])
        return metric.by_row(*_positive_last(observed, predicted, positive))
    labels = predicted.argmax(axis=1) if labels is None else labels
    if positive == 0:
        observed, labels = 1 - observed, 1 - labels
    counts = confusion(observed, labels, predicted.shape[1])
    return influence.of_cells(metric.function, counts)[observed, labels]


def _positive_last(classes: Ints, probabilities: Floats, positive: int) -> tuple[Ints, Floats]:
    return (1 - classes, probabilities[:, ::-1]) if positive == 0 else (classes, probabilities)
