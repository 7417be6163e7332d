"""The Scott-Knott plot and the Borda chart."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fewer.measures.metrics import METRICS, Metric
from fewer.reports.figures.charts import framed, name_rows, plot_area
from fewer.reports.figures.drawing import BLUE, GREY, PALETTE, Drawing, figure
from fewer.studies.result.types import Summary

_MAX_BARS = 25

Models = Sequence[Mapping[str, Any]]


def figures(data: Mapping[str, Any], summary: Summary) -> dict[str, Drawing]:
    if not data["honest"]:
        return {}
    return {
        "scott-knott": _scott_knott(data["honest"], METRICS[data["metrics"][0]]),
        "borda": _borda(data["honest"], summary["method"]["titles"]),
    }


@figure
def _scott_knott(models: Models, metric: Metric) -> Figure:
    axes = plot_area()
    ranked = list(enumerate(sorted(models, key=lambda model: -metric.sign * model["scores"][0]), 1))
    for group in range(1, max(model["group"] for model in models) + 1):
        places, members = zip(
            *((at, model) for at, model in ranked if model["group"] == group), strict=True
        )
        colour, label = PALETTE[(group - 1) % len(PALETTE)], f"cluster {group} ({len(members)})"
        lows, highs = zip(*(model["range"] for model in members), strict=True)
        axes.vlines(
            places, lows, highs, color=colour, alpha=0.3, linewidth=min(200 / len(models), 2)
        )
        means = [model["scores"][0] for model in members]
        axes.plot(places, means, "o", markersize=2.5, color=colour, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return framed(axes, "Models, from best to worst", metric.label, height=150)


@figure
def _borda(models: Models, titles: Mapping[str, str]) -> Figure:
    shown = [model for model in models if model["group"] == 1][:_MAX_BARS]
    axes, colours = plot_area(), [BLUE if model["top"] else GREY for model in shown]
    bars = axes.barh(range(len(shown)), [model["points"] for model in shown], color=colours)
    axes.bar_label(bars, padding=3)
    axes.margins(x=0.2)
    names = [f"{titles[m['selector']]} ({m['size']}), {titles[m['learner']]}" for m in shown]
    return framed(axes, "Borda points", width=560, height=name_rows(axes, names, 340), grid="")
