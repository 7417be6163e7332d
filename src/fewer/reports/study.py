"""The pages of a study and of an evaluation."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from fewer.reports import effects, figures
from fewer.reports.outcomes import presentation
from fewer.reports.page import render
from fewer.reports.wording import Data
from fewer.studies.result.types import Summary

_MAX_CANDIDATES = 15
_MAX_CLASSES_IN_A_TABLE = 9


def study_page(summary: Summary, candidates: pd.DataFrame, paper_figures: dict[str, Any]) -> str:
    by_reason = defaultdict(list)
    for column, reason in summary["excluded"].items():
        by_reason[reason].append(column)
    shown = (np.arange(len(candidates)) < _MAX_CANDIDATES) | candidates["chosen"]
    return render(
        "study.html",
        summary=summary,
        size_figure=figures.score_by_size(summary),
        cost_figure=summary["cost_curve"] and figures.score_by_cost(summary),
        effects_figure=summary["effects"] and _effects_figure(summary),
        drawn=_diagnostic_figures(summary),
        n_tied=int((candidates["cluster"] == 1).sum()),
        candidates=candidates[shown].to_dict("records"),
        n_candidates=len(candidates),
        excluded_by_reason=by_reason,
        analysis_figures=paper_figures,
    )


def evaluation_page(summary: Data) -> str:
    return render("evaluation.html", summary=summary, drawn=_diagnostic_figures(summary))


def _effects_figure(summary: Summary) -> Any:
    panels = {column: effects.curves_of(summary, column) for column in summary["effects"]}
    shown = presentation(summary)
    return effects.effect_panels(panels, shown.axis(summary), shown.gives_probabilities)


def _diagnostic_figures(summary: Data) -> dict[str, Any]:
    return {"classes": _class_figures, "number": _number_figures}[summary["outcome"]](summary)


def _number_figures(summary: Data) -> dict[str, Any]:
    points = summary["diagnostics"]["scatter"]
    return {"scatter": figures.predicted_against_observed(points, summary["target"])}


def _class_figures(summary: Data) -> dict[str, Any]:
    data, classes = summary["diagnostics"], summary["classes"]
    counts, at_cutoff = np.array(data["confusion"]), None
    if len(classes) == 2:
        at_cutoff = counts if summary["positive"] == classes[1] else counts[::-1, ::-1]
    drawn = {
        "roc": figures.roc(
            data["roc"], [classes[curve["class"]] for curve in data["roc"]], at_cutoff
        ),
        "calibration": figures.calibration(data["calibration"]),
    }
    if data["decision_curve"]:
        drawn["decision_curve"] = effects.decision_curve(data["decision_curve"])
    if len(classes) > _MAX_CLASSES_IN_A_TABLE:
        drawn["confusion"] = figures.confusion_map(data["confusion"], classes)
    return drawn
