"""From a learner's raw probabilities to calibrated ones, and to a verdict."""

from dataclasses import dataclass

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.outcomes.links import softmax

FLOOR = 1e-3  # Trees give exact zeros. Adding, not clipping, keeps the order of small risks.


def log_evidence(raw: Floats) -> Floats:
    return np.log(raw.astype(float) + FLOOR)


@dataclass(frozen=True)
class Decision:
    """Calibration is one positive slope and an offset per class, on the log of raw probabilities.

    With two classes a row is `positive` from `cutoff` up; with more, the likeliest class wins.
    """

    slope: float
    offsets: tuple[float, ...]
    positive: int = 1
    cutoff: float | None = None

    def probabilities(self, raw: Floats) -> Floats:
        return softmax(self.slope * log_evidence(raw) + self.offsets)

    def labels(self, probabilities: Floats) -> Ints:
        if self.cutoff is None:
            return probabilities.argmax(axis=1)
        flagged = probabilities[:, self.positive] >= self.cutoff
        return np.where(flagged, self.positive, 1 - self.positive)


def decided(raw: Floats, decision: Decision | None) -> tuple[Floats, Ints | None]:
    """A model's predictions and classes. Without a decision, as for a number, raw ones stand."""
    if decision is None:
        return raw, None
    probabilities = decision.probabilities(raw)
    return probabilities, decision.labels(probabilities)
