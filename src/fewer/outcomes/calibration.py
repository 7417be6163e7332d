"""The calibration and cut-off of classes, from predictions on rows that were not trained on."""

import numpy as np
from scipy.optimize import minimize

from fewer.arrays import Bools, Floats, Ints
from fewer.measures.scores import class_recalls, confusion_by_cutoff
from fewer.outcomes.base import Goal
from fewer.outcomes.decision import log_evidence
from fewer.outcomes.links import softmax

_SLOPES = 0.02, 20.0  # Above zero, so that calibration never changes the order of risks.
_MAX_CALIBRATION_ROWS = 100_000


def cutoff_for(is_positive: Bools, risks: Floats, goal: Goal) -> float:
    if goal.cutoff is not None:
        return goal.cutoff
    cutoffs, counts = confusion_by_cutoff(is_positive, risks)
    specificity, sensitivity = np.nan_to_num(class_recalls(counts), nan=1).T
    if goal.min_sensitivity is not None:
        return float(cutoffs[np.argmax(sensitivity >= goal.min_sensitivity)])
    if goal.metric.tunes_cutoff:
        merit = goal.metric.sign * np.nan_to_num(goal.metric.function(counts))
    else:
        merit = -((1 - sensitivity) ** 2) - (1 - specificity) ** 2
    best = np.flatnonzero(merit == merit.max())
    return float(cutoffs[best[len(best) // 2]])


def platt_scaling(
    observed: Ints, raw: Floats, fold_of: Ints | None
) -> tuple[float, tuple[float, ...]]:
    """One slope, and an offset per class.

    With `fold_of`, the slope is measured within folds, as the score is. Folds of unlike sites or
    times differ in their classes' shares, and across them it could come out flat.
    """
    slopes = _SLOPES
    if fold_of is not None:
        within = _likeliest(observed, raw, fold_of, slopes)[0]
        slopes = within, within
    slope, (offsets,) = _likeliest(observed, raw, np.zeros(len(observed), np.intp), slopes)
    return slope, tuple(offsets.tolist())


def _likeliest(
    observed: Ints, raw: Floats, fold_of: Ints, slopes: tuple[float, float]
) -> tuple[float, Floats]:
    """The likeliest slope, and offsets by fold, drawn a little towards no change at all."""
    stride = len(observed) // _MAX_CALIBRATION_ROWS + 1
    evidence, n_classes = log_evidence(raw[::stride]), raw.shape[1]
    members, fold_of = np.eye(n_classes)[observed[::stride]], fold_of[::stride]
    cell_of = (fold_of[:, None] * n_classes + np.arange(n_classes)).ravel()
    n_offsets = cell_of.max() + 1
    unchanged = np.r_[1.0, np.zeros(n_offsets)]
    stiffness = np.r_[1.0, np.full(n_offsets, 0.2 if n_classes == 2 else 2.0)]

    def cost(parameters: Floats) -> tuple[float, Floats]:
        shares = softmax(parameters[0] * evidence + parameters[1:][cell_of].reshape(evidence.shape))
        errors, drift = shares - members, parameters - unchanged
        loss = (
            -np.log(np.einsum("ij,ij->i", shares, members) + 1e-300).sum()
            + stiffness @ drift**2 / 2
        )
        gradient = np.r_[np.vdot(errors, evidence), np.bincount(cell_of, errors.ravel())]
        return loss / len(shares), (gradient + stiffness * drift) / len(shares)

    bounds = [slopes, *[(None, None)] * n_offsets]
    found = minimize(cost, unchanged, jac=True, bounds=bounds, method="L-BFGS-B").x
    return float(found[0]), found[1:].reshape(-1, n_classes)
