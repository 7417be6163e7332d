"""95% intervals: across overlapping folds, and on one set of new rows."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from fewer.arrays import Array, Floats, Ints
from fewer.measures.metrics import Metric
from fewer.validation.estimate import Estimate

_RESAMPLES = 1_000


def corrected_error(scores: Floats, test_share: float) -> Floats:
    """The standard error of a mean over folds (the last axis) whose training sets overlap.

    This is Nadeau and Bengio's correction. `test_share` is rows tested per row trained on.
    """
    return np.sqrt((1 / scores.shape[-1] + test_share) * scores.var(axis=-1, ddof=1))


def corrected_margin(scores: Floats, test_share: float) -> Floats:
    """Half the width of the interval of a mean over folds."""
    return stdtrit(scores.shape[-1] - 1, 0.975) * corrected_error(scores, test_share)


def fold_estimate(scores: Floats, test_share: float, metric: Metric, target: Array) -> Estimate:
    """The mean of the folds that could be scored."""
    scored = scores[~np.isnan(scores)]
    if len(scored) < 2:
        return Estimate(np.nan, np.nan, np.nan)
    value = float(scored.mean())
    # A few folds can agree by luck, so the rows' own sampling error is the least margin.
    margin = max(
        float(corrected_margin(scored, test_share)), 1.96 * _sampling_error(value, metric, target)
    )
    return _bounded(value, value - margin, value + margin, metric, target)


def _sampling_error(value: float, metric: Metric, target: Array) -> float:
    """Hanley and McNeil's for an AUC of two classes, and a binomial's for a share of rows."""
    if metric.reads == "counts" and metric.low == 0:
        return float(np.sqrt(value * (1 - value) / len(target)))
    if metric.reads != "order" or len(counts := np.sort(np.bincount(target))) != 2:
        return 0.0
    spreads = np.array([value / (2 - value), 2 * value**2 / (1 + value)]) - value**2
    return float(np.sqrt(max(value * (1 - value) + (counts - 1) @ spreads, 0) / counts.prod()))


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
