"""The points of the figures that show how predictions went, as plain data."""

from typing import Any

import numpy as np

from fewer.arrays import Array, Bools, Floats, Ints
from fewer.measures.metrics import binary_auc, class_recalls, confusion, confusion_by_cutoff
from fewer.validation.folds import even_blocks

_ROC_POINTS = 200
_SCATTER_POINTS = 1_500
_ROWS_PER_RISK_GROUP = 25


def diagnose(
    observed: Array, predicted: Floats, labels: Ints | None, positive: int
) -> dict[str, Any]:
    """For a number, `predicted` is one column and there are no `labels`."""
    if labels is None:
        shown = _spread(len(observed), _SCATTER_POINTS)
        return {
            "scatter": {
                "observed": observed[shown].tolist(),
                "predicted": predicted[shown, 0].tolist(),
            }
        }
    n_classes = predicted.shape[1]
    curves = [positive] if n_classes == 2 else range(n_classes)
    if n_classes == 2:
        calibration = _calibration(observed == positive, predicted[:, positive])
    else:  # How often the likeliest class was right, against how likely it was said to be.
        calibration = _calibration(observed == labels, predicted.max(axis=1))
    return {
        "roc": [
            {
                "class": label,
                **roc_curve(
                    observed == label, predicted[:, label], _ROC_POINTS // len(curves) + 20
                ),
            }
            for label in curves
            if 0 < (observed == label).sum() < len(observed)
        ],
        "calibration": calibration,
        "decision_curve": _net_benefit(observed == positive, predicted[:, positive])
        if n_classes == 2
        else None,
        "confusion": confusion(observed, labels, n_classes).tolist(),
    }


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


def _calibration(happened: Bools, risks: Floats) -> dict[str, Any]:
    """Groups of about equal size. Tied risks share one, or the order of the rows would show."""
    n_groups = min(max(len(risks) // _ROWS_PER_RISK_GROUP, 2), 10)
    group_of = even_blocks(risks, n_groups)
    rows = np.bincount(group_of)
    return {
        "predicted": (np.bincount(group_of, risks) / rows).tolist(),
        "observed": (np.bincount(group_of, happened) / rows).tolist(),
        "rows": rows.tolist(),
    }


def _net_benefit(happened: Bools, risks: Floats) -> dict[str, Any]:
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


def _spread(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).astype(int)
