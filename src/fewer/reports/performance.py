"""Figures of how the predictions went."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewer.measures.scores import class_recalls
from fewer.reports.charts import as_percent, framed, plot_area
from fewer.reports.drawing import BLUE, DASHES, GREY, ORANGE, PALETTE, figure
from fewer.reports.lettering import labels, shortened
from fewer.reports.matrices import NAME_ROOM, Name, Scale, matrix, name_size
from fewer.reports.wording import Data

SQUARE = 215.0


def curve_look(place: int) -> dict[str, Any]:
    return {"color": PALETTE[place % len(PALETTE)], "linestyle": DASHES[place % 3]}


def _unit_square(top: float = 1.0) -> Axes:
    axes = plot_area()
    axes.plot([0, top], [0, top], color=GREY, linestyle=":", linewidth=1)
    axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    as_percent(axes.xaxis, axes.yaxis)
    return axes


@figure
def roc(curves: Sequence[Data], names: Sequence[object] = (), counts: Any = None) -> Figure:
    """A curve per name. Confusion `counts`, the positive class last, mark the cut-off."""
    axes = _unit_square()
    for place, curve in enumerate(curves):
        label = f" {names[place]}" if names else None
        axes.plot(curve["false_alarms"], curve["sensitivity"], label=label, **curve_look(place))
    if counts is not None:
        specificity, sensitivity = class_recalls(np.array(counts))
        axes.plot(1 - specificity, sensitivity, "D", color=ORANGE, ms=6, label="at the cut-off")
    x_label, y_label = "False alarms (1 - specificity)", "Found (sensitivity)"
    return framed(axes, x_label, y_label, height=SQUARE, grid="xy")


@figure
def calibration(groups: Mapping[str, Sequence[float]]) -> Figure:
    predicted, observed, rows = (np.array(groups[key]) for key in ("predicted", "observed", "rows"))
    # Wilson's interval, which stays sensible where nothing happened.
    z2 = 1.96**2 / rows
    centre = (observed + z2 / 2) / (1 + z2)
    margin = np.sqrt(z2 * observed * (1 - observed) + z2**2 / 4) / (1 + z2)
    axes = _unit_square(min(1.0, 1.1 * max(predicted.max(), (centre + margin).max())))
    axes.vlines(predicted, centre - margin, centre + margin, color=BLUE, alpha=0.45)
    axes.plot(predicted, observed, "o", label="groups of rows")
    return framed(axes, "Predicted probability", "Share that happened", height=SQUARE, grid="xy")


@figure
def decision_curve(curve: Data, others: Mapping[str, Data] | None = None) -> Figure:
    """`others` are the curves of existing scores, by name."""
    axes = plot_area()
    axes.plot(curve["thresholds"], curve["model"], label="act on the model")
    top = max(*curve["model"], *curve["everyone"], 1e-4)
    for place, (name, other) in enumerate((others or {}).items(), 1):
        axes.plot(other["thresholds"], other["model"], label=f"act on {name}", **curve_look(place))
    axes.plot(curve["thresholds"], curve["everyone"], color=GREY, label="act on everyone")
    axes.axhline(0, color=GREY, linestyle=":", label="act on no one")
    axes.set(xlim=(0, curve["thresholds"][-1]), ylim=(-0.15 * top, 1.08 * top))
    as_percent(axes.xaxis)
    return framed(axes, "Risk at which you would act", "Net benefit", height=135)


@figure
def confusion_map(counts: Sequence[Sequence[float]], classes: Sequence[object]) -> Figure:
    """For more classes than a table can show."""
    shares = np.array(counts) / np.maximum(np.sum(counts, axis=1, keepdims=True), 1e-12)
    texts = labels(classes, NAME_ROOM, name_size(len(classes)))
    names = [Name(at + 0.5, text) for at, text in enumerate(texts)]
    scale = Scale("Share of the observed class", "Blues", {0: "0%", 0.5: "50%", 1: "100%"})
    return matrix(shares, len(classes), names, scale, ("Observed", "Predicted"))[0]


@figure
def predicted_against_observed(points: Mapping[str, Sequence[float]], target: str) -> Figure:
    axes, name = plot_area(), shortened(target, 400)
    axes.plot(points["predicted"], points["observed"], "o", ms=3, alpha=0.4, markeredgewidth=0)
    ends = [end(end(points["predicted"]), end(points["observed"])) for end in (min, max)]
    axes.plot(ends, ends, color=GREY, linestyle=":", linewidth=1)
    return framed(axes, f"Predicted {name}", f"Observed {name}", height=SQUARE, grid="xy")
