"""Each chosen column's effect: the mean prediction with that column set to each of its values."""

from typing import Any

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.binning.ranks import commonest_levels
from fewer.models.model import Model
from fewer.tables import Column

_ROWS, _POINTS, _MOST_LEVELS, _MOST_CURVES = 200, 15, 30, 4
_CELLS_IN_ALL = 30_000_000
_FLAT = 0.05


def effects(model: Model, values: Floats, positive: int) -> dict[str, dict[str, Any]]:
    """Partial dependence by column, the strongest first. `values` are the model's columns."""
    width, n_rows = values.shape
    count = int(np.clip(_CELLS_IN_ALL / (width**2 * _POINTS), 1, min(_ROWS, n_rows)))
    sample = values[:, np.random.default_rng(0).choice(n_rows, count, replace=False)]
    found = {}
    for place, column in enumerate(model.inputs[: _CELLS_IN_ALL // (width * _POINTS)]):
        grid = _grid(column, values[place])
        rows = np.tile(sample, len(grid))
        rows[place] = grid.repeat(count)
        raw = model.fitted.predict(rows)
        outputs = raw if model.decision is None else model.decision.probabilities(raw)
        means = outputs.reshape(len(grid), count, -1).mean(axis=1).T
        found[column.name] = _described(column, grid, means, _shown_outputs(means, positive))
    strongest = max((effect["spread"] for effect in found.values()), default=0)
    for effect in found.values():
        if effect["spread"] < _FLAT * strongest:  # Its direction would only describe noise.
            effect["direction"] = "flat"
    return dict(sorted(found.items(), key=lambda item: -item[1]["spread"]))


def _grid(column: Column, cells: Floats) -> Floats:
    """Common levels or quantiles, and NaN last if enough cells are empty."""
    known = cells[~np.isnan(cells)]
    grid: Array
    if column.kind == "category":
        codes, counts = commonest_levels(known, _MOST_LEVELS)
        grid = codes[counts >= min(counts.max(initial=1), 5)]
    elif len(grid := np.unique(known)) > _POINTS:
        inner = np.unique(np.quantile(known, np.linspace(0.02, 0.98, _POINTS), method="nearest"))
        grid = (
            inner
            if len(inner) > 2
            else np.quantile(grid, np.linspace(0, 0.9, _POINTS), method="nearest")
        )
    return np.r_[grid, [np.nan] * (len(known) < 0.98 * len(cells))].astype(float)


def _shown_outputs(means: Floats, positive: int) -> Ints:
    if len(means) <= 2:
        return np.array([positive if len(means) == 2 else 0])
    return np.sort(np.argsort(-np.ptp(means, axis=1), kind="stable")[:_MOST_CURVES])


def _described(column: Column, grid: Floats, means: Floats, shown: Ints) -> dict[str, Any]:
    known = ~np.isnan(grid)
    is_category = column.kind == "category"
    points = (
        [column.levels[int(code)] for code in grid[known]] if is_category else grid[known].tolist()
    )
    return {
        "kind": column.kind,
        "unit": column.unit,
        "points": points,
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
