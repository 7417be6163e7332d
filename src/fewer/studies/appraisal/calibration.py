"""Calibration, as the records of a summary."""

from typing import Any

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.outcomes.forecasts import Forecast
from fewer.studies.appraisal.tested import figure, units
from fewer.studies.result.appraisal import Calibration, Drawn, Line
from fewer.validation import calibration as measured
from fewer.validation.intervals import HeldOut


def calibration(held_out: HeldOut, groups: Ints | None) -> Calibration:
    outcome, predicted, own_units = held_out.outcome, held_out.predicted, units(held_out, groups)
    parts = {own.of: _drawn(own, own_units) for own in outcome.forecasts_by_part(predicted)}
    main = outcome.forecast(predicted)
    return {**(parts.get(main.of) or _drawn(main, own_units)), "parts": list(parts.values())}


def main_line(held_out: HeldOut, groups: Ints | None) -> Line:
    forecast = held_out.outcome.forecast(held_out.predicted)
    return _line(forecast, units(held_out, groups))


def means(forecast: Forecast) -> Line:
    """What even one row can give."""
    return Line(
        of=forecast.of,
        scale=forecast.scale.name,
        observed=forecast.mean(forecast.observed),
        expected=float(np.average(forecast.expected, weights=forecast.expected_weights)),
        slope=None,
        intercept=None,
        observed_over_expected=None,
    )


def _line(forecast: Forecast, own_units: Ints) -> Line:
    return {
        **means(forecast),
        "slope": figure(measured.slope(forecast, own_units)),
        "intercept": figure(measured.intercept(forecast, own_units)),
        "observed_over_expected": figure(measured.observed_over_expected(forecast, own_units)),
    }


def _drawn(forecast: Forecast, own_units: Ints) -> Drawn:
    curve, spread = measured.smooth_curve(forecast, own_units), measured.spread_of_risks(forecast)
    return {
        **_line(forecast, own_units),
        "curve": _points(curve, "predicted", "observed", "low", "high"),
        "spread": _points(spread, "edges", "with_outcome", "without_outcome"),
    }


def _points(arrays: tuple[Floats, ...] | None, *keys: str) -> Any:
    return arrays and {key: own.tolist() for key, own in zip(keys, arrays, strict=True)}
