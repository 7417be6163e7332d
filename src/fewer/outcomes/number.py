"""A target that is a number, or a count."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.binning.ranks import quantile_classes
from fewer.measures.metrics import Metric
from fewer.outcomes.base import Goal, Outcome
from fewer.outcomes.decision import NeverNegative
from fewer.outcomes.links import Identity, Link, Log
from fewer.outcomes.losses import Loss, Poisson, SquaredError

_STRATA = 5
_SCATTER_POINTS = 1_500


@dataclass(frozen=True, eq=False)
class Number(Outcome):
    """One that is `never_negative` may have a log link, and gets no negative prediction."""

    never_negative: bool = False

    kind = "number"
    readings = ("numbers", "amounts")

    @property
    def n_outputs(self) -> int:
        return 1

    def responses(self) -> Floats:
        return self.values[:, None]

    @property
    def link(self) -> Link:
        return Identity()

    def loss(self) -> Loss:
        return SquaredError(self.values[None], self.weights)

    def strata(self) -> Ints:
        return quantile_classes(self.values, _STRATA)

    def most_folds(self) -> int:
        return len(self) // 2

    def serves(self, metric: Metric) -> bool:
        return super().serves(metric) and (self.never_negative or metric.reads != "amounts")

    def _read_by(self, metric: Metric, predicted: Floats, labels: Ints | None) -> tuple[Array, ...]:
        return self.values, predicted[:, 0]

    def calibrate(
        self, raw: Floats, goal: Goal, fold_of: Ints | None = None
    ) -> NeverNegative | None:
        return NeverNegative() if self.never_negative else None

    def diagnose(self, predicted: Floats, labels: Ints | None) -> dict[str, Any]:
        shown = np.linspace(0, len(self) - 1, min(len(self), _SCATTER_POINTS)).astype(int)
        observed, guessed = self.values[shown].tolist(), predicted[shown, 0].tolist()
        return {"scatter": {"observed": observed, "predicted": guessed}}


@dataclass(frozen=True, eq=False)
class Count(Number):
    """Its columns multiply the mean, so selectors and additive models use a log link."""

    never_negative: bool = True

    kind = "count"

    @property
    def link(self) -> Link:
        return Log()

    def loss(self) -> Loss:
        return Poisson(self.values[None], self.weights)
