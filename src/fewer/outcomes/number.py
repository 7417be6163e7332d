"""A target that is a number."""

from typing import Any

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.binning.ranks import quantile_classes
from fewer.measures.metrics import Metric
from fewer.outcomes.base import Outcome
from fewer.outcomes.links import Identity, Link
from fewer.outcomes.losses import Loss, SquaredError

_STRATA = 5
_SCATTER_POINTS = 1_500


class Number(Outcome):
    kind = "number"
    readings = ("numbers",)

    @property
    def n_outputs(self) -> int:
        return 1

    def responses(self) -> Floats:
        return self.values[:, None]

    @property
    def link(self) -> Link:
        return Identity()

    def loss(self) -> Loss:
        return SquaredError(self.values[None])

    def strata(self) -> Ints:
        return quantile_classes(self.values, _STRATA)

    def most_folds(self) -> int:
        return len(self) // 2

    def _read_by(self, metric: Metric, predicted: Floats, labels: Ints | None) -> tuple[Array, ...]:
        return self.values, predicted[:, 0]

    def diagnose(self, predicted: Floats, labels: Ints | None) -> dict[str, Any]:
        shown = np.linspace(0, len(self) - 1, min(len(self), _SCATTER_POINTS)).astype(int)
        observed, guessed = self.values[shown].tolist(), predicted[shown, 0].tolist()
        return {"scatter": {"observed": observed, "predicted": guessed}}
