"""A network's verdicts, restated for its raw probabilities.

Other programs infer from the probability tables, and know nothing of calibration. So the exports
give the rules on that raw scale, where they flag the same rows as the model does.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fewer.models.model import Model
from fewer.outcomes.decision import FLOOR, Decision
from fewer.tables import level_name

NEVER = 2.0  # A cut-off that no probability reaches.


class Rule(NamedTuple):
    """Two classes have a cut-off, and more have a weight each."""

    cutoff: float | None
    weights: tuple[float, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(map(repr, self.weights or (self.cutoff,)))


def rules_of(model: Model) -> list[Rule]:
    """A rule for each number of answers, from none to all."""
    assert model.questionnaire is not None
    counts = range(len(model.questionnaire.order) + 1)
    return [raw_rule(model.questionnaire.stage(count).decision) for count in counts]


def raw_rule(decision: Decision) -> Rule:
    offsets = np.array(decision.offsets)
    if decision.cutoff is None:
        below_best = offsets - offsets.max()
        weights = np.exp(below_best / decision.slope) if decision.slope else below_best == 0
        return Rule(None, tuple(weights.astype(float).tolist()))
    ends = np.eye(2)[[1 - decision.positive, decision.positive]]
    flags_lowest, flags_highest = decision.labels(decision.apply(ends)) == decision.positive
    if flags_lowest or not flags_highest:
        return Rule(0.0 if flags_lowest else NEVER)
    # Calibrated log odds are slope * log((p + FLOOR) / (1 - p + FLOOR)) + shift.
    shift = offsets[decision.positive] - offsets[1 - decision.positive]
    share = expit((logit(decision.cutoff) - shift) / decision.slope)
    return Rule(float(share * (1 + 2 * FLOOR) - FLOOR))


def scale_note(model: Model) -> str:
    """What a file says of its figures."""
    scale = (
        "Probabilities and rules are on the network's raw scale, as inferred from its tables, "
        "and not on the calibrated scale of fewer predict. "
        "There is a rule for each number of answers; a column with one state is no answer. "
    )
    if model.positive is None:
        return (
            f"{scale}Add {FLOOR} to each class's probability and multiply by its weight; "
            "the largest product is the prediction."
        )
    flagged = level_name(model.classes[model.positive])
    return (
        f"{scale}Predict '{flagged}' when its probability is at least the cut-off. "
        f"A cut-off of {NEVER:g} means never."
    )
