"""Calibration, the cut-off and scores, all from predictions on rows that were not trained on."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from fewer.arrays import Array, Floats, Ints
from fewer.measures.metrics import Metric, class_recalls, confusion_by_cutoff
from fewer.outcomes.decision import Decision, log_evidence
from fewer.outcomes.links import softmax
from fewer.validation.intervals import HeldOut

_SLOPES = 0.02, 20.0  # Above zero, so that calibration never changes the order of risks.
_MOST_CALIBRATION_ROWS = 100_000


@dataclass(frozen=True)
class Judging:
    """How a study turns raw predictions into verdicts and scores."""

    metric: Metric
    positive: int = 1
    cutoff: float | None = None
    min_sensitivity: float | None = None

    def decide(self, observed: Array, raw: Floats, fold_of: Ints | None = None) -> Decision | None:
        """A calibrator and a cut-off from held-out predictions. Numbers need neither.

        With `fold_of`, the slope is measured within folds, as the score is. Folds of unlike sites
        or times differ in their classes' shares, and across them it could come out flat.
        """
        if self.metric.reads == "numbers":
            return None
        slopes = _SLOPES
        if fold_of is not None:
            within = _calibrate(observed, raw, fold_of, slopes)[0]
            slopes = within, within
        slope, (offsets,) = _calibrate(observed, raw, np.zeros(len(observed), np.intp), slopes)
        decision = Decision(slope, tuple(offsets.tolist()), self.positive)
        if raw.shape[1] > 2:
            return decision
        risks = decision.probabilities(raw)[:, self.positive]
        return replace(decision, cutoff=self.cutoff_for(observed, risks))

    def held_out(
        self, rows: Ints, observed: Array, raw: Floats, decision: Decision | None
    ) -> HeldOut:
        """Raw predictions as a model with this decision would give them."""
        if decision is None:
            return HeldOut(rows, observed, raw, None, self.positive)
        probabilities = decision.probabilities(raw)
        return HeldOut(rows, observed, probabilities, decision.labels(probabilities), self.positive)

    def cutoff_for(self, observed: Ints, risks: Floats) -> float:
        if self.cutoff is not None:
            return self.cutoff
        cutoffs, counts = confusion_by_cutoff(observed == self.positive, risks)
        specificity, sensitivity = np.nan_to_num(class_recalls(counts), nan=1).T
        if self.min_sensitivity is not None:
            return float(cutoffs[np.argmax(sensitivity >= self.min_sensitivity)])
        # Recall alone would be at its best with every row called positive.
        if self.metric.reads == "counts" and self.metric.name != "recall":
            merit = np.nan_to_num(self.metric.function(counts))
        else:
            merit = -((1 - sensitivity) ** 2) - (1 - specificity) ** 2
        best = np.flatnonzero(merit == merit.max())
        return float(cutoffs[best[len(best) // 2]])


def _calibrate(
    observed: Ints, raw: Floats, fold_of: Ints, slopes: tuple[float, float]
) -> tuple[float, Floats]:
    """The likeliest slope, and offsets by fold, drawn a little towards no change at all."""
    stride = len(observed) // _MOST_CALIBRATION_ROWS + 1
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
