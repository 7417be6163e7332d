"""Calibration, the cut-off and scores, all from predictions on rows that were not trained on."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from fewer.arrays import Array, Floats, Ints
from fewer.learners.links import softmax
from fewer.measures.metrics import Metric, class_recalls, confusion_by_cutoff, score
from fewer.models.decision import Decision, log_evidence

_LEAST_SLOPE = 0.02  # Above zero, so that calibration never changes the order of risks.
_MOST_CALIBRATION_ROWS = 100_000


@dataclass(frozen=True)
class Judging:
    """How a study turns raw predictions into verdicts and scores."""

    metric: Metric
    positive: int = 1
    cutoff: float | None = None
    min_sensitivity: float | None = None

    def decide(self, observed: Array, raw: Floats) -> Decision | None:
        """A calibrator and a cut-off from held-out predictions. Numbers need neither."""
        if self.metric.reads == "numbers":
            return None
        decision = Decision(*_calibrate(observed, raw), self.positive)
        if raw.shape[1] > 2:
            return decision
        risks = decision.probabilities(raw)[:, self.positive]
        return replace(decision, cutoff=self.cutoff_for(observed, risks))

    def score(
        self, metric: Metric, observed: Array, raw: Floats, decision: Decision | None
    ) -> float:
        if decision is None:
            return score(metric, observed, raw)
        probabilities = decision.probabilities(raw)
        return score(metric, observed, probabilities, decision.labels(probabilities), self.positive)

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


def _calibrate(observed: Ints, raw: Floats) -> tuple[float, tuple[float, ...]]:
    """The likeliest slope and offsets, drawn a little towards no change at all."""
    stride = len(observed) // _MOST_CALIBRATION_ROWS + 1
    evidence, n_classes = log_evidence(raw[::stride]), raw.shape[1]
    members = np.eye(n_classes)[observed[::stride]]
    unchanged = np.r_[1.0, np.zeros(n_classes)]
    stiffness = np.r_[1.0, np.full(n_classes, 0.2 if n_classes == 2 else 2.0)]

    def cost(parameters: Floats) -> tuple[float, Floats]:
        shares = softmax(parameters[0] * evidence + parameters[1:])
        errors, drift = shares - members, parameters - unchanged
        loss = (
            -np.log(np.einsum("ij,ij->i", shares, members) + 1e-300).sum()
            + stiffness @ drift**2 / 2
        )
        slopes = np.r_[np.vdot(errors, evidence), errors.sum(axis=0)] + stiffness * drift
        return loss / len(shares), slopes / len(shares)

    bounds = [(_LEAST_SLOPE, 20), *[(None, None)] * n_classes]
    slope, *offsets = minimize(
        cost, unchanged, jac=True, bounds=bounds, method="L-BFGS-B"
    ).x.tolist()
    return slope, tuple(offsets)
