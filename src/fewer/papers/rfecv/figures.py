"""The Scott-Knott plot and the Borda chart."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from fewer.measures.metrics import METRICS, Metric
from fewer.reports.drawing import BLUE, GREY, PALETTE, canvas, figure, shortened
from fewer.studies.result.types import Summary

_MAX_BARS = 25

Models = Sequence[Mapping[str, Any]]


def figures(data: Mapping[str, Any], summary: Summary) -> dict[str, Any]:
    if not data["honest"]:
        return {}
    metric = METRICS[data["metrics"][0]]
    return {"scott_knott": _scott_knott(data["honest"], metric), "borda": _borda(data["honest"])}


@figure
def _scott_knott(models: Models, metric: Metric) -> Figure:
    sheet, axes = canvas(8.6, 3.4)
    ranked = list(enumerate(sorted(models, key=lambda model: -metric.sign * model["scores"][0]), 1))
    for group in range(1, max(model["group"] for model in models) + 1):
        places, members = zip(
            *((at, model) for at, model in ranked if model["group"] == group), strict=True
        )
        colour = PALETTE[(group - 1) % len(PALETTE)]
        axes.vlines(
            places,
            *zip(*(model["range"] for model in members), strict=True),
            color=colour,
            alpha=0.3,
        )
        means = [model["scores"][0] for model in members]
        axes.plot(
            places,
            means,
            "o",
            markersize=3,
            color=colour,
            label=f"cluster {group} ({len(members)})",
        )
    axes.set(xlabel="Models, from best to worst", ylabel=metric.label)
    axes.grid(axis="y")
    sheet.legend(loc="outside upper center", ncols=5)
    return sheet


@figure
def _borda(models: Models) -> Figure:
    shown = [model for model in models if model["group"] == 1][:_MAX_BARS]
    sheet, axes = canvas(8.6, 0.7 + 0.22 * len(shown))
    colours = [BLUE if model["top"] else GREY for model in shown]
    axes.bar_label(
        axes.barh(range(len(shown)), [m["points"] for m in shown], color=colours), padding=3
    )
    names = [shortened(f"{m['selector']} ({m['size']}), {m['learner']}", 48) for m in shown]
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlabel="Borda points", ylim=(len(shown) - 0.4, -0.6))
    return sheet
