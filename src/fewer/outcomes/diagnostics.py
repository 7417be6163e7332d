"""The points of the figures that show how predictions went, as plain data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewer.arrays import Bools, Floats, Ints
from fewer.binning.ranks import even_blocks
from fewer.measures.scores import binary_auc, class_recalls, confusion_by_cutoff

_ROC_POINTS = 200
_ROWS_PER_RISK_GROUP = 25


def roc_curves(classes: Ints, predicted: Floats, shown: Sequence[int]) -> list[dict[str, Any]]:
    """For each shown class against the rest, if the rows hold both."""
    points = _ROC_POINTS // len(shown) + 20
    return [
        {"class": label, **roc_curve(classes == label, predicted[:, label], points)}
        for label in shown
        if 0 < (classes == label).sum() < len(classes)
    ]


def roc_curve(is_positive: Bools, risks: Floats, most_points: int = _ROC_POINTS) -> dict[str, Any]:
    specificity, sensitivity = class_recalls(confusion_by_cutoff(is_positive, risks)[1]).T
    # Evenly along the curve, not by row: a good model's corner holds few rows.
    travelled = sensitivity + 1 - specificity
    shown = np.unique(
        travelled.searchsorted(np.linspace(0, 2, most_points)).clip(max=len(travelled) - 1)
    )
    return {
        "false_alarms": (1 - specificity[shown]).round(4).tolist(),
        "sensitivity": sensitivity[shown].round(4).tolist(),
        "auc": binary_auc(is_positive, risks),
    }


def calibration(happened: Bools, risks: Floats) -> dict[str, Any]:
    """Groups of about equal size. Tied risks share one, or the order of the rows would show."""
    n_groups = min(max(len(risks) // _ROWS_PER_RISK_GROUP, 2), 10)
    group_of = even_blocks(risks, n_groups)
    rows = np.bincount(group_of)
    return {
        "predicted": (np.bincount(group_of, risks) / rows).tolist(),
        "observed": (np.bincount(group_of, happened) / rows).tolist(),
        "rows": rows.tolist(),
    }


def net_benefit(happened: Bools, risks: Floats) -> dict[str, Any]:
    """Vickers and Elkin's decision curve, up to the highest risks that the model gives."""
    thresholds = np.linspace(0, np.clip(np.quantile(risks, 0.995), 0.02, 0.95), 41)
    odds, prevalence = thresholds / (1 - thresholds), happened.mean()
    hits, alarms = (
        (len(own) - np.sort(own).searchsorted(thresholds)) / len(risks)
        for own in (risks[happened], risks[~happened])
    )
    return {
        "thresholds": thresholds.tolist(),
        "model": (hits - alarms * odds).tolist(),
        "everyone": (prevalence - (1 - prevalence) * odds).tolist(),
    }
