"""The figures of a study and of an evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from fewer.measures.metrics import metric_label
from fewer.measures.scores import class_recalls
from fewer.reports.drawing import BLUE, GREY, ORANGE, PALETTE, canvas, figure, shortened
from fewer.reports.wording import Data
from fewer.studies.result.types import Summary

_SQUARE = (4.2, 3.9)


@figure
def score_by_size(summary: Summary) -> Figure:
    sizes, chosen = [point["size"] for point in summary["curve"]], len(summary["columns"])
    sheet, axes = _score_curve(summary, summary["curve"], sizes, chosen)
    axes.set(xscale="log", xlabel="Number of columns")
    _size_ticks(axes, sizes or [chosen])
    return sheet


@figure
def score_by_cost(summary: Summary) -> Figure:
    budgets = [point["budget"] for point in summary["cost_curve"]]
    sheet, axes = _score_curve(summary, summary["cost_curve"], budgets, summary["cost"] or 0)
    axes.set_xscale("symlog", linthresh=min(filter(None, budgets)), linscale=0.3)
    axes.set_xlabel("Cost per row")
    axes.set_xticks(budgets, [f"{budget:,.6g}" for budget in budgets])
    axes.xaxis.set_minor_locator(NullLocator())
    return sheet


def _score_curve(
    summary: Summary, points: Sequence[Data], sizes: Sequence[float], chosen: float
) -> tuple[Figure, Axes]:
    sheet, axes = canvas(8.6, 3.5)
    value, low, high = ([p["estimate"][key] for p in points] for key in ("value", "low", "high"))
    axes.fill_between(sizes, low, high, color=BLUE, alpha=0.12, linewidth=0, label="95% interval")
    axes.plot(sizes, value, "o-", markersize=4, label="best within this limit")
    if baseline := summary["baseline"]:
        axes.axhline(baseline["estimate"]["value"], color=GREY, linestyle="--", label="all columns")
    axes.plot(chosen, summary["estimate"]["value"], "D", color=ORANGE, markersize=8, label="chosen")
    axes.set_ylabel(f"{metric_label(summary['metric'])} on unseen rows")
    axes.grid(axis="y")
    sheet.legend(loc="outside upper center", ncols=4)
    return sheet, axes


def _size_ticks(axes: Axes, sizes: Sequence[int]) -> None:
    ticks, least_gap = [sizes[-1]], np.log(sizes[-1] / sizes[0]) / 22
    for size in sizes[-2::-1]:
        if np.log(ticks[-1] / size) > least_gap:
            ticks.append(size)
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def _unit_square(x_label: str, y_label: str, top: float = 1.0) -> tuple[Figure, Axes]:
    sheet, axes = canvas(*_SQUARE)
    axes.plot([0, top], [0, top], color=GREY, linestyle=":", linewidth=1)
    span = (-0.02 * top, 1.02 * top)
    axes.set(xlim=span, ylim=span, xlabel=x_label, ylabel=y_label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0 if top > 0.1 else 1))
    axes.grid()
    return sheet, axes


@figure
def roc(curves: Sequence[Mapping[str, Any]], names: Sequence[object], counts: Any = None) -> Figure:
    """A curve per name. Confusion `counts`, the positive class last, mark the cut-off."""
    sheet, axes = _unit_square("False alarms (1 - specificity)", "Found (sensitivity)")
    crowded = len(curves) > len(PALETTE)
    style: dict[str, Any] = {"color": BLUE, "alpha": 0.35, "linewidth": 1} if crowded else {}
    lines = [axes.plot(curve["false_alarms"], curve["sensitivity"], **style)[0] for curve in curves]
    labels = [shortened(name, 24) for name in names]
    if counts is not None:
        specificity, sensitivity = class_recalls(np.array(counts))
        lines, labels = (
            axes.plot(1 - specificity, sensitivity, "D", color=ORANGE),
            ["at the cut-off"],
        )
    if not crowded:
        axes.legend(lines, labels, loc="lower right", fontsize=8.5)
    return sheet


@figure
def calibration(groups: Mapping[str, Sequence[float]]) -> Figure:
    predicted, observed, rows = (np.array(groups[key]) for key in ("predicted", "observed", "rows"))
    # Wilson's interval, which stays sensible where nothing happened.
    z2 = 1.96**2 / rows
    centre = (observed + z2 / 2) / (1 + z2)
    margin = np.sqrt(z2 * observed * (1 - observed) + z2**2 / 4) / (1 + z2)
    top = min(1.0, 1.1 * max(predicted.max(), (centre + margin).max()))
    sheet, axes = _unit_square("Predicted probability", "Share that happened", top)
    axes.vlines(predicted, centre - margin, centre + margin, color=BLUE, alpha=0.45)
    axes.plot(predicted, observed, "o-", markersize=4)
    return sheet


@figure
def confusion_map(counts: Sequence[Sequence[int]], classes: Sequence[object]) -> Figure:
    """For more classes than a table can show."""
    sheet, axes = canvas(7, 6.2)
    shares = np.array(counts) / np.maximum(np.sum(counts, axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    names, size = [shortened(name, 18) for name in classes], min(9, 300 / len(classes))
    axes.set_xticks(
        range(len(names)), names, rotation=90 * (max(map(len, names)) > 2), fontsize=size
    )
    axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.set(xlabel="Predicted", ylabel="Observed")
    sheet.colorbar(
        image, format=PercentFormatter(1), label="Share of the observed class", shrink=0.7
    )
    return sheet


@figure
def predicted_against_observed(points: Mapping[str, Sequence[float]], target: str) -> Figure:
    sheet, axes = canvas(5.6, 4.8)
    axes.plot(
        points["predicted"], points["observed"], "o", markersize=3, alpha=0.4, markeredgewidth=0
    )
    ends = [f(f(points["predicted"]), f(points["observed"])) for f in (min, max)]
    axes.plot(ends, ends, color=GREY, linestyle=":", linewidth=1)
    axes.set(xlabel=f"Predicted {shortened(target)}", ylabel=f"Observed {shortened(target)}")
    axes.locator_params(nbins=6)
    axes.grid()
    return sheet
