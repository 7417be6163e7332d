"""95% intervals: across overlapping folds, and on one set of new rows."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtri, stdtrit

from fewer.arrays import Array, Floats, Ints
from fewer.measures.metrics import Metric
from fewer.validation.estimate import Estimate

_RESAMPLES = 1_000
_PRIOR_FREEDOM = 4


def _overlap(n_folds: int, test_share: float) -> float:
    """Nadeau and Bengio's stand-in for 1 / n. `test_share` is rows tested per row trained on."""
    return 1 / n_folds + test_share


def corrected_error(scores: Floats, test_share: float) -> Floats:
    """The standard error of a mean over folds (the last axis) whose training sets overlap."""
    return np.sqrt(_overlap(scores.shape[-1], test_share) * scores.var(axis=-1, ddof=1))


def fold_estimate(scores: Floats, test_share: float, metric: Metric, target: Array) -> Estimate:
    """The mean of the folds that could be scored, with Student's t on the corrected variance."""
    scored = scores[~np.isnan(scores)]
    if len(scored) < 2:
        return Estimate(np.nan, np.nan, np.nan)
    value, variance, freedom = float(scored.mean()), float(scored.var(ddof=1)), len(scored) - 1
    of_all_rows = _sampling_variance(value, metric, target)
    # Five folds say little about their own spread. Where it is no more than an AUC's known
    # sampling variance explains, pooling the two steadies the interval.
    of_a_fold = of_all_rows * (1 + 1 / test_share)
    if metric.reads == "order" and freedom * variance < chdtri(freedom, 0.05) * of_a_fold:
        variance = (freedom * variance + _PRIOR_FREEDOM * of_a_fold) / (freedom + _PRIOR_FREEDOM)
        freedom += _PRIOR_FREEDOM
    error = np.sqrt(_overlap(len(scored), test_share) * variance)
    margin = max(stdtrit(freedom, 0.975) * error, 1.96 * np.sqrt(of_all_rows))
    return _bounded(value, value - margin, value + margin, metric, target)


def _sampling_variance(value: float, metric: Metric, target: Array) -> float:
    """Hanley and McNeil's for an AUC of two classes, a binomial's for a share of rows, else 0."""
    if metric.reads == "counts" and metric.low == 0:
        return value * (1 - value) / len(target)
    if metric.reads != "order" or len(counts := np.sort(np.bincount(target))) != 2:
        return 0.0
    spreads = np.array([value / (2 - value), 2 * value**2 / (1 + value)]) - value**2
    return max(value * (1 - value) + (counts - 1) @ spreads, 0) / counts.prod()


def bootstrap_estimate(
    score_rows: Callable[[Ints], float], metric: Metric, target: Array, groups: Ints | None
) -> Estimate:
    """A score on all rows, with percentiles from drawing rows, or whole groups, again."""
    rows = np.arange(len(target))
    value = score_rows(rows)
    if np.isnan(value):
        return Estimate(np.nan, np.nan, np.nan)
    units = np.unique(rows if groups is None else groups, return_inverse=True)[1]
    count = units.max() + 1
    rng = np.random.default_rng(0)
    draws = (
        np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES)
    )
    low, high = np.nanquantile([score_rows(rows.repeat(n[units])) for n in draws], [0.025, 0.975])
    return _bounded(value, float(low), float(high), metric, target)


def _bounded(value: float, low: float, high: float, metric: Metric, target: Array) -> Estimate:
    """Keep an interval in the metric's range, and no narrower than the rows can justify.

    Folds that all agree, as on a perfect score, do not make a small table certain: by the rule
    of three, up to 3 in n new rows may still go wrong, each costing about half a point.
    """
    if metric.reads == "numbers":
        scale = float(target.std()) if metric.in_target_units else 1.0
        error = value if metric.in_target_units else 1 - value
        least = max(1.5 / len(target) * error, 1e-6 * scale, 1e-12)
    else:
        counts = np.unique(target, return_counts=True)[1]
        least = 1.5 / (counts.min() * max(len(counts) - 1, 1))
    return Estimate(
        value,
        float(max(min(low, value - least), metric.low)),
        float(min(max(high, value + least), metric.high)),
    )
