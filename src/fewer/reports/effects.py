"""Figures of what each column does, and of when a model is worth using."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from fewer.data.cycles import CYCLES
from fewer.reports.drawing import GREY, ORANGE, PALETTE, canvas, figure, shortened
from fewer.studies.result.types import Summary

_ACROSS = 3
_ENDS_SHOWN = 5
_MINOR_PART = 0.1  # A date's trend or cycle with less than this share of its spread is not drawn.
_MAX_STEPS_NAMED = 7

Effect = Mapping[str, Any]
Curves = Sequence[tuple[str, Effect, int]]  # Each one's name, its effect, and its row there.


def curves_of(summary: Summary, column: str) -> Curves:
    """One curve named by the target or, past two classes, one per class shown."""
    effect, classes = summary["effects"][column], summary["classes"]
    names = [
        str(classes[output]) if len(classes) > 2 else summary["target"]
        for output in effect["outputs"]
    ]
    return [(name, effect, row) for row, name in enumerate(names)]


@figure
def effect_panels(
    panels: Mapping[str, Curves], y_label: str, as_shares: bool, most: int = 12
) -> Figure:
    """A panel per column. A curve's colour is the same in all of them."""
    parts = [part for column, curves in panels.items() for part in _parts(column, curves)]
    shown = dict(parts[:most])
    names = list(dict.fromkeys(name for curves in shown.values() for name, _, _ in curves))
    n_rows, crowded = ceil(len(shown) / _ACROSS), len(names) > len(PALETTE)
    sheet = Figure(figsize=(8.6, 0.3 + 2.2 * n_rows), layout="constrained")
    grid = sheet.subplots(n_rows, _ACROSS, sharey=True, squeeze=False)
    for axes, ((column, cycle), curves) in zip(grid.flat, shown.items(), strict=False):
        levels = _steps_shown(cycle, curves) if cycle else _levels_shown(curves)
        for place, (name, effect, row) in enumerate(curves):
            colour = PALETTE[(place if crowded else names.index(name)) % len(PALETTE)]
            _draw(axes, effect, row, levels, {"color": colour, "label": shortened(name, 14)})
        if cycle:
            every = ceil(len(levels) / _MAX_STEPS_NAMED)
            short = [level[:2] if cycle == "hour" else level[:3] for level in levels]
            axes.set_xticks(range(0, len(levels), every), short[::every], rotation=0, ha="center")
            axes.margins(x=0.05)
        unit = cycle or curves[0][1]["unit"]
        axes.set_title(shortened(f"{column} ({unit})" if unit else column, 30), fontsize=9.5)
        axes.tick_params(labelsize=8)
        axes.grid(axis="y")
        if crowded:
            axes.legend(fontsize=7)
    for axes in grid.flat[len(shown) :]:
        axes.remove()
    if as_shares:
        grid[0, 0].yaxis.set_major_formatter(PercentFormatter(1))
    sheet.supylabel(shortened(y_label, 20 * n_rows + 8), fontsize=9.5)
    if 1 < len(names) <= len(PALETTE):
        keys = [Line2D([], [], color=colour) for colour in PALETTE[: len(names)]]
        sheet.legend(
            keys, [shortened(name, 24) for name in names], loc="outside upper center", ncols=4
        )
    return sheet


def _parts(column: str, curves: Curves) -> list[tuple[tuple[str, str], Curves]]:
    """The column's panel or, for a date, one for each part that matters, the strongest first."""
    by_cycle: dict[str, list[tuple[str, Effect, int]]] = {}
    shares: dict[str, float] = {}
    for name, effect, row in curves:
        trend = {**effect, "spread": effect.get("trend_spread", effect["spread"])}
        for cycle, part in {"": trend, **effect.get("cycles", {})}.items():
            if part["spread"] >= _MINOR_PART * effect["spread"]:
                by_cycle.setdefault(cycle, []).append((name, part, row))
                shares[cycle] = max(shares.get(cycle, 0), part["spread"])
    strongest_first = sorted(by_cycle, key=lambda cycle: -shares[cycle])
    return [((column, cycle), by_cycle[cycle]) for cycle in strongest_first]


def _steps_shown(cycle: str, curves: Curves) -> list[Any]:
    steps = next(own.steps for own in CYCLES.values() if own.name == cycle)
    return [step for step in steps if any(step in effect["points"] for _, effect, _ in curves)]


def _levels_shown(curves: Curves) -> list[Any]:
    """Of a category's many levels, those at which the first curve is lowest and highest."""
    _, effect, row = curves[0]
    rising = np.argsort(effect["means"][row])
    return [
        effect["points"][at] for at in np.sort(np.delete(rising, np.s_[_ENDS_SHOWN:-_ENDS_SHOWN]))
    ]


def _draw(axes: Axes, effect: Effect, row: int, levels: list[Any], look: dict[str, Any]) -> None:
    points, means = effect["points"], effect["means"][row]
    if effect["kind"] == "category":
        by_level = dict(zip(points, means, strict=True))
        axes.plot([by_level.get(level, np.nan) for level in levels], "o", markersize=5, **look)
        axes.set_xticks(range(len(levels)), [shortened(level, 18) for level in levels])
        if sum(map(len, levels)) > 22:
            for label in axes.get_xticklabels():
                label.set(rotation=40, ha="right")
        axes.margins(x=0.15)
    else:
        axes.plot(points, means, "o-", markersize=2.5, **look)
        axes.locator_params(axis="x", nbins=4)
        for name, point in effect.get("named_points", {}).items():
            place = point, means[points.index(point)]
            axes.annotate(name, place, (0, 4), textcoords="offset points", ha="center", fontsize=8)
    if effect["kind"] == "date":  # matplotlib counts days from 1970 too.
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if effect["when_empty"]:
        axes.axhline(effect["when_empty"][row], color=look["color"], linestyle=":", linewidth=1)


@figure
def decision_curve(curve: Mapping[str, Sequence[float]]) -> Figure:
    sheet, axes = canvas(6.4, 3.2)
    axes.plot(curve["thresholds"], curve["model"], label="act on the model")
    axes.plot(curve["thresholds"], curve["everyone"], color=ORANGE, label="act on everyone")
    axes.axhline(0, color=GREY, label="act on no one")
    top = max(*curve["model"], *curve["everyone"], 0.01)
    axes.set(
        ylim=(-0.1 * top, 1.08 * top), xlabel="Risk at which you would act", ylabel="Net benefit"
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y")
    sheet.legend(loc="outside upper center", ncols=3)
    return sheet
