"""The scikit-learn face of learners of a time to an event."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils import Tags

from fewer.arrays import Array, Floats
from fewer.data.training import TrainingSet
from fewer.errors import InputError
from fewer.estimator import WAY_TO_BUILD_TIMES, checked_weights, is_structured
from fewer.learners.base import Learner
from fewer.measures.concordance import concordance, ranking_of_times
from fewer.measures.survival import CENSORED, COMPETING, EVENT
from fewer.outcomes.hazards import PartialLikelihood
from fewer.outcomes.links import LARGEST_LOG
from fewer.outcomes.survival import Survival


def as_survival(target: Array) -> Survival:
    """From scikit-survival's `y`. Its event may also be 0, 1, or from 2 for a competing one."""
    if not is_structured(target) or len(target.dtype.names or ()) != 2:
        raise InputError(
            f"y must be a structured array of an event and a time. {WAY_TO_BUILD_TIMES}"
        )
    status, times = (target[name] for name in target.dtype.names or ())
    if times.dtype.kind == "m":
        times = times / np.timedelta64(1, "D")
    if status.dtype.kind not in "biuf" or times.dtype.kind not in "iuf":
        raise InputError(
            f"y's first field must be the event, true or false, and its second the time. "
            f"{WAY_TO_BUILD_TIMES}"
        )
    if len(bad := np.flatnonzero(~np.isfinite(times) | (times < 0))):
        raise InputError(
            f"A time in y is {times[bad[0]]:g}. Times cannot be negative, empty or infinite: "
            "correct such rows, or leave them out."
        )
    if len(bad := np.flatnonzero(~np.isin(status, range(10)))):
        raise InputError(
            f"An event in y is {status[bad[0]]:g}. Its first field must be 0 or false for a "
            "censored row, 1 or true for the event, and 2 to 9 for a competing one."
        )
    if not (status == EVENT).any():
        raise InputError("No row of y has the event. Its first field must be true, or 1, for it.")
    if not (status == CENSORED).any() and status.max() == COMPETING:
        warnings.warn(
            "y's events are all 1 or 2, which is read as the event and a competing one. If 1 means "
            "censored, as it can in R, subtract 1.",
            stacklevel=4,
        )
    return Survival(times.astype(float), np.minimum(status, COMPETING).astype(np.int8))


class SurvivalLearner(Learner):
    """`learn` gives a log hazard ratio. With competing events, risks are cumulative incidences."""

    serves = (Survival.kind,)
    _takes_times = True

    def _read_outcome(self, target: Array) -> Survival:
        return as_survival(target)

    def _after_fit(self, train: TrainingSet) -> None:
        assert isinstance(train.loss, PartialLikelihood)
        self.baseline_ = train.loss.baseline(self._training_scores(train)[None])
        self._longest = float(train.outcome.values.max())

    def _training_scores(self, train: TrainingSet) -> Floats:
        """The scores to which the baseline hazard is fitted."""
        return self.model_.predict(train.values())[:, 0]

    def predict(self, X: Any) -> Floats:
        """A risk score, which is higher for an earlier event: the log hazard ratio."""
        return self._outputs(X)[:, 0]

    def predict_risk(self, X: Any, horizon: Any) -> Floats:
        """The chance of the event by a time, from Breslow's baseline. Several get a column each."""
        ratios, times = np.exp(np.minimum(self.predict(X), LARGEST_LOG)), np.asarray(horizon)
        times = times / np.timedelta64(1, "D") if times.dtype.kind == "m" else times
        if times.dtype.kind not in "iuf" or not ((times >= 0) & (times <= self._longest)).all():
            raise InputError(
                f"A horizon must be a time from 0 to {self._longest:g}, the longest follow-up, "
                f"not {horizon!r}."
            )
        return -np.expm1(-np.multiply.outer(ratios, self.baseline_.at(times)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C."""
        scores = self.predict(X)
        outcome = as_survival(self._checked_target(y, len(scores)))
        ranking = ranking_of_times(outcome.values, outcome.status)
        return concordance(ranking, scores, checked_weights(sample_weight, len(scores)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
