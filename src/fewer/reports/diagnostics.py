"""Which figures show how each kind of outcome was predicted, by the stem of their files."""

from math import ceil

import numpy as np

from fewer.reports import performance
from fewer.reports.drawing import Drawing
from fewer.reports.wording import Data

_MAX_CLASSES_IN_A_TABLE = 9
_CURVES_PER_FIGURE, _MAX_CURVES = 6, 36


def diagnostic_figures(summary: Data) -> dict[str, Drawing]:
    return {"classes": _of_classes, "number": _of_number}[summary["outcome"]](summary)


def _of_number(summary: Data) -> dict[str, Drawing]:
    points = summary["diagnostics"]["scatter"]
    return {"calibration": performance.predicted_against_observed(points, summary["target"])}


def _of_classes(summary: Data) -> dict[str, Drawing]:
    data, classes = summary["diagnostics"], summary["classes"]
    drawn = {"calibration": performance.calibration(data["calibration"])}
    if data["decision_curve"]:
        drawn["decision-curve"] = performance.decision_curve(data["decision_curve"])
    if len(classes) > _MAX_CLASSES_IN_A_TABLE:
        drawn["confusion"] = performance.confusion_map(data["confusion"], classes)
    if len(classes) > 2:
        return drawn | _roc_by_class(data["roc"], classes)
    if data["roc"]:
        counts = np.array(data["confusion"])
        at_cutoff = counts if summary["positive"] == classes[1] else counts[::-1, ::-1]
        drawn["roc"] = performance.roc(data["roc"], counts=at_cutoff)
    return drawn


def _roc_by_class(curves: list[Data], classes: list[object]) -> dict[str, Drawing]:
    """As many figures as keep the curves apart, from the lowest AUC up."""
    curves, drawn = sorted(curves, key=lambda curve: curve["auc"])[:_MAX_CURVES], {}
    count = ceil(len(curves) / _CURVES_PER_FIGURE)
    for at in range(count):
        own = curves[at * len(curves) // count : (at + 1) * len(curves) // count]
        names = [f"{classes[curve['class']]} ({curve['auc']:.3f})" for curve in own]
        drawn[f"roc-{at + 1}"] = performance.roc(own, names)
    return drawn
