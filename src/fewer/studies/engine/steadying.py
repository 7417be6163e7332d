"""Merits that a judge can choose by, where the scores themselves are mostly noise.

On few rows, the best of many scores is the luckiest. How closely a candidate's held-out
predictions follow the reference's is far steadier, as the target's noise plays no part in it. It
says what the candidate would lose if the reference were right. A merit lies between that and the
candidate's own score: the nearer to the score, the more precisely the rows can measure one.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fewer.arrays import Floats
from fewer.outcomes.base import Goal, Outcome
from fewer.studies.engine.archive import Fold
from fewer.studies.engine.recipe import Candidate

# Chosen on the tuning tables of `python -m benchmarks accuracy`.
_HALF_TRUST = 0.007  # The standard error at which a score and its expectation count alike.
_SKILL_LOST = 0.3  # Of the reference's skill, per share of its variance that is not followed.
_CLEAR_LEAD = 2.5  # In standard errors.


class Steadying:
    """Built from one judge's folds alone. `outcome` is of all their rows."""

    def __init__(
        self, folds: Sequence[Fold], outcome: Outcome, goal: Goal, reference: Candidate
    ) -> None:
        self._folds, self._outcome, self._goal, self._reference = folds, outcome, goal, reference
        self._direction = self._deviations(reference)
        self._unfollowed: dict[Candidate, float] = {}
        # Skill and noise are measured by the outcome's usual metric, whatever the study's is.
        usual, raws = outcome.metric(), self._raw(reference)
        scores = [fold.outcome.score(usual, raw) for fold, raw in zip(folds, raws, strict=True)]
        influence = outcome.influence(usual, np.concatenate(raws), None)
        self._skill = self._error = 0.0
        self._tolerance = outcome.slack(usual, None, 1.0)
        if influence is not None and not np.isnan(scores).all():
            self._skill = max(float(np.nanmean(scores)) - (usual.chance or 0), 0)
            self._error = float(np.nan_to_num(np.linalg.norm(influence)))

    def steadied(self, means: Mapping[Candidate, float]) -> tuple[dict[Candidate, float], float]:
        """The merits for these signed mean scores, and the share of a merit that its score has."""
        score = means[self._reference]
        unit = self._outcome.slack(self._goal.metric, None, score) / self._tolerance
        trust = 1 / (1 + (self._error / _HALF_TRUST) ** 2)
        # A reference that is clearly beaten, as where a few columns interact, is no guide.
        lead, clear = max(means.values()) - score, _CLEAR_LEAD * self._error * unit
        if lead > clear:
            trust = max(trust, 1 - (clear / lead) ** 2)
        stake = _SKILL_LOST * self._skill * unit
        merits = {
            candidate: trust * mean + (1 - trust) * (score - stake * self.unfollowed(candidate))
            for candidate, mean in means.items()
        }
        return merits, trust

    def unfollowed(self, candidate: Candidate) -> float:
        """The share of the reference's variance that the candidate's predictions do not follow."""
        if candidate not in self._unfollowed:
            correlation = float(self._deviations(candidate) @ self._direction)
            self._unfollowed[candidate] = 1 - max(correlation, 0) ** 2
        return self._unfollowed[candidate]

    def _raw(self, candidate: Candidate) -> list[Floats]:
        return [np.asarray(fold.predicted_by(candidate), float) for fold in self._folds]

    def _deviations(self, candidate: Candidate) -> Floats:
        """Predictions less their fold's mean, as a vector of length 1."""
        deviations = np.concatenate([raw - raw.mean(axis=0) for raw in self._raw(candidate)])
        deviations *= np.sqrt(self._outcome.row_weights)[:, None]
        deviations /= np.abs(deviations).max() or 1  # So that no square overflows.
        return deviations.ravel() / (np.linalg.norm(deviations) or 1)
