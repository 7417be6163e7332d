"""Each chosen column's effect: the mean prediction with that column set to each of its values."""

from functools import partial
from typing import Any

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.binning.ranks import commonest_levels
from fewer.data.cycles import CYCLES, SEASON, TIME_OF_DAY, WEEKDAY, position_in
from fewer.data.terms import named_extremes
from fewer.models.model import Model
from fewer.outcomes.decision import decided
from fewer.tables import Column

_ROWS, _POINTS, _MAX_LEVELS, _MAX_CURVES = 200, 15, 30, 4
_CELLS_IN_ALL = 30_000_000
_FLAT = 0.05


def effects(
    model: Model, values: Floats, weights: Floats | None = None
) -> dict[str, dict[str, Any]]:
    """Partial dependence by column, the strongest first. `values` are the model's columns.

    A date's effect is its trend, with the `cycles` that the model uses beside it.
    """
    width, n_rows = values.shape
    count = int(np.clip(_CELLS_IN_ALL / (width**2 * _POINTS), 1, min(_ROWS, n_rows)))
    chances = None if weights is None else weights / weights.sum()
    sample = values[:, np.random.default_rng(0).choice(n_rows, count, weights is not None, chances)]
    found = {}
    for place, column in enumerate(model.inputs[: _CELLS_IN_ALL // (width * _POINTS)]):
        if cycles := _cycles_used(model, place):
            found[column.name] = _date_effect(model, sample, place, values[place], cycles)
            continue
        grid = _grid(column, values[place])
        means = _means(model, sample, place, np.repeat(grid[:, None], count, axis=1))
        found[column.name] = _described(column, grid, means, _shown_outputs(model, means))
    strongest = max((effect["spread"] for effect in found.values()), default=0)
    for effect in found.values():
        if effect["spread"] < _FLAT * strongest:  # Its direction would only describe noise.
            effect["direction"] = "flat"
    return dict(sorted(found.items(), key=lambda item: -item[1]["spread"]))


def _means(model: Model, sample: Floats, place: int, cells: Floats) -> Floats:
    """By output, the sample's mean prediction with each row of `cells` as the column."""
    rows = np.tile(sample, len(cells))
    rows[place] = cells.ravel()
    outputs, _ = decided(model.fitted.predict(rows), model.decision)
    outputs = outputs if model.decision is None else model.decision.in_brief(outputs)
    return outputs.reshape(*cells.shape, -1).mean(axis=1).T


def _cycles_used(model: Model, place: int) -> list[int]:
    pairs = getattr(getattr(model.fitted, "terms", model.fitted), "cycles", ())
    return [int(cycle) for column, cycle in pairs if column == place]


def _date_effect(
    model: Model, sample: Floats, place: int, cells: Floats, cycles: list[int]
) -> dict[str, Any]:
    """Each part is varied by moving the sample's dates so that the other parts stay."""
    column, means_with = model.inputs[place], partial(_means, model, sample, place)
    known = cells[~np.isnan(cells)]
    days, grid = np.random.default_rng(0).choice(known, sample.shape[1]), _grid(column, cells)
    period = max(CYCLES[cycle].days for cycle in cycles)
    moves = np.round((grid[:, None] - days) / period) * period
    trend = means_with(days + (_whole_weeks(moves) if SEASON in cycles else moves))
    steps, means = {}, {}
    for cycle in cycles:
        steps[cycle] = np.unique(position_in(cycle, known).astype(np.intp))
        means[cycle] = means_with(_at_steps(days, cycle, steps[cycle]))
    shown = _shown_outputs(model, np.hstack([trend, *means.values()]))
    effect = _described(column, grid, trend, shown)
    for cycle in cycles:
        stepped = Column(column.name, "category", CYCLES[cycle].steps)
        effect["cycles"][CYCLES[cycle].name] = _described(
            stepped, steps[cycle], means[cycle], shown
        )
    effect["trend_spread"] = effect["spread"]
    strongest = max([effect, *effect["cycles"].values()], key=lambda part: part["spread"])
    return effect | {"spread": strongest["spread"], "direction": strongest["direction"]}


def _at_steps(days: Floats, cycle: int, steps: Ints) -> Floats:
    """For each step of a cycle, the nearest moments to these that fall in it."""
    count, position = len(CYCLES[cycle].steps), position_in(cycle, days)
    if cycle == TIME_OF_DAY:
        return days + (steps[:, None] - np.floor(position)) / count
    if cycle == WEEKDAY:
        return days + (steps[:, None] - position + 3) % count - 3
    months_to_middle = (steps[:, None] + 0.5 - position + 6) % count - 6
    return days + _whole_weeks(months_to_middle * CYCLES[SEASON].days / count)


def _whole_weeks(days: Floats) -> Floats:
    return 7 * np.round(days / 7)


def _grid(column: Column, cells: Floats) -> Floats:
    """Common levels or quantiles, and NaN last if enough cells are empty."""
    known = cells[~np.isnan(cells)]
    grid: Array
    if column.kind == "category":
        codes, counts = commonest_levels(known, _MAX_LEVELS)
        grid = codes[counts >= min(counts.max(initial=1), 5)]
    elif len(grid := np.unique(known)) > _POINTS:
        inner = np.unique(np.quantile(known, np.linspace(0.02, 0.98, _POINTS), method="nearest"))
        grid = (
            inner
            if len(inner) > 2
            else np.quantile(grid, np.linspace(0, 0.9, _POINTS), method="nearest")
        )
    grid = np.union1d(grid, list(named_extremes(column)))
    return np.append(grid, np.nan) if len(known) < 0.98 * len(cells) else grid


def _shown_outputs(model: Model, means: Floats) -> Ints:
    if len(means) <= 2:
        return np.array([model.positive or 0])
    return np.sort(np.argsort(-np.ptp(means, axis=1), kind="stable")[:_MAX_CURVES])


def _described(column: Column, grid: Array, means: Floats, shown: Ints) -> dict[str, Any]:
    known = ~np.isnan(grid)
    is_category = column.kind == "category"
    points = (
        [column.levels[int(code)] for code in grid[known]] if is_category else grid[known].tolist()
    )
    return {
        "kind": column.kind,
        "unit": column.unit,
        "points": points,
        "named_points": {name: point for point, name in named_extremes(column).items()},
        "cycles": {},
        "outputs": shown.tolist(),
        "means": means[shown][:, known].tolist(),
        "when_empty": None if known.all() else means[shown, -1].tolist(),
        "spread": float(np.ptp(means, axis=1).max()),
        "direction": _direction(points, means[shown[0], known], is_category)
        if len(means) <= 2
        else "varies by class",
    }


def _direction(points: list[Any], curve: Floats, is_category: bool) -> str:
    if len(curve) < 2 or not (span := np.ptp(curve)):
        return "flat"
    if is_category:
        return f"highest for {points[curve.argmax()]}"
    ends = curve[0], curve[-1]
    if curve.max() - max(ends) > span / 3:
        return "peaks in the middle"
    if min(ends) - curve.min() > span / 3:
        return "dips in the middle"
    return "rises" if ends[1] > ends[0] else "falls"
