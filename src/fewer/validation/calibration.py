"""Whether predictions can be taken at their word (Van Calster and others 2016).

Intervals are sandwich ones, so they allow for weights, groups and rows predicted more than once.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from fewer.arrays import Floats, Ints
from fewer.outcomes.forecasts import LOGIT, Forecast
from fewer.validation.estimate import Estimate
from fewer.validation.intervals import margin_of

_CURVE_POINTS, _SPREAD_BARS = 60, 40
_ROWS_PER_TERM = 12  # Of the rarer side, for a risk.
# Harrell's knots, as quantiles, by their number.
_KNOTS = {5: (0.05, 0.275, 0.5, 0.725, 0.95), 4: (0.05, 0.35, 0.65, 0.95), 3: (0.1, 0.5, 0.9)}


class _Fit(NamedTuple):
    coefficients: Floats
    influence: Floats  # By coefficient and row.

    def estimate(self, at: int, units: Ints, scale: float = 1.0) -> Estimate:
        value = float(self.coefficients[at] / scale)
        margin = margin_of(self.influence[at] / scale, units, units.max() + 1)
        return Estimate(value, value - margin, value + margin)


def _fit(forecast: Forecast, terms: Floats, offset: Floats | float = 0.0) -> _Fit | None:
    if (coefficients := forecast.regress(terms, offset)) is None:
        return None
    fitted = forecast.scale.mean(coefficients @ terms + offset)
    inverse = np.linalg.pinv(forecast.information(terms, fitted), hermitian=True)
    return _Fit(coefficients, inverse @ terms * (forecast.weights * (forecast.observed - fitted)))


def _standardised(forecast: Forecast) -> tuple[Floats, float, float] | None:
    """The predictions on their scale, with the mean and spread that were taken off."""
    scores = forecast.scale.link(forecast.expected)
    centre, spread = float(scores.mean()), float(scores.std())
    return ((scores - centre) / spread, centre, spread) if spread > 1e-9 * abs(centre) else None


def slope(forecast: Forecast, units: Ints) -> Estimate | None:
    """Of observed on predicted. Under 1, the predictions are too extreme."""
    if (standard := _standardised(forecast)) is None:
        return None
    fit = _fit(forecast, np.array([np.ones(len(units)), standard[0]]))
    return fit and fit.estimate(1, units, standard[2])


def intercept(forecast: Forecast, units: Ints) -> Estimate | None:
    """With the slope held at 1. Under 0, the predictions are too high."""
    fit = _fit(forecast, np.ones((1, len(units))), forecast.scale.link(forecast.expected))
    return fit and fit.estimate(0, units)


def observed_over_expected(forecast: Forecast, units: Ints) -> Estimate | None:
    """Its interval is even on a logarithmic scale. A number that goes below 0 has no such ratio."""
    own, others = (own / own.sum() for own in (forecast.weights, forecast.expected_weights))
    observed, expected = own * forecast.observed, others * forecast.expected
    if observed.min() < 0 or min(observed.sum(), expected.sum()) <= 0:
        return None
    influence = observed / observed.sum() - own - (expected / expected.sum() - others)
    ratio = observed.sum() / expected.sum()
    factor = np.exp(margin_of(influence, units, units.max() + 1))
    return Estimate(float(ratio), float(ratio / factor), float(ratio * factor))


def smooth_curve(forecast: Forecast, units: Ints) -> tuple[Floats, ...] | None:
    """Predicted, observed, and the ends of the band, by a restricted cubic spline."""
    if (standard := _standardised(forecast)) is None:
        return None
    scores, centre, spread = standard
    counted = forecast.weights > 0
    enough = counted.sum()
    if forecast.scale is LOGIT:
        enough = min(events := forecast.observed[counted].sum(), enough - events)
    enough /= len(units) / (units.max() + 1)
    least, most = np.quantile(forecast.expected, [0.005, 0.995]).tolist()
    shown = np.linspace(least, most, _CURVE_POINTS)
    for count in (*(count for count in _KNOTS if count * _ROWS_PER_TERM <= enough), 0):
        knots = np.unique(np.quantile(scores, _KNOTS.get(count, [])))
        if fit := _fit(forecast, _spline(scores, knots)):
            terms = _spline((forecast.scale.link(shown) - centre) / spread, knots)
            by_unit = np.array([np.bincount(units, own) for own in fit.influence])
            variances = [
                np.einsum("ip,ij,jp->p", terms, own @ own.T, terms)
                for own in (by_unit, fit.influence)
            ]
            margin = stdtrit(max(units.max(), 1), 0.975) * np.sqrt(np.max(variances, 0).clip(0))
            middle = fit.coefficients @ terms
            return shown, *map(forecast.scale.mean, (middle, middle - margin, middle + margin))
    return None


def _spline(scores: Floats, knots: Floats) -> Floats:
    """A constant, a line and a bend per inner knot. It is straight beyond the outer ones."""
    terms = [np.ones(len(scores)), scores]
    if len(knots) > 2:
        past = np.maximum(scores - knots[:, None], 0)
        cubes = past * past * past
        bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        terms += list((bends[:-1] - bends[-1]) / (knots[-1] - knots[0]))
    return np.array(terms)


def spread_of_risks(forecast: Forecast) -> tuple[Floats, ...] | None:
    """The bars' edges, and each bar's share of the rows with the outcome and of those without."""
    if forecast.scale is not LOGIT:
        return None
    top = min(1.05 * float(forecast.expected.max()), 1.0) or 1.0
    bars = (forecast.expected / top * _SPREAD_BARS).astype(int).clip(max=_SPREAD_BARS - 1)
    sides = (forecast.weights * side for side in (forecast.observed, 1 - forecast.observed))
    shares = (np.bincount(bars, own, _SPREAD_BARS) / (own.sum() or 1) for own in sides)
    return np.linspace(0, top, _SPREAD_BARS + 1), *shares
